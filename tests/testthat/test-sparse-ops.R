skip_if_not_installed("Matrix")

inputs <- list(
  x = random_sparse(6, 4, 14, named = TRUE), y = random_sparse(6, 4, 14, seed = 2L),
  host = random_sparse(6, 4, 9, seed = 3L), v = 1:6 / 2, w = c(2, -1, 4, 0.5), m = matrix(1:24, 6)
)
inputs$gaps <- inputs$y
inputs$gaps@x[c(1, 4, 6)] <- c(NA, Inf, NA)

test_that("what keeps zeros stays sparse", {
  calls <- alist(
    x * 2, 2 * x, x / 4, x^2, -x, x %% 0.3, x %/% 0.3, x + 0, x > 0, 0.5 < x, x != 0, x == 0.5,
    x & TRUE, abs(x), sqrt(abs(x)), log1p(x^2), expm1(x), sin(x), sign(x), round(x, 1), floor(x),
    is.na(gaps), is.infinite(gaps), gaps * 2, gaps > 0, (x > 0) * 3L, x * v, v * x, x / v, x * 1:2,
    x * w, t(t(x) / w), x * m, x > v, sweep(x, 2, w, "/"), sweep(x, 1, v, `*`), drop0(x * (x > 0)),
    drop0(gaps, 0.5), Matrix::triu(x), Matrix::tril(x, -1), Matrix::band(x, -1, 1),
    pmin(gaps, 0.3), pmax(x, 0), pmax(x, y, -v), Diagonal(x = rowSums(x)) %*% y
  )
  expect_like_matrix(calls, inputs, sparse = TRUE)
  calls <- alist(x * v, v * x, m * x, t(t(x) / w))
  expect_like_matrix(calls, inputs, TRUE, moved = c("v", "w", "m"))
})

test_that("a few factors that are not finite leave the zeros, as in Matrix", {
  inputs <- list(x = random_sparse(20, 4), v = c(NA, Inf, 3:20))
  expect_like_matrix(alist(x * v, v * x), inputs, sparse = TRUE, moved = "v")
  expect_like_matrix(alist(x * replace(v, 3, NA), x / (v - 3)), inputs, sparse = FALSE)
})

test_that("two sparse matrices give a sparse one", {
  calls <- alist(
    x + y, y - x, x * y, x > y, x != y, x & y, x | y, x + x^2, x * (x > 0), x + t(t(y)), x - host,
    host * x, x + gaps, x * gaps, gaps & x, gaps | x, (x > 0) + (y > 0), x[0, ] + x[0, ],
    drop0(x * 0) + y, y + drop0(x * 0)
  )
  expect_like_matrix(calls, inputs, sparse = TRUE)
  mixed <- as_gpu(inputs$x) - by_rows(inputs$y)
  expect_identical(as_dense(mixed), as_dense(inputs$x - inputs$y))
})

test_that("the rest is dense", {
  calls <- alist(
    x + 1, 1 / x, x / 0, x * Inf, x * NA, x^0, 2^x, x == 0, x >= 0, !x, x - v, x / c(0, v[-1]),
    x + m, x / y, x == y, exp(x), cos(x), log(abs(x), 2), is.finite(gaps), cumsum(x),
    sweep(x, 2, w), scale(x), pmax(x, 0.3), pmax(0, x)
  )
  expect_like_matrix(calls, inputs, sparse = FALSE)
})

test_that("work on the values runs nothing until it is needed", {
  x <- as_gpu(inputs$x)
  expect_identical(cost_of(y <- log1p(abs(x) * 2)^2 + x)$launches, 0)
  expect_identical(cost_of(sum(y))$launches, 1)
  expect_identical(length(as_host(drop0(x * 0))@x), 0L)
})

test_that("operands that do not fit are errors", {
  x <- as_gpu(inputs$x)
  for (call in alist(x + t(x), x * diag(2), x * 1:48, x + "a")) {
    expect_error(eval(call), class = "gpuvec_error_argument")
  }
  expect_warning(x * 1:5, class = "gpuvec_warning_shape")
})

test_that("scaling without centring stays sparse", {
  for (by in list(TRUE, inputs$w)) {
    actual <- scale(as_gpu(inputs$x[, c(1, 3, 4, 1)]), FALSE, by)
    expected <- scale(inputs$x[, c(1, 3, 4, 1)], FALSE, by)
    expect_true(is_sparse(actual))
    expect_equal(as_dense(actual), expected[, ])
    expect_equal(attr(actual, "scaled:scale"), attr(expected, "scaled:scale"))
  }
})

test_that("a dense copy that does not fit says what it was", {
  x <- as_gpu(Matrix::sparseMatrix(1, 1, x = 1, dims = c(1e6, 1e6)))
  expect_error(gpu_eval(x + 1), "being made dense", class = "gpuvec_error_oom")
})
