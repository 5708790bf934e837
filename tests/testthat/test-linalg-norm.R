test_that("norms are base R's", {
  calls <- lapply(
    c("O", "1", "i", "F", "E", "M", "2", "x"), function(type) call("norm", quote(x), type)
  )
  extreme <- list(
    1e200 * noise(3), 1e-200 * noise(3), matrix(0, 2, 2), matrix(-3:2, 2), diag(2) > 0
  )
  expect_near_base(c(calls, quote(norm(x))), x = c(odd_shapes, extreme, list(noise(300, 70))))
  expect_near_base(calls[1:6], x = not_finite[c(1L, 3L, 4L)])
  expect_near_base(calls, x = list(noise(30, 7)), precision = "float", tolerance = 1e-6)
})
