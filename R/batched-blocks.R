# The rules for subscripts of an array in each line.

# x[...], with a subscript for each dimension, or one that is a plain matrix.
block_rule <- function(x, ..., drop = TRUE) {
  drop <- plain_flag(drop)
  is_shared <- function(i) !is_batch(i) && !is_gpu(i)
  if (all(vapply(given_dots(...), is_shared, NA))) {
    return(moved_in_lines(function(x) x[..., drop = drop], list(x), ...))
  }
  block <- if (...length() == 2L && is.null(...names())) chosen_block(x, ...) else refuse()
  if (drop && any(block$shape$dim == 1L)) moved_in_lines(base::drop, list(block)) else block
}

# Each line may choose its own rows and columns, as long as all choose equally many.
chosen_block <- function(x, i, j) {
  set <- set_of(list(x, given(i, NULL), given(j, NULL)))
  x <- as_even_batch(x, set)
  if (length(x$shape$dim) != 2L) refuse()
  axes <- list(chosen_places(x, 1L, i), chosen_places(x, 2L, j))
  dim <- vapply(axes, function(axis) as.integer(line_size(axis$lines)), 0L)
  check_array_size(prod(dim), set)
  rows <- line_view(axes[[1L]], dim, c(1, 0))
  places <- rows + (line_view(axes[[2L]], dim, c(0, 1)) - 1) * x$shape$dim[1L]
  block <- picked(x, batch(places, even_lines(set, prod(dim))))
  dimnames <- if (may_have_labels(x)) {
    deferred_labels(if (!is.null(dimnames_in_line(x))) lapply(axes, names_in_line), axes)
  }
  batch(block$values, block$lines, NULL, list(dim = dim, dimnames = dimnames))
}

# The places that the subscript `i` chooses along an `axis` of `x`, with their names.
chosen_places <- function(x, axis, i) {
  set <- x$lines$set
  places <- as_batch(grid(1, x$shape$dim[axis], 1, set$like), set)
  if (may_have_labels(x)) places$names <- deferred_labels(dimnames_in_line(x)[[axis]], list(x))
  if (missing(i)) {
    return(places)
  }
  places <- as_even_batch(subset_rule(places, i), set)
  if (anyNA(places$values)) refuse() else places
}

# R ignores the names of subscripts, so the user's must match none of these.
block_assignment_rule <- function(x, .rows, .columns, value) {
  i <- given(.rows, TRUE)
  j <- given(.columns, TRUE)
  moved_in_lines(function(x, value) `[<-`(x, i, j, value), list(x, value), i, j)
}
