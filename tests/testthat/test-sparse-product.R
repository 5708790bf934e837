skip_if_not_installed("Matrix")

dense <- function(rows, cols) matrix(sin(seq_len(rows * cols)), rows)

test_that("products with dense operands are Matrix's, on either side", {
  inputs <- list(
    x = random_sparse(9, 7, named = TRUE), v = sin(1:7), w = 1:9, m = dense(7, 3),
    n = `dimnames<-`(dense(4, 9), list(letters[1:4], NULL)), column = random_sparse(5, 1, 3)
  )
  calls <- alist(
    x %*% v, w %*% x, x %*% m, n %*% x, crossprod(x, w), crossprod(w, x), crossprod(x, t(n)),
    crossprod(t(n), x), tcrossprod(x, t(m)), tcrossprod(t(m), x), t(x) %*% w, (x > 0) %*% m,
    x %*% (v > 0), x^2 %*% v, column %*% v, x %*% m[, 0], x[0, ] %*% m, x[, 0] %*% m[0, ]
  )
  expect_like_matrix(calls, inputs, sparse = FALSE)
  expect_like_matrix(calls[1:10], inputs, sparse = FALSE, moved = c("v", "w", "m", "n"))
  x <- as_gpu(inputs$x)
  for (call in alist(x %*% 1:3, 1:3 %*% x, x %*% x, crossprod(x, diag(7)), x %*% "a")) {
    expect_error(eval(call), class = "gpuvec_error_argument")
  }
})

test_that("products of sparse matrices are sparse", {
  inputs <- list(
    x = random_sparse(9, 7, named = TRUE), y = random_sparse(7, 8, seed = 2L),
    pattern = methods::as(random_sparse(7, 7), "nMatrix"), host = random_sparse(7, 2, seed = 3L),
    host_diagonal = Matrix::Diagonal(x = 1:7 / 2)
  )
  calls <- alist(
    x %*% y, crossprod(x), tcrossprod(x), tcrossprod(x, t(y)), x %*% pattern, pattern %*% pattern,
    crossprod(x > 0), x %*% host, x %*% host_diagonal, host_diagonal %*% y, crossprod(host, y),
    x[0, ] %*% y, x[, 0] %*% y[0, ], x %*% y[, 0]
  )
  expect_like_matrix(calls, inputs, sparse = TRUE)
})

test_that("lines of every length give the right sums, at every width", {
  lengths <- c(0, 1, 24, 25, 0, 0, 511:513, 1023:1025, 5000, rep(0, 1100), 2048, rep(3, 300), 700)
  withr::local_seed(1L)
  rows <- unlist(lapply(lengths, function(count) sample(5000, count)))
  x <- Matrix::sparseMatrix(rows, rep(seq_along(lengths), lengths), x = rnorm(length(rows)))
  device <- as_gpu(x)
  for (width in c(1, 2, 3, 7, 20, 67)) {
    m <- dense(5000, width)
    expected <- as_dense(Matrix::crossprod(x, m))
    expect_equal(as_host(crossprod(device, m)), expected, tolerance = 1e-13)
  }
  expect_equal(as_host(colSums(device)), Matrix::colSums(x), tolerance = 1e-13)
  # A line's sum does not depend on where it is.
  back <- rev(seq_along(lengths))
  for (m in list(dense(5000, 1), dense(5000, 3))) {
    actual <- as_host(crossprod(device[, back], m))[back, , drop = FALSE]
    expect_identical(actual, as_host(crossprod(device, m)))
  }
})

test_that("only stored entries meet NA and Inf, and NA wins over NaN", {
  x <- as_gpu(Matrix::sparseMatrix(c(1, 2, 2, 3, 4), c(1, 2, 3, 2, 4), x = c(NA, 1, 1, 2, 3)))
  v <- c(1, NaN, NA, Inf)
  expect_same(x %*% v, matrix(c(NA, NA, NaN, Inf)))
  expect_same(x %*% unname(cbind(v, 1)), cbind(c(NA, NA, NaN, Inf), c(NA, 2, 2, 3)))
})

test_that("products and margins neither wait nor copy once the layouts exist", {
  x <- as_gpu(random_sparse(90, 70))
  v <- as_gpu(dense(70, 1))
  m <- as_gpu(dense(90, 3))
  work <- function() lapply(list(x %*% v, crossprod(x, m), rowMeans(x^2), colSums(x > 0)), gpu_eval)
  first <- work()
  cost <- cost_of(again <- work())
  expect_identical(c(cost$waits, cost$bytes_to_host, cost$bytes_to_device), c(0, 0, 0))
  expect_identical(lapply(again, as_host), lapply(first, as_host))
  # The gather and the work on the values are part of the one kernel.
  expect_identical(cost_of(gpu_eval(log1p(abs(x)) %*% v))$launches, 1)
})

test_that("Matrix's own data sets give its results", {
  model <- matrix_data("KNex")
  inputs <- list(x = model$mm, y = model$y, w = matrix_data("USCounties"))
  calls <- alist(
    crossprod(x, y), crossprod(x), x %*% crossprod(x, cbind(y, 1)), colSums(x^2), rowMeans(x),
    w %*% seq_len(nrow(w)), rowSums(w %*% w), sum(w > 0.2), isSymmetric(w), diag(crossprod(x)),
    range(w - t(w) / 2), w[seq(1, 3111, 7), 50:1], norm(x, "F")
  )
  expect_like_matrix(calls, inputs)
})
