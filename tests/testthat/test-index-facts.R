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

test_that("traced code asks the device each time", {
  x <- g(plain)
  i <- order(x)
  mask <- gpu_eval(x > 3)
  x[mask]
  expect_identical(with_tracing(c(cost_of(x[i])$waits, cost_of(x[mask])$waits)), c(1, 1))
})
