# The Cholesky factor, and triangular systems.

chol.gpuvec <- function(x, pivot = FALSE, ...) {
  if (!is_operand(x) || as_flag(pivot, "pivot")) {
    return(chol(fall_back(x, "chol"), pivot, ...))
  }
  x <- as.matrix(x)
  if (nrow(x) != ncol(x)) {
    stop_argument("'a' must be a square matrix")
  }
  if (nrow(x) == 0L) {
    stop_argument("'a' must have dims > 0")
  }
  factor <- native(.Call(wrap__matrix_cholesky, x, as.double(nrow(x))))
  if (!is_gpu(factor)) {
    stop_singular(sprintf("the leading minor of order %.0f is not positive definite", factor))
  }
  dress(bare(factor, real_type(x)), own_attributes(x))
}

cholesky_inverse <- function(x, size = NCOL(x), ...) {
  if (!is_operand(x)) {
    return(base::chol2inv(fall_back(x, "chol2inv"), size))
  }
  size <- as_count(size, "size")
  if (size < 1) {
    stop_argument("'size' argument must be a positive integer")
  }
  if (!is.matrix(x) && size != 1) {
    stop_argument("'a' must be a numeric matrix")
  }
  x <- plain_matrix(x)
  if (any(size > dim(x))) {
    side <- if (size > ncol(x)) 2L else 1L
    stop_argument("'size' cannot exceed ", c("nrow", "ncol")[side], "(x) = ", dim(x)[side])
  }
  zero <- first_zero(x, size)
  if (zero > 0L) {
    stop_singular(
      sprintf("element (%d, %d) is zero, so the inverse cannot be computed", zero, zero)
    )
  }
  inverse <- substituted(x, identity_matrix(size, size, type_of(x), x))
  plain_matrix(times(inverse, inverse, transpose_y = TRUE), type_of(x))
}

back_substitute <- function(r, x, k = ncol(r), upper.tri = TRUE, transpose = FALSE, ...) {
  if (!is_operand(r) || !is_operand(x)) {
    return(call_on_host("backsolve", r, x, k, upper.tri, transpose))
  }
  type <- max_real_type(r, x)
  r <- plain_matrix(r, type, x)
  sides <- plain_matrix(x, type, r)
  k <- as_count(k, "k")
  if (k < 1 || k > min(dim(r), nrow(sides))) {
    stop_argument("invalid 'k' argument")
  }
  zero <- first_zero(r, k)
  if (zero > 0L) {
    stop_singular(sprintf("singular matrix in 'backsolve'. First zero in diagonal [%d]", zero))
  }
  sides <- leading_block(sides, k)
  solution <- substituted(
    r, sides, as_flag(upper.tri, "upper.tri"), as_flag(transpose, "transpose")
  )
  solution <- keeping_na(solution, sides)
  if (is.matrix(x)) plain_matrix(solution, type) else bare(solution, type)
}

forward_substitute <- function(l, x, k = ncol(l), upper.tri = FALSE, transpose = FALSE) {
  if (is_operand(l)) l <- as.matrix(l)
  back_substitute(l, x, k, upper.tri, transpose)
}
