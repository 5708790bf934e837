test_that("round() and signif() agree with base R to the bit", {
  x <- withr::with_seed(2L, c(
    (-200:200) / 8, (-500:500) / 100 + 0.005, (0:400) * 0.05, rnorm(2000) * 10^runif(2000, -8, 16)
  ))
  for (digits in c(-5:8, 12, 15, 20)) {
    expect_same(round(g(x), digits), round(x, digits), paste("round", digits), inputs = list(x = x))
    expect_same(
      signif(g(x), digits), signif(x, digits), paste("signif", digits), inputs = list(x = x)
    )
  }
})

test_that("second arguments match by name and have base R's defaults", {
  x <- c(0.5, 1.5, 2.5, 1234.56789)
  expect_same(round(g(x)), round(x))
  expect_same(round(g(x), digits = 2), round(x, 2))
  expect_same(round(g(x), g(c(0, 1))), round(x, c(0, 1)))
  expect_same(signif(g(x)), signif(x))
  expect_same(log(g(x), base = 3), log(x, 3), ulps = 3)
  expect_same(trunc(g(x)), trunc(x))
  expect_same(round(g(c(14L, 15L, 25L, NA)), -1), round(c(14L, 15L, 25L, NA), -1))
})

test_that("log() takes its arguments in any order", {
  x <- g(c(8, 16))
  forward <- function(...) log(...)
  calls <- alist(
    log(base = 2, x), log(base = 2, x = x), log(2, x = x), log(b = g(2), x), log(x = x, 2),
    log(x = x, base = g(2)), forward(base = 2, x),
    forward(x, 2), do.call(log, list(base = 2, x = x))
  )
  for (call in calls) {
    expect_same(eval(call), c(3, 4), deparse(call))
  }
})

test_that("results that users expect to be whole are whole", {
  expect_same(log10(g(10^(0:22))), as.double(0:22))
  expect_same(log(g(10^(0:22)), 10), as.double(0:22))
  expect_same(log2(g(2^(-60:60))), as.double(-60:60))
  expect_same(log10(g(10^(0:10), "float")), as.double(0:10))
  expect_same(factorial(g(0:15)), cumprod(c(1, 1:15)))
  expect_same(sinpi(g(-4:4 / 2)), c(0, 1, 0, -1, 0, 1, 0, -1, 0))
  expect_same(cospi(g(-4:4 / 2)), c(1, 0, -1, 0, 1, 0, -1, 0, 1))
})

test_that("the gamma family is right where base R is not", {
  # From mpmath, at 40 digits.
  expect_same(digamma(g(c(-170.5, -25.015625))), c(5.1416649814339996, 67.18794254293042), ulps = 8)
  expect_same(trigamma(g(-25.015625)), 4099.2522675167378, ulps = 8)
  expect_same(gamma(g(170.5)), 5.5620924145599996e305, ulps = 16)
  expect_same(gamma(g(-171.5)), 1.9316265431711996e-310, ulps = 16)
  # Near zero, digamma is -1 / x and trigamma 1 / x^2.
  expect_same(digamma(g(c(1e-307, 5e-324))), c(-1 / 1e-307, -Inf), ulps = 1)
  expect_same(trigamma(g(c(2^-510, 1e-300))), c(2^1020, Inf), ulps = 1)
})

test_that("signif() is right at the ends of the range, where base R is not", {
  expect_same(signif(g(c(1.74e308, 1.2345e-300)), 2), c(1.7e308, 1.2e-300), ulps = 8)
  expect_same(signif(g(1.5), 2^31), 1.5)
})
