skip_if_not_installed("Matrix")

random_sparse <- function(rows, cols, density = 0.1) {
  withr::with_seed(rows, Matrix::rsparsematrix(rows, cols, density))
}

test_that("a sparse matrix has the triplets of its dense form", {
  tall <- random_sparse(200, 70)
  for (x in list(tall, Matrix::t(tall), tall > 0)) {
    for (flags in list(c(FALSE, FALSE), c(TRUE, FALSE), c(FALSE, TRUE), c(TRUE, TRUE))) {
      expect_svds(x, 4, flags[1L], flags[2L])
    }
  }
  expect_svds(tall, 3, seq_len(70), seq_len(70))
  expect_svds(tall * 0, 2)
  for (size in c(1e170, 1e-170)) {
    expect_near(gpu_svds(tall * size, 2, TRUE, TRUE)$d, svd(scale(as.matrix(tall)))$d[1:2])
  }
  expect_identical(gpu_svds(tall, 2), on_host(gpu_svds(as_gpu(tall), 2)))
  expect_triplets(gpu_svds(as_gpu(tall, "float"), 3), as.matrix(tall), 1e-5, 2e-6)
})

test_that("identical blocks give each value many times", {
  expect_svds(Matrix::bdiag(rep(list(noise(14, 12)), 20)), 25)
})

test_that("its full columns may have large means", {
  x <- cbind(random_sparse(150, 40), 1e11 + noise(150, 2), 30 + noise(150, 1))
  for (scale in c(FALSE, TRUE)) expect_svds(x, 5, TRUE, scale)
  floats <- to_float(1e5 + noise(40, 9))
  x <- as_gpu(Matrix::Matrix(floats, sparse = TRUE), "float")
  expect_triplets(gpu_svds(x, 3, TRUE), scale(floats, scale = FALSE), 1e-5, 2e-6)
})

test_that("Matrix's regression data have their singular values", {
  data <- new.env()
  utils::data("KNex", package = "Matrix", envir = data)
  x <- data$KNex$mm
  parts <- on_host(gpu_svds(as_gpu(x), 5))
  expect_near(parts$d^2, base::eigen(as.matrix(Matrix::crossprod(x)), TRUE, TRUE)$values[1:5])
  expect_near(as.matrix(x %*% parts$v), t(parts$d * t(parts$u)))
})

test_that("missing values and constant columns are errors", {
  x <- random_sparse(30, 10)
  for (c in c(0, 0.1)) {
    expect_error(gpu_svds(cbind(x, c), 2, TRUE, TRUE), "rescale", class = "gpuvec_error_argument")
  }
  x[2, 3] <- NA
  for (center in c(FALSE, TRUE)) {
    expect_error(gpu_svds(x, 2, center), "missing values", class = "gpuvec_error_argument")
  }
})

test_that("prcomp() gives the first components of the dense form", {
  x <- random_sparse(120, 30, 0.2)
  dimnames(x) <- list(paste0("r", 1:120), paste0("c", 1:30))
  for (options in list(list(), list(scale. = TRUE), list(center = FALSE), list(tol = 0.97))) {
    ours <- do.call(prcomp, c(list(as_gpu(x), rank. = 4), options))
    theirs <- do.call(prcomp, c(list(as.matrix(x), rank. = 4), options))
    expect_true(is_gpu(ours$x))
    expect_equal(summary(ours)$importance, summary(theirs)$importance[, 1:4])
    signs <- sign(colSums(ours$rotation * theirs$rotation))
    expect_near(ours$rotation, sweep(theirs$rotation, 2L, signs, "*"), 1e-8)
    expect_near(ours$x, sweep(theirs$x, 2L, signs, "*"), 1e-8)
    expect_near(ours[c("center", "scale")], theirs[c("center", "scale")])
    expect_near(predict(ours, as.matrix(x)), as_host(ours$x))
    expect_near(predict(ours, as_gpu(x[1:9, 30:1])), as_host(ours$x)[1:9, , drop = FALSE])
  }
  gaps <- replace(x[1:3, ], 2, NA)
  expect_equal(predict(ours, gaps), predict(ours, as.matrix(gaps)))
  expect_identical(dim(predict(ours, x[0, ])), c(0L, ncol(ours$rotation)))
  expect_output(print(ours), "the first 4, of 30 columns")
  expect_error(predict(ours, x[, -1]), "columns", class = "gpuvec_error_argument")
  expect_null(prcomp(as_gpu(x), retx = FALSE, rank. = 2)[["x"]])
  expect_near(prcomp(as_gpu(x))$sdev, prcomp(as.matrix(x))$sdev)
  expect_error(prcomp(as_gpu(x), rank. = 0), "rank", class = "gpuvec_error_argument")
})

test_that("the rows of a sparse matrix have neighbours", {
  x <- random_sparse(50, 9, 0.4)
  expect_identical(gpu_knn(x, 3), gpu_knn(as.matrix(x), 3))
  expect_identical(on_host(gpu_knn(as_gpu(x), 3)), gpu_knn(as.matrix(x), 3))
})
