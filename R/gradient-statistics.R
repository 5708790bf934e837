# The rules for reductions and scans.

# Lines and groups are both *sets* of elements, described by a list of
#   spread   gives each element the value of its set, for `count` arrays of such values
#   total    gives each element a statistic of its set
#   size     the number of elements in each element's set, which is evaluated only on demand
lines_of_entry <- function(entry) {
  extents <- entry$shape$extents
  spread <- function(values, count = 1) along_lines(values, extents * c(1, 1, count))
  total <- function(values, name = "sum") spread(reduce_lines(values, extents, name))
  list(spread = spread, total = total, size = function() extents[2L])
}

groups_of_entry <- function(entry) {
  codes <- entry$operands[[2L]]
  groups <- entry$shape$extents[1L]
  cols <- entry$shape$extents[2L]
  spread <- function(values, count = 1) rows_or_zeros(values, codes, cols * count)
  total <- function(values, name = "sum") {
    spread(reduce_groups(values, codes, groups, name, FALSE, cols))
  }
  size <- function() total(filled(1, "double", entry$lengths[1L], codes))
  list(spread = spread, total = total, size = size)
}

statistic_rule <- function(g, entry, sets) {
  x <- entry$operands[[1L]]
  is_counted <- if (entry$shape$skips) !is.na(x) else 1
  size <- function() if (entry$shape$skips) sets$total(is_counted) else sets$size()
  known <- function(fill) if (entry$shape$skips) select(is_counted, x, fill) else x
  slope <- statistic_slopes[[entry$name]](known, sets$spread(entry$result), sets$total, size)
  slope <- chain(is_counted, slope)
  if (is_gpu(slope)) slope <- as_device_vector(slope, type_of(x))
  chain(sets$spread(as_device_vector(g, type_of(x)), entry$count), slope)
}

# Elements that tie share the derivative.
extreme_slope <- function(known, y, total, size) {
  is_extreme <- is_true(known(NA) == y)
  is_extreme / total(is_extreme)
}

# The product of the other elements. Zeros are kept out of the quotient, and enter through their
# sum, which is right for first and second derivatives.
product_slope <- function(known, y, total, size) {
  x <- known(1)
  is_zero <- is_true(x == 0)
  others <- total(is_zero) - is_zero
  own_zero <- select(is_zero, x, 0)
  factors <- select(is_zero, 1, x)
  zeros <- select(others == 0, 1, select(others == 1, total(own_zero) - own_zero, 0))
  total(factors, "prod") / factors * zeros
}

# The derivative of a set's statistic `y` in each element. `known(fill)` gives the elements, with
# `fill` for those that are skipped.
statistic_slopes <- list(
  sum = function(known, y, total, size) 1,
  dot = function(known, y, total, size) 1,
  mean = function(known, y, total, size) 1 / size(),
  var = function(known, y, total, size) {
    2 * (known(0) - total(known(0)) / size()) / (size() - 1)
  },
  prod = product_slope,
  min = extreme_slope, max = extreme_slope, last_min = extreme_slope, last_max = extreme_slope
)

# Each line of `x` moved towards its start `by` some places, or if negative towards its end.
shifted_lines <- function(x, extents, by, fill) {
  inner <- extents[1L]
  kept <- inner * (extents[2L] - abs(by))
  cols <- length(x) / inner / extents[2L]
  parts <- list(view(x, max(by, 0) * inner, c(kept, cols), c(1, inner * extents[2L])), fill)
  turn <- if (by > 0) 1:2 else 2:1
  stacked(parts[turn], c(kept, inner * abs(by))[turn], cols, type_of(x))
}

cumsum_rule <- function(g, entry) {
  extents <- entry$shape$extents * c(1, 1, entry$count)
  reversed_lines(scan_lines(reversed_lines(g, extents), extents, "cumsum"), extents)
}

# The sums s[i] = g[i] + x[i + 1] * s[i + 1] are found by doubling. A quotient would fail at zeros.
cumprod_rule <- function(g, entry) {
  extents <- entry$shape$extents
  links <- shifted_lines(entry$operands[[1L]], extents, 1, 0)
  for (by in 2^seq(0, length.out = ceiling(log2(extents[2L])))) {
    g <- g + chain(shifted_lines(g, extents, by, 0), links)
    links <- chain(links, shifted_lines(links, extents, by, 0))
  }
  chain(g, shifted_lines(entry$result, extents, -1, 1))
}

running_extreme_rule <- function(g, entry) {
  extents <- entry$shape$extents
  is_record <- is_true(entry$operands[[1L]] == entry$result)
  sources <- select(is_record, grid(1, length(is_record), 1, g), 0)
  accumulated(g, scan_lines(sources, extents, "cummax"), length(is_record), entry$count)
}

scan_rules <- list(
  cumsum = cumsum_rule, cumprod = cumprod_rule, cummin = running_extreme_rule,
  cummax = running_extreme_rule
)
