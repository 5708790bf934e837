# The derivatives of the two kernels for sparse matrices. docs/gradients.md has the conventions.

# In the `values`, of `y` = reduce_compressed(values, bounds, name, na.rm).
compressed_derivative <- function(g, y, values, bounds, name, na.rm) {
  lines <- line_of_each(bounds, length(values))
  per_line <- function(x, name) take(reduce_compressed(x, bounds, name, na.rm), lines)
  is_used <- !na.rm | !is.na(values)
  slopes <- switch(name,
    sum = ,
    dot = 1,
    mean = 1 / per_line(is_used, "sum"),
    var = 2 * (values - per_line(values, "mean")) / (per_line(is_used, "sum") - 1),
    min = ,
    max = {
      is_extreme <- is_true(values == take(y, lines))
      is_extreme / per_line(is_extreme, "sum")
    },
    0
  )
  select(is_used, chain(take(as_device_vector(g), lines), slopes), 0)
}

# For each entry, the sum of the products of its line's row in `of_lines` and its index's row in
# `of_indices`. Both have `width` neighbouring elements to a row.
entry_products <- function(layout, of_lines, of_indices, width) {
  count <- length(layout$indices)
  rows_at <- function(rows, numbers) {
    extracted(rows, c(width, length(rows) / width), list(index_run(1, width), list(numbers, FALSE)))
  }
  terms <- chain(
    rows_at(of_lines, line_of_each(layout$bounds, count)), rows_at(of_indices, layout$indices)
  )
  reduce_lines(terms, c(1, width, count), "sum")
}
