# Products in which one operand at least is sparse.

sparse_product <- function(name, x, y) {
  operands <- sparse_operands(x, y)
  if (is.null(operands)) {
    refuse_non_numbers(x, y, "requires numeric/complex matrix/vector arguments")
    return(call_on_host(name, x, y))
  }
  x <- operands[[1L]]
  y <- operands[[2L]]
  flips <- c(name == "crossprod", name == "tcrossprod")
  if (is_sparse(x) && flips[1L]) x <- shallow_transpose(x)
  if (is_sparse(y) && flips[2L]) y <- shallow_transpose(y)
  if (!is_sparse(y)) {
    times_dense(x, 1L, y, flips[2L])
  } else if (!is_sparse(x)) {
    times_dense(y, 2L, x, flips[1L])
  } else {
    times_sparse(x, y, name)
  }
}

# The result keeps the `margin` of the sparse `x`: its rows if it stands on the left.
times_dense <- function(x, margin, dense, is_flipped) {
  depth <- x@Dim[3L - margin]
  # The dimension of `dense`, as it is stored, along which the sums run.
  along <- if (is_flipped) 3L - margin else margin
  dim <- dim_of(dense)
  names <- list(NULL)
  if (length(dim) == 2L) {
    names <- dimnames_of(dense)[3L - along] %or% names
  } else {
    dim <- c(depth, if (length(dense) == depth) 1L else length(dense))[c(along, 3L - along)]
  }
  if (dim[along] != depth || prod(dim) != length(dense)) {
    stop_argument("non-conformable arguments")
  }
  dense <- as_device_vector(dense, like = x@bounds)
  type <- if (common_type(list(x@values, dense)) == "float") "float" else "double"
  width <- dim[3L - along]
  rows <- as_device_vector(if (along == 1L) in_row_order(dense, dim) else dense, type)
  values <- lines_times_rows(x, margin, rows, width)
  extent <- x@Dim[margin]
  sides <- c(margin, 3L - margin)
  with_attributes(if (margin == 1L) in_row_order(values, c(width, extent)) else values, list(
    dim = check_extent(c(extent, width)[sides]),
    dimnames = dense_dimnames(c(x@Dimnames[margin], names)[sides])
  ))
}

# The values of a dense matrix of `dim`, row after row.
in_row_order <- function(values, dim) {
  if (min(dim) <= 1L) values else view(values, 0, dim[2:1], c(dim[1L], 1))
}

# weighted_rows() of the lines of `x` along `margin`. Its derivative in `rows` is the same product
# along the other margin.
lines_times_rows <- function(x, margin, rows, width) {
  layout <- layout_of(x, margin)
  rule <- function(g, y, wanted) {
    g <- as_device_vector(g, type_of(rows))
    list(
      if (wanted[1L]) entry_products(layout, g, rows, width),
      if (wanted[2L]) lines_times_rows(x, 3L - margin, g, width)
    )
  }
  with_rule(weighted_rows(layout, rows, width), list(layout$values, rows), rule)
}

# For each line, the sum of its values times the `rows` that its indices choose. Those and the
# result have `width` neighbouring elements to a row.
weighted_rows <- function(layout, rows, width) {
  type <- type_of(rows)
  if (width == 1L) {
    terms <- operate("term", as_device_vector(layout$values, type), take(rows, layout$indices))
    return(as_device_vector(reduce_compressed(terms, layout$bounds, "dot"), type))
  }
  # Every tile needs all the rows.
  if (width > 1L && needs_tiles(rows, 4)) {
    widths <- c(width %/% 2L, width - width %/% 2L)
    halves <- Map(function(first, own) {
      weighted_rows(layout, view(rows, first, c(own, length(rows) / width), c(1, width)), own)
    }, c(0, widths[1L]), widths)
    return(stacked(halves, widths, length(layout$bounds) - 1))
  }
  native(.Call(
    wrap__sparse_product, layout$values, layout$bounds, layout$indices, rows, as.double(width)
  ))
}

times_sparse <- function(x, y, name) {
  if (x@Dim[2L] != y@Dim[1L]) {
    stop_argument("non-conformable arguments")
  }
  dim <- c(x@Dim[1L], y@Dim[2L])
  is_boolean <- x@is_pattern && y@is_pattern && multiplies_patterns(name)
  type <- if (is_boolean) "logical" else max_real_type(x@values, y@values)
  margin <- if (x@margin == 1L && y@margin == 1L) 1L else 2L
  # Each line of the result is a sum of `inner` lines, with the weights in one of `outer`.
  inner <- layout_of(if (margin == 2L) x else y, margin)
  outer <- layout_of(if (margin == 2L) y else x, margin)
  counts <- reduce_compressed(take(line_lengths(inner$bounds), outer$indices), outer$bounds, "sum")
  layout <- in_runs_of_lines(list(outer), counts, function(own, count) {
    summed_lines(inner, own[[1L]], replace(dim, margin, count), type)
  })
  new_sparse(layout, dim, c(x@Dimnames[1L], y@Dimnames[2L]), is_boolean)
}

# Whether the product of two patterns is a pattern. That depends on the version of Matrix.
multiplies_patterns <- function(name) {
  one <- load_matrix()$sparseMatrix(1L, 1L)
  is(get(name, asNamespace("Matrix"))(one, one), "nMatrix")
}

summed_lines <- function(inner, outer, dim, type) {
  terms <- expanded_lines(inner$bounds, outer$indices)
  lines <- take(line_of_each(outer$bounds, length(outer$indices)), terms$owners)
  cells <- list(take(inner$indices, terms$positions), lines)
  factors <- list(take(inner$values, terms$positions), take(outer$values, terms$owners))
  factors <- lapply(factors, as_device_vector, type)
  values <- if (type == "logical") factors[[1L]] else operate("term", factors[[1L]], factors[[2L]])
  native(.Call(wrap__array_evaluate, c(cells, list(values))))
  if (inner$margin == 1L) cells <- rev(cells)
  layout_from_cells(cells, values, dim, inner$margin, if (type == "logical") "any" else "dot")
}
