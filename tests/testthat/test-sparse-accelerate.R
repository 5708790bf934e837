skip_if_not_installed("Matrix")

# `program` is written for Matrix. With its first argument on the device, it must give the same
# answer without a fallback, and download only `most` bytes.
expect_resident <- function(program, x, ..., most = 2000) {
  attached <- mget(getNamespaceExports("Matrix"), asNamespace("Matrix"), inherits = TRUE)
  environment(program) <- list2env(attached, parent = globalenv())
  expected <- program(x, ...)
  x <- as_gpu(x)
  cost <- cost_of(actual <- gpu_accelerate(program)(x, ...))
  expect_lt(cost$bytes_to_host, most)
  expect_equal(as_dense(actual), as_dense(expected), tolerance = 1e-10)
}

test_that("PageRank stays on the device", {
  links <- abs(random_sparse(3000, 3000, 15000))
  expect_resident(x = links, function(x) {
    out <- colSums(x)
    steps <- x %*% Diagonal(x = ifelse(out > 0, 1 / out, 0))
    rank <- rep(1 / nrow(x), nrow(x))
    repeat {
      new <- 0.85 * as.vector(steps %*% rank) + (0.15 + 0.85 * sum(rank[out == 0])) / nrow(x)
      if (sum(abs(new - rank)) < 1e-8) break
      rank <- new
    }
    rank
  })
})

test_that("conjugate gradients stay on the device", {
  counties <- matrix_data("USCounties")
  expect_resident(x = counties, b = sin(seq_len(nrow(counties))), function(x, b) {
    a <- Diagonal(nrow(x)) - 0.5 * x
    solution <- numeric(length(b))
    residual <- b
    direction <- scaled <- residual / diag(a)
    size <- sum(residual * scaled)
    while (size > 1e-20) {
      image <- drop(a %*% direction)
      step <- size / drop(crossprod(direction, image))
      solution <- solution + step * direction
      residual <- residual - step * image
      scaled <- residual / diag(a)
      before <- size
      size <- sum(residual * scaled)
      direction <- scaled + size / before * direction
    }
    solution
  })
})

test_that("accelerated code reads and sets the slots of a dgCMatrix", {
  x <- abs(random_sparse(40, 30))
  expect_resident(x = x, function(x) {
    x <- t(x)
    x@x <- log1p(x@x / rep.int(colSums(x), diff(x@p)))
    x@x[x@i == 3L] <- 0
    x@Dimnames <- list(NULL, paste0("c", seq_len(x@Dim[2L])))
    drop0(x)
  })
  expect_identical(with_gpu(`@<-`(x, x, value = x@x * 2)), x * 2)
  device <- as_gpu(x)
  expect_error(with_gpu(device@i <- rev(device@i)), class = "gpuvec_error_argument")
  expect_error(with_gpu(device@x <- 1), class = "gpuvec_error_argument")
})

test_that("accelerated code builds a sparse matrix from arrays on the device", {
  i <- c(3, 1, 3, 2, 3)
  programs <- list(
    function(i) sparseMatrix(i, c(2, 4, 2, 1, 1), x = i / 2, dimnames = list(letters[1:3], NULL)),
    function(i) sparseMatrix(i, rev(i), dims = c(5, 4), index1 = FALSE),
    function(i) sparseMatrix(i, p = c(0, 2, 2, 5), x = 2),
    function(i) sparseMatrix(j = i, p = c(0, 2, 5), x = i > 1),
    function(i) Matrix(outer(i, 1:2, "%%"), sparse = TRUE),
    function(i) Matrix::Diagonal(5, i)
  )
  for (program in programs) expect_resident(program, i)
  i <- as_gpu(i)
  expect_true(is_sparse(with_gpu(Matrix::sparseMatrix(i, i))))
  bad <- alist(
    Matrix::sparseMatrix(i, 1:2), Matrix::sparseMatrix(i - 1, i), Matrix::sparseMatrix(i, i * NA),
    Matrix::sparseMatrix(i, i, dims = 2:3), Matrix::sparseMatrix(i, p = c(0, 6, 5))
  )
  for (call in bad) expect_error(eval(call("with_gpu", call)), class = "gpuvec_error_argument")
})

test_that("the slots of other classes are an error", {
  x <- random_sparse(4, 4, 9)
  others <- list(
    methods::as(x, "RsparseMatrix"), methods::as(x, "TsparseMatrix"), Matrix::crossprod(x),
    Matrix::diagN2U(Matrix::triu(x))
  )
  for (other in lapply(others, as_gpu)) {
    for (call in alist(other@x, (other * 2)@p, (other + t(other))@i, other@x <- 1)) {
      expect_error(eval(call("with_gpu", call)), "uploaded as", class = "gpuvec_error_argument")
    }
  }
})

test_that("tests of its class answer as for the host copy", {
  classes <- c("sparseMatrix", "dgCMatrix", "lgCMatrix", "CsparseMatrix", "Matrix", "matrix")
  expect_resident(x = random_sparse(4, 4), classes = classes, function(x, classes) {
    c(
      sapply(classes, function(class) c(inherits(x, class), methods::is(x > 0, class))),
      class(x) == "dgCMatrix", sum(methods::slot(x, "x")), sum((x %*% 1:4)@x)
    )
  })
})

test_that("a product uploads a sparse matrix of the host", {
  expect_resident(x = sin(1:6), a = random_sparse(6, 6), most = 1, function(x, a) {
    a %*% x + crossprod(a, x) + t(base::`%*%`(x, a)) + t(Matrix::tcrossprod(t(x), a))
  })
})
