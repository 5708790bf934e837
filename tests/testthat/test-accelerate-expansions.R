expansions <- alist(
  matrix(v, length(x), 4, byrow = TRUE), array(v, c(4, length(x))), rep(v, each = length(x)),
  rep(v, length(x)), outer(seq_along(x), v, "-"), v %o% seq_along(x), matrix(1i, length(x), 4),
  outer(seq_along(x), v, function(a, b) exp(-a * b))
)

test_that("a short vector is spread to the shape of device data without an upload", {
  for (call in expansions) {
    f <- as.function(c(formals(function(inputs, v) NULL), bquote({
      x <- inputs$x
      .(call)
    })), globalenv())
    inputs <- list(x = gpu_vector("double", 4096))
    v <- 1:4 / 8
    cost <- cost_of(made <- gpu_accelerate(f)(inputs, v))
    expect_true(is_gpu(made), label = deparse1(call))
    expect_lt(cost$bytes_to_device, 100)
    expect_equal(as_host(made), f(list(x = numeric(4096)), v))
    expect_false(is_gpu(gpu_accelerate(f)(list(x = numeric(4096), y = g(1:99)), v)))
  }
})

test_that("an argument counts as device data, and is not evaluated to find that out", {
  f <- gpu_accelerate(function(x, never) matrix(1:4, nrow(x), 4, byrow = TRUE))
  x <- gpu_matrix(0, 4096, 2)
  expect_true(is_gpu(f(x, stop("evaluated"))))
  plain <- matrix(0, 4096, 2)
  expect_true(is_gpu(f(as_gpu(plain))))
  expect_false(is_gpu(f(as_host(x))))
})

test_that("small results, constants and functions of single numbers stay plain", {
  f <- gpu_accelerate(function(x) {
    n <- length(x)
    list(matrix(1:2, n, 2), matrix(0, n, 8), outer(1:n, 1:4, Vectorize(function(a, b) a)))
  })
  x <- gpu_vector("double", 4096)
  expect_false(holds_any_gpu(f(x)))
})

test_that("a very large result needs no shared extent, but does need device data", {
  f <- gpu_accelerate(function(x) outer(1:512, 1:600, "+"))
  x <- gpu_vector("double", 2e4)
  expect_same(f(x), outer(1:512, 1:600, "+"))
  x <- g(1:99)
  expect_false(is_gpu(f(x)))
  x <- numeric(2e4)
  expect_false(is_gpu(f(x)))
})

test_that("the variables of a block count as device data", {
  x <- gpu_matrix(0, 4096, 2)
  expect_true(with_gpu(is_gpu(matrix(1:4, nrow(x), 4, byrow = TRUE))))
  expect_false(with_gpu(is_gpu(matrix(1:4, 4096, 4, byrow = TRUE))))
})
