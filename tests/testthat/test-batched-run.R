m <- matrix(c(2.5, -1, 4, NA, 0.5, 3, 8, NA, 1, -2, 6, NA), 4)
group <- c(1, 2, 3, 1, 1, 2, 1, 4, NA, 2, 1, 1)

expect_batched <- function(f, ...) {
  expect_same(apply(g(m), 1, f, ...), base::apply(m, 1, f, ...), ulps = 8)
}

expect_falls_back <- function(f, ...) {
  expect_error(apply(g(m), 1, f, ...), class = "gpuvec_error_fallback")
}

test_that("the launches and waits do not grow with the number of lines", {
  withr::local_seed(1L)
  f <- function(r) sum((r - median(r))^2)
  # A short sort takes fewer steps, so both of these are long.
  costs <- lapply(c(8000L, 32000L), function(count) {
    x <- g(matrix(runif(5L * count), count))
    k <- g(rep_len(seq_len(count), length(x)))
    list(cost_of(gpu_eval(apply(x, 1, f))), cost_of(gpu_eval(ave(x, k, FUN = f))))
  })
  expect_lte(costs[[2L]][[1L]]$launches, 4)
  expect_identical(c(costs[[2L]][[1L]]$waits, costs[[2L]][[1L]]$bytes_to_host), c(0, 0))
  expect_lte(costs[[2L]][[2L]]$launches, costs[[1L]][[2L]]$launches)
  expect_identical(costs[[2L]][[2L]]$waits, costs[[1L]][[2L]]$waits)
  x <- g(matrix(runif(600), 30))
  softmax <- function(r) exp(r - max(r)) / sum(exp(r - max(r)))
  expect_identical(cost_of(gpu_eval(t(apply(x, 1, softmax))))$launches, 1)
})

test_that("a function has its variables, helpers, defaults and lazy arguments", {
  c <- 3
  weights <- g(c(1, 2, 3))
  options <- list(power = 2, shift = function(x) x + 1)
  labels <- factor(c("a", "b", "a"))
  centre <- function(x, by = mean(x), unused) if (missing(unused)) x - by else stop("used")
  expect_batched(function(r) c(sum(centre(r)^options$power) * c, options$shift(r[1])))
  expect_batched(function(r) sum(weights * r) / sum(weights) + mean(r[labels == "a"]) + m[1, ])
  expect_batched(function(r, f, ..., never) f(r, ...), sum, na.rm = TRUE, never = stop("forced"))
  forward <- function(...) function(r) mean(r, ...)
  expect_batched(forward(na.rm = TRUE))
  expect_batched(function(r) {
    out <- numeric(3)
    for (k in 1:5) {
      if (k == 2) next
      if (k > 3) break
      out[k] <- switch(k, sum(r), 0, max(r))
    }
    out
  })
})

branching <- list(
  function(r) if (all(is.na(r))) NA else mean(r, na.rm = TRUE),
  function(r) {
    if (length(r) < 2 || anyNA(r)) return(0L)
    if (r[1] > 0 && sum(r) < 9) r[2] else -sd(r)
  }
)

halvings <- function(r) {
  steps <- 0L
  while (!anyNA(r) && max(r) > 1) {
    r <- r / 2
    steps <- steps + 1L
  }
  steps
}

test_that("lines that take different branches are run apart", {
  for (f in c(branching, halvings)) {
    expect_batched(f)
    expect_same(tapply(g(m), group, f), base::tapply(m, group, f), ulps = 8)
    expect_same(ave(g(m), group, FUN = function(r) f(r)), stats::ave(m, group, FUN = f), ulps = 8)
  }
  expect_batched(function(r) if (anyNA(r)) 1:3 else cumsum(r))
  down <- function(n) if (n <= 0) 0 else n + down(n - 1)
  expect_error(apply(g(cbind(1:40)), 1, down), class = "gpuvec_error_fallback")
  expect_falls_back(function(r) if (r[1] > 0) 1 else 2)
  expect_falls_back(function(r) if (anyNA(r)) 1 else 1:2)
})

test_that("side effects happen once for each line, in the fallback", {
  calls <- 0
  state <- new.env()
  count <- function(r) calls <<- calls + 1
  helpers <- list(count)
  makeActiveBinding("active", function() count(), environment())
  Ops.noisy <- function(e1, e2) count() # nolint: object_name_linter.
  noisy <- structure(1, class = "noisy")
  functions <- list(
    count, function(r) sum(r) + count(r), function(r) helpers[[1L]](r), function(r) active,
    function(r) for (f in helpers) return(f(r)), eval(bquote(function(r) .(count)(r))),
    function(r) noisy + 1, function(r) do.call(count, list(r)), function(r) sapply(1, "count"),
    function(r) state$last <- count(r)
  )
  allow_fallbacks()
  for (f in functions) {
    calls <- 0
    expect_identical(cost_of(apply(g(m), 1, f))$fallbacks, 1)
    expect_identical(calls, 4)
  }
  calls <- 0
  apply(g(m), 1, function(r, a) paste(r + a), count())
  expect_identical(calls, 1)
  jittered <- function(x) withr::with_seed(1L, apply(x, 1, function(r) sum(r) + runif(1)))
  expect_identical(jittered(g(m)), jittered(m))
  expect_output(apply(g(m), 1, function(r) cat("line")), "^(line){4}$")
})

test_that("errors and warnings are the function's own", {
  allow_fallbacks()
  expect_error(apply(g(m), 1, function(r) if (anyNA(r)) stop("a gap") else 1), "a gap")
  expect_error(apply(g(m), 1, function(r, a) r + a, stop("an argument")), "an argument")
  expect_length(capture_warnings(apply(g(m), 1, function(r) warning("each"))), 4L)
  level <- compiler::enableJIT(-1L)
  apply(g(m), 1, function(r) unknown <- is.environment(r))
  expect_identical(compiler::enableJIT(-1L), level)
})

test_that("a function of the user's with the name of one of R's is the user's", {
  median <- function(x) 42
  expect_batched(function(r) median(r) + r)
})

test_that("a mask whose defaults were changed keeps them", {
  spread_of <- sd
  formals(spread_of)$na.rm <- TRUE
  allow_fallbacks()
  expect_equal(as_host(apply(g(matrix(c(1, NA, 3, 2, 4, 6), 3L)), 2, spread_of)), c(sqrt(2), 2))
})
