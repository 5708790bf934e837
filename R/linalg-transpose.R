t.gpuvec <- function(x) {
  if (!is_operand(x)) {
    return(if (is.complex(x)) on_parts(x, t) else call_on_host("t", x))
  }
  if (length(dim(x)) > 2L) {
    stop_argument("argument is not a matrix")
  }
  attributes <- own_attributes(x)
  if (is.matrix(x)) {
    dim <- dim(x)
    dimnames <- dimnames(x)
  } else {
    dim <- c(check_extent(length(x)), 1L)
    dimnames <- margin_names(x)
    dimnames <- if (!is.null(dimnames)) c(dimnames, list(NULL))
  }
  attributes[shape_names] <- list(rev(unname(dim)), rev(dimnames), NULL)
  native(.Call(wrap__matrix_transpose, x, as.double(dim), attributes))
}
