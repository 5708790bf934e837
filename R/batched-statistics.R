# The rules for summaries and scans, with the types and warnings of R's results.

statistic_rules <- function() {
  c(
    sapply(c("sum", "prod", "min", "max", "any", "all"), summary_rule),
    sapply(c("which.min", "which.max"), locating_rule),
    sapply(scans, function(name) {
      function(x) batch(scan_each(x$values, x$lines, name), x$lines, x$names)
    }),
    mean = mean_rule, var = variance_rule, sd = deviation_rule, range = range_rule,
    cov = function(x, y) moment_rule(x, y, FALSE), cor = function(x, y) moment_rule(x, y, TRUE),
    scale = scale_rule, length = length_rule,
    anyNA = function(x) summary_rule("any")(batch(is.na(x$values), x$lines)),
    isTRUE = function(x) flag_rule(x, TRUE), isFALSE = function(x) flag_rule(x, FALSE)
  )
}

# A statistic of integers that the device gives as doubles, in the `type` of R's results.
typed_singles <- function(values, x, type) {
  if (!is.double(x$values) && type == "double") x$lines$set$is_widened <- TRUE
  singles(as_device_vector(values, type), x$lines)
}

real_singles <- function(values, x) {
  singles(as_device_vector(values, real_type(x$values)), x$lines)
}

length_rule <- function(x) {
  size <- line_size(x$lines)
  if (is_gpu(size)) {
    singles(as_device_vector(size, count_type(length(x$values))), x$lines)
  } else {
    as.vector(size, count_type(size))
  }
}

flag_rule <- function(x, flag) {
  if (is.logical(x$values)) singles(operate("identical", one_each(x), flag), x$lines) else FALSE
}

summary_rule <- function(name) {
  function(..., na.rm = FALSE) {
    na.rm <- plain_flag(na.rm)
    x <- join_rule(...)
    values <- x$values
    if (name %in% c("any", "all")) {
      if (is.double(values)) warn_shape("coercing argument of type 'double' to logical")
      truths <- reduce_each(as_device_vector(values, "logical"), x$lines, name, na.rm)
      return(singles(as_device_vector(truths, "logical"), x$lines))
    }
    found <- reduce_each(values, x$lines, name, na.rm)
    switch(name,
      prod = real_singles(found, x),
      sum = typed_singles(found, x, sum_type(values, found)),
      typed_singles(found, x, extreme_type(x, found, name, na.rm))
    )
  }
}

# Only sums that could overflow an integer need a look, which waits for the device.
sum_type <- function(x, sums) {
  if (is.double(x)) {
    real_type(x)
  } else if (is.logical(x) && count_type(length(x)) == "integer") {
    "integer"
  } else {
    count_type(greatest_size(sums))
  }
}

greatest_size <- function(values) {
  max(0, extremes(abs(values)), na.rm = TRUE)
}

# A line with no values gives an infinity, and a warning for each of `names`.
extreme_type <- function(x, found, names, na.rm) {
  values <- x$values
  may_be_empty <- na.rm || if (is_even(x$lines)) line_size(x$lines) == 0 else !x$lines$are_filled
  # Without an infinity, there is no need for a pass to count the values.
  if (may_be_empty && any(is.infinite(found)) && any(counted_size(values, x$lines, na.rm) == 0)) {
    for (name in names) {
      bound <- if (name == "min") "Inf" else "-Inf"
      warn_shape("no non-missing arguments to ", name, "; returning ", bound)
    }
    return(real_type(values))
  }
  if (is.logical(values)) "integer" else type_of(values)
}

range_rule <- function(..., na.rm = FALSE, finite = FALSE) {
  x <- join_rule(...)
  if (plain_flag(finite)) x <- batch(without_infinities(x$values), x$lines)
  na.rm <- plain_flag(na.rm) || finite
  ends <- lapply(c("min", "max"), function(name) reduce_each(x$values, x$lines, name, na.rm))
  native(.Call(wrap__array_evaluate, ends))
  type <- extreme_type(x, ends[[1L]], c("min", "max"), na.rm)
  ends <- lapply(ends, typed_singles, x, type)
  join_rule(ends[[1L]], ends[[2L]])
}

