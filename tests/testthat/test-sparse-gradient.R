skip_if_not_installed("Matrix")

test_that("gradients and Hessians pass through products with a sparse matrix", {
  a <- as_gpu(random_sparse(8, 6, 20))
  expect_each_derivative(
    sin(1:6),
    (a %*% x)^2, exp(x %*% t(a)), crossprod(a, a %*% cbind(x, x^2)), tcrossprod(rbind(x, 1), a)^2
  )
})

test_that("and through the values of one", {
  a <- as_gpu(random_sparse(6, 6, 20))
  m <- matrix(cos(1:12), 6)
  expect_each_derivative(
    sin(1:6) + 2,
    (a * x) %*% x, crossprod(log1p(a^2 * x), m * x), rowSums(a / x), colMeans((a * x)^2),
    apply(a * x, 2, var), apply(a * x, 2, max), sum(sin(a * x)), as.matrix((a * x)[2:4, c(5, 1)]),
    colSums((a * x) %*% (a / x) + t(a * x)), diag(a * x)^2, rowsum(a * x, rep(1:2, 3))
  )
})

test_that("a logistic regression on a sparse design has its known gradient, also when compiled", {
  model <- matrix_data("KNex")
  x <- as_gpu(model$mm)
  y <- as_gpu(model$y > median(model$y))
  gradient <- gpu_gradient(function(beta) {
    eta <- x %*% beta
    sum(log1p(exp(eta)) - y * eta)
  })
  compiled <- gpu_compile(gradient)
  for (k in 1:3) {
    beta <- cos(k * seq_len(ncol(x)))
    residuals <- stats::plogis(as.vector(model$mm %*% beta)) - as_host(y)
    expected <- as.vector(Matrix::crossprod(model$mm, residuals))
    expect_equal(as_host(gradient(beta)), expected, tolerance = 1e-12)
    expect_equal(as_host(compiled(beta)), expected, tolerance = 1e-12)
  }
})

test_that("a parameter that is exactly zero keeps its entries", {
  host <- Matrix::sparseMatrix(1:2, 1:2, x = c(1, 2))
  a <- as_gpu(host)
  expect_slopes <- function(code, expected) {
    objective <- eval(bquote(function(b) sum(.(substitute(code)))), parent.frame())
    actual <- as_host(gpu_gradient(objective)(0 * expected))
    expect_equal(actual, expected, label = deparse1(substitute(code)))
  }
  expect_slopes(a + b, 4)
  expect_slopes((a - b) %*% c(1, 2), -6)
  expect_slopes(sweep(a, 2, b, "+"), c(2, 2))
  expect_slopes(cbind(a, b), c(1, 1))
  expect_slopes(`[<-`(a, 1, , value = b), c(1, 1))
  expect_slopes(`[<-`(a * b, 1, 1, value = 5), 2)
  expect_slopes(`diag<-`(a, b), c(1, 1))
  expect_slopes(drop0(a * b), 3)
  expect_slopes(Matrix::Matrix(b %*% t(1:2), sparse = TRUE), c(3, 3))
  expect_slopes(host %*% b, c(1, 2))
  expect_slopes(host + b, 4)
  expect_slopes(b * is_sparse(a / (b + 1)), 1)
})
