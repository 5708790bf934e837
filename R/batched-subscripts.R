# The rules for functions that choose, replace and join the elements of each line.

subscript_rules <- function() {
  list(
    `[` = function(x, ...) {
      is_block <- ...length() > 1L || any(vapply(given_dots(...), is.array, NA))
      if (is_block) block_rule(x, ...) else subset_rule(x, ...)
    },
    `[<-` = function(...) (if (...length() > 3L) block_assignment_rule else assignment_rule)(...),
    `[[` = element_rule, c = join_rule,
    rev = function(x) slice(x, line_size(x$lines), line_size(x$lines), -1),
    head = function(x, n = 6L) slice(x, 1, end_size(x, n)),
    tail = function(x, n = 6L) slice(x, line_size(x$lines) - end_size(x, n) + 1, end_size(x, n)),
    diff = difference_rule, which = which_rule, rep = repeat_rule, `:` = sequence_rule,
    seq_len = function(length.out) line_counts(whole_each(length.out), length.out$lines$set),
    seq_along = function(along.with) {
      lines <- along.with$lines
      if (is_even(lines)) seq_len(line_size(lines)) else places_batch(lines)
    }
  )
}

places_batch <- function(lines) {
  batch(as_device_vector(line_places(lines), "integer"), lines)
}

# The elements of `x` at `places`, a batch of numbers that are in range or NA.
picked <- function(x, places) {
  values <- if (is.null(x$shared)) {
    take(x$values, locate(x$lines, places$values, places$lines))
  } else {
    take(x$shared, places$values)
  }
  batch(values, places$lines, names_at(x, places))
}

# Of each line, `size` elements from the place `first`. Each is a plain number, or an array with one
# for each line.
slice <- function(x, first, size, step = 1) {
  from <- x$lines
  lines <- lines_of_sizes(from$set, size)
  places <- function() batch(spread(first, lines) + step * (line_places(lines) - 1), lines)
  if (!is_even(from) || is_gpu(first) || is_gpu(size) || size == 0) {
    return(picked(x, places()))
  }
  steps <- strides(from$extents)
  values <- view(x$values, (first - 1) * steps[2L], lines$extents, steps * c(1, step, 1))
  batch(values, lines, names_at(x, places()))
}

end_size <- function(x, n) {
  vectors_only(x)
  if (!is_plain_number(n) || !isTRUE(n == trunc(n))) refuse()
  size <- line_size(x$lines)
  if (n < 0) {
    pmax(size + n, 0)
  } else if (all(size >= n)) {
    n
  } else {
    pmin(size, n)
  }
}

difference_rule <- function(x, lag = 1L, differences = 1L) {
  vectors_only(x)
  is_count <- function(n) is_plain_number(n) && isTRUE(n >= 1 && n == trunc(n))
  if (!is_count(lag) || !is_count(differences)) refuse()
  for (turn in seq_len(differences)) {
    size <- pmax(line_size(x$lines) - lag, 0)
    # A line that is too short keeps its type, where the others give integers.
    if (is.logical(x$values) && any(size == 0)) refuse()
    later <- slice(x, 1 + lag, size)
    earlier <- if (is_gpu(size)) picked(x, places_batch(later$lines)) else slice(x, 1, size)
    x <- batch(later$values - earlier$values, later$lines, later$names)
  }
  x
}

# x[mask], for a logical operand that is no longer than the lines.
masked_rule <- function(x, mask) {
  flags <- conformed_array(mask, x$lines, TRUE)
  keep <- gpu_eval(is.na(flags) | flags)
  # Vectors that one mask cuts get one layout, so they need no sort to meet again.
  is_own <- is_batch(mask) && have_one_layout(mask$lines, x$lines)
  lines <- (if (is_own) mask$kept) %or% kept_lines(x$lines, keep)
  if (is_own) mask$kept <- lines
  chosen <- function(values) filtered(select(flags, values, NA), keep)
  batch(chosen(x$values), lines, names_at(x, batch(chosen(line_places(x$lines)), lines)))
}

which_rule <- function(x) {
  if (!is.logical(x$values)) refuse()
  places <- batch(places_batch(x$lines)$values, x$lines, x$names)
  masked_rule(places, batch(is_true(x$values), x$lines))
}

subset_rule <- function(x, i) {
  x <- as_batch(x, set_of(list(x, i)))
  if (is_batch(i)) {
    return(subset_by_batch(x, i))
  }
  if (is.character(i) && is.null(dim(i))) {
    names <- names_in_line(x)
    i <- if (is.character(names)) base::match(i, names, incomparables = c("", NA)) else refuse()
  }
  if (!is_plain_vector(i) || length(i) == 0L || anyNA(i)) refuse()
  if (is_even(x$lines)) subset_of_even(x, i) else subset_of_ragged(x, i)
}

subset_of_even <- function(x, i) {
  extents <- x$lines$extents
  if (if (is.logical(i)) length(i) > extents[2L] else max(i) >= extents[2L] + 1) {
    return(subset_by_batch(x, as_batch(i, x$lines$set)))
  }
  array <- with_attributes(x$values, list(dim = check_extent(extents)))
  values <- extract_block(array, list(every_index, i, every_index), FALSE)
  lines <- even_lines(x$lines$set, dim_of(values)[2L])
  batch(as_device_vector(values), lines, names_at(x, subset_of_even(places_batch(x$lines), i)))
}

