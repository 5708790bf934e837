# filter(): moving averages and autoregressions of the columns of a matrix.

filter_methods <- c("convolution", "recursive")

linear_filter <- function(x, filter, method = filter_methods, sides = 2L, circular = FALSE,
                          init = NULL) {
  method <- base_rules(match.arg(method, filter_methods))
  has_init <- !missing(init)
  weights <- if (holds_numbers(filter)) filter_weights(filter)
  values <- if (is_series_operand(x) && length(weights) > 0L && all(is.finite(weights))) {
    columns <- plain_matrix(x, "double", weights)
    if (method == "convolution") {
      moving_sums(columns, weights, sides, circular)
    } else {
      start <- if (has_init) init else matrix(0, length(weights), NCOL(x))
      recursive_filter(columns, weights, start)
    }
  }
  if (!is.null(values)) {
    with_attributes(as_device_vector(values, real_type(x)), filtered_attributes(x))
  } else if (has_init) {
    call_on_host("filter", x, filter, method, sides, circular, init)
  } else {
    call_on_host("filter", x, filter, method, sides, circular)
  }
}

filter_weights <- function(filter) {
  is_kept <- is_tracing() && is_gpu(filter)
  if (is_kept) as_device_vector(filter, "double") else as.double(as_host(filter))
}

# Versions of R differ in the class of several series, so it is taken from a stand-in.
filtered_attributes <- function(x) {
  stand_in <- if (is.matrix(x)) matrix(0, 1L, ncol(x), dimnames = list(NULL, colnames(x))) else 0
  attributes <- attributes(own_function("filter")(stand_in, 1))
  attributes$dim <- dim_of(x)
  attributes$tsp <- attr(x, "tsp") %or% c(1, NROW(x), 1)
  attributes$class <- c("gpuvec_ts", attributes$class)
  attributes
}

# For each of the last `count` rows of `x`, which has `cols` columns: the sum of the `weights` times
# that row and those before it, `stride` apart. The windows are a view, and are never stored.
weighted_windows <- function(x, count, cols, weights, stride = 1) {
  rows <- length(x) / cols
  extents <- c(count, length(weights), cols)
  windows <- view(x, rows - count, extents, c(1, -stride, rows))
  weights <- view(as_device_vector(weights, like = x), 0, extents, c(0, 1, 0))
  reduce_lines(windows * weights, extents, "sum")
}

# Each column of `x` between `before` and `after` copies of `value`.
padded_columns <- function(x, cols, before, after, value) {
  rows <- c(before, length(x) / cols, after)
  stacked(list(value, x, value)[rows > 0], rows[rows > 0], cols, "double")
}

# NULL for arguments that are left to base R.
moving_sums <- function(x, weights, sides, circular) {
  if (!is_plain_number(sides) || !is.element(sides, 1:2) || !is_flag(circular)) {
    return(NULL)
  }
  if (length(weights) > nrow(x)) {
    stop_argument("'filter' is longer than time series")
  }
  ahead <- if (sides == 2) length(weights) %/% 2 else 0
  behind <- length(weights) - 1 - ahead
  # R gives NA for a window that holds NaN.
  values <- as_device_vector(x)
  values <- select(is.na(values), NA, values)
  padded <- if (circular) {
    extents <- c(behind + nrow(x) + ahead, ncol(x))
    rows <- grid(nrow(x) - behind, extents, c(1, 0), x) %% nrow(x)
    gpu_eval(take(values, rows + grid(1, extents, c(0, nrow(x)), x)))
  } else {
    padded_columns(values, ncol(x), behind, ahead, NA_real_)
  }
  weighted_windows(padded, nrow(x), ncol(x), weights)
}

# NULL for a case that is left to base R, unless that would lose a derivative.
recursive_filter <- function(x, weights, init) {
  operands <- list(x, weights, init)
  sums <- function() recursive_sums(x, as_host(weights), init)
  if (!any(are_active(operands))) {
    return(sums())
  }
  on_host <- function() as.double(call_on_host("filter", x, weights, "recursive", init = init))
  with_rule(sums() %or% on_host(), operands, recurrence_rule(x, weights, init))
}

# NULL for a case that is left to base R.
recursive_sums <- function(x, weights, init) {
  order <- length(weights)
  init <- as_host(init)
  if (!is_operand(init) || !identical(matrix_shape(init), c(order, ncol(x))) || anyNA(init)) {
    return(NULL)
  }
  values <- as_device_vector(x)
  gaps <- if (anyNA(values)) scan_lines(is.na(values), c(1, dim(x)), "cumsum")
  known <- if (is.null(gaps)) values else select(gaps == 0L, values, 0)
  if (any(init != 0)) {
    known <- known + initial_terms(weights, as.matrix(init), x)
  }
  sums <- solved_recurrence(gpu_eval(known), ncol(x), c(1, -weights))
  if (is.null(sums) || is.null(gaps)) {
    return(sums)
  }
  # All that follows a column's first missing value is NA. Some versions of R let a NaN itself pass.
  passes <- is.nan(stats::filter(NaN, 0, "recursive"))[1L]
  select(gaps == 0L, sums, select(passes & gaps == 1L & is.na(values), values, NA))
}

# What the values before the start add to each element of `x`.
initial_terms <- function(weights, init, x) {
  rows <- nrow(x)
  reached <- seq_len(min(length(weights), rows))
  terms <- vapply(reached, function(row) {
    used <- weights[row:length(weights)]
    base::colSums(used * init[seq_along(used), , drop = FALSE])
  }, double(ncol(init)))
  terms <- as_device_vector(t(matrix(terms, ncol(init))), like = x)
  padded_columns(terms, ncol(init), 0, rows - length(reached), 0)
}
