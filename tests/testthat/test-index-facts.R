# What the host remembers of indices and masks.

plain <- c(5, NA, 1, 8, 2, 7)

test_that("indices from which() and order() are not checked again", {
  x <- g(plain)
  found <- which(x > 3)
  sorted <- order(x)
  for (i in list(found, sorted, sorted[2:4], found[-2])) {
    at <- as_host(i)
    expect_identical(cost_of(part <- x[i])$waits, 0)
    expect_same(part, plain[at])
    expect_same(`[<-`(x, i, value = seq_along(at)), `[<-`(plain, at, value = seq_along(at)))
  }
  expect_identical(cost_of(x[sorted] <- 1:6)$waits, 0)
})

test_that("other indices are checked once", {
  x <- g(plain)
  i <- g(c(2L, 6L, 2L))
  expect_identical(c(cost_of(x[i])$waits, cost_of(x[i])$waits), c(1, 0))
  expect_same(`[<-`(x, i, value = 1:3), `[<-`(plain, c(2, 6, 2), value = 1:3))
})

test_that("known indices still follow R's rules for a shorter array, repeats and NA", {
  calls <- alist(
    x[1:3][i], `[<-`(x[1:3], i, value = 0), cbind(x, x)[1:3, ][i, ], x[-i], x[i - 1L],
    `[<-`(x, i[c(1, 2, 1)], value = 1:3), `[<-`(x, i[2:5], value = 1:4), x[i[2:5]],
    `[<-`(x, i[x[1:3] > 0], value = 1:3), `[<-`(x, rep(i, 2), value = 1:6),
    `[<-`(x, `[<-`(i, 2, value = -1L), value = 0)
  )
  calls <- lapply(calls, function(call) bquote((function(i) .(call))(which(x > 3))))
  expect_like_base(calls, x = list(plain), stays = FALSE)
})

test_that("a mask, or a slice of one, is counted once", {
  flags <- matrix(rep_len(c(TRUE, FALSE, NA, TRUE, TRUE), 3e4), 3)
  masks <- g(flags)
  x <- g(1:1e4)
  waits <- function(row) {
    cost <- cost_of(part <- x[masks[row, ]])
    expect_same(part, (1:1e4)[flags[row, ]])
    cost$waits
  }
  expect_identical(vapply(c(1, 1, 2, 2, 1), waits, 0), c(1, 0, 1, 0, 1))
  masks[1, 1:9] <- FALSE
  flags[1, 1:9] <- FALSE
  expect_identical(waits(1), 1)
})

test_that("a loop over the rows or columns of a mask soon stops waiting", {
  values <- withr::with_seed(1L, matrix(sample(c(-1, 1, NA), 600, TRUE), 20))
  values[15L, ] <- values[, 15L] <- -1
  flags <- values > 0
  masks <- g(values) > 0
  x <- g(cbind(1:30, 0))
  by_row <- cost_of(rows <- lapply(1:20, function(i) x[masks[i, ], , drop = FALSE]))
  by_column <- cost_of(columns <- lapply(1:30, function(j) x[1:20][masks[, j]]))
  expect_identical(c(by_row$waits, by_column$waits), c(5, 5))
  plain <- as_host(x)
  of_row <- function(i) plain[flags[i, ], , drop = FALSE]
  expect_identical(lapply(rows, as_host), lapply(1:20, of_row))
  expect_identical(lapply(columns, as_host), lapply(1:30, function(j) plain[1:20][flags[, j]]))
  for (part in list(2:21, seq(3, 600, 30), 1:30, seq(2, 580, 20))) {
    expect_same(g(part)[masks[part]], part[flags[part]])
  }
})

test_that("accelerated code uploads a tiny operand once for each value and type", {
  x <- g(double(4))
  cost <- cost_of(sums <- with_gpu(lapply(c(1, 2, 1, 1), function(k) x + k * c(1, 2, 3, 5))))
  expect_identical(cost$bytes_to_device, 64)
  expect_identical(lapply(sums, as_host), lapply(c(1, 2, 1, 1), `*`, c(1, 2, 3, 5)))
  flags <- g(c(TRUE, FALSE))
  types <- with_gpu(c(typeof(c(flags, c(1L, 0L))), typeof(ifelse(flags, c(TRUE, FALSE), NA))))
  expect_identical(types, c("integer", "logical"))
})

test_that("traced code asks the device each time", {
  x <- g(plain)
  i <- order(x)
  mask <- gpu_eval(x > 3)
  x[mask]
  expect_identical(with_tracing(c(cost_of(x[i])$waits, cost_of(x[mask])$waits)), c(1, 1))
})
