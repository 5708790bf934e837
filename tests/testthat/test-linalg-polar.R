test_that("the check of a decomposition takes LAPACK's, and refuses a perturbed one", {
  x <- with_singular_values(c(10^-(0:19), double(10)), 150, 130)
  parts <- base::svd(x)
  passes <- function(d = parts$d, u = parts$u, v = parts$v) is_accurate_svd(g(x), g(d), g(u), g(v))
  expect_true(passes())
  expect_false(passes(d = parts$d + 1e-13))
  expect_false(passes(d = replace(parts$d, 130, NaN)))
  expect_false(passes(d = parts$d[130:1], u = parts$u[, 130:1], v = parts$v[, 130:1]))
  # A vector of a zero value has no effect on the product.
  expect_false(passes(u = cbind(parts$u[, -130], 0)))
  expect_false(passes(v = cbind(parts$v[, -130], parts$v[, 129])))
})

test_that("svd() keeps LAPACK's accuracy at the orders of the polar method", {
  n <- least_polar_order + 2L
  matrices <- list(
    noise(n), noise(2 * n, n), noise(n, 2 * n), 1e200 * noise(n), 1e-200 * noise(n),
    with_singular_values(10^-seq(0, 18, length = n), n, n), with_singular_values(3:1, n, n),
    matrix(1, n, n), matrix(0, n, n), diag(n)
  )
  for (x in matrices) {
    expect_triplets(svd(g(x)), x, tol = 0)
    expect_near(svd(g(x), 0, 0)$d, base::svd(x)$d, 1e-13)
  }
  expect_triplets(svd(g(noise(n), "float")), noise(n), tol = 0, floor = 2e-5)
})

test_that("graded columns keep the digits of their small values", {
  n <- least_polar_order
  sizes <- 10^-seq(0, 30, length = n)
  x <- orthonormal(n, n) * rep(sizes, each = n)
  expect_false(suits_polar(g(x)) || suits_polar(g(t(x))))
  expect_true(suits_polar(g(cbind(noise(9), 0))))
  expect_lt(max(abs(as_host(svd(g(x), 0, 0)$d) / sizes - 1)), 1e-10)
})

test_that("its checks do not stop a replay", {
  check <- function(x) suits_polar(x) && !is_accurate_svd(x, x[, 1L], x, x)
  make <- function() list(g(matrix(rnorm(9), 3)))
  expect_replays(function(x) if (check(x)) x + 1, make, breaks = NA)
})
