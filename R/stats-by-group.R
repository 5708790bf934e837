# tapply() and ave(), each as one batched run (see batched-run.R).

# These keep base R's names for their arguments.
# nolint start: object_name_linter.
apply_by_group <- function(X, INDEX, FUN = NULL, ..., default = NA, simplify = TRUE) {
  fun <- if (!is.null(FUN)) match.fun(FUN)
  factors <- if (is.list(INDEX)) INDEX else list(INDEX)
  X <- beside_groups(X, factors)
  is_supported <- all(
    is_groupable(X), !is.null(fun), is_flag(simplify), !inherits(INDEX, "formula"),
    is_operand(default), length(default) == 1L
  )
  result <- if (is_supported) {
    unless_refused(results_by_cell(X, factors, fun, dots_of(...), as_host(default), simplify))
  }
  factors <- if (is.null(result) && is_supported) slicing_factors(X, factors)
  if (!is.null(factors)) {
    return(by_slices("tapply")(X, factors, fun, ..., default = default, simplify = simplify))
  }
  result %or% tapply(
    fall_back(X, "tapply"), host_groups(INDEX, "tapply"), fun, ...,
    default = default, simplify = simplify
  )
}

average_by_group <- function(x, ..., FUN = mean) {
  factors <- list(...)
  if (length(factors) == 1L && is.list(factors[[1L]])) factors <- factors[[1L]]
  x <- beside_groups(x, factors)
  is_supported <- all(is_groupable(x), is.function(FUN), lengths(factors) == length(x))
  result <- if (is_supported) unless_refused(results_in_place(x, factors, FUN))
  if (!is.null(result)) {
    return(result)
  }
  if (all(is_supported, is.null(names(factors))) && !is.null(slicing_factors(x, factors))) {
    fun <- accelerated_argument(FUN)
    for (rows in split.gpuvec(as_operand(seq_along(x), x), factors)) x[rows] <- fun(x[rows])
    return(x)
  }
  groups <- lapply(list(...), host_groups, "ave")
  do.call(function(...) stats::ave(fall_back(x, "ave"), ..., FUN = FUN), groups)
}
# nolint end

# Plain numbers go to the device of their groups.
beside_groups <- function(x, factors) {
  if (is.object(x) || !holds_numbers(x)) x else as_operand(x, Find(is_gpu, factors))
}

is_groupable <- function(x) {
  is_plain_numbers(x) && length(x) > 0L
}

results_by_cell <- function(x, factors, fun, arguments, default, simplify) {
  if (length(factors) == 0L) {
    stop_argument("'INDEX' is of length zero")
  }
  if (any(lengths(factors) != length(x))) {
    stop_argument("arguments must have same length")
  }
  crossed <- crossed_factors(factors, x) %or% refuse()
  groups <- group_batch(x, crossed)
  parts <- run_batched(groups$batch, fun, arguments)
  results <- lapply(parts, function(part) evened(part$result))
  shape <- list(dim = crossed$dim, dimnames = crossed$levels)
  used <- groups$used
  if (!simplify || !identical(common_width(results), 1)) {
    cells <- vector("list", prod(crossed$dim))
    cells[as_host(used) %or% TRUE] <- line_list(parts, groups$batch$lines$set$count)
    return(`attributes<-`(cells, shape))
  }
  values <- merged_lines(results, parts, 1)
  if (length(values) < length(used)) values <- take(values, select(used, cumsum(used), NA))
  if (!is.null(used) || !is.na(default)) {
    values <- select(used %or% TRUE, values, if (is.na(default)) NA else default)
  }
  with_attributes(values, shape)
}

# A vector for each of `count` lines. Summaries, which have one length, are plain as they are for a
# whole vector. The types must be each line's own.
line_list <- function(parts, count) {
  vectors <- vector("list", count)
  for (part in parts) {
    x <- part$result
    set <- x$lines$set
    names <- names_in_line(x)
    if (!is.null(x$shape) || set$is_widened || identical(names, NA)) refuse()
    if (is_even(x$lines)) {
      values <- as_host(line_by_line(x$values, x$lines$extents))
      width <- line_size(x$lines)
      pieces <- lapply(seq_len(set$count) - 1, function(at) values[at * width + seq_len(width)])
    } else {
      pieces <- line_views(x$values, x$lines)
    }
    numbers <- as_host(part$numbers) %or% seq_len(count)
    vectors[numbers] <- if (is.null(names)) pieces else lapply(pieces, `names<-`, names)
  }
  vectors
}

# A gpuvec for each of some ragged lines. They share one array.
line_views <- function(values, lines) {
  if (!lines$are_together) values <- take(values, lines$rows)
  gpu_eval(values)
  sizes <- as_host(lines$sizes)
  starts <- (cumsum(sizes) - sizes) * (sizes > 0)
  Map(function(start, size) view(values, start, size, 1), starts, sizes)
}

results_in_place <- function(x, factors, fun) {
  values <- as_device_vector(x)
  groups <- if (length(factors) == 0L) {
    lines <- even_lines(line_set(1, 1, values), length(x))
    list(batch = batch(values, lines, if (!is.null(names(x))) refuse, !is.null(dim_of(x))))
  } else {
    interacting_groups(x, factors, fun)
  }
  parts <- run_batched(groups$batch, fun, dots_of())
  results <- lapply(parts, function(part) conformed_array(part$result, part$input$lines))
  type <- common_type(c(list(values), results, groups$of_empty))
  if (length(parts) == 1L && is.null(groups$present)) {
    return(with_attributes(as_device_vector(results[[1L]], type), own_attributes(x)))
  }
  positions <- if (length(parts) > 1L) stacked(lapply(parts, `[[`, "positions"))
  if (!is.null(groups$present)) {
    present <- true_positions(groups$present)
    positions <- if (is.null(positions)) present else take(present, positions)
  }
  with_attributes(put(values, positions, stacked(results, type = type), type), own_attributes(x))
}

# group_batch() for ave(), which also calls its function for each empty cell. That has a say in the
# type of the result, and `of_empty` holds a value of the type that it gives.
interacting_groups <- function(x, factors, fun) {
  if (any(is.element(names(factors), c("drop", "sep", "lex.order")))) refuse()
  crossed <- crossed_factors(factors, x) %or% refuse()
  # interaction() merges the cells whose labels are the same once they are joined by dots.
  dotted <- vapply(crossed$levels, function(levels) any(grepl(".", levels, fixed = TRUE)), NA)
  if (sum(dotted) > 1L || length(factors) > 1L && anyNA(unlist(crossed$levels))) refuse()
  groups <- group_batch(x, crossed)
  if (groups$batch$lines$set$count < length(groups$used)) {
    groups$of_empty <- list(result_of_empty(fun, vector(typeof(x))))
  }
  groups
}

result_of_empty <- function(fun, empty) {
  result <- confined_call(fun, empty, dots_of())
  if (is_operand(result)) vector(typeof(result), 1L) else refuse()
}
