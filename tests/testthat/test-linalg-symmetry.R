test_that("isSymmetric() judges as base R does", {
  s <- positive_definite(6)
  nudged <- lapply(c(1e-15, 1e-13, 1e-9), function(size) replace(s, 16, s[16] * (1 + size)))
  named <- list(with_names(s), `dimnames<-`(s, list(1:6, 1:6)))
  missing <- list(replace(s, 2, NA), replace(s, c(2, 7), NA), replace(s, 2, Inf), 1e-30 * noise(3))
  matrices <- c(list(s, noise(4), matrix(1:4, 2)), nudged, named, missing, odd_shapes[1:8])
  expect_like_base(alist(isSymmetric(x), isSymmetric(x, tol = 1e-6)), x = matrices)
})
