design <- cbind(one = 1, slope = sin(1:8), curve = cos(1:8))
responses <- matrix(exp(sin(1:40)), 8L, dimnames = list(letters[1:8], NULL))

test_that("products, sums and systems in each line are R's", {
  bodies <- alist(
    drop(r %*% design), t(design) %*% r, r %*% r, tcrossprod(r)[2, ], drop(crossprod(design, r)),
    tcrossprod(design * r, design), colSums(design * r), rowMeans(cbind(r, NA), na.rm = TRUE),
    drop(solve(crossprod(design), crossprod(design, r))), diag(solve(crossprod(design * r))),
    solve(crossprod(design * r) + diag(3), 1:3), crossprod(cbind(r > 1, TRUE)), r %*% t(r)
  )
  calls <- with_functions(quote(apply(x, margin, f)), bodies)
  expect_like_base(
    calls, x = list(responses), margin = list(2), design = list(design), tolerance = 1e-11
  )
  expect_like_base(
    calls, x = list(t(replace(responses, 3L, 2))), margin = list(1),
    design = list(unname(design)), device = c("x", "design"), tolerance = 1e-11
  )
})

test_that("a bootstrap of a fit takes as many launches for any number of samples", {
  withr::local_seed(1L)
  age <- runif(50, 1, 9)
  size <- 90 * (1 - exp(-0.2 * age)) + rnorm(50)
  fit <- function(rows) {
    theta <- c(top = 80, rate = 0.25)
    for (step in 1:4) {
      left <- exp(-theta[2] * age[rows])
      slopes <- cbind(1 - left, theta[1] * age[rows] * left)
      misfit <- size[rows] - theta[1] * (1 - left)
      theta <- theta + drop(solve(crossprod(slopes), crossprod(slopes, misfit)))
    }
    theta
  }
  launches <- vapply(c(30, 90), function(count) {
    samples <- matrix(sample(50L, 50 * count, TRUE), 50)
    cost <- cost_of(fits <- as_host(apply(g(samples), 2, fit)))
    expect_equal(fits, apply(samples, 2, fit), tolerance = 1e-12)
    cost$launches
  }, 0)
  expect_identical(launches[1L], launches[2L])
})

test_that("floats stay floats", {
  fit <- function(r) solve(crossprod(cbind(1, r)), colSums(cbind(r, r^2)))
  fits <- apply(as_gpu(responses, "float"), 2, fit)
  expect_identical(gpu_type(fits), "float")
  expect_equal(as_host(fits), apply(responses, 2, fit), tolerance = 1e-4)
})

test_that("they are compiled and differentiated", {
  f <- function(m) sum(apply(m, 2, function(r) solve(crossprod(cbind(1, r)), r[1:2])))
  compiled <- gpu_compile(f)
  m <- unname(responses[1:4, 1:2])
  for (values in list(m, sqrt(m))) expect_equal(compiled(g(values)), f(values))
  expect_equal(replays_of(compiled), 1)
  expect_derivatives(f, m)
})

test_that("a singular system, or shapes that do not fit, give R's outcome by a fallback", {
  bodies <- alist(
    solve(crossprod(cbind(r, r))), solve(cbind(r, 1)), r %*% diag(3), t(1:2) %*% r, rowSums(r),
    solve(diag(r), 1:3), tcrossprod(r, diag(8))
  )
  expect_falls_back(with_functions(quote(apply(x, 2, f)), bodies), responses)
})

test_that("matrices that would fill the device are left to R", {
  before <- gpu_limit(gpu_memory()$outstanding + 2^22)
  withr::defer(gpu_limit(before))
  # The outstanding bytes may include 256 MiB of the libraries' handles.
  x <- matrix(sin(1:3000), 1000L)
  bodies <- alist(sum(tcrossprod(r)), median(diag(1000) * r))
  expect_falls_back(with_functions(quote(apply(x, 2, f)), bodies), x)
})
