skip_if_not_installed("Matrix")

host <- random_sparse(6, 6, 20) + Matrix::Diagonal(6, 3)

test_that("Matrix's classes are operands on either side, with no note about S4 methods", {
  inputs <- list(
    x = host, host_triplets = methods::as(host, "TsparseMatrix"), host_unit = Matrix::Diagonal(6),
    host_symmetric = Matrix::crossprod(host), full = Matrix::Matrix(as.matrix(host) + 1)
  )
  calls <- lapply(lapply(names(inputs)[-1L], as.name), function(other) {
    uses <- alist(
      x + a, a - x, a * x, x > a, x %*% a, base::`%*%`(a, x), base::`%*%`(x, a), cbind(a, x),
      Matrix::crossprod(a, x), Matrix::tcrossprod(x, a), crossprod(x, a), methods::rbind2(x, a)
    )
    lapply(uses, function(use) do.call(substitute, list(use, list(a = other))))
  })
  expect_no_message(expect_like_matrix(unlist(calls), inputs))
})

test_that("other functions get a host copy, which counts as a fallback", {
  calls <- alist(
    solve(x, 1:6), Matrix::solve(x), Matrix::solve(host, x), determinant(x)$modulus[1L],
    chol(Matrix::forceSymmetric(crossprod(x))), kronecker(x, diag(2)), Matrix::isTriangular(x),
    methods::as(x, "TsparseMatrix"), summary(x)$x, all.equal(x, host),
    qr.coef(qr(x), 1:6), rowSums(x, sparseResult = TRUE), diff(x),
    Matrix::cov2cor(crossprod(x)), methods::as(x, "denseMatrix"), rep(x, 2),
    suppressMessages(methods::as(x, "dgTMatrix")), Matrix::writeMM(x, nullfile())
  )
  for (call in calls) {
    run <- function() eval(call, list(x = as_gpu(host)))
    expect_error(run(), "reads a gpuvec", label = deparse1(call))
    actual <- withr::with_options(list(gpuvec.fallback = "allow"), run())
    expected <- eval(call, list(x = host, host = host), asNamespace("Matrix"))
    expect_equal(as_dense(actual), as_dense(expected), label = deparse1(call))
  }
  expect_error(Matrix::Matrix(as_gpu(host)), class = "gpuvec_error_argument")
  expect_identical(drop0(host * 0), Matrix::drop0(host * 0))
  expect_identical(list(Diagonal(2), Diagonal(x = 3)), Map(Matrix::Diagonal, 2:1, list(NULL, 3)))
})

test_that("functions that R runs on a dense copy have it on the device", {
  calls <- alist(as.matrix(dist(x, "manhattan")), max.col(x, "first"), methods::as(x, "matrix"))
  expect_like_matrix(calls, list(x = host))
})

test_that("a saved matrix works in a process that has not loaded Matrix", {
  host <- random_sparse(6, 6)
  x <- as_gpu(host)
  sums <- as_host(rowSums(x))
  result <- in_new_process(data = list(x = x, y = t(x * 2)), {
    on_device <- lapply(list(rowSums(x), colSums(y), drop(x %*% rep(1, 6))), as_host)
    list(on_device, isNamespaceLoaded("Matrix"), as_host(x))
  })
  expect_equal(result$value, list(list(sums, 2 * sums, sums), FALSE, host))
})
