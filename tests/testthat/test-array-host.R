test_that("as_host() leaves other objects alone", {
  for (x in list(NULL, 1:3, "a", list(g(1)), factor("a"), mtcars, sum)) {
    expect_identical(as_host(x), x)
  }
})

test_that("as_host() converts gpuvecs among the attributes", {
  x <- g(c(1, 2))
  attr(x, "centre") <- g(c(a = 3))
  attr(x, "parts") <- list(u = g(4L), v = "text")
  expect_identical(
    as_host(x), structure(c(1, 2), centre = c(a = 3), parts = list(u = 4L, v = "text"))
  )
})

test_that("coercions give host vectors and are not fallbacks", {
  values <- matrix(c(0, 1.5, NA, -2), 2, dimnames = list(1:2, 1:2))
  for (coerce in list(as.vector, as.numeric, as.double, as.integer, as.logical)) {
    expect_identical(coerce(g(values)), coerce(values))
  }
  expect_identical(as.vector(g(1:2), "character"), c("1", "2"))
})

test_that("a host copy is the user's to change", {
  x <- g(c(1, 2))
  copy <- as_host(x)
  copy[1] <- 9
  expect_same(x, c(1, 2))
})

test_that("large arrays cross whole, in both directions", {
  for (size in c(2^22 - 1, 2^22, 2^22 + 2^18, 3 * 2^21 + 5, 5 * 2^21 + 5)) {
    values <- seq_len(size) + 0.5
    expect_true(all(g(values) == gpu_seq(1, size) + 0.5))
    expect_identical(as_host(gpu_eval(gpu_seq(1, size) + 0.5)), values)
  }
})
