# The names and dimnames of a batch. Few results keep them, so each is a function that works them
# out when it is first called. Names, and each element of dimnames, are NULL, the strings that all
# lines share, or NA if they differ.

# Such a function calls those of its operands. A loop would nest them without end, so beyond this
# depth they are worked out at once.
most_nested_labels <- 12L

differing_mark <- "<differs among lines>"

fixed_labels <- function(labels) {
  if (!is.null(labels)) function() labels
}

# `labels` is evaluated at most once, and reads those of the `operands`.
deferred_labels <- function(labels, operands) {
  depth_of <- function(x) if (is_batch(x)) attr(x$names %or% x$shape$dimnames, "depth")
  depth <- 1L + max(0L, unlist(lapply(operands, depth_of)))
  if (depth <= most_nested_labels) {
    return(`attr<-`(function() labels, "depth", depth))
  }
  found <- unless_refused(list(labels))
  if (is.null(found)) refuse else fixed_labels(found[[1L]])
}

names_in_line <- function(x) {
  if (!is_batch(x)) names_of(x) else if (!is.null(x$names)) x$names()
}

dimnames_in_line <- function(x) {
  if (!is_batch(x)) dimnames_of(x) else if (!is.null(x$shape$dimnames)) x$shape$dimnames()
}

may_have_labels <- function(x) {
  !is.null(if (is_batch(x)) x$names %or% x$shape$dimnames else names_of(x) %or% dimnames_of(x))
}

has_differing_labels <- function(x) {
  any(vapply(c(list(names_in_line(x)), dimnames_in_line(x)), identical, NA, NA))
}

# A plain vector or array with the length, the dimensions and the labels of one line of `x`. A
# matrix is the identity, which solve() takes.
line_stand_in <- function(x) {
  marked <- function(labels, size) if (identical(labels, NA)) rep(differing_mark, size) else labels
  if (is_batch(x)) x <- evened(x)
  if (is_batch(x) && !is_even(x$lines)) refuse()
  dim <- if (is_batch(x)) x$shape$dim else dim_of(x)
  if (is.null(dim) || anyNA(dim)) {
    size <- size_in_line(x)
    return(`names<-`(rep(1, size), marked(names_in_line(x), size)))
  }
  dimnames <- dimnames_in_line(x)
  ones <- if (length(dim) == 2L) diag(1, dim[1L], dim[2L]) else 1
  array(ones, dim, if (!is.null(dimnames)) Map(marked, dimnames, dim))
}

# The names that R's `fun` gives its result, found from stand-ins for the `operands`. With `read`,
# the dimnames.
labels_by <- function(fun, operands, read = names) {
  force(fun)
  force(read)
  unmarked <- function(labels) {
    if (is.list(labels)) {
      return(lapply(labels, unmarked))
    }
    if (any(grepl(differing_mark, labels, fixed = TRUE))) NA else labels
  }
  if (any(vapply(operands, may_have_labels, NA), nzchar(names(operands)))) {
    result <- function() suppressWarnings(do.call(fun, lapply(operands, line_stand_in)))
    deferred_labels(unmarked(read(result())), operands)
  }
}

# The names of the elements of `x` at `places`, a batch that is evaluated only if they are needed.
names_at <- function(x, places) {
  if (!is.null(x$names)) deferred_labels(shared_names(x$names(), places), list(x))
}

shared_names <- function(names, places) {
  if (is.null(names)) {
    return(NULL)
  }
  places <- evened(places)
  if (identical(names, NA) || !is_even(places$lines)) refuse()
  positions <- line_by_line(places$values, places$lines$extents)
  if (anyNA(positions)) refuse()
  codes <- take(as_device_vector(base::match(names, names), like = positions), positions)
  first <- recycled(codes, line_size(places$lines))
  if (all(codes == first)) names[as_host(first)] else NA
}
