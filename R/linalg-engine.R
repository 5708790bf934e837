# The building blocks of linear algebra. Each takes matrices on either side. A matrix that one gives
# is a gpuvec with dimensions and no other attribute.

shaped <- function(values, rows, cols, dimnames = NULL) {
  with_attributes(values, list(dim = as.integer(c(rows, cols)), dimnames = dimnames))
}

# As a dense matrix has them: NULL unless there are some.
dense_dimnames <- function(dimnames) {
  if (any(lengths(dimnames) > 0L) || !is.null(names(dimnames))) dimnames
}

both_names <- function(rows, cols) {
  dense_dimnames(list(rows, cols))
}

# A vector is a column.
matrix_shape <- function(x) {
  dim <- dim_of(x)
  if (length(dim) == 2L) dim else c(check_extent(length(x)), 1L)
}

# Results need `type` too, since the CPU factorises floats as doubles.
plain_matrix <- function(x, type = real_type(x), like = NULL, dimnames = NULL) {
  shape <- matrix_shape(x)
  shaped(as_device_vector(x, type, like), shape[1L], shape[2L], dimnames)
}

precision <- function(type) {
  if (type == "float") 2^-23 else .Machine$double.eps
}

leading_block <- function(x, rows, cols = ncol(x)) {
  shaped(view(x, 0, c(rows, cols), c(1, nrow(x))), rows, cols)
}

chosen_rows <- function(x, indices) {
  shaped(extract_block(x, list(indices, every_index), FALSE), length(indices), ncol(x))
}

chosen_columns <- function(x, indices) {
  shaped(extract_block(x, list(every_index, indices), FALSE), nrow(x), length(indices))
}

# A list of vectors.
matrix_columns <- function(x) {
  lapply(seq_len(ncol(x)) - 1, function(before) view(x, before * nrow(x), nrow(x), 1))
}

# `indices` are distinct, and in range.
replaced_rows <- function(x, indices, values) {
  forms <- list(list(indices, TRUE), index_run(1, ncol(x)))
  shaped(replaced(x, dim(x), forms, values, type_of(x)), nrow(x), ncol(x))
}

host_diagonal <- function(x, count = min(dim(x))) {
  # While pending, the view would keep all of `x` alive.
  as_host(gpu_eval(view(x, 0, count, nrow(x) + 1)))
}

# The same, but traced while a function is.
diagonal_summary <- function(x) {
  summarised(gpu_eval(view(x, 0, min(dim(x)), nrow(x) + 1)))
}

# Zero if there is none.
first_zero <- function(x, count) {
  is_zero <- is_true(view(x, 0, count, nrow(x) + 1) == 0)
  if (any(is_zero)) as.integer(reduce_all(is_zero, "which.max")) else 0L
}

# The next three are operands without attributes, for a matrix like `x`.

# How far below the diagonal each element is.
depth_below <- function(x) {
  grid(ncol(x), dim(x), c(1, -1), x) - ncol(x)
}

by_column <- function(values, x) {
  view(as_device_vector(values, real_type(x), x), 0, dim(x), c(0, 1))
}

row_numbers <- function(x) {
  grid(1, dim(x), c(1, 0), x)
}

upper_triangle <- function(x) {
  shaped(select(depth_below(x) > 0, 0, x), nrow(x), ncol(x))
}

identity_matrix <- function(rows, cols, type, like) {
  shaped(as_device_vector(grid(cols, c(rows, cols), c(1, -1), like) == cols, type), rows, cols)
}

times <- function(x, y, transpose_x = FALSE, transpose_y = FALSE) {
  left <- dim_of(x)[if (transpose_x) 2:1 else 1:2]
  right <- dim_of(y)[if (transpose_y) 2:1 else 1:2]
  if (left[2L] != right[1L]) {
    stop_argument("non-conformable arguments")
  }
  flags <- c(transpose_x, transpose_y, FALSE)
  multiplied(x, y, c(left, right[2L], 1), flags, list(dim = c(left[1L], right[2L])))
}

multiplied <- function(x, y, extents, flags, attributes) {
  native(.Call(wrap__matrix_product, x, y, as.double(extents), flags, attributes))
}

# Solves with the leading block of `factor` that has as many rows as `sides`.
substituted <- function(factor, sides, upper = TRUE, transpose = FALSE, unit = FALSE) {
  if (length(sides) == 0L) {
    return(plain_matrix(sides, like = factor))
  }
  if (is_gpu(factor) && needs_tiles(factor, 2)) {
    factor <- leading_block(factor, nrow(sides), nrow(sides))
  }
  shape <- as.double(c(dim(sides), nrow(factor)))
  flags <- c(upper, transpose, unit)
  values <- function() native(.Call(wrap__matrix_substitute, factor, sides, shape, flags))
  rule <- triangle_rule(factor, sides, upper, transpose, unit)
  with_rule(shaped(values(), nrow(sides), ncol(sides)), list(factor, sides), rule)
}

# Doubles on the host: the statistic `name` for each column of `values`, which are laid out as `x`.
per_column <- function(values, x, name, fetch = as_host) {
  fetch(reduce_lines(values, c(1, dim(x)), name))
}

# A power of two near the greatest size in each column, by which to divide it without rounding so
# that its squares neither overflow nor vanish.
column_scales <- function(x, fetch = as_host) {
  greatest <- per_column(abs(as_device_vector(x)), x, "max", fetch)
  ifelse(is.finite(greatest) & greatest > 0, 2^floor(log2(greatest) - 1e-9), 1)
}

column_norms <- function(x) {
  scales <- column_scales(x)
  x <- plain_matrix(x, "double")
  scales * sqrt(per_column((as_device_vector(x) / by_column(scales, x))^2, x, "sum"))
}

are_finite <- function(x) {
  if (is_tracing()) as_host(all(is.finite(x))) else all(is.finite(extremes(x)))
}
