test_that("ifelse() is R's, down to the type", {
  tests <- list(
    logical(), NA, TRUE, c(TRUE, NA, FALSE), c(a = 0, b = 2.5, c = NaN), c(TRUE, TRUE),
    matrix(c(FALSE, NA), 2, 2), c(rep(TRUE, 300), FALSE)
  )
  branches <- list(1L, c(0.5, NaN), NA, numeric(), c(u = 1, v = 2, w = 3, x = 4, y = 5))
  for (device in list("x", c("x", "yes", "no"))) {
    expect_like_base(
      quote(ifelse(x, yes, no)), x = tests, yes = branches, no = branches, device = device
    )
  }
  expect_like_base(
    alist(ifelse(test, x, 0L), ifelse(test, 0L, x)), x = branches,
    test = list(c(a = TRUE, b = NA, c = FALSE), tests[[8L]], diag(2) > 0)
  )
  expect_same(ifelse(g(c(TRUE, TRUE)), 1, stop("never")), c(1, 1))
  expect_identical(gpu_type(ifelse(g(c(TRUE, FALSE)), g(1:2, "float"), 0)), "float")
  allow_fallbacks()
  expect_identical(ifelse(g(c(a = 1, b = 0)), "y", "n"), c(a = "y", b = "n"))
})

test_that("pmin() and pmax() are R's", {
  calls <- alist(pmin(x, y), pmax(y, x), pmax(x, y, na.rm = TRUE), pmin(y, 1L, x, na.rm = TRUE))
  expect_like_base(calls, x = awkward, y = awkward[c(1, 4, 6, 8, 9, 12, 16, 17, 19)])
  expect_like_base(calls[1:2], x = unname(layouts), y = list(3, 1:12), device = c("x", "y"))
})

test_that("which() and its kin are R's", {
  expect_like_base(alist(which.min(x), which.max(x), which(x), which(x > 1)), x = awkward)
  flags <- list(
    labelled_matrix > 5L, array(c(TRUE, NA, FALSE), 2:4), matrix(FALSE, 2, 2), c(a = TRUE)
  )
  calls <- alist(which(x), which(x, arr.ind = TRUE), which(x, TRUE, FALSE))
  expect_like_base(calls, x = flags)
  withr::local_seed(1L)
  calls <- alist(which(x > 0), which(x > 250), which(x == x), which.min(x), which.max(x), x[x < 0])
  expect_like_base(calls, x = lapply(tile_lengths, random_values, "double", 0.01))
})

test_that("max.col() is R's", {
  m <- list(
    labelled_matrix, rbind(c(1, 5, 5), c(NA, 2, 1), c(-Inf, -Inf, -Inf), c(Inf, 0, Inf)), 1:3
  )
  expect_like_base(alist(max.col(x, "first"), max.col(x, "l"), max.col(x, "other")), x = m)
  withr::local_seed(1L)
  seed <- .Random.seed
  ties <- list(c("last", "first"), factor("last"), NA_character_, character())
  expect_like_base(quote(max.col(x, ties)), x = list(labelled_matrix), ties = ties)
  expect_like_base(quote(max.col(x)), x = list(labelled_matrix, rbind(c(1, Inf), c(NA, 1))))
  expect_identical(.Random.seed, seed)
  chosen <- tabulate(max.col(g(matrix(c(1, 0, 1 + 1e-6, 1), 6000, 4, TRUE))))
  expect_identical(chosen[[2L]], 0L)
  expect_gt(chisq.test(as_host(chosen)[-2L])$p.value, 0.001)
})

test_that("xor() is R's", {
  expect_like_base(quote(xor(x, y)), x = awkward, y = list(NA, TRUE, 0))
})

test_that("ifelse() reads a test that shows both values early once, and a second time not at all", {
  x <- g(rep(c(1, -1), 50000))
  for (test in list(x > 0, x[1:1000] > 0)) {
    expect_identical(cost_of(first <- ifelse(test, x, 0))$bytes_to_host, 256 * 4)
    again <- cost_of(second <- ifelse(test, 2L, 3L))
    expect_identical(c(again$bytes_to_host, again$launches), c(0, 0))
    expect_same(first, rep_len(c(1, 0), length(test)))
    expect_same(second, rep_len(2:3, length(test)))
  }
  always <- x > -2
  expect_same(ifelse(always, 1L, stop("never")), rep(1L, 1e5))
  expect_identical(cost_of(ifelse(always, x, stop("never")))$launches, 0)
  gpu_free(always)
  expect_error(ifelse(always, 1, 2), class = "gpuvec_error_freed")
})

test_that("a plain scalar among the choices costs no kernel", {
  x <- g(c(1, -1))
  expect_identical(cost_of(list(pmax(0, x), pmin(x, 0, 1L)))$launches, 0)
  expect_like_base(quote(pmax(x, 0, na.rm = f)), x = list(c(1, NA)), f = list(1, "TRUE", 0L))
})

test_that("accelerated ifelse() does not wait where its branches have one type and no effect", {
  choose <- function(p) {
    low <- p / 2
    list(
      ifelse(p > 0, p * log(p), 0), ifelse(p > 1, low, -low), ifelse(p < 1, 1L, 2L),
      ifelse(p > 2, pmax(low, 1), ifelse(p > 0, plogis(p), 0))
    )
  }
  values <- c(a = 0, b = 1, c = NA, d = 4)
  p <- g(values)
  expect_identical(cost_of(chosen <- gpu_accelerate(choose)(p))$waits, 0)
  expect_equal(lapply(chosen, as_host), choose(values))
  lazy <- function(p, other) {
    list(ifelse(p > 9, other, 1), ifelse(p > 9, stop("never"), 1), ifelse(p > 9, 0.5, 1L))
  }
  expect_identical(lapply(gpu_accelerate(lazy)(p, stop("never")), as_host), lazy(values))
})

test_that("a branch that is not taken calls no function of the user's, and reads no argument", {
  f <- gpu_accelerate(function(p, unread, round, ...) {
    calls <- 0
    sign <- function(x) calls <<- calls + 1
    ifelse(p > 9, sign(p), 1)
    ifelse(ifelse(p > 9, unread, 0) > 0, unread, 1)
    ifelse(p > 9, round(p), 0)
    ifelse(p > 9, pmax(...), 0)
    calls
  })
  evaluated <- FALSE
  expect_identical(f(g(c(1, 2)), evaluated <- 1, evaluated <- 2, 0, evaluated <- 3), 0)
  expect_false(evaluated)
})

test_that("a branch that is not taken raises nothing in accelerated code", {
  f <- gpu_accelerate(function(test) {
    a <- diag(2)
    b <- diag(3)
    s <- -1
    c(ifelse(test, 1, a + b), ifelse(test, 2, sqrt(s)))
  })
  expect_same(expect_silent(f(g(c(TRUE, TRUE)))), c(1, 1, 2, 2))
})
