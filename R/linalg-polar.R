# The singular value decomposition by way of the polar one. That is made of products and symmetric
# eigenvalues, which suit a GPU, but it may perturb a singular matrix. So its result is checked.
# The checks read only true or false from the device, so that gpu_compile() can replay them.

# Below this order the usual method is about as quick.
least_polar_order <- 128L

# The values, the thin U and V, for a finite matrix with no fewer rows than columns. NULL if the
# usual method should be used.
polar_svd <- function(x) {
  # The workspace, the results and their check.
  if (ncol(x) < least_polar_order || needs_tiles(x, 24) || !suits_polar(x)) {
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

# False if the elements are of an extreme size, or if rows or columns differ greatly in size.
# Reflections then often keep many digits of the small singular values, which this method loses.
suits_polar <- function(x) {
  sizes <- abs(as_device_vector(x))
  lines <- stacked(lapply(list(c(1, dim(x)), c(dim(x), 1)), reduce_lines, x = sizes, name = "max"))
  greatest <- reduce_lines(lines, one_line(lines), "max")
  holds_throughout((lines == 0 | lines >= 1e-4 * greatest) & abs(log10(greatest)) < 12)
}

# Whether the factors are orthonormal and give `x` back, as closely as LAPACK's would.
is_accurate_svd <- function(x, d, u, v) {
  unit <- identity_matrix(ncol(x), ncol(x), type_of(x), x)
  errors <- list(
    (times(x, v) - u * by_column(d, u)) / view(d, 0, 1, 1),
    times(u, u, TRUE) - unit, times(v, v, TRUE) - unit
  )
  squares <- lapply(errors, function(error) reduce_lines(error^2, c(1, dim(error)), "sum"))
  is_small <- sqrt(stacked(squares)) <= 4 * sqrt(nrow(x)) * precision(type_of(x))
  is_falling <- d >= stacked(list(view(d, 1, length(d) - 1, 1), 0))
  holds_throughout(stacked(list(is_small, is_falling)))
}

holds_throughout <- function(test) {
  isTRUE(as_host(all(test)))
}
