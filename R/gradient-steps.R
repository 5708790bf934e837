# The rules for the steps that move elements. Each takes the cotangent `g` of an entry's result, and
# gives that of the operand `at`, or NULL for zeros. All are built from noted steps, so they can be
# differentiated again.

# `x` with `values` at the positions that view() would read, which are distinct.
placed <- function(x, offset, extents, steps, values) {
  values <- recycled(as_device_vector(values, type_of(x), x), prod(extents))
  native(.Call(
    wrap__shape_placed, x, as.double(offset), as.double(extents), as.double(steps), values
  ))
}

# Each of the `cols` columns of `x`, cut or extended with `fill` to `rows`.
resized_columns <- function(x, rows, cols, fill = 0) {
  own <- length(x) / cols
  if (rows <= own) {
    view(x, 0, c(rows, cols), c(1, own))
  } else {
    stacked(list(x, fill), c(own, rows - own), cols, type_of(x))
  }
}

# The reverse of recycling an array of length `size`.
folded <- function(g, size, count) {
  rounds <- ceiling(length(g) / count / size)
  g <- resized_columns(g, rounds * size, count)
  if (rounds == 1) g else reduce_lines(g, c(size, rounds, count), "sum")
}

valid_positions <- function(positions, size) {
  valid <- select(positions >= 1 & positions <= size, positions, NA)
  as_device_vector(valid, count_type(size))
}

# Some rows of `x`, which has `cols` columns; and zeros for a position at which there is none.
rows_or_zeros <- function(x, positions, cols) {
  rows <- length(x) / cols
  positions <- valid_positions(positions, rows)
  values <- if (cols == 1) {
    take(x, positions)
  } else {
    extracted(x, c(rows, cols), list(list(positions, FALSE), index_run(1, cols)))
  }
  select(is.na(positions), 0, values)
}

# The reverse of taking the elements at `positions` from an array of length `size`.
accumulated <- function(g, positions, size, count) {
  reduce_groups(g, valid_positions(positions, size), size, "sum", FALSE, count)
}

view_rule <- function(g, entry, at) {
  size <- entry$lengths
  shape <- entry$shape
  if (length(entry$result) == 1L) {
    # This takes no launch, and the cotangents of several elements add up in one kernel.
    extents <- c(size, entry$count)
    return(select(grid(0, extents, c(1, 0), g) == shape$offset, view(g, 0, extents, c(0, 1)), 0))
  }
  extents <- c(shape$extents, entry$count)
  steps <- c(shape$steps, size)
  for (axis in which(steps == 0)) {
    before <- prod(extents[seq_len(axis - 1L)])
    g <- reduce_lines(g, c(before, extents[axis], length(g) / before / extents[axis]), "sum")
    extents[axis] <- 1
  }
  g <- as_device_vector(g, type_of(entry$result))
  axes <- order(abs(steps))
  axes <- axes[extents[axes] > 1]
  spans <- cumsum(((extents - 1) * abs(steps))[axes])
  if (any(abs(steps[axes])[-1L] <= spans[-length(axes)])) {
    last <- -length(extents)
    accumulated(g, grid(shape$offset + 1, extents[last], steps[last], g), size, entry$count)
  } else if (length(g) == size * entry$count) {
    first <- sum(((extents - 1) * strides(extents))[steps < 0])
    view(g, first, extents[axes], (sign(steps) * strides(extents))[axes])
  } else {
    placed(filled(0, type_of(g), size * entry$count, g), shape$offset, extents, steps, g)
  }
}

take_rule <- function(g, entry, at) {
  accumulated(g, entry$operands[[2L]], entry$lengths[1L], entry$count)
}

filter_rule <- function(g, entry, at) {
  mask <- entry$operands[[2L]]
  is_listed <- as_device_vector(!operate("identical", mask, FALSE), count_type(length(mask)))
  places <- scan_lines(is_listed, one_line(mask), "cumsum")
  rows_or_zeros(g, select(mask, places, NA), entry$count)
}

assign_rule <- function(g, entry, at) {
  size <- length(entry$result)
  count <- entry$count
  if (is.null(entry$shape)) {
    positions <- entry$operands[[3L]]
    if (at == 2L) {
      return(rows_or_zeros(g, positions, count))
    }
    forms <- list(list(valid_positions(positions, size), TRUE), index_run(1, count))
    g <- replaced(g, c(size, count), forms, 0, type_of(g))
  } else if (entry$lengths[2L] > 0) {
    extents <- c(entry$shape$extents, count)
    steps <- c(entry$shape$steps, size)
    if (at == 2L) {
      return(view(g, entry$shape$offset, extents, steps))
    }
    g <- placed(g, entry$shape$offset, extents, steps, 0)
  }
  resized_columns(g, entry$lengths[1L], count)
}

stack_rule <- function(g, entry, at) {
  rows <- entry$shape$rows
  if (rows[at] > 0) {
    extents <- c(rows[at], entry$shape$cols * entry$count)
    own <- view(g, sum(rows[seq_len(at - 1L)]), extents, c(1, sum(rows)))
    folded(own, entry$lengths[at], entry$count)
  }
}

# The position in the whole array of a place in each element's line.
positions_in_lines <- function(places, extents) {
  grid(1, extents, c(1, 0, prod(extents[1:2])), places) + (places - 1) * extents[1L]
}

sorting_rule <- function(g, entry, at) {
  shape <- entry$shape
  places <- order_lines(entry$operands, shape$extents, shape$decreasing, shape$last)
  ranks <- inverse_order(places, shape$extents)
  rows_or_zeros(g, positions_in_lines(ranks, shape$extents), entry$count)
}

# By the kind of the entry. Elementwise steps are in gradient-partials.R.
step_rules <- list(
  view = view_rule, take = take_rule, filter = filter_rule, assign = assign_rule,
  stack = stack_rule, sort = sorting_rule,
  reduce = function(g, entry, at) statistic_rule(g, entry, lines_of_entry(entry)),
  groups = function(g, entry, at) statistic_rule(g, entry, groups_of_entry(entry)),
  scan = function(g, entry, at) scan_rules[[entry$name]](g, entry),
  product = function(g, entry, at) product_rule(g, entry, at)
)
