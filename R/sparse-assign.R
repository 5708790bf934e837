# Replacing parts of a sparse matrix. Each assignment makes a new one, and stores no zero.

`[<-.gpuvec_sparse` <- function(x, ..., value) {
  subscripts <- sparse_subscripts(subscripts_of(..., .count = ...length()), ...names())
  count <- length(subscripts)
  value <- beside_sparse(value, x)
  if (!is_sparse(value) && !is_operand(value)) {
    stop_argument("only numbers and logicals can be put in a sparse matrix.")
  }
  if (length(value) == 1L) subscripts <- lapply(subscripts, skipping_missing, x)
  if (count == 1L && !is_every_index(subscripts[[1L]])) {
    return(with_cells(x, subscripted_cells(x, subscripts[[1L]]), densified(value)))
  }
  picks <- lapply(1:2, function(margin) {
    own <- if (count == 2L) picked_numbers(subscripts[[margin]], margin, x)
    own %or% counting(x@Dim[margin], x@bounds)
  })
  with_block(x, picks, value)
}

# R lets a subscript have NA if one value is assigned, and skips it like FALSE or zero.
skipping_missing <- function(subscript, x) {
  subscript <- beside_sparse(subscript, x)
  if (is_sparse(subscript)) {
    with_values(subscript, function(layout) select(is.na(layout$values), FALSE, layout$values))
  } else if (!is_every_index(subscript) && is_operand(subscript) && anyNA(subscript)) {
    replace(subscript, is.na(subscript), FALSE)
  } else {
    subscript
  }
}

check_replacement <- function(count, value) {
  if (count > 0 && (length(value) == 0L || count %% length(value) != 0)) {
    stop_argument("number of items to replace is not a multiple of replacement length")
  }
}

with_cells <- function(x, cells, value) {
  is_known <- !is.na(cells[[1L]]) & !is.na(cells[[2L]])
  if (!all(is_known)) {
    stop_argument("a subscript in an assignment to a sparse matrix cannot be NA or out of bounds.")
  }
  check_replacement(length(is_known), value)
  type <- assigned_type(x, value)
  values <- recycled(as_device_vector(value, type, x@bounds), length(is_known))
  old <- layout_of(x)
  cells <- Map(function(a, b) stacked(list(a, b)), cells_of(old), cells)
  layout <- layout_from_cells(cells, stacked(list(old$values, values)), x@Dim, x@margin, "last")
  layout <- kept_entries(layout, is_nonzero(layout$values))
  is_pattern <- x@is_pattern && type == "logical" && !anyNA(values)
  made_from(new_sparse(layout, x@Dim, x@Dimnames, is_pattern), x)
}

assigned_type <- function(x, value) {
  type <- common_type(list(x@values, device_anchor(value)))
  if (type == "integer") "double" else type
}

# Only the values that are not zero are listed, so a large block can be cleared.
with_block <- function(x, picks, value) {
  dim <- lengths(picks)
  check_replacement(prod(dim), value)
  if (prod(dim) == 0) {
    return(x)
  }
  type <- assigned_type(x, value)
  block <- layout_of(as_block(value, dim, x@bounds))
  places <- Map(placed_among, picks, x@Dim)
  # Of a row or column that is chosen twice, the last counts.
  within <- cells_of(block)
  cells <- Map(take, picks, within)
  is_last <- Reduce(`&`, Map(`==`, Map(take, places, cells), within))
  outside <- filtered_sparse(x, function(layout) {
    Reduce(`|`, lapply(Map(take, places, cells_of(layout)), `==`, 0L))
  })
  values <- filtered(as_device_vector(block$values, type), is_last)
  with_cells(outside, lapply(cells, filtered, is_last), values)
}

# `value`, recycled to a sparse matrix of `dim`.
as_block <- function(value, dim, like) {
  if (is_sparse(value) && all(value@Dim == dim)) {
    return(value)
  }
  values <- as_device_vector(densified(value), like = like)
  dense_to_sparse(recycled(values, if (is_all_zero(values)) 0 else prod(dim)), dim, NULL)
}

replace_sparse_diagonal <- function(x, value) {
  count <- min(x@Dim)
  if (!is_operand(value) || length(value) != 1L && length(value) != count) {
    stop_argument("replacement diagonal has wrong length")
  }
  with_cells(x, rep(list(counting(count, x@bounds)), 2L), value)
}