locating_rule <- function(name) {
  function(x) {
    found <- reduce_each(x$values, x$lines, name, TRUE)
    if (anyNA(found)) refuse()
    places <- singles(as_device_vector(found, "integer"), x$lines)
    singles(places$values, x$lines, names_at(x, places))
  }
}

mean_rule <- function(x, trim = 0, na.rm = FALSE) {
  if (!is_batch(x) || !is_plain_number(trim) || is.na(trim)) refuse()
  na.rm <- plain_flag(na.rm)
  if (trim <= 0) {
    return(real_singles(reduce_each(x$values, x$lines, "mean", na.rm), x))
  }
  if (trim >= 0.5) refuse()
  size <- counted_size(x$values, x$lines, na.rm)
  lines <- gathered_lines(x$lines)
  dropped <- floor(size * trim)
  places <- line_places(lines)
  is_kept <- places > spread(dropped, lines) & places <= spread(size - dropped, lines)
  means <- reduce_each(select(is_kept, sort_each(x$values, x$lines), NA), lines, "mean", TRUE)
  if (!na.rm) means <- select(reduce_each(is.na(x$values), x$lines, "any") > 0, NA, means)
  real_singles(means, x)
}

is_plain_number <- function(value) {
  is.numeric(value) && length(value) == 1L && !is_gpu(value) && !is.object(value)
}

variance_rule <- function(x, y = NULL, na.rm = FALSE) {
  if (!is.null(y)) {
    return(if (plain_flag(na.rm)) refuse() else moment_rule(x, y, FALSE))
  }
  vectors_only(x)
  real_singles(reduce_each(x$values, x$lines, "var", plain_flag(na.rm)), x)
}

deviation_rule <- function(x, na.rm = FALSE) {
  real_singles(sqrt(reduce_each(x$values, x$lines, "var", plain_flag(na.rm))), x)
}

# Doubles.
less_line_means <- function(values, lines, na.rm = FALSE) {
  values <- as_device_vector(values, "double")
  values - spread(reduce_each(values, lines, "mean", na.rm), lines)
}

moment_rule <- function(x, y, correlates) {
  set <- set_of(list(x, y))
  x <- as_batch(x, set)
  y <- as_batch(y, set)
  lapply(list(x, y), vectors_only)
  lines <- x$lines
  size <- line_size(lines)
  if (!all(size == line_size(y$lines) & size > 0)) refuse()
  sides <- list(x$values, conformed_array(y, lines))
  is_unknown <- size < 2 | reduce_each(is.na(sides[[1L]]) | is.na(sides[[2L]]), lines, "any") > 0
  deviations <- lapply(sides, less_line_means, lines)
  total <- function(a, b) reduce_each(deviations[[a]] * deviations[[b]], lines, "sum")
  divisor <- if (correlates) sqrt(total(1L, 1L)) * sqrt(total(2L, 2L)) else size - 1
  values <- gpu_eval(total(1L, 2L) / divisor)
  # R has a warning for a constant line, and a wider range for the sums.
  if (!all(is_unknown | is.finite(values) & divisor > 1e-290 & divisor < Inf)) refuse()
  if (correlates) values <- pmin(pmax(values, -1), 1)
  values <- select(is_unknown, NA, values)
  singles(as_device_vector(values, max_real_type(sides[[1L]], sides[[2L]])), lines)
}

# R's result is a matrix of one column.
scale_rule <- function(x, center = TRUE, scale = TRUE) {
  vectors_only(x)
  lines <- x$lines
  values <- as_device_vector(x$values, "double")
  if (plain_flag(center)) values <- less_line_means(values, lines, TRUE)
  if (plain_flag(scale)) {
    freedom <- pmax(counted_size(values, lines, TRUE) - 1, 1)
    values <- values / spread(sqrt(reduce_each(values^2, lines, "sum", TRUE) / freedom), lines)
  } else if (!center) {
    refuse()
  }
  batch(as_device_vector(values, real_type(x$values)), lines, NULL, list(dim = NA))
}
