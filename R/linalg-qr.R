# The QR decomposition, with the layout and the pivots of R's own, so that base code can read it.
#
# LAPACK keeps a reflector as tau and v, whose first element is an unstored 1. LINPACK keeps their
# product, with its first element in `qraux`. It reflects even a column that is already zero below
# the diagonal, and never the last row.

qr.gpuvec <- function(x, tol = 1e-07, LAPACK = FALSE, ...) { # nolint: object_name_linter.
  if (!is_operand(x) || as_flag(LAPACK, "LAPACK")) {
    return(qr(fall_back(x, "qr"), tol, LAPACK, ...))
  }
  x <- as.matrix(x)
  type <- real_type(x)
  tol <- if (missing(tol)) rank_tolerance(type) else c(base_rules(as.double(tol)), 0)[1L]
  if (is.na(tol) || !are_finite(x)) {
    stop_argument("NA/NaN/Inf in foreign function call (arg 1)")
  }
  found <- untaped(decomposition_of(x, tol, type))
  if (is_active(x)) differentiable_qr(x, found) else found
}

decomposition_of <- function(x, tol, type) {
  short <- short_form(list(plain_matrix(x)))
  decomposition <- decompose(short$parts[[1L]], tol)
  decomposition$qr <- short$lengthen(list(decomposition$qr))[[1L]]
  decomposition$qr <- with_attributes(
    as_device_vector(decomposition$qr, type), pivoted_attributes(x, decomposition$pivot)
  )
  decomposition
}

# In floats, rounding alone leaves more than R's default of a dependent column.
rank_tolerance <- function(type) {
  if (type == "float") 1e-5 else 1e-7
}

pivoted_attributes <- function(x, pivot) {
  attributes <- own_attributes(x)
  if (!is.null(colnames(x))) {
    attributes$dimnames[[2L]] <- colnames(x)[pivot]
  }
  attributes
}

# `x` is finite.
decompose <- function(x, tol) {
  result <- list(qr = x, rank = 0L, qraux = double(ncol(x)), pivot = seq_len(ncol(x)))
  if (length(x) > 0L) {
    reflected <- narrow_householder(x) %or% with_top(householder(x))
    result[c("rank", "pivot")] <- column_order(reflected, tol)
    if (is.unsorted(result$pivot)) {
      rm(reflected)
      reflected <- with_top(householder(chosen_columns(x, result$pivot)))
    }
    result[c("qr", "qraux")] <- linpack_layout(reflected)
  }
  structure(result, class = c("gpuvec_qr", "qr"))
}

householder <- function(x) {
  parts <- native(.Call(wrap__matrix_householder, x, as.double(dim(x))))
  list(factors = shaped(parts[[1L]], nrow(x), ncol(x)), tau = as_host(parts[[2L]]))
}

# Up to this many columns, the host factorises R sooner than the device can be asked about it.
most_host_columns <- 64L

# Adds the first rows of the factors as `top`, on the host, if they are few.
with_top <- function(reflected) {
  shape <- dim_of(reflected$factors)
  if (shape[2L] <= most_host_columns && !is_tracing()) {
    reflected$top <- as_host(gpu_eval(leading_block(reflected$factors, min(shape))))
  }
  reflected
}

# The rank and the pivots. R's factor has the lengths and angles of the whole matrix, so it decides.
column_order <- function(reflected, tol) {
  top <- reflected$top
  if (!is.null(top) && all(is.finite(top))) {
    return(unclass(base::qr.default(top * upper.tri(top, TRUE), tol))[c("rank", "pivot")])
  }
  aliased <- aliased_columns(r_factor(reflected$factors), tol)
  list(min(sum(!aliased), nrow(reflected$factors)), order(aliased))
}

r_factor <- function(factors) {
  upper_triangle(leading_block(factors, min(dim(factors))))
}

# R moves a column to the end if less than `tol` of its length is left beside the earlier columns
# that stay.
#
# A factorisation that keeps a dependent column invents a direction for it, and may misjudge the
# later ones. So each guess is checked with its columns moved. The first verdict that differs
# depends only on correct ones before it, and is final.
aliased_columns <- function(r, tol) {
  r <- gpu_eval(r)
  lengths <- column_norms(r)
  lengths[lengths == 0] <- 1
  aliased <- logical(ncol(r))
  moved <- r
  decided <- 0L
  repeat {
    before <- cumsum(!aliased) - !aliased
    place <- order(order(aliased))
    rest <- select(row_numbers(moved) > by_column(before[order(aliased)], moved), moved, 0)
    left <- column_norms(shaped(rest, nrow(r), ncol(r)))[place]
    verdict <- left < tol * lengths & before < nrow(r)
    changed <- which(verdict != aliased & seq_along(aliased) > decided)
    if (length(changed) == 0L) {
      return(aliased)
    }
    aliased[changed] <- verdict[changed]
    decided <- changed[1L]
    moved <- r_factor(householder(chosen_columns(r, order(aliased)))$factors)
  }
}

linpack_layout <- function(reflected) {
  factors <- reflected$factors
  tau <- reflected$tau
  diagonal <- if (is.null(reflected$top)) host_diagonal(factors) else base::diag(reflected$top)
  rows <- nrow(factors)
  steps <- seq_along(tau)
  qraux <- ifelse(tau == 0 & diagonal != 0, 2, tau)
  qraux[steps == rows] <- 0
  # Where only one of the two reflects, a row of R changes sign.
  signs <- ifelse((qraux == 0) == (tau == 0), 1, -1)
  upper <- as_device_vector(factors)
  if (any(signs < 0)) {
    signs_by_row <- c(signs, rep(1, rows - length(signs)))
    upper <- upper * as_device_vector(signs_by_row, type_of(factors), factors)
  }
  scales <- by_column(c(tau, double(ncol(factors) - length(tau))), factors)
  lower <- as_device_vector(factors) * scales
  if (rows <= ncol(factors)) {
    last <- rows:ncol(factors)
    qraux[last] <- abs(as_host(view(factors, rows^2 - 1, length(last), rows)))
  }
  list(gpu_eval(shaped(select(depth_below(factors) > 0, lower, upper), rows, ncol(factors))), qraux)
}
