# A batch is a vector for each of many lines: the rows or columns of apply(), or the groups of
# tapply(). Its `values` are one array, and its `lines` say where each line's elements lie in it.
#
# Even lines have one length, and run along the middle of three `extents`. Ragged lines have
# `owners`, the number of each element's line. A line's elements are in order, but need not be
# together.

# What the batches of one call share. Lines are numbered through `inner` and then `outer`.
# `like` is an array on their device. `is_widened` says that some doubles may stand for what R would
# hold as integers in some lines. batched-limits.R uses `has_arrays` and `lost`.
line_set <- function(inner, outer, like) {
  count <- inner * outer
  list2env(list(
    inner = inner, outer = outer, count = count, like = like, is_widened = FALSE,
    has_arrays = FALSE, lost = 0
  ))
}

even_lines <- function(set, width) {
  list(set = set, extents = c(set$inner, width, set$outer))
}

# Only work that depends on places needs the sort that gives `rows`: the positions of one line's
# elements after another's. `slots` is its inverse.
ragged_lines <- function(set, owners, are_together = FALSE, sizes = tally(owners, set$count)) {
  lines <- list2env(list(set = set, owners = owners, are_together = are_together))
  # Whether it is known that no line is empty.
  lines$are_filled <- FALSE
  later <- function(name, value) delayedAssign(name, value, assign.env = lines)
  later("sizes", as_device_vector(sizes, "double"))
  later("starts", gpu_eval(cumsum(lines$sizes) - lines$sizes))
  later("rows", order_lines(list(owners), one_line(owners)))
  later("slots", inverse_order(lines$rows, one_line(owners)))
  lines
}

# `sizes` is one plain number, or an array with one for each line.
lines_of_sizes <- function(set, sizes) {
  if (!is_gpu(sizes)) {
    return(even_lines(set, sizes))
  }
  ragged_lines(set, run_owners(sizes, set$count, set$like), TRUE, sizes)
}

is_even <- function(lines) {
  !is.environment(lines)
}

line_size <- function(lines) {
  if (is_even(lines)) lines$extents[2L] else lines$sizes
}

is_single <- function(lines) {
  is_even(lines) && lines$extents[2L] == 1
}

element_count <- function(lines) {
  if (is_even(lines)) prod(lines$extents) else length(lines$owners)
}

line_owners <- function(lines) {
  set <- lines$set
  if (is_even(lines)) grid(1, lines$extents, c(1, 0, set$inner), set$like) else lines$owners
}

# The place of each element within its line.
line_places <- function(lines) {
  like <- lines$set$like
  if (is_even(lines)) {
    return(grid(1, lines$extents, c(0, 1, 0), like))
  }
  slots <- if (lines$are_together) grid(1, element_count(lines), 1, like) else lines$slots
  slots - spread(lines$starts, lines)
}

# One value for each line, repeated along that line. A plain number stands for itself.
spread <- function(values, lines) {
  if (!is_gpu(values) || is_single(lines)) {
    values
  } else if (is_even(lines)) {
    along_lines(values, lines$extents)
  } else {
    take(values, lines$owners)
  }
}

# Doubles: the statistic `name` of each line.
reduce_each <- function(x, lines, name, na.rm = FALSE) {
  if (is_even(lines)) {
    reduce_lines(x, lines$extents, name, na.rm)
  } else {
    reduce_groups(x, lines$owners, lines$set$count, name, na.rm)
  }
}

# The positions in `lines` of `places`, which are laid out as `target` and are in range or NA.
locate <- function(lines, places, target) {
  if (is_even(lines)) {
    firsts <- grid(1, lines$extents[-2L], strides(lines$extents)[-2L], lines$set$like)
    return(spread(firsts, target) + (places - 1) * lines$extents[1L])
  }
  slots <- spread(lines$starts, target) + places
  if (lines$are_together) slots else take(lines$rows, slots)
}

