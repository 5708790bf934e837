# Building blocks for the layouts of sparse-class.R. *Cells* are a list of rows and of columns.

# The statistic `name` of each line's `values`, as doubles.
reduce_compressed <- function(values, bounds, name, na.rm = FALSE) {
  rule <- function(g, y, wanted) list(compressed_derivative(g, y, values, bounds, name, na.rm))
  with_rule(native(.Call(wrap__sparse_lines, values, bounds, name, na.rm)), list(values), rule)
}

bounds_from <- function(counts) {
  ends <- scan_lines(as_device_vector(counts, "double"), one_line(counts), "cumsum")
  gpu_eval(stacked(list(0, ends), type = "double"))
}

line_starts <- function(bounds) {
  view(bounds, 0, length(bounds) - 1, 1)
}

line_ends <- function(bounds) {
  view(bounds, if (length(bounds) > 1L) 1 else 0, length(bounds) - 1, 1)
}

line_lengths <- function(bounds) {
  line_ends(bounds) - line_starts(bounds)
}

counting <- function(count, like) {
  as_device_vector(grid(1, count, 1, like), count_type(count))
}

# The line of each of the `count` entries.
line_of_each <- function(bounds, count) {
  count_below(line_starts(bounds), grid(0, count, 1, bounds), TRUE)
}

cells_of <- function(layout) {
  lines <- line_of_each(layout$bounds, length(layout$indices))
  if (layout$margin == 1L) list(lines, layout$indices) else list(layout$indices, lines)
}

# Where a dense matrix has the entries.
positions_in_matrix <- function(layout, dim) {
  check_length(prod(dim))
  cells <- cells_of(layout)
  cells[[1L]] + (cells[[2L]] - 1) * dim[1L]
}

cells_at <- function(positions, dim) {
  cells <- list((positions - 1) %% dim[1L] + 1, (positions - 1) %/% dim[1L] + 1)
  lapply(cells, as_device_vector, "integer")
}

# The room that a sort of integers takes, with what is gathered by its result, in copies of them.
sort_copies <- 16

# order() of integers without NA. Too many for the device are first divided by their values.
stable_order <- function(keys) {
  if (!needs_tiles(keys, sort_copies)) {
    return(order_lines(list(keys), one_line(keys)))
  }
  ends <- extremes(keys)
  if (ends[1L] == ends[2L]) {
    return(counting(length(keys), keys))
  }
  is_low <- keys <= floor(mean(ends))
  # On so full a device, each array that was left to the collector would cost a collection.
  of_half <- function(mask) {
    own <- filtered(keys, mask)
    order <- stable_order(own)
    gpu_free(own)
    positions <- true_positions(mask)
    on.exit(lapply(list(positions, order), gpu_free))
    gpu_eval(take(positions, order))
  }
  halves <- list(of_half(is_low), of_half(!is_low))
  on.exit(lapply(halves, gpu_free))
  stacked(halves)
}

# Work that sorts takes about this many entries at once.
most_sorted <- 2^26

# Joins what `fun` gives for runs of the lines of `layouts`. Line by line, `counts` has the number
# of entries that it will sort. It gets the layouts of a run, and how many lines that has.
in_runs_of_lines <- function(layouts, counts, fun) {
  most <- min(most_sorted, gpu_limit() / (8 * sort_copies))
  if (sum(counts) <= most) {
    return(fun(layouts, length(counts)))
  }
  firsts <- which(!duplicated(as_host(line_starts(bounds_from(counts))) %/% most))
  joined_layouts(Map(function(first, count) {
    fun(lapply(layouts, run_of_lines, first, count), count)
  }, firsts, diff(c(firsts, length(counts) + 1))))
}

run_of_lines <- function(layout, first, count) {
  ends <- gather(layout$bounds, first + c(0, count))
  part <- function(x) gpu_eval(view(x, if (ends[2L] > ends[1L]) ends[1L] else 0, diff(ends), 1))
  list(
    margin = layout$margin, bounds = view(layout$bounds, first - 1, count + 1, 1) - ends[1L],
    indices = part(layout$indices), values = part(layout$values)
  )
}

