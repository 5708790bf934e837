test_that("median(), mad() and summary() are R's", {
  calls <- alist(
    median(x), median(x, na.rm = TRUE), mad(x), mad(x, na.rm = TRUE), mad(x, 0, 1, TRUE),
    summary(x), summary(x, digits = 2), summary(x, quantile.type = 2)
  )
  expect_like_base(calls, x = c(awkward, list(c(1e308, 1.5e308), labelled_matrix)), stays = FALSE)
  calls <- alist(mad(x, low = TRUE), mad(x, high = TRUE), mad(x, low = TRUE, high = TRUE))
  expect_like_base(calls, x = list(c(1, 2, 4, 8, 16, 32), 1:5))
})

test_that("quantile() is R's, for all nine types", {
  probs <- list(0:4 / 4, c(0.1, NA, 1 / 3, 0.29, 0.999), numeric(), 1.5)
  expect_like_base(
    quote(quantile(x, probs, na.rm = TRUE, type = type)), stays = FALSE,
    x = c(awkward[c(1, 4, 11, 12, 14, 15, 17, 19)], list(1:100)), probs = probs, type = as.list(1:9)
  )
  calls <- alist(quantile(x), quantile(x, 1 / 3, names = FALSE), quantile(x, 1 / 3, digits = 3))
  expect_like_base(calls, x = awkward, stays = FALSE)
})

test_that("selection is exact whatever the data look like", {
  withr::local_seed(1L)
  size <- 100001
  x <- list(
    rnorm(size), as.double(seq_len(size)), rep(1, size), sample(3L, size, TRUE),
    rep(c(0, 1e9), 40000),
    replace(rcauchy(size), sample(size, 60000), c(NA, NaN, Inf, -Inf)), runif(size) < 0.5,
    replace(rep(NA, size), c(5, 99999), c(2, 1))
  )
  calls <- alist(median(x, TRUE), quantile(x, c(0, 0.001, 0.25, 0.5, 0.9999, 1), TRUE))
  expect_like_base(calls, x = x, stays = FALSE)
  floats <- random_values(size, "float")
  expect_identical(median(g(floats, "float")), median(floats))
})

test_that("a median needs no room for a sorted copy", {
  local_limit("12MB")
  withr::local_options(gpuvec.spill = FALSE)
  host <- withr::with_seed(1L, runif(1e6))
  x <- g(host)
  expect_identical(median(x), median(host))
  expect_error(sort(x), class = "gpuvec_error_oom")
})

test_that("an unknown type of quantile is an error", {
  for (type in list(10, 0, "7", NA, 1:2)) {
    expect_error(quantile(g(1:5), type = type), class = "gpuvec_error_argument")
    expect_error(summary(g(1:5), quantile.type = type), class = "gpuvec_error_argument")
  }
})
