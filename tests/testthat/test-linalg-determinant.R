test_that("determinants are base R's", {
  singular <- list(
    matrix(0, 2, 2), matrix(c(1, 2, 2, 4), 2), -diag(3), diag(c(1e200, 1e-300, 1e200))
  )
  calls <- alist(det(x), determinant(x), determinant(x, FALSE))
  expect_near_base(calls, x = c(squares, singular, odd_shapes), floor = 1e-3)
  expect_near_base(quote(det(x)), x = not_finite[1:2])
  expect_near(determinant(g(1e5 * squares[[5L]])), determinant(1e5 * squares[[5L]]))
})

test_that("the determinant of a matrix with an infinity falls back", {
  expect_error(det(g(not_finite[[3L]])), class = "gpuvec_error_fallback")
  allow_fallbacks()
  expect_identical(det(g(not_finite[[3L]])), det(not_finite[[3L]]))
})
