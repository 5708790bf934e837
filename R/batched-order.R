# The rules for functions that sort.

order_rules <- function() {
  list(
    sort = sort_rule, order = order_rule, rank = rank_rule, median = median_rule, mad = mad_rule,
    quantile = quantile_rule, duplicated = duplicated_rule,
    unique = function(x) vector_rule(masked_rule(x, batch(!duplicated_rule(x)$values, x$lines)))
  )
}

# The elements of `sorted` that come before the missing values of `x`.
before_missing <- function(sorted, x) {
  counts <- counted_size(x$values, x$lines, TRUE)
  ends <- extremes(counts)
  slice(sorted, 1, if (is_even(x$lines) && min(ends) == max(ends)) ends[1L] else counts)
}

sort_rule <- function(x, decreasing = FALSE, na.last = NA, ...) {
  if (!is_plain_sort(...)) refuse()
  decreasing <- as_flag(decreasing, "decreasing")
  na.last <- as_placement(na.last)
  sorted <- batch(sort_each(x$values, x$lines, decreasing, na.last), gathered_lines(x$lines))
  if (is.na(na.last)) sorted <- before_missing(sorted, x)
  names <- names_at(x, order_rule(x, na.last = na.last, decreasing = decreasing))
  batch(sorted$values, sorted$lines, names)
}

order_rule <- function(..., na.last = TRUE, decreasing = FALSE, method = order_methods) {
  base_rules(match.arg(method, order_methods))
  keys <- lapply(unname(list(...)), as_batch, set_of(list(...)))
  lines <- keys[[1L]]$lines
  na.last <- as_placement(na.last)
  for (key in keys[-1L]) {
    fits <- all(line_size(key$lines) == line_size(lines))
    if (is.na(na.last) || length(decreasing) > 1L || !fits) refuse()
  }
  decreasing <- as_flag(decreasing, "decreasing")
  places <- order_each(lapply(keys, conformed_array, lines), lines, decreasing, na.last)
  places <- batch(places, gathered_lines(lines))
  if (is.na(na.last)) before_missing(places, keys[[1L]]) else places
}

rank_rule <- function(x, na.last = TRUE, ties.method = tie_methods) {
  ties <- base_rules(match.arg(ties.method, tie_methods))
  na.last <- as_rank_placement(na.last)
  ranks <- rank_each(x$values, x$lines, ties, if (is.na(na.last)) "keep" else na.last)
  ranks <- batch(ranks, x$lines, x$names)
  if (is.na(na.last)) masked_rule(ranks, batch(!is.na(x$values), x$lines)) else ranks
}

duplicated_rule <- function(x) {
  vectors_only(x)
  batch(repeats(line_keys(match_values(x$values, x$values), x$lines)), x$lines)
}

has_elements <- function(x) {
  if (length(x$values) == 0L) refuse()
}

median_rule <- function(x, na.rm = FALSE) {
  has_elements(x)
  size <- counted_size(x$values, x$lines, as_flag(na.rm, "na.rm"))
  medians <- line_medians(x$values, x$lines, size)
  typed_singles(medians, x, median_type(x$values, medians, size))
}

mad_rule <- function(x, center, constant = 1.4826, na.rm = FALSE, low = FALSE, high = FALSE) {
  has_elements(x)
  center <- if (!missing(center)) spread(number_each(center), x$lines)
  side <- base::match(TRUE, c(plain_flag(low), plain_flag(high))) - 1L
  if (!is_plain_number(constant) || !is.double(constant) || all(low, high)) refuse()
  size <- counted_size(x$values, x$lines, plain_flag(na.rm))
  medians <- line_medians(line_deviations(x$values, x$lines, size, center), x$lines, size, side)
  # For one side of an even number, R drops the missing deviations, and fails if too few are left.
  if (!is.na(side) && any(is.na(medians) & size %% 2 == 0)) refuse()
  result <- real_singles(unname(constant) * medians, x)
  batch(result$values, result$lines, fixed_labels(names(constant)))
}

quantile_rule <- function(x, probs = seq(0, 1, 0.25), na.rm = FALSE, names = TRUE, type = 7,
                          digits = 7) {
  if (is_batch(probs) || length(probs) == 0L) refuse()
  has_elements(x)
  probs <- as_host(probs)
  labels <- quantile_labels(probs, names, digits)
  na.rm <- as_flag(na.rm, "na.rm")
  if (!na.rm && anyNA(x$values)) {
    stop_missing_in_quantile()
  }
  size <- counted_size(x$values, x$lines, na.rm)
  type <- as_quantile_type(type)
  values <- line_quantiles(x$values, x$lines, size, as_probabilities(probs), type)
  set <- x$lines$set
  if (!is.double(x$values) && type != 7) set$is_widened <- TRUE
  lines <- even_lines(set, length(probs))
  steps <- c(length(probs), 1, length(probs) * set$inner)
  batch(view(values, 0, lines$extents, steps), lines, fixed_labels(labels))
}
