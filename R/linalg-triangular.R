# The Cholesky factor, and triangular systems.

chol.gpuvec <- function(x, pivot = FALSE, ...) {
  if (!is_operand(x) || leading_flag(pivot, "pivot")) {
    return(chol(fall_back(x, "chol"), pivot, ...))
  }
  x <- as.matrix(x)
  if (nrow(x) != ncol(x)) {
    stop_argument("'a' must be a square matrix")
  }
  if (nrow(x) == 0L) {
    stop_argument("'a' must have dims > 0")
  }
  with_rule(cholesky_factor(x), list(x), cholesky_rule)
}

cholesky_factor <- function(x) {
  small <- small_factorisation("chol", x)
  factor <- if (is.null(small)) {
    native(.Call(wrap__matrix_cholesky, x, as.double(nrow(x))))
  } else if (small$breakdown > 0) {
    small$breakdown
  } else {
    small$values
  }
  if (!is_gpu(factor)) {
    stop_singular(sprintf("the leading minor of order %.0f is not positive definite", factor))
  }
  with_attributes(as_device_vector(factor, real_type(x)), own_attributes(x))
}

cholesky_inverse <- function(x, size = NCOL(x), ...) {
  if (!is_operand(x)) {
    return(base::chol2inv(fall_back(x, "chol2inv"), size))
  }
  size <- leading_count(size, "size")
  if (size < 1) {
    stop_argument("'size' argument must be a positive integer")
  }
  if (!is.matrix(x) && size != 1) {
    stop_argument("'a' must be a numeric matrix")
  }
  shape <- matrix_shape(x)
  if (any(size > shape)) {
    side <- if (size > shape[2L]) 2L else 1L
    stop_argument("'size' cannot exceed ", c("nrow", "ncol")[side], "(x) = ", shape[side])
  }
  with_rule(inverse_from_factor(x, size), list(x), cholesky_inverse_rule(x))
}

inverse_from_factor <- function(x, size) {
  small <- small_factorisation("chol2inv", x, size)
  if (is.null(small)) x <- plain_matrix(x)
  zero <- small$breakdown %or% first_zero(x, size)
  if (zero > 0L) {
    stop_singular(
      sprintf("element (%d, %d) is zero, so the inverse cannot be computed", zero, zero)
    )
  }
  if (!is.null(small)) {
    return(shaped(small$values, size, size))
  }
  inverse <- substituted(x, identity_matrix(size, size, type_of(x), x))
  plain_matrix(times(inverse, inverse, transpose_y = TRUE), type_of(x))
}

back_substitute <- function(r, x, k = ncol(r), upper.tri = TRUE, transpose = FALSE, ...) {
  if (!is_operand(r) || !is_operand(x)) {
    return(call_on_host("backsolve", r, x, k, upper.tri, transpose))
  }
  type <- max_real_type(r, x)
  # The default for `k` needs a matrix.
  if (!is.matrix(r)) r <- plain_matrix(r, type, x)
  shape <- matrix_shape(x)
  k <- leading_count(k, "k")
  if (k < 1 || k > min(dim(r), shape[1L])) {
    stop_argument("invalid 'k' argument")
  }
  upper <- leading_flag(upper.tri, "upper.tri")
  transpose <- leading_flag(transpose, "transpose")
  rule <- triangle_rule(r, x, upper, transpose)
  with_rule(triangular_solution(r, x, k, type, upper, transpose), list(r, x), rule)
}

triangular_solution <- function(r, x, k, type, upper, transpose) {
  small <- small_factorisation("backsolve", r, k, x, type, upper, transpose)
  if (is.null(small)) r <- plain_matrix(r, type, x)
  zero <- small$breakdown %or% first_zero(r, k)
  if (zero > 0L) {
    stop_singular(sprintf("singular matrix in 'backsolve'. First zero in diagonal [%d]", zero))
  }
  solution <- small$values
  if (is.null(solution)) {
    sides <- leading_block(plain_matrix(x, type, r), k)
    solution <- as_device_vector(keeping_na(substituted(r, sides, upper, transpose), sides), type)
  }
  if (is.matrix(x)) shaped(solution, k, ncol(x)) else solution
}

forward_substitute <- function(l, x, k = ncol(l), upper.tri = FALSE, transpose = FALSE) {
  if (is_operand(l)) l <- as.matrix(l)
  back_substitute(l, x, k, upper.tri, transpose)
}
