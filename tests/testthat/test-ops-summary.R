samples <- list(
  logical = list(
    logical(), NA, TRUE, c(FALSE, FALSE), c(TRUE, NA), c(FALSE, NA), c(TRUE, FALSE, TRUE)
  ),
  integer = list(
    integer(), NA_integer_, 0L, c(3L, -7L, NA), c(0L, 5L), rep(.Machine$integer.max, 3L),
    c(-.Machine$integer.max, -1L), c(.Machine$integer.max, 1L, -2L)
  ),
  double = list(
    numeric(), NA_real_, NaN, c(1, NA), c(NaN, 2),
    c(1, Inf), c(-Inf, 1, Inf), c(0, Inf), c(-Inf, NA),
    c(0.5, -4, 8), c(0, 0), c(Inf, -Inf, NA)
  )
)
samples$float <- samples$double

expect_same_summaries <- function(x, type, na.rm) {
  for (name in c("sum", "prod", "min", "max", "range", "any", "all", "mean")) {
    summary <- get(name)
    expect_same_outcome(
      summary(g(x, type), na.rm = na.rm), summary(x, na.rm = na.rm),
      sprintf("%s(%s, na.rm = %s)", name, deparse(x), na.rm),
      # R leaves the mix of NA and NaN to the platform, and Inf - Inf is a NaN.
      either = name %in% c("sum", "mean") && all(c(Inf, -Inf, NA) %in% x) && !na.rm
    )
  }
}

for (type in types) {
  test_that(sprintf("summaries of %s are base R's", type), {
    for (x in samples[[type]]) {
      expect_same_summaries(x, type, na.rm = FALSE)
      expect_same_summaries(x, type, na.rm = TRUE)
      expect_same_outcome(range(g(x, type), finite = TRUE), range(x, finite = TRUE), deparse(x))
      expect_identical(anyNA(g(x, type)), anyNA(x))
    }
  })
}

test_that("a summary is a plain value", {
  expect_identical(sum(g(matrix(1:4, 2, dimnames = list(1:2, 1:2)))), 10L)
})

test_that("empty input gives R's value and warning", {
  expect_identical(sum(g(numeric())), 0)
  expect_warning(expect_identical(max(g(numeric())), -Inf), "no non-missing arguments")
})

test_that("NA beats NaN in either order", {
  for (x in list(c(NA, NaN), c(NaN, NA))) {
    for (summary in list(sum, prod, min, max, mean)) {
      expect_same(summary(g(x)), NA_real_)
    }
  }
})

test_that("several arguments mix host and device", {
  expect_identical(sum(g(1:3), 4L, NULL, g(c(TRUE, NA)), c(NA, 1L), na.rm = TRUE), 12L)
  expect_identical(max(g(1:3), 2.5, g(numeric())), 3)
  expect_identical(range(g(c(2, Inf)), c(-Inf, 5), g(7L), finite = TRUE), c(2, 7))
  expect_identical(prod(g(c(2, 3)), 4L), 24)
  expect_identical(all(g(TRUE), NA, g(c(TRUE, FALSE))), FALSE)
  expect_same(sum(g(c(Inf, -Inf)), c(1, NA), na.rm = TRUE), NaN)
  expect_error(sum(g(1:3), na.rm = "often"), "na.rm", class = "gpuvec_error_argument")
  allow_fallbacks()
  expect_identical(max(g(c(2, 10, 100)), "1"), max(c(2, 10, 100), "1"))
})

test_that("every element counts, at every boundary", {
  for (n in c(boundary_lengths, 2^20 + -1:1, 2^21 + -1:1, 9e6 + 1)) {
    for (type in c("integer", "float", "double")) {
      x <- g(seq_len(n), type)
      expect_identical(as.double(sum(x)), n * (n + 1) / 2)
      expect_identical(as.double(range(x)), c(1, n))
      expect_identical(sum(x > 0), as.integer(n))
    }
  }
})

test_that("sums and products are as accurate as R's long doubles", {
  x <- withr::with_seed(3L, runif(1e6))
  expect_same(sum(g(x)), sum(x), ulps = 1)
  expect_same(sum(g(x, "float")), sum(to_float(x)), ulps = 1)
  expect_identical(sum(g(c(1e16, rep(1, 1e4), -1e16))), 1e4)
  expect_identical(sum(g(rep(0.1, 1e6))), 1e5)
  expect_same(prod(g(0.999 + x / 500)), prod(0.999 + x / 500), ulps = 2)
  expect_identical(prod(g(1:18)), 6402373705728000)
})

test_that("sums and products do not overflow on the way", {
  for (x in list(c(1e308, 1e308, -1e308), c(1e308, 1e308), c(-1e308, -1e308, Inf))) {
    expect_identical(sum(g(x)), sum(x))
    expect_same(mean(g(x)), mean(x), ulps = 1)
  }
  factors <- list(
    c(1e300, 1e300, 1e-300, -1e-300), c(1e-300, 1e-300, 1e300), c(1e300, 1e300), c(5e-324, 4)
  )
  for (x in factors) {
    expect_same(prod(g(x)), prod(x), ulps = 1)
  }
  expect_identical(prod(g(rep(0.5, 1e5))), 0)
})

test_that("sum() takes any flag for na.rm, but not NA", {
  calls <- quote(sum(x, na.rm = flag))
  x <- list(c(1, NA, 2), c(1L, NA), c(TRUE, NA), c(Inf, -Inf))
  expect_like_base(calls, x = x, flag = list(TRUE, FALSE, 0, 1L, 2, "TRUE"))
  expect_error(sum(g(1:3), na.rm = NA), "na.rm", class = "gpuvec_error_argument")
})
