# The names that a subscript on the device picks are made when they are read.

named <- c(a = 5, b = 2, c = 1, d = 8)
picks <- rep(c(4L, 1L, NA, 2L, 9L), 40)

test_that("picking names downloads nothing, and reading them gives R's", {
  m <- cbind(u = named, v = -named)
  x <- g(named)
  on_device <- g(m)
  i <- g(picks)
  rows <- g(rep(4:1, 50))
  invisible(list(x[i], on_device[rows, ]))
  cost <- cost_of(found <- list(x[i] + 1, on_device[rows, ] * 2, x[i][rows][-1], x[i][3:150]))
  expect_identical(c(cost$waits, cost$bytes_to_host), c(0, 0))
  at <- as_host(rows)
  expected <- list(named[picks] + 1, m[at, ] * 2, named[picks][at][-1], named[picks][3:150])
  for (case in seq_along(found)) expect_same(found[[case]], expected[[case]])
  expect_same(x[i][c("d", "z")], named[picks][c("d", "z")])
  expect_same(x[i][c(300, 2, NA)], named[picks][c(300, 2, NA)])
  expect_same(x[i][x[i] > 2], named[picks][named[picks] > 2])
  expect_same(x[i][2], named[1])
})

test_that("unread names outlive changes to the subscript, and can be saved and changed", {
  i <- g(picks)
  x <- g(named)
  found <- replicate(3L, names(x[i]), simplify = FALSE)
  i[1:2] <- 3L
  gpu_free(i)
  gpu_free(x)
  gc()
  expected <- names(named[picks])
  changed <- found[[1L]]
  changed[2L] <- "new"
  expect_identical(changed, replace(expected, 2L, "new"))
  expect_identical(found[[1L]], expected)
  expect_identical(serialize(found[[2L]], NULL), serialize(expected, NULL))
  expect_identical(sort(found[[3L]]), sort(expected))
})

test_that("names survive a long chain of subscripts, and as_host() takes them off the device", {
  x <- g(named)
  turn <- g(c(2:4, 1L))
  for (step in 1:401) x <- x[turn]
  plain <- as_host(x)
  expect_identical(cost_of(expect_identical(plain, named[c(2:4, 1L)]))$waits, 0)
})

test_that("a replay checks only the names that are read or returned", {
  sets <- lapply(list(1:4, 4:1, c(2L, 2L, 3L, 1L)), function(i) list(g(named), g(i)))
  compiles <- function(f, ...) do.call(expect_compiles, c(list(f), sets, list(breaks = NA, ...)))
  compiles(function(x, i) unname(x[i] * 2))
  compiles(function(x, i) x[i] * 2, replays = 0L)
  compiles(function(x, i) list(sum(x), list(names(x[i]))), replays = 0L)
  compiles(function(x, i) structure(sum(x), of = names(x[i][1:2])), replays = 0L)
  compiles(function(x, i) sum(x) + (names(x[i])[1L] == "a"), replays = 0L)
})

test_that("a gradient passes through the rows of rowsum()", {
  group <- g(c(1L, 2L, 1L, 2L))
  slope <- gpu_gradient(function(x) sum(rowsum(x, group)[group, ] * 1:4))
  expect_equal(as.vector(as_host(slope(g(c(1, 2, 3, 4))))), c(4, 6, 4, 6))
})

test_that("a whole column shares its row names, and does not make their strings", {
  sums <- rowsum(gpu_vector("double", 2e5), g(1:2e5))
  strings <- function() gc(FALSE)[1L, "used"]
  before <- strings()
  column <- sums[, 1]
  expect_lt(strings() - before, 1e5)
  expect_identical(names(column), as.character(1:2e5))
  names(column)[1L] <- "new"
  expect_identical(rownames(sums)[1L], "1")
  labelled <- matrix(0, 7e4, dimnames = list(I(as.character(1:7e4)), NULL))
  expect_identical(names(g(labelled)[, 1]), names(labelled[, 1]))
})
