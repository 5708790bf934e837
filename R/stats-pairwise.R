# Covariances and correlations in which each pair of columns uses the rows that both have.

# How many values the pairs that are worked out singly may have between them, in one step.
pairwise_step <- 2^24

# NULL for a case that is left to base R.
pairwise_moments <- function(sides, correlates) {
  if (any(vapply(sides, function(x) any(is.infinite(x)), NA))) {
    return(NULL)
  }
  sides <- lapply(sides, masked_columns)
  left <- sides[[1L]]
  right <- sides[[length(sides)]]
  cols <- c(ncol(left$data), ncol(right$data))
  sums <- pair_sums(left, right, length(sides) == 1L)
  values <- if (correlates) {
    is_flat <- sums$count >= 2 & (sums$xx == 0 | sums$yy == 0)
    if (any(is_flat)) warn_shape("the standard deviation is zero")
    ratios <- pmin(pmax(sums$xy / (sqrt(sums$xx) * sqrt(sums$yy)), -1), 1)
    if (length(sides) == 1L) {
      ratios <- select(depth_below(shaped(ratios, cols[1L], cols[2L])) == 0, 1, ratios)
    }
    select(is_flat, NA, ratios)
  } else {
    scales <- function(values, steps) view(as_device_vector(values, like = sums$xy), 0, cols, steps)
    sums$xy / (sums$count - 1) * scales(left$scales, c(1, 0)) * scales(right$scales, c(0, 1))
  }
  shaped(select(sums$count < 2, NA, values), cols[1L], cols[2L])
}

# The columns of `data`, and as `values` the same less their means, over `scales`, and with zeros
# for those that are not `present`.
masked_columns <- function(x) {
  data <- plain_matrix(x, "double")
  like_data <- function(values) shaped(as_device_vector(values, "double"), nrow(x), ncol(x))
  values <- as_device_vector(data)
  lines <- even_lines(line_set(1, ncol(x), data), nrow(x))
  deviations <- like_data(select(is.na(values), 0, less_line_means(values, lines, TRUE)))
  scales <- column_scales(deviations, summarised)
  list(
    data = data, scales = scales, present = gpu_eval(like_data(!is.na(values))),
    values = gpu_eval(deviations / by_column(scales, data))
  )
}

# For each pair, the `count` of its rows and the sums of squares and products about its own means.
# Matrix products give the sums about the columns' means. Correcting those cancels where a pair's
# rows lie far from these means or are constant, so such pairs are summed again singly.
pair_sums <- function(left, right, is_symmetric) {
  product <- function(a, b) gpu_eval(as_device_vector(times(a, b, transpose_x = TRUE)))
  count <- product(left$present, right$present)
  x <- product(left$values, right$present)
  xx <- product(left$values^2, right$present)
  if (is_symmetric) {
    size <- ncol(left$data)
    y <- view(x, 0, c(size, size), c(size, 1))
    yy <- view(xx, 0, c(size, size), c(size, 1))
  } else {
    y <- product(left$present, right$values)
    yy <- product(left$present, right$values^2)
  }
  xy <- product(left$values, right$values)
  sums <- list(xx = xx - x^2 / count, yy = yy - y^2 / count, xy = xy - x * y / count)
  doubtful <- true_positions(count >= 2 & (sums$xx <= xx / 16 | sums$yy <= yy / 16))
  step <- max(pairwise_step %/% nrow(left$data), 1)
  for (start in seq(0, by = step, length.out = ceiling(length(doubtful) / step))) {
    pairs <- view(doubtful, start, min(step, length(doubtful) - start), 1)
    sums <- Map(put, sums, list(pairs), single_pair_sums(left, right, pairs))
  }
  c(sums, list(count = count))
}

# `pairs` are positions in the matrix of results.
single_pair_sums <- function(left, right, pairs) {
  cols <- ncol(left$data)
  columns <- list((pairs - 1L) %% cols + 1L, (pairs - 1L) %/% cols + 1L)
  lines <- even_lines(line_set(1, length(pairs), pairs), nrow(left$data))
  values <- Map(function(side, columns) {
    scales <- take(as_device_vector(side$scales, like = pairs), columns)
    as_device_vector(chosen_columns(side$data, columns)) / spread(scales, lines)
  }, list(left, right), columns)
  is_absent <- is.na(values[[1L]]) | is.na(values[[2L]])
  deviations <- lapply(values, function(x) less_line_means(select(is_absent, NA, x), lines, TRUE))
  total <- function(a, b) reduce_each(deviations[[a]] * deviations[[b]], lines, "sum", TRUE)
  list(xx = total(1L, 1L), yy = total(2L, 2L), xy = total(1L, 2L))
}
