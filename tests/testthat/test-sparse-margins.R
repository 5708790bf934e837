skip_if_not_installed("Matrix")

x <- random_sparse(9, 7, 40, named = TRUE)
gaps <- x
gaps@x[c(2, 9, 14)] <- c(NA, NA, Inf)
full <- Matrix::Matrix(matrix(1:6 + 0.5, 2), sparse = TRUE)

test_that("summaries count the zeros that are not stored", {
  calls <- alist(
    sum(x), prod(x), max(-abs(x)), min(abs(x)), range(x, 9), mean(x), any(x > 0), all(x != 0),
    prod(full), min(full), all(full > 0), sum(x > 0), anyNA(x), anyNA(gaps), max(gaps), sum(gaps),
    min(gaps, na.rm = TRUE), mean(gaps > 0, na.rm = TRUE), sum(x[0, ]), isSymmetric(x),
    isSymmetric(crossprod(x)), isSymmetric(unname(x[1:7, ])), norm(x), norm(x, "I"), norm(x, "F"),
    norm(x, "M"), Matrix::nnzero(x > 0), Matrix::nnzero(gaps), Matrix::nnzero(gaps, TRUE)
  )
  expect_like_matrix(calls, list(x = x, gaps = gaps, full = full))
})

test_that("sums and means of rows and columns are Matrix's", {
  calls <- alist(
    rowSums(x), colSums(x), rowMeans(x), colMeans(x), colSums(x > 0), rowMeans(x != 0),
    rowSums(gaps), colMeans(gaps), rowSums(gaps, na.rm = TRUE), colMeans(gaps, TRUE),
    Matrix::rowSums(x), Matrix::colMeans(gaps, na.rm = TRUE), rowSums(unname(x)[, 0])
  )
  expect_like_matrix(calls, list(x = x, gaps = gaps))
  expect_type(colSums(as_gpu(x) > 0), "integer")
})

test_that("apply() gives R's statistics of each line", {
  far <- full
  far@x <- far@x + 1e9
  for (host in list(x, gaps, far, x[, 1, drop = FALSE])) {
    for (fun in list(sum, mean, var, sd, max, min)) {
      for (case in list(c(1, FALSE), c(2, FALSE), c(2, TRUE))) {
        run <- function(x) apply(x, case[1L], fun, na.rm = case[2L] == 1)
        expect_equal(as_host(run(as_gpu(host))), run(as.matrix(host)), tolerance = 1e-13)
      }
    }
  }
  expect_equal(as_host(apply(as_gpu(x), 2, median)), apply(as.matrix(x), 2, median))
})

test_that("the variances of a huge matrix need no dense copy", {
  huge <- as_gpu(Matrix::sparseMatrix(c(1, 1, 2e5), c(1, 5, 2e5), x = c(1, 2, 3)))
  expected <- c(var(c(1, 2, double(2e5 - 2))), 0)
  expect_equal(head(apply(huge, 1, var), 2), expected)
  expect_identical(length(huge), 4e10)
})

test_that("rowsum() is that of the dense matrix", {
  for (group in list(c(3, 1, 3, 2, 2, 1, 3, 3, 1), factor(letters[c(1:4, 1:4, 2)]))) {
    for (upload in list(as_gpu, by_rows)) {
      expect_equal(as_host(rowsum(upload(x), group, FALSE)), rowsum(as.matrix(x), group, FALSE))
      expected <- rowsum(as.matrix(gaps), group, na.rm = TRUE)
      expect_equal(as_host(rowsum(upload(gaps), group, na.rm = TRUE)), expected)
    }
  }
  expect_error(rowsum(as_gpu(x), 1:2), class = "gpuvec_error_argument")
})
