# Householder's factors of a tall, narrow matrix, from products. The libraries take it column by
# column, at a small share of the device's speed.
#
# Two rounds of Cholesky's method give Q and R (Yamamoto and others, 2015, ETNA 44, 306-326). An LU
# factorisation of Q, less a diagonal of signs, then gives the reflectors (Ballard and others, 2015,
# J. Parallel Distrib. Comput. 85, 3-31). The square matrices are worked on by the host.

# With fewer multiplications than this, the libraries are as quick.
least_narrow_work <- 2^24

# Multiplying by an inverse loses as many digits as the condition number has.
least_narrow_rcond <- 1e-3

# As with_top(householder(x)), or NULL for a matrix of another shape or a worse condition.
narrow_householder <- function(x) {
  shape <- as.double(dim_of(x))
  is_narrow <- shape[2L] <= most_host_columns && shape[1L] * shape[2L]^2 >= least_narrow_work
  first <- if (is_narrow && type_of(x) == "double" && !is_tracing()) gram_factor(x)
  q <- if (!is.null(first)) times(x, triangle_inverse(first))
  second <- if (!is.null(q)) gram_factor(q)
  if (is.null(second)) {
    return(NULL)
  }
  on.exit(gpu_free(q))
  rest <- triangle_inverse(second)
  lu <- signed_lu(as_host(gpu_eval(leading_block(q, shape[2L]))) %*% rest)
  top <- ifelse(lower.tri(lu$factors), lu$factors, lu$signs * (second %*% first))
  reflectors <- times(q, rest %*% triangle_inverse(lu$factors))
  corner <- rep(list(index_run(1, shape[2L])), 2L)
  factors <- replaced(reflectors, shape, corner, top, "double")
  list(
    factors = shaped(factors, shape[1L], shape[2L]), tau = abs(base::diag(lu$factors)), top = top
  )
}

# Cholesky's factor of crossprod(x), on the host. NULL unless its columns are far from dependent,
# and their squares far from overflow and underflow.
gram_factor <- function(x) {
  gram <- as_host(times(x, x, transpose_x = TRUE))
  squares <- base::diag(gram)
  if (!all(is.finite(gram), squares > 1e-200, squares < 1e200)) {
    return(NULL)
  }
  factor <- tryCatch(base::chol.default(gram), error = function(error) NULL)
  scaled <- factor / rep(sqrt(squares), each = ncol(gram))
  if (!is.null(factor) && base::rcond(scaled, triangular = TRUE) >= least_narrow_rcond) factor
}

# Of the upper triangle of a host matrix.
triangle_inverse <- function(x) {
  base::backsolve(x, base::diag(ncol(x)))
}

# The `factors` of `q - diag(signs)`, without exchanges. Each sign moves its pivot away from zero.
signed_lu <- function(q) {
  signs <- double(ncol(q))
  for (k in seq_along(signs)) {
    signs[k] <- if (q[k, k] >= 0) -1 else 1
    q[k, k] <- q[k, k] - signs[k]
    later <- seq_along(signs) > k
    q[later, k] <- q[later, k] / q[k, k]
    q[later, later] <- q[later, later] - base::tcrossprod(q[later, k], q[k, later])
  }
  list(factors = q, signs = signs)
}
