# Makes the largest element of each vector positive, since its sign is arbitrary.
aligned <- function(parts) {
  parts <- on_host(parts)
  for (name in intersect(c("u", "v", "vectors"), names(Filter(length, parts)))) {
    signs <- apply(parts[[name]], 2L, function(column) sign(column[which.max(abs(column))]))
    parts[[name]] <- sweep(parts[[name]], 2L, signs, "*")
  }
  parts
}

expect_aligned <- function(calls, ..., tolerance = 1e-10) {
  alike <- function(actual, expected) is_near(aligned(actual), aligned(expected), tolerance)
  expect_like_base(calls, ..., alike = alike)
}

test_that("svd() is base R's, tall and wide", {
  calls <- alist(svd(x), svd(x, 0, 0), svd(x, nu = 1), svd(x, nu = 0), svd(x, nv = 0), svd(x, 1, 1))
  matrices <- list(
    with_names(noise(9, 4)), noise(130, 40), noise(40, 130), matrix(1:4, 2), 1e200 * noise(3),
    1e-200 * noise(3)
  )
  expect_aligned(calls, x = c(matrices, odd_shapes, not_finite))
  expect_aligned(calls, x = list(noise(9, 4), noise(4, 9)), precision = "float", tolerance = 1e-4)
  expect_aligned(quote(svd(x, 9, 9)), x = list(noise(4)))
  expect_identical(unname(vapply(svd(g(noise(3), "float")), gpu_type, "")), rep("float", 3L))
})

test_that("all the vectors are orthogonal and rebuild the matrix, whatever its rank", {
  deficient <- list(outer(1:6, 1:4), matrix(0, 3, 2), hilbert(12))
  for (x in c(deficient, list(noise(9, 4), noise(4, 9), noise(2000, 3)))) {
    parts <- svd(g(x), nrow(x), ncol(x))
    expect_near(parts$d, svd(x)$d, 1e-13)
    expect_near(crossprod(parts$u), diag(nrow(x)), 1e-13)
    expect_near(crossprod(parts$v), diag(ncol(x)), 1e-13)
    expect_near(parts$u %*% diag(parts$d, nrow(x), ncol(x)) %*% t(parts$v), x + 0, 1e-13)
  }
})

test_that("eigen() of a symmetric matrix is base R's", {
  symmetric <- c(lapply(c(1, 2, 33, 130), positive_definite), list(
    noise(5) + t(noise(5)), with_names(positive_definite(3)), matrix(c(2L, 1L, 1L, 5L), 2),
    1e200 * positive_definite(3), 1e-200 * positive_definite(3)
  ))
  calls <- alist(eigen(x), eigen(x, TRUE), eigen(x, only.values = TRUE))
  expect_aligned(calls, x = c(symmetric, odd_shapes, not_finite))
  expect_aligned(calls[[2L]], x = list(noise(6)))
  expect_aligned(calls, x = symmetric[c(2L, 6L)], precision = "float", tolerance = 1e-4)
  for (x in list(matrix(1, 5, 5), diag(4), hilbert(12), matrix(0, 2, 2))) {
    parts <- eigen(g(x))
    expect_near(parts$values, eigen(x)$values, 1e-14)
    expect_near(parts$vectors %*% (parts$values * t(parts$vectors)), x, 1e-13)
  }
})

test_that("floats that are symmetric but for rounding have real eigenvalues, in order", {
  s <- noise(20) + t(noise(20))
  x <- g(s * (1 + 2^-23 * upper.tri(s)), "float")
  expect_false(isSymmetric(x))
  expect_near(eigen(x)$values, eigen(s)$values, 1e-5)
})

test_that("the general case falls back", {
  expect_error(eigen(g(noise(4))), class = "gpuvec_error_fallback")
  allow_fallbacks()
  expect_identical(eigen(g(noise(4))), eigen(noise(4)))
  expect_identical(expect_silent(svd(g(c(1i, 2)))), svd(c(1i, 2)))
})
