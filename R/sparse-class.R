# A sparse matrix is three ordinary arrays. docs/sparse.md describes the design.
#
# A *line* is a row or a column, and a *layout* lists the entries line by line:
#   margin:  1 if its lines are rows, and 2 if they are columns.
#   bounds:  doubles; how many entries come before each line, and then how many there are.
#   indices: integers; each entry's place in its line, from one. They increase along a line.
#   values:  doubles, floats or logicals.
#
# The slots hold one layout, and the other is made when first needed. Its `bounds` and `indices`,
# and the `order` in which it takes the entries, are kept in `other_pattern`, which all matrices
# with these entries share. Its `values` are kept in `other_values`.

setClass("gpuvec_sparse", slots = c(
  Dim = "integer", Dimnames = "list", is_pattern = "logical", margin = "integer", bounds = "ANY",
  indices = "ANY", values = "ANY", other_pattern = "environment", other_values = "environment"
))

# new() would take longer than a small product.
blank_sparse <- methods::new("gpuvec_sparse")

is_sparse <- function(x) {
  isS4(x) && inherits(x, "gpuvec_sparse")
}

# An array on the device of a dense or sparse matrix, and of its type.
device_anchor <- function(x) {
  if (is_sparse(x)) x@values else x
}

new_cache <- function() {
  new.env(hash = FALSE, parent = emptyenv())
}

with_slots <- function(.object, ...) {
  slots <- list(...)
  for (name in names(slots)) attr(.object, name) <- slots[[name]]
  .object
}

new_sparse <- function(layout, dim, dimnames = NULL, is_pattern = FALSE) {
  with_slots(
    blank_sparse,
    Dim = as.integer(dim), Dimnames = dimnames %or% list(NULL, NULL), is_pattern = is_pattern,
    margin = layout$margin, bounds = layout$bounds, indices = layout$indices,
    values = layout$values, other_pattern = new_cache(), other_values = new_cache()
  )
}

# A copy with handles of its own, so that gpu_free() of one leaves the other.
derived <- function(x, ...) {
  x <- with_slots(x, ...)
  arrays <- lapply(own_arrays(x), as_device_vector)
  with_slots(x, bounds = arrays[[1L]], indices = arrays[[2L]], values = arrays[[3L]])
}

own_arrays <- function(x) {
  list(x@bounds, x@indices, x@values)
}

entry_count <- function(x) {
  length(x@values)
}

has_layout <- function(x, margin) {
  margin == x@margin || !is.null(x@other_values$values)
}

layout_of <- function(x, margin = x@margin) {
  if (margin == x@margin) {
    return(list(margin = x@margin, bounds = x@bounds, indices = x@indices, values = x@values))
  }
  pattern <- other_pattern(x)
  cache <- x@other_values
  if (is.null(cache$values)) {
    cache$values <- if (x@is_pattern) all_true(x) else gpu_eval(take(x@values, pattern$order))
  }
  list(
    margin = 3L - x@margin, bounds = pattern$bounds, indices = pattern$indices,
    values = cache$values
  )
}

other_pattern <- function(x) {
  cache <- x@other_pattern
  if (is.null(cache$order)) {
    order <- gpu_eval(stable_order(x@indices))
    cache$bounds <- bounds_from(tally(x@indices, x@Dim[3L - x@margin]))
    cache$indices <- gpu_eval(take(line_of_each(x@bounds, entry_count(x)), order))
    # This comes last, in case an error or an interrupt stops the others.
    cache$order <- order
  }
  cache
}

all_true <- function(x) {
  filled(TRUE, "logical", entry_count(x), x@bounds)
}

# The same entries with other values. `fun` gives those for a layout, and adds only pending nodes.
with_values <- function(x, fun) {
  of_layout <- function(margin) {
    values <- fun(layout_of(x, margin))
    as_device_vector(values, sparse_type(values))
  }
  cache <- new_cache()
  if (has_layout(x, 3L - x@margin)) {
    cache$values <- of_layout(3L - x@margin)
  }
  derived(x, values = of_layout(x@margin), other_values = cache, is_pattern = FALSE)
}

# Matrix has no class for integers.
sparse_type <- function(values) {
  if (is.logical(values)) "logical" else real_type(values)
}

t.gpuvec_sparse <- function(x) {
  derived(shallow_transpose(x))
}

# Unlike t(), it shares the handles of `x`, so it must not reach the user.
shallow_transpose <- function(x) {
  with_slots(x, Dim = x@Dim[2:1], Dimnames = x@Dimnames[2:1], margin = 3L - x@margin)
}

dim.gpuvec_sparse <- function(x) {
  x@Dim
}

length.gpuvec_sparse <- function(x) {
  count <- prod(x@Dim)
  if (count > .Machine$integer.max) count else as.integer(count)
}

dimnames.gpuvec_sparse <- function(x) {
  x@Dimnames
}

`dimnames<-.gpuvec_sparse` <- function(x, value) {
  if (!is.null(value) && (!is.list(value) || length(value) != 2L)) {
    stop_argument("the dimnames of a sparse matrix must be NULL or a list of length 2.")
  }
  checked <- function(names, extent) {
    if (length(names) > 0L && (length(names) != extent || !is.atomic(names))) {
      stop_argument("length of 'dimnames' not equal to array extent")
    }
    if (length(names) > 0L) as.character(as_host(names))
  }
  derived(x, Dimnames = Map(checked, value %or% list(NULL, NULL), x@Dim))
}

`dim<-.gpuvec_sparse` <- function(x, value) {
  if (!is.numeric(value) || length(value) != 2L || anyNA(value) || any(value < 0)) {
    stop_argument("a sparse matrix must have two dimensions.")
  }
  dim <- check_extent(as_host(value))
  if (prod(dim) != prod(x@Dim)) {
    stop_argument("dims [product ", prod(dim), "] do not match the length of object")
  }
  layout <- layout_of(x, 2L)
  cells <- cells_at(positions_in_matrix(layout, x@Dim), dim)
  from_cells(cells, layout$values, dim, is_pattern = x@is_pattern)
}

free_sparse <- function(x) {
  for (cache in list(x@other_values, x@other_pattern)) {
    rm(list = names(cache), envir = cache)
  }
  # The values may be pending, and would be computed before their inputs were freed.
  lapply(rev(own_arrays(x)), gpu_free)
}

# For evaluating: each sparse matrix among `values` gives way to its arrays.
arrays_among <- function(values) {
  for (at in seq_along(values)) {
    if (is_sparse(values[[at]])) values <- c(values, own_arrays(values[[at]]))
  }
  values
}
