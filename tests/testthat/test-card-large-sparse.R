# As test-card-large.R, this needs the card to itself.

test_that("a sparse matrix may have more than 2^31 entries", {
  skip_unless_gpu()
  skip_if_not_installed("Matrix")
  skip_if(gpu_limit() < 3e10, "needs a GPU of 30 GB")
  # Of the 2,048 rows, an odd column has ones in the even, and an even column in the odd.
  entry <- gpu_seq(0, 2^27 - 1)
  rows <- 2 * (entry %% 1024) + 1 + (entry %/% 1024 + 1) %% 2
  part <- with_gpu(Matrix::sparseMatrix(rows, p = 1024 * 0:2^17, x = 1))
  x <- do.call(cbind, rep(list(as_gpu(part, "float")), 17))
  expect_identical(c(sum(x), range(colSums(x))), c(17 * 2^27, 1024, 1024))
  expect_identical(tail(drop(crossprod(x, as_gpu(1:2048, "float"))), 2), 1024 * c(1025, 1024))
  expect_identical(sum(crossprod(x, as_gpu(matrix(1, 2048, 2), "float"))), 17 * 2^28)
  expect_identical(as_host(x[, ncol(x) - 1:0]), as_host(part[, 1:2]))
  expect_error(as_host(x), class = "gpuvec_error_argument")
})
