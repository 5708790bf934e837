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
