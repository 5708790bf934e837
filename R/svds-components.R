# The first principal components of a sparse matrix.

# nolint start: object_name_linter.
prcomp.gpuvec_sparse <- function(x, retx = TRUE, center = TRUE, scale. = FALSE, tol = NULL,
                                 rank. = NULL, ...) {
  if (is.null(rank.) || as_count(rank., "rank.") >= min(dim(x))) {
    # All the components take as much room as the dense matrix.
    return(prcomp.gpuvec(as.matrix(x), retx, center, scale., tol, rank., ...))
  }
  base_rules(chkDots(...))
  retx <- as_flag(retx, "retx")
  count <- as_how_many(as_count(rank., "rank."), "rank.", Inf)
  centred <- centred_matrix(x, center, scale.)
  parts <- truncated_svd(x, count, centred)
  degrees <- max(1, nrow(x) - 1)
  sdev <- as_host(parts$d) / sqrt(degrees)
  if (!is.null(tol)) {
    count <- sum(sdev > sdev[1L] * as_number(tol, "tol"))
  }
  components <- function(values, names) {
    labels <- list(names, sprintf("PC%d", seq_len(count)))
    shaped(leading_block(values, nrow(values), count), nrow(values), count, labels)
  }
  norms <- centred$norms %or% norms_about(x, 0)
  result <- list(
    sdev = sdev, rotation = as_host(components(parts$v, colnames(x))),
    center = centred$center %or% FALSE, scale = centred$scale %or% FALSE
  )
  if (retx) {
    result$x <- gpu_eval(components(parts$u * by_column(parts$d, parts$u), rownames(x)))
  }
  structure(c(result, totalvar = sum(norms^2) / degrees), class = c("gpuvec_prcomp", "prcomp"))
}
# nolint end

# R's method would take the components that were computed for all that there are.
summary.gpuvec_prcomp <- function(object, ...) {
  result <- NextMethod()
  shares <- object$sdev^2 / object$totalvar
  result$importance[2:3, ] <- round(rbind(shares, cumsum(shares)), 5L)
  result
}

# R's method would give the number of components as that of the columns.
print.gpuvec_prcomp <- function(x, print.x = FALSE, ...) {
  dim <- dim(x$rotation)
  cat(sprintf("Standard deviations (the first %d, of %d columns):\n", length(x$sdev), dim[1L]))
  print(x$sdev, ...)
  cat(sprintf("\nRotation (n x k) = (%d x %d):\n", dim[1L], dim[2L]))
  print(x$rotation, ...)
  if (print.x && !is.null(x[["x"]])) {
    cat("\nRotated variables:\n")
    print(x[["x"]], ...)
  }
  invisible(x)
}

# R's method would make a sparse `newdata` dense.
predict.gpuvec_prcomp <- function(object, newdata, ...) {
  if (missing(newdata) || !is_sparse(newdata) && !is_host_sparse(newdata)) {
    return(NextMethod())
  }
  base_rules(chkDots(...))
  x <- with_columns_of(if (is_sparse(newdata)) newdata else as_gpu(newdata), object$rotation)
  shifts <- if (isFALSE(object$center)) double(ncol(x)) else object$center
  divisors <- if (isFALSE(object$scale)) rep(1, ncol(x)) else object$scale
  # No column of the original data varied more than the first component.
  offsets <- abs(shifts / divisors)
  spread <- object$sdev[1L]
  far <- intersect(far_columns(offsets, spread, element_type(x)), which(offsets > 2 * spread))
  rotation <- plain_matrix(object$rotation, like = device_anchor(x))
  scores <- scaled_products(x, shifts, divisors, far)$forward(rotation)
  handing_over(newdata)(plain_matrix(scores, element_type(x)), list(
    dim = dim(scores), dimnames = list(rownames(x), colnames(object$rotation))
  ))
}

with_columns_of <- function(x, rotation) {
  names <- rownames(rotation)
  if (!all(names %in% colnames(x)) || is.null(names) && ncol(x) != nrow(rotation)) {
    stop_argument("'newdata' does not have the columns of the original data")
  }
  if (is.null(names) || identical(names, colnames(x))) x else x[, names, drop = FALSE]
}
