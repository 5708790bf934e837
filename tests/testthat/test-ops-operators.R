test_that("NA is never lost", {
  expect_same(g(c(1L, NA)) + 1L, c(2L, NA))
  expect_same(g(c(NA, TRUE)) & FALSE, c(FALSE, FALSE))
  expect_same(g(c(NA, FALSE)) | TRUE, c(TRUE, TRUE))
  for (type in c("double", "float")) {
    x <- g(c(NA, NaN), type)
    expect_same(is.nan(x), c(FALSE, TRUE))
    expect_same(is.nan(exp(-x) * 2 + 1), c(FALSE, TRUE))
    expect_same(sqrt(abs(x) / 3), c(NA, NaN))
  }
})

test_that("of NA and NaN, the first operand wins", {
  for (type in c("double", "float")) {
    expect_same(g(c(NA, NaN), type) + g(c(NaN, NA), type), c(NA, NaN))
    expect_same(g(c(NA, NaN), type) * g(c(NaN, NA), type), c(NA, NaN))
  }
})

test_that("host scalars and vectors work on either side", {
  scalars <- list(TRUE, NA, 3L, NA_integer_, -2.5, 2, NA_real_)
  for (name in c("-", "^", "%/%", "<", "&")) {
    for (x in list(c(TRUE, NA, FALSE), c(-2L, NA, 4L), c(-2, NA, 0.25))) {
      operator <- get(name)
      for (host in c(scalars, list(c(1, 2, 3), 3:1))) {
        label <- paste(deparse(x), name, deparse(host))
        expect_same(operator(g(x), host), operator(x, host), label, ulps = 3 * (name == "^"))
        expect_same(operator(host, g(x)), operator(host, x), label, ulps = 3 * (name == "^"))
      }
    }
  }
})

test_that("a float stays a float beside a plain scalar, an integer or a logical", {
  x <- g(c(0.1, 2), "float")
  floats <- list(x * 2.5, 1L - x, x^2, x + g(1:2), x * c(TRUE, FALSE), round(x, 1), log(x, 3))
  for (result in floats) {
    expect_identical(gpu_type(result), "float")
  }
  for (result in list(x + g(c(1, 2)), x + c(1, 2), x * g(2))) {
    expect_identical(gpu_type(result), "double")
  }
  expect_same(x == 0.1, c(TRUE, FALSE))
  expect_same(x + c(0, 0), to_float(c(0.1, 2)))
})

test_that("integer overflow gives NA, with no warning", {
  big <- .Machine$integer.max
  expect_silent(result <- as_host(g(c(big, -big, 1L)) + c(1L, -1L, 1L)))
  expect_identical(result, c(NA, NA, 2L))
  expect_same(g(big) + 1, big + 1)
})

test_that("an integer zero has no sign", {
  expect_same(1 / (g(c(0L, -3L)) * c(-1L, 0L)), c(Inf, Inf))
  expect_same(1 / -g(0L), Inf)
  expect_same(1 / -g(0), -Inf)
})

test_that("%% is exact where base R loses all accuracy", {
  expect_same(g(c(1e20, 1e300, 1e308)) %% c(3, 7, 10), c(1, 1, 6))
  expect_same(g(c(1, -1e-20, -1e-17)) %% c(0.1, 1, 1), c(1, -1e-20, -1e-17) %% c(0.1, 1, 1))
  expect_same(g(1) %/% 0.1, 9)
})

test_that("powers that a double can hold are exact", {
  pairs <- expand.grid(base = as.double(-30:30), exponent = as.double(0:10))
  expect_same(g(pairs$base)^pairs$exponent, pairs$base^pairs$exponent)
  expect_same(10^g(-22:22), 10^(-22:22))
  expect_same(2^g(-1074:1023), 2^(-1074:1023))
  expect_same(g((1:100)^2)^0.5, as.double(1:100))
})

test_that("recycling holds at every boundary", {
  for (n in boundary_lengths) {
    x <- as.double(seq_len(n))
    for (short in unique(pmin(c(1, 2, 3, 7, 600), n))) {
      y <- seq_len(short) * 1000L
      label <- sprintf("%d + %d elements", n, short)
      expect_same_outcome(gpu_eval(g(x) + g(y)), x + y, label)
    }
  }
})

test_that("an inner recycling keeps its own period", {
  expect_same(suppressWarnings((g(1:2) + g(c(10L, 20L, 30L))) * g(1:12)), c(11L, 22L, 31L) * 1:12)
})

test_that("NULL is an empty operand, and text is an error", {
  expect_same(g(1:3) + NULL, integer())
  expect_same(NULL > g(1:3), logical())
  expect_error(g(1:3) + "a", "non-numeric", class = "gpuvec_error_argument")
  expect_error(list(1) * g(1:3), "non-numeric", class = "gpuvec_error_argument")
})

test_that("operands that the device cannot hold get base R's answer by a fallback", {
  expect_error(g(1:3) == "2", class = "gpuvec_error_fallback")
  allow_fallbacks()
  expect_identical(g(1:3) == "2", c(FALSE, TRUE, FALSE))
  expect_identical(table(c(1, 1, 2)) / g(c(2, 4)), table(c(1, 1, 2)) / c(2, 4))
})

test_that("an operand with operators of its own keeps them, where R lets us choose", {
  allow_fallbacks()
  result <- outcome(ts(1:3) * g(c(2, 3, 4)))
  expect_identical(as.vector(unclass(result$value)), c(2, 6, 12))
  expect_identical(result$warned, getRversion() < "4.3.0")
})

test_that("the table covers the Ops and Math groups, apart from scans", {
  groups <- lapply(c("Arith", "Compare", "Logic", "Math", "Math2"), methods::getGroupMembers)
  expect_setequal(setdiff(unlist(groups), operations()$name), scans)
})
