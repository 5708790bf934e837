test_that("kronecker() is base R's", {
  operands <- list(
    2, 1:3, c(a = 1, b = NA), matrix(1:6, 2), with_names(noise(3, 2)), array(1:8, c(2, 1, 4)),
    noise(0, 2), matrix(TRUE, 2, 2, dimnames = list(NULL, c("u", "v")))
  )
  calls <- alist(
    kronecker(x, y), x %x% y, kronecker(x, y, "+"), kronecker(x, y, make.dimnames = TRUE)
  )
  for (device in list("x", "y")) {
    expect_like_base(calls, x = operands, y = operands, device = device)
  }
  expect_identical(gpu_type(kronecker(g(diag(2), "float"), 2)), "float")
})

test_that("it fuses with what reads it", {
  x <- g(noise(30))
  expect_identical(cost_of(total <- sum(kronecker(x, x)))$launches, 1)
  expect_near(total, sum(noise(30))^2)
})