subset_of_ragged <- function(x, i) {
  if (is.logical(i) || !all(i <= -1)) {
    return(subset_by_batch(x, as_batch(i, x$lines$set)))
  }
  masked_rule(x, batch(!is_among(line_places(x$lines), trunc(-i)), x$lines))
}

subset_by_batch <- function(x, i) {
  if (is.logical(i$values)) {
    if (!all(line_size(i$lines) <= line_size(x$lines))) refuse()
    return(masked_rule(x, i))
  }
  vectors_only(i)
  places <- trunc(as_device_vector(i$values, "double"))
  if (!any(places < 1, na.rm = TRUE)) {
    is_inside <- places <= spread(line_size(x$lines), i$lines)
    return(picked(x, batch(select(is_inside, places, NA), i$lines)))
  }
  dropped <- one_each(batch(-places, i$lines))
  if (!all(is_true(dropped >= 1))) refuse()
  masked_rule(x, batch(line_places(x$lines) != spread(dropped, x$lines), x$lines))
}

element_rule <- function(x, i) {
  x <- as_batch(x, set_of(list(x, i)))
  if (!is.character(i)) {
    place <- number_each(i)
    if (is.logical(place) || !isTRUE(all(place >= 1 & place <= line_size(x$lines)))) refuse()
  }
  singles(one_each(subset_rule(x, i)), x$lines)
}

assignment_rule <- function(x, i, value) {
  set <- set_of(list(x, if (!missing(i)) i, value))
  x <- as_batch(x, set)
  if (missing(i)) i <- TRUE
  is_one <- if (is_batch(value)) is_single(value$lines) else length(value) == 1L
  if (is_one && is.logical(if (is_batch(i)) i$values else i)) {
    if (!all(line_size(as_batch(i, set)$lines) <= line_size(x$lines))) refuse()
    is_chosen <- is_true(conformed_array(i, x$lines, TRUE))
    values <- select(is_chosen, conformed(value, x$lines), x$values)
    return(batch(values, x$lines, x$names, x$shape))
  }
  scattered(x, i, value, is_one)
}

# x[i] <- value, by way of the positions that `i` chooses.
scattered <- function(x, i, value, is_one) {
  set <- x$lines$set
  targets <- subset_rule(batch(grid(1, length(x$values), 1, set$like), x$lines, x$names), i)
  if (anyNA(targets$values) || length(x$values) == 0L) refuse()
  values <- conformed_array(value, targets$lines)
  if (!is_one && !all(line_size(as_batch(value, set)$lines) > 0)) refuse()
  type <- common_type(list(x$values, if (is_batch(value)) values else value))
  forms <- list(list(targets$values, FALSE))
  batch(replaced(x$values, length(x$values), forms, values, type), x$lines, x$names, x$shape)
}

join_rule <- function(...) {
  operands <- Filter(Negate(is.null), list(...))
  if (any(is.element(names(operands), c("recursive", "use.names")))) refuse()
  names <- labels_by(c, operands)
  set <- set_of(operands)
  parts <- lapply(unname(operands), as_batch, set)
  if (length(parts) == 1L) {
    return(batch(parts[[1L]]$values, parts[[1L]]$lines, names))
  }
  type <- common_type(lapply(operands, function(x) if (is_batch(x)) x$values else x))
  values <- lapply(parts, function(part) as_device_vector(part$values, type))
  all_lines <- lapply(parts, `[[`, "lines")
  if (!all(vapply(all_lines, is_even, NA))) {
    owners <- stacked(lapply(all_lines, line_owners), type = "integer")
    return(batch(stacked(values, type = type), ragged_lines(set, owners), names))
  }
  widths <- vapply(all_lines, line_size, 0)
  lines <- even_lines(set, sum(widths))
  if (length(parts) == 2L && all(widths == 1)) {
    # A choice fuses with the work on both sides, which a copy would not.
    values <- lapply(values, spread, lines)
    return(batch(select(line_places(lines) == 1, values[[1L]], values[[2L]]), lines, names))
  }
  batch(stacked(values, set$inner * widths, set$outer, type), lines, names)
}

# number_each(), for a count.
whole_each <- function(x) {
  count <- number_each(x)
  count <- if (is_gpu(count)) as_device_vector(count, "double") else as.double(count)
  if (isTRUE(all(count >= 0 & count == trunc(count) & count < 2^31))) count else refuse()
}

line_counts <- function(sizes, set) {
  places_batch(lines_of_sizes(set, sizes))
}

repeat_rule <- function(x, times, ...) {
  if (...length() > 0L) {
    if (!missing(times)) refuse()
    return(moved_in_lines(function(x) rep(x, ...), list(x), ...))
  }
  x <- as_batch(x, set_of(list(x, times)))
  size <- line_size(x$lines)
  lines <- lines_of_sizes(x$lines$set, size * whole_each(times))
  picked(x, batch((line_places(lines) - 1) %% spread(size, lines) + 1, lines))
}

sequence_rule <- function(from, to) {
  set <- set_of(list(from, to))
  from <- whole_each(from)
  to <- whole_each(to)
  lines <- lines_of_sizes(set, abs(to - from) + 1)
  values <- spread(from, lines) + spread(sign(to - from), lines) * (line_places(lines) - 1)
  batch(as_device_vector(values, "integer"), lines)
}
