skip_if_not_installed("RSpectra")
skip_if_not_installed("Matrix")

# A dense and a sparse form on the device.
both_forms <- function(x) {
  list(g(x), as_gpu(Matrix::sparseMatrix(c(row(x)), c(col(x)), x = c(x))))
}

expect_eigenpairs <- function(found, x, values) {
  found <- on_host(found)
  expect_near(found$values, values, 1e-10, floor = 1)
  expect_lt(max(abs(x %*% found$vectors - t(values * t(found$vectors)))), 1e-9 * max(abs(x)))
  expect_near(crossprod(found$vectors), diag(length(values)))
  expect_identical(found$nconv, length(values))
}

test_that("svds() has RSpectra's values, options and parts", {
  x <- noise(80, 50) + 2
  options <- list(
    list(), list(center = TRUE), list(center = TRUE, scale = TRUE), list(scale = 1:50, ncv = 30)
  )
  for (opts in options) {
    theirs <- RSpectra::svds(x, 3, opts = opts)
    for (form in both_forms(x)) {
      ours <- RSpectra::svds(form, 3, opts = opts)
      expect_named(ours, names(theirs))
      expect_near(ours$d, theirs$d)
      expect_near(abs(ours$v), abs(theirs$v), 1e-7)
    }
  }
  ours <- RSpectra::svds(g(x), 3, nu = 0, nv = 2)
  expect_identical(lapply(ours[c("u", "v")], dim), list(u = NULL, v = c(50L, 2L)))
  expect_error(RSpectra::svds(g(x), 3, nu = 4), "'nu' and 'nv'", class = "gpuvec_error_argument")
})

test_that("eigs_sym() finds each part of the spectrum, from one triangle", {
  x <- noise(90)
  lower <- replace(x, upper.tri(x), t(x)[upper.tri(x)])
  for (which in c("LM", "SM", "LA", "SA", "BE")) {
    values <- RSpectra::eigs_sym(x, 5, which, opts = list(ncv = 90))$values
    for (form in both_forms(x)) {
      expect_eigenpairs(RSpectra::eigs_sym(form, 5, which), lower, values)
    }
  }
  for (form in both_forms(t(x))) {
    expect_eigenpairs(RSpectra::eigs_sym(form, 5, "BE", lower = FALSE), lower, values)
    expect_null(RSpectra::eigs_sym(form, 1, opts = list(retvec = FALSE))$vectors)
  }
  values <- RSpectra::eigs_sym(x, 4, sigma = 3)$values
  expect_eigenpairs(RSpectra::eigs_sym(g(x), 4, sigma = 3), lower, values)
  sparse <- both_forms(x)[[2L]]
  expect_error(RSpectra::eigs_sym(sparse, 4, sigma = 3), class = "gpuvec_error_fallback")
  allow_fallbacks()
  expect_eigenpairs(RSpectra::eigs_sym(sparse, 4, sigma = 3), lower, values)
})

test_that("a Laplacian has a zero for each component of its graph", {
  path <- crossprod(diff(diag(15)))
  x <- Matrix::bdiag(rep(list(path), 20))
  found <- RSpectra::eigs_sym(as_gpu(x), 22, "SA")
  expect_eigenpairs(found, as.matrix(x), rep(c(2 - 2 * cos(pi / 15), 0), c(2, 20)))
  expect_eigenpairs(RSpectra::eigs_sym(g(diag(6)), 6, "BE"), diag(6), rep(1, 6))
})

test_that("eigs_sym() warns if it gives up, and refuses bad arguments", {
  x <- as_gpu(Matrix::Diagonal(x = seq(1, 2, length = 2000)))
  expect_warning(
    found <- RSpectra::eigs_sym(x, 2, opts = list(maxitr = 1)), class = "gpuvec_warning_convergence"
  )
  expect_lt(found$nconv, 2L)
  refused <- function(code, text) expect_error(code, text, class = "gpuvec_error_argument")
  refused(RSpectra::eigs_sym(g(noise(4, 3)), 1), "square")
  refused(RSpectra::eigs_sym(x, 2, "LR"), "'which' must be")
  refused(RSpectra::eigs_sym(g(noise(4)), 5), "only 4 eigenvalues")
  refused(RSpectra::eigs_sym(g(not_finite[[1L]]), 1), "missing values")
})
