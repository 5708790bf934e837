# The largest singular values of a dense or sparse matrix, and their vectors.

gpu_svds <- function(x, k, center = FALSE, scale = FALSE, tol = NULL, maxit = 1000) {
  hand_over <- handing_over(x)
  x <- dense_or_sparse(x, "x")
  parts <- truncated_svd(x, k, centred_matrix(x, center, scale), tol, maxit)
  lapply(parts[c("d", "u", "v")], function(part) hand_over(part, list(dim = dim(part))))
}

dense_or_sparse <- function(x, name) {
  if (is_host_sparse(x)) {
    x <- as_gpu(x)
  }
  if (!is_sparse(x)) {
    x <- numeric_matrix(x, name)
  }
  if (any(dim(x) == 0L)) {
    stop_argument("a dimension is zero")
  }
  x
}

# `centred` is a centred_matrix() of `x`. The result has `d`, `u` and `v`, and the counts of
# `cycles` and `products`.
truncated_svd <- function(x, k, centred, tol = NULL, maxit = 1000) {
  k <- as_how_many(k, "k", min(dim(x)), "singular values")
  type <- element_type(x)
  tol <- as_tolerance(tol, type)
  maxit <- as_how_many(maxit, "maxit", Inf)
  like <- device_anchor(x)
  # The basis has the shorter vectors.
  is_wide <- nrow(x) < ncol(x)
  ways <- centred[if (is_wide) c("backward", "forward") else c("forward", "backward")]
  half <- balancing_factor(ways[[1L]], min(dim(x)), like)
  ways <- lapply(ways, function(multiply) function(block) half * multiply(half * block))
  rounding <- function(greatest) rounding_share(type) * (greatest + centred$offset * half * half)

  found <- leading_eigenpairs(k = k, maxit = maxit, list(
    order = min(dim(x)), like = like, width = block_width(x), key = identity,
    times = function(block) gpu_eval(ways[[2L]](ways[[1L]](block))),
    allowed = function(squares, norm) allowed_for_squares(squares, tol, rounding(sqrt(norm)))
  ))
  # These values, unlike the roots of the eigenvalues, are accurate even if they are small.
  parts <- singular_values(gpu_eval(ways[[1L]](found$vectors)), k, k)
  vectors <- list(parts$u, times(found$vectors, parts$v))

  d <- as_host(parts$d)
  residuals <- column_norms(ways[[2L]](parts$u) - vectors[[2L]] * by_column(d, vectors[[2L]]))
  check_residuals(
    residuals, tol * d, rounding(d[1L]), max(dim(x)), found$converged, "singular values"
  )
  vectors <- with_usual_signs(if (is_wide) vectors else rev(vectors))
  list(
    d = as_device_vector(parts$d / half / half, type), u = plain_matrix(vectors[[2L]], type),
    v = plain_matrix(vectors[[1L]], type), cycles = found$cycles, products = found$products
  )
}

# The residuals that the eigenvalues of A'A may have, if a product with A errs by `rounding`. Half
# of `tol` is kept for the errors of the last steps. A product with A'A errs in proportion to the
# greatest singular value that is not deflated, which may hide the smaller ones.
allowed_for_squares <- function(squares, tol, rounding) {
  values <- sqrt(pmax(squares, 0))
  if (values[1L] <= rounding) {
    return(rep(Inf, length(values)))
  }
  allowed <- values * pmax(tol / 2 * values, rounding)
  replace(allowed, allowed < rounding * values[1L] / 4, NA)
}

# Turns the columns of some matrices alike, so that the large elements of the first tend to be
# positive. Devices then agree on the signs.
with_usual_signs <- function(matrices) {
  signs <- ifelse(per_column(matrices[[1L]]^3, matrices[[1L]], "sum") < 0, -1, 1)
  lapply(matrices, function(x) x * by_column(signs, x))
}
