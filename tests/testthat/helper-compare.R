# Fails unless `actual` is `expected`: in type, in attributes, in NA against NaN, and in value.
# `ulps` allows a relative error in units of the type's precision, and `absolute` an absolute one.
# Where `either` is TRUE, NA and NaN count as the same. `inputs` label the elements that differ.
expect_same <- function(actual, expected, label = "the result", ulps = 0, absolute = 0,
                        float = FALSE, either = FALSE, inputs = list()) {
  actual <- as_host(actual)
  sorted <- function(x) as.list(attributes(x))[sort(as.character(names(attributes(x))))]
  describe <- function(x) list(typeof(x), length(x), sorted(x))
  if (!identical(describe(actual), describe(expected))) {
    return(expect_identical(describe(actual), describe(expected), label = label))
  }
  actual <- as.vector(actual)
  expected <- as.vector(expected)
  unit <- if (float) pmax(abs(expected) * 2^-23, 2^-149) else pmax(abs(expected) * 2^-52, 2^-1074)
  close <- is.finite(expected) & abs(as.double(actual) - expected) <= ulps * unit + absolute
  same <- ifelse(
    is.na(expected) | is.na(actual),
    is.na(expected) & is.na(actual) & (either | is.nan(expected) == is.nan(actual)),
    actual == expected | close
  )
  wrong <- head(which(!same), 8L)
  shown <- lapply(c(inputs, list(actual = actual, expected = expected)), function(values) {
    sprintf("%.17g", as.double(rep_len(values, length(actual))[wrong]))
  })
  table <- paste(capture.output(print(as.data.frame(shown))), collapse = "\n")
  expect(all(same), sprintf("%s differs from base R in %d places:\n%s", label, sum(!same), table))
}

# The value of `code`, or its error, with its warnings.
outcome <- function(code) {
  warnings <- character()
  value <- withCallingHandlers(tryCatch(code, error = identity), warning = function(condition) {
    warnings <<- c(warnings, conditionMessage(condition))
    invokeRestart("muffleWarning")
  })
  list(value = value, failed = inherits(value, "error"), warned = length(warnings) > 0L)
}

# Compares values, attributes, and whether there is an error or a warning. An error must be ours.
expect_same_outcome <- function(actual, expected, label, ...) {
  actual <- outcome(actual)
  expected <- outcome(expected)
  if (expected$failed) {
    return(
      expect(inherits(actual$value, "gpuvec_error_argument"), paste(label, "should be an error"))
    )
  }
  if (actual$failed) {
    return(fail(paste(label, "failed:", conditionMessage(actual$value))))
  }
  if (actual$warned != expected$warned) {
    return(fail(paste(label, if (expected$warned) "should warn" else "should not warn")))
  }
  expect_same(actual$value, expected$value, label, ...)
}

# How much the counts of gpu_stats() grow while `code` runs.
cost_of <- function(code) {
  before <- unlist(gpu_stats())
  force(code)
  as.list(unlist(gpu_stats()) - before)
}

# Rounds to the nearest float with base R alone.
to_float <- function(x) {
  known <- !is.na(x)
  x[known] <- readBin(
    writeBin(as.double(x[known]), raw(), size = 4L), "double", sum(known), size = 4L
  )
  x
}
