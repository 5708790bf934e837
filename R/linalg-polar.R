# The singular value decomposition by way of the polar one. That is made of products and symmetric
# eigenvalues, which suit a GPU, but it may perturb a singular matrix. So its result is checked.

# Below this order the usual method is as quick.
least_polar_order <- 128L

# The values, the thin U and V, for a finite matrix with no fewer rows than columns. NULL if the
# usual method should be used.
polar_svd <- function(x) {
  # The workspace, the results and their check.
  if (ncol(x) < least_polar_order || needs_tiles(x, 24) || is_graded(x)) {
    return(NULL)
  }
  parts <- tryCatch(
    native(.Call(wrap__matrix_polar, x, as.double(dim(x)))),
    gpuvec_error_oom = function(error) NULL,
    gpuvec_error_device = function(error) if (isTRUE(error$fatal)) stop(error)
  )
  if (is.null(parts)) {
    return(NULL)
  }
  parts[2:3] <- Map(shaped, parts[2:3], dim(x), ncol(x))
  if (is_accurate_svd(x, parts[[1L]], parts[[2L]], parts[[3L]])) parts
}

# Whether rows or columns differ greatly in size. Reflections then often keep many digits of the
# small singular values, which the polar method would lose.
is_graded <- function(x) {
  sizes <- abs(as_device_vector(x))
  any(vapply(list(c(1, dim(x)), c(dim(x), 1)), function(extents) {
    greatest <- as_host(reduce_lines(sizes, extents, "max"))
    any(greatest > 0 & greatest < 1e-4 * max(greatest))
  }, NA))
}

# Whether the factors are orthonormal and give `x` back, as closely as LAPACK's would.
is_accurate_svd <- function(x, d, u, v) {
  values <- as_host(d)
  if (!all(is.finite(values) & values >= 0) || is.unsorted(rev(values))) {
    return(FALSE)
  }
  unit <- identity_matrix(ncol(x), ncol(x), type_of(x), x)
  errors <- list(
    (times(x, v) - u * by_column(d, u)) / values[1L], times(u, u, TRUE) - unit,
    times(v, v, TRUE) - unit
  )
  worst <- vapply(errors, function(error) max(per_column(error^2, error, "sum")), 0)
  isTRUE(all(sqrt(worst) <= 4 * sqrt(nrow(x)) * precision(type_of(x))))
}
