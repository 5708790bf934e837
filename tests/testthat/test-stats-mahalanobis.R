test_that("mahalanobis() is base R's", {
  calls <- alist(
    mahalanobis(x, 1:3, s), mahalanobis(x, FALSE, s, TRUE), mahalanobis(x, 1:3, s, tol = 0.9)
  )
  points <- list(with_names(noise(9, 3)), c(1, 5, 2), replace(noise(4, 3), 2, NA), noise(0, 3))
  for (device in list("x", "s")) {
    expect_near_base(
      calls, x = points, s = list(positive_definite(3), matrix(1, 3, 3)), device = device
    )
  }
})