# For the `lines` of `bounds`, in that order: their own `bounds`, and for each of their entries its
# `position` among the old ones and its `owner` among `lines`.
expanded_lines <- function(bounds, lines) {
  own <- bounds_from(take(line_lengths(bounds), lines))
  count <- check_length(gather(own, length(own)))
  owners <- line_of_each(own, count)
  shifts <- take(bounds, lines) - line_starts(own)
  list(bounds = own, owners = owners, positions = grid(1, count, 1, own) + take(shifts, owners))
}

picked_lines <- function(layout, lines) {
  picked <- expanded_lines(layout$bounds, lines)
  arrays <- lapply(layout[c("indices", "values")], take, picked$positions)
  native(.Call(wrap__array_evaluate, arrays))
  c(list(margin = layout$margin, bounds = picked$bounds), arrays)
}

# `mask` has no NA.
kept_entries <- function(layout, mask) {
  bounds <- bounds_from(reduce_compressed(mask, layout$bounds, "sum"))
  arrays <- lapply(layout[c("indices", "values")], filtered, mask)
  c(list(margin = layout$margin, bounds = bounds), arrays)
}

# `x` with just the entries for which `test` of a layout is true.
filtered_sparse <- function(x, test) {
  layout <- layout_of(x)
  made_from(new_sparse(kept_entries(layout, test(layout)), x@Dim, x@Dimnames, x@is_pattern), x)
}

# Every pattern that follows from values is decided here. A value that is being differentiated
# needs its entry even where it is zero, since its derivative may not be.
is_nonzero <- function(values) {
  if (is_active(values)) filled(TRUE, "logical", length(values), values) else !is_true(values == 0)
}

is_all_zero <- function(values) {
  if (is_gpu(values)) !as_host(any(is_nonzero(values))) else isTRUE(all(values == 0))
}

# The lines of several layouts, one after the other.
joined_layouts <- function(layouts) {
  parts <- function(name) lapply(layouts, `[[`, name)
  list(
    margin = layouts[[1L]]$margin,
    bounds = bounds_from(stacked(lapply(parts("bounds"), line_lengths))),
    indices = stacked(parts("indices")), values = stacked(parts("values"))
  )
}

# Sorts `cells` into a layout without values. It also has the `order` of the cells, and the `runs`:
# the bounds in that order of those that are equal. Each is NULL if it would change nothing.
sorted_cells <- function(cells, dim, margin) {
  lines <- cells[[margin]]
  indices <- cells[[3L - margin]]
  order <- runs <- NULL
  if (!all(follows_in_order(lines, indices))) {
    order <- stable_order(indices)
    order <- gpu_eval(take(order, stable_order(take(lines, order))))
    lines <- gpu_eval(take(lines, order))
    indices <- gpu_eval(take(indices, order))
    is_first <- stacked(list(TRUE, follows_in_order(lines, indices)))
    runs <- stacked(list(true_positions(is_first) - 1, length(order)), type = "double")
    lines <- filtered(lines, is_first)
    indices <- filtered(indices, is_first)
  }
  bounds <- bounds_from(tally(lines, dim[margin]))
  list(margin = margin, bounds = bounds, indices = gpu_eval(indices), order = order, runs = runs)
}

# For each cell but the first, whether it comes after the one before it.
follows_in_order <- function(lines, indices) {
  if (length(lines) < 2L) {
    return(TRUE)
  }
  steps <- line_lengths(lines)
  steps > 0L | steps == 0L & line_lengths(indices) > 0L
}

# The `values` of equal cells give their "sum", or "any", or the "last" of them.
layout_from_cells <- function(cells, values, dim, margin, merge) {
  layout <- sorted_cells(cells, dim, margin)
  type <- sparse_type(values)
  if (!is.null(layout$order)) {
    values <- if (merge == "last") {
      take(values, take(layout$order, line_ends(layout$runs)))
    } else {
      reduce_compressed(take(values, layout$order), layout$runs, merge)
    }
  }
  layout$values <- gpu_eval(as_device_vector(values, type))
  layout[c("margin", "bounds", "indices", "values")]
}

from_cells <- function(cells, values, dim, dimnames = NULL, is_pattern = FALSE) {
  merge <- if (is.logical(values)) "any" else "sum"
  new_sparse(layout_from_cells(cells, values, dim, 2L, merge), dim, dimnames, is_pattern)
}
