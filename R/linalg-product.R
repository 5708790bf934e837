matrix_multiply <- function(x, y) {
  product("%*%", x, y)
}

cross_product <- function(x, y = NULL, ...) {
  product("crossprod", x, if (is.null(y)) x else y)
}

transposed_cross_product <- function(x, y = NULL, ...) {
  product("tcrossprod", x, if (is.null(y)) x else y)
}

# Before R 4.3, `%*%` ignores the names of its arguments.
multiply_in_order <- function(...) {
  if (...length() != 2L) {
    stop_argument(...length(), " arguments passed to '%*%' which requires 2")
  }
  product("%*%", ..1, ..2)
}

product <- function(name, x, y) {
  result <- native(.Call(wrap__matrix_named_product, name, x, y, NULL))
  if (!is.null(result)) {
    return(result)
  }
  if (is_sparse(x) || is_sparse(y) || uploads_sparse(name, list(x, y))) {
    return(sparse_product(name, x, y))
  }
  if (are_all_operands(x, y)) {
    return(native(.Call(wrap__matrix_named_product, name, x, y, allows_tf32())))
  }
  refuse_non_numbers(x, y, "requires numeric/complex matrix/vector arguments")
  if (are_complex(x, y)) complex_product(name, x, y) else call_on_host(name, x, y)
}

allows_tf32 <- function() {
  as_flag(getOption("gpuvec.tf32", FALSE), "options(gpuvec.tf32)")
}