# The elements of `x` that `mask` keeps are laid out as these.
kept_lines <- function(lines, mask) {
  owners <- filtered(as_device_vector(line_owners(lines), "integer"), mask)
  are_together <- if (is_even(lines)) lines$set$inner == 1 else lines$are_together
  ragged_lines(lines$set, owners, are_together)
}

# The same lines, with one's elements after another's.
gathered_lines <- function(lines) {
  if (is_even(lines) || lines$are_together) lines else lines_of_sizes(lines$set, lines$sizes)
}

# The positions that sort ragged lines by `keys`, laid out as gathered_lines().
ragged_order <- function(keys, lines, decreasing = FALSE, na.last = TRUE) {
  decreasing <- c(FALSE, rep_len(decreasing, length(keys)))
  order_lines(c(list(lines$owners), keys), one_line(lines$owners), decreasing, na.last)
}

# Laid out as gathered_lines().
sort_each <- function(x, lines, decreasing = FALSE, na.last = TRUE) {
  if (is_even(lines)) {
    sort_lines(x, lines$extents, decreasing, na.last)
  } else {
    take(x, ragged_order(list(x), lines, decreasing, na.last))
  }
}

# Places within each line, laid out as gathered_lines().
order_each <- function(keys, lines, decreasing = FALSE, na.last = TRUE) {
  if (is_even(lines)) {
    return(order_lines(keys, lines$extents, decreasing, na.last))
  }
  places <- take(line_places(lines), ragged_order(keys, lines, decreasing, na.last))
  as_device_vector(places, "integer")
}

# Numbers that order the elements by line, and then by `codes` from 1 to the number of elements.
line_keys <- function(codes, lines) {
  if (lines$set$count * element_count(lines) > 2^53) refuse()
  (line_owners(lines) - 1) * element_count(lines) + codes
}

rank_each <- function(x, lines, ties, na.last) {
  if (is_even(lines)) {
    return(rank_lines(x, lines$extents, ties, na.last))
  }
  keys <- gpu_eval(line_keys(rank_lines(x, one_line(x), "min", na.last), lines))
  counts <- reduce_each(!is.na(keys), lines, "sum")
  ranks <- rank_lines(keys, one_line(keys), ties, "keep")
  as_device_vector(ranks - spread(cumsum(counts) - counts, lines), type_of(ranks))
}

# The engine scans only even lines. So ragged ones are padded, in classes of similar length.
scan_each <- function(x, lines, name) {
  if (is_even(lines) || length(x) == 0L) {
    return(scan_lines(x, if (is_even(lines)) lines$extents else one_line(x), name))
  }
  classes <- count_below(as_device_vector(4^(0:26), like = x), lines$sizes, FALSE) + 1L
  result <- NULL
  for (class in base::which(as_host(tally(classes, 27)) > 0)) {
    members <- true_positions(classes == class)
    sizes <- take(lines$sizes, members)
    padded <- even_lines(line_set(1, length(members), x), max(sizes))
    places <- line_places(padded)
    is_real <- places <= spread(sizes, padded)
    slots <- select(is_real, spread(take(lines$starts, members), padded) + places, NA)
    positions <- if (lines$are_together) slots else take(lines$rows, slots)
    running <- scan_lines(take(x, positions), padded$extents, name)
    result <- result %or% filled(NA, type_of(running), length(x), x)
    result <- put(result, filtered(positions, is_real), filtered(running, is_real))
  }
  result
}

# x[positions] <- values, for distinct positions that are in range.
put <- function(x, positions, values, type = type_of(x)) {
  if (length(positions) == 0L) {
    return(as_device_vector(x, type))
  }
  replaced(x, length(x), list(list(positions, TRUE)), values, type)
}

# The values of even lines, one line after another.
line_by_line <- function(values, extents) {
  view(values, 0, extents[c(2L, 1L, 3L)], strides(extents)[c(2L, 1L, 3L)])
}

# Each of the even lines of the batch `x`, viewed as an array with these `extents` and `steps`.
line_view <- function(x, extents, steps) {
  own <- x$lines$extents
  view(x$values, 0, c(own[1L], extents, own[3L]), c(1, own[1L] * c(steps, own[2L])))
}
