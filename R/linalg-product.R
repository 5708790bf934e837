matrix_multiply <- function(x, y) {
  product("%*%", x, y)
}

cross_product <- function(x, y = NULL, ...) {
  product("crossprod", x, if (is.null(y)) x else y)
}

transposed_cross_product <- function(x, y = NULL, ...) {
  product("tcrossprod", x, if (is.null(y)) x else y)
}

# Before R 4.3, `%*%` does not dispatch on S3 classes.
if (getRversion() < "4.3.0") {
  `%*%` <- function(x, y) {
    if (inherits(x, "gpuvec") || inherits(y, "gpuvec")) matrix_multiply(x, y) else base::`%*%`(x, y)
  }
}

product <- function(name, x, y) {
  if (!is_operand(x) || !is_operand(y)) {
    refuse_non_numbers(x, y, "requires numeric/complex matrix/vector arguments")
    return(if (are_complex(x, y)) complex_product(name, x, y) else call_on_host(name, x, y))
  }
  transpose_x <- name == "crossprod"
  transpose_y <- name == "tcrossprod"
  if (is_unnamed_matrix(x) && is_unnamed_matrix(y)) {
    return(times(x, y, transpose_x, transpose_y, allows_tf32()))
  }
  general_product(name, x, y, transpose_x, transpose_y)
}

general_product <- function(name, x, y, transpose_x, transpose_y) {
  shapes <- operand_shapes(name, x, y)
  left <- factor_margin(name, x, shapes$x, if (transpose_x) 2L else 1L)
  right <- factor_margin(name, y, shapes$y, if (transpose_y) 1L else 2L)
  if (left$depth != right$depth) {
    stop_argument("non-conformable arguments")
  }
  attributes <- list(
    dim = check_extent(c(left$extent, right$extent)),
    dimnames = product_dimnames(left$dimnames, right$dimnames)
  )
  extents <- c(left$extent, left$depth, right$extent, 1)
  multiplied(x, y, extents, c(transpose_x, transpose_y, allows_tf32()), attributes)
}

is_unnamed_matrix <- function(x) {
  is.matrix(x) && is.null(attr(x, "dimnames")) && is.null(names(attr(x, "dim")))
}

allows_tf32 <- function() {
  as_flag(getOption("gpuvec.tf32", FALSE), "options(gpuvec.tf32)")
}

# The dimensions that each operand is taken to have. A vector becomes a row or a column, whichever
# conforms; R's preference when both would is not the same for the three functions.
operand_shapes <- function(name, x, y) {
  row <- function(values) c(1, length(values))
  column <- function(values) c(length(values), 1)
  if (is.matrix(x) && is.matrix(y)) {
    list(x = dim(x), y = dim(y))
  } else if (is.matrix(y)) {
    depth <- if (name == "tcrossprod") ncol(y) else nrow(y)
    as_row <- name != "crossprod" && length(x) == depth
    list(x = if (as_row) row(x) else column(x), y = dim(y))
  } else if (is.matrix(x)) {
    as_row <- switch(name,
      "%*%" = length(y) != ncol(x),
      crossprod = length(y) != nrow(x),
      tcrossprod = nrow(x) == 1L
    )
    list(x = dim(x), y = if (as_row) row(y) else column(y))
  } else {
    x_as_row <- name == "%*%"
    y_as_row <- name != "tcrossprod" && length(x) == 1L
    list(x = if (x_as_row) row(x) else column(x), y = if (y_as_row) row(y) else column(y))
  }
}

# The margin of an operand that the result keeps, and the length of the one that is summed over.
factor_margin <- function(name, x, shape, kept) {
  depth <- shape[3L - kept]
  dimnames <- if (is.matrix(x)) {
    dimnames(x)[kept]
  } else if (length(dim(x)) == 1L && depth == 1L && name != "tcrossprod") {
    dimnames(x)
  }
  list(extent = shape[kept], depth = depth, dimnames = dimnames)
}

# Each side is NULL, or a list of one element.
product_dimnames <- function(rows, cols) {
  if (is.null(rows[[1L]]) && is.null(cols[[1L]])) {
    return(NULL)
  }
  c(if (is.null(rows)) list(NULL) else rows, if (is.null(cols)) list(NULL) else cols)
}
