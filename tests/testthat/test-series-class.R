with_series <- function(calls) {
  lapply(calls, function(call) bquote((function(s) .(call))(filter(x, c(0.5, 0.5)))))
}

# Before R 4.3 only accelerated code can combine a series with a gpuvec.
with_operators <- function(calls) {
  accelerated <- function(call) bquote(gpuvec::with_gpu(.(call)))
  if (getRversion() < "4.3.0") lapply(calls, accelerated) else calls
}

test_that("a filtered series stays on the device", {
  calls <- alist(
    s * 2, 1:2 / s, s > 1, -s, !s, exp(s), is.na(s), s[-1], s[s > 1], s[3], s[[3]],
    mean(s, na.rm = TRUE), filter(s, 1:2), replace(s, is.na(s), 0), replace(s, 99, 0), cumsum(s),
    c(s), rev(s), ifelse(is.na(s), x, s), sort(s), quantile(s, na.rm = TRUE),
    acf(s, plot = FALSE, na.action = na.pass)
  )
  x <- list(c(2, 7, 1, 8, 2, 8), matrix(c(1:8, 4:1), 4))
  near <- function(...) is_near(..., 1e-14)
  expect_like_base(with_series(calls), x = x, stays = FALSE, alike = near)
  expect_like_base(with_series(with_operators(alist(x - s))), x = x, alike = near)
  calls <- c(with_operators(alist(s + s)), alist(s[], pmax(s, 1), replace(s, 1, 0)))
  expect_like_base(with_series(calls), x = x[1L])
  expect_like_base(with_series(alist(s[2:3, ], s[2, 1:2, drop = FALSE])), x = x[2L])
  expect_output(print(filter(g(1:3), 1)), "1 2 3\nA time series from 1 to 3 with frequency 1")
})

test_that("R's other functions of series give their own answers", {
  calls <- alist(
    s - lag(s), diff(s), t(s), window(s, 2, 4), na.omit(s), cbind(s, lag(s)), cbind(x, s), time(s),
    data.frame(s, x), as.numeric(s), summary(s), head(s), start(s), replace(s, 1, "a"), cycle(s),
    aggregate(s, 0.5), drawing(plot(s)), ts.union(s, s), coef(lm(x ~ s)), as.matrix(s), scale(s),
    s - ts(1:6), ts(1:4, start = 2) * s, ts(1:6) > s, s + s
  )
  expect_like_plain(list(x = c(2, 7, 1, 8, 2, 8)), with_series(calls))
  calls <- alist(
    s[, 2], s[], s[, 1:2], diff(s), t(s), as.data.frame(s), colMeans(s), apply(s, 2, sum),
    unname(s + s)
  )
  expect_like_plain(list(x = matrix(c(1:8, 4:1), 4)), with_series(calls))
})
