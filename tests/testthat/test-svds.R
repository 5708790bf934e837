test_that("the triplets are those of svd(), for every shape", {
  for (k in c(1, 5, 40)) expect_svds(noise(150, 90), k)
  expect_svds(noise(70, 200), 6)
  for (x in list(matrix(3), noise(1, 4), noise(4, 1), noise(5, 3), noise(17, 33), noise(20))) {
    expect_svds(x, min(dim(x)))
  }
  expect_svds(matrix(1:60, 10), 2)
  expect_svds(noise(30, 20) > 0, 3)
})

test_that("a flat spectrum converges over several restarts", {
  x <- noise(500, 400)
  parts <- truncated_svd(g(x), 3, centred_matrix(g(x), FALSE, FALSE))
  expect_gt(parts$cycles, 1L)
  expect_triplets(parts[c("d", "u", "v")], x)
})

test_that("every copy of a repeated value is found, even if a block has fewer columns", {
  tail <- seq(1, 0.1, length.out = 200)
  expect_svds(with_singular_values(c(3, rep(2, 40), tail), 300, 260), 45)
  expect_svds(with_singular_values(c(rep(2, 9), tail), 300, 260), 4)
  expect_svds(with_singular_values(c(2 + 1e-9 * (1:30), tail), 300, 260), 33)
  expect_svds(diag(rep(c(5, 4, 1), c(20, 20, 60))), 45)
  expect_svds(diag(80), 50)
})

test_that("a matrix of low rank has zeros, with orthonormal vectors", {
  expect_svds(with_singular_values(c(9, 4, 1), 120, 80), 7)
  expect_svds(with_singular_values(c(9, 4, 1), 60, 150), 30)
  expect_svds(matrix(1, 50, 40), 3)
  expect_svds(matrix(0, 50, 40), 3)
  expect_svds(noise(6, 50), 6, center = TRUE)
})

test_that("small values keep their digits beside large ones", {
  expect_svds(with_singular_values(10^-(0:19), 120, 80), 18)
  expect_svds(noise(150, 90) + 1e9, 5, floor = 2e-14)
  for (size in c(1e-300, 1e300)) expect_svds(size * noise(40, 30), 3)
})

test_that("columns are centred and scaled as by scale()", {
  tall <- noise(120, 50) * rep(1:50, each = 120) + 3
  for (x in list(tall, t(tall))) {
    for (center in list(TRUE, FALSE, seq_len(ncol(x)))) {
      for (scale in list(TRUE, FALSE, -1 / seq_len(ncol(x)))) expect_svds(x, 3, center, scale)
    }
  }
})

test_that("large means cost no digits", {
  x <- noise(150, 60)
  expect_svds(x + 1e10, 4, TRUE)
  expect_svds(t(x) + 1e10, 4, TRUE, TRUE)
  expect_svds(x + rep(c(0, 1e12, 5, -1e7), each = 150), 4, TRUE)
  expect_svds(noise(6000, 25) + 1e9, 2, TRUE)
})

test_that("the centred matrix is never stored whole", {
  withr::local_options(gpuvec.spill = FALSE)
  x <- with_singular_values(c(500, 300), 8000, 250)
  local_limit(1.8 * 8 * length(x))
  for (mean in c(0.1, 1e4)) expect_svds(x + mean, 2, TRUE)
})

test_that("a matrix that does not fit is multiplied in tiles", {
  x <- with_singular_values(c(50, 30), 8000, 400) + 1
  local_limit(2e7)
  parts <- gpu_svds(g(x), 2)
  expect_near(x %*% as_host(parts$v), as_host(sweep(parts$u, 2L, parts$d, "*")))
  expect_near(parts$d^2, base::eigen(crossprod(x), TRUE, TRUE)$values[1:2], 1e-13)
})

test_that("floats give floats, to their own tolerance", {
  x <- to_float(noise(200, 90) + 50)
  for (center in c(FALSE, TRUE)) {
    expect_warning(parts <- gpu_svds(g(x, "float"), 5, center), NA)
    expect_identical(unname(vapply(parts, gpu_type, "")), rep("float", 3))
    expect_triplets(parts, scale(x, center, FALSE), 1e-5, 2e-6)
  }
})

test_that("results repeat, are where the data are, and draw none of R's numbers", {
  withr::local_seed(1)
  seed <- .Random.seed
  x <- with_names(noise(60, 40))
  parts <- gpu_svds(g(x), 3)
  expect_true(all(vapply(parts, is_gpu, NA)))
  expect_identical(
    lapply(on_host(parts), attributes),
    list(d = NULL, u = list(dim = c(60L, 3L)), v = list(dim = c(40L, 3L)))
  )
  expect_identical(gpu_svds(x, 3), on_host(parts))
  expect_identical(gpu_svds(as.data.frame(x), 3), on_host(parts))
  expect_identical(.Random.seed, seed)
  expect_true(all(gpu_svds(abs(x), 1)$v > 0))
})

test_that("too few iterations give a warning, and a larger tolerance needs fewer", {
  x <- noise(500, 400)
  warning <- expect_warning(
    parts <- gpu_svds(x, 3, maxit = 1), "of the 3 singular values have converged",
    class = "gpuvec_warning_convergence"
  )
  expect_lt(warning$converged, 3)
  expect_triplets(parts, x, tol = 1e-2)
  expect_warning(parts <- gpu_svds(x, 3, tol = 1e-2, maxit = 1), NA)
  expect_triplets(parts, x, tol = 1e-2)
  expect_triplets(gpu_svds(x, 3, tol = 0), x, tol = 0)
})

test_that("bad arguments are errors", {
  x <- g(noise(6, 4))
  refused <- function(code, text) expect_error(code, text, class = "gpuvec_error_argument")
  refused(gpu_svds(x, 5), "only 4 singular values")
  for (k in list(0, 1.5, NA, 1:2)) refused(gpu_svds(x, k), "`k` must be")
  refused(gpu_svds(x[0, ], 1), "a dimension is zero")
  refused(gpu_svds(letters, 1), "must be a numeric matrix")
  for (bad in not_finite) {
    for (center in c(FALSE, TRUE)) refused(gpu_svds(bad, 1, center), "missing values in 'x'")
  }
  refused(gpu_svds(x, 1, center = 1:3), "length of 'center'")
  refused(gpu_svds(x, 1, center = c(1, 2, 3, NA)), "missing values in 'center'")
  refused(gpu_svds(x, 1, scale = "yes"), "`scale` must be")
  refused(gpu_svds(x, 1, scale = NA), "`scale` must be")
  refused(gpu_svds(cbind(x, 0.1), 1, TRUE, TRUE), "cannot rescale")
  refused(gpu_svds(x, 1, tol = -1), "`tol` must be")
  refused(gpu_svds(x, 1, maxit = 0), "`maxit` must be")
})

test_that("compiled code gets the triplets of each matrix", {
  f <- gpu_compile(function(x) gpu_svds(x, 2, center = TRUE))
  for (seed in c(1, 2, 2)) {
    x <- noise(30, 20, seed)
    expect_triplets(f(g(x)), scale(x, scale = FALSE))
  }
})
