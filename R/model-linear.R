# Least squares.

# A fit of plain data leaves a QR matrix of more elements than this on the device. Fetching it would
# take longer than the fit, and summary() reads only its corner.
largest_fetched_qr <- 2^22

gpu_lm_fit <- function(x, y, offset = NULL, method = "qr", tol = 1e-07, singular.ok = TRUE,
                       weights = NULL, ...) {
  check_design(x, y, method)
  base_rules(chkDots(...))
  design <- model_matrix(x, y)
  shape <- if (is.matrix(y) && ncol(y) == 1L) list(names = rownames(y)) else shape_attributes(y)
  response <- plain_matrix(y, "double", design)
  offset <- if (is.null(offset)) 0 else model_vector(offset, "offset", design, length(y))
  prior <- if (!is.null(weights)) model_weights(weights, design)
  fit <- linear_fit(design, response - offset, prior, as_number(tol, "tol"))
  check_rank(fit, singular.ok)
  hand_over <- handing_over(x)
  result <- list(
    residuals = hand_over(fit$residuals, shape),
    fitted.values = hand_over(response - fit$residuals, shape), rank = fit$qr$rank,
    df.residual = nrow(fit$effects) - fit$qr$rank
  )
  result$weights <- if (!is.null(weights)) hand_over(bare(weights, like = design), shape_attributes(weights))
  linear_fields(result, fit, x, y, tol, hand_over)
}

check_design <- function(x, y, method) {
  if (!is.matrix(x)) {
    stop_argument("'x' must be a matrix")
  }
  if (nrow(x) == 0L) {
    stop_argument("0 (non-NA) cases")
  }
  if (!is_operand(unclassed_series(y))) {
    stop_argument("`y` must be a numeric vector or matrix, not ", describe_class(y), ".")
  }
  if (NROW(y) != nrow(x)) {
    stop_argument("incompatible dimensions")
  }
  if (!identical(method, "qr")) {
    warn_fit("method = '", toString(method), "' is not supported. Using 'qr'")
  }
}

# The numbers of I(x), poly() and time series mean what they say.
unclassed_series <- function(x) {
  if (inherits(x, c("AsIs", "ts", "poly", "table")) && !is_gpu(x)) unclass(x) else x
}

# Fits are in doubles, whatever the type of the data.
model_matrix <- function(x, y) {
  if (!is_operand(unclassed_series(x))) {
    stop_argument("`x` must be a numeric matrix, not ", describe_class(x), " of type ", typeof(x), ".")
  }
  plain_matrix(x, "double", if (is_gpu(y)) y)
}

model_vector <- function(values, name, x, lengths = NULL) {
  if (!is_operand(unclassed_series(values)) || !length(values) %in% c(nrow(x), lengths)) {
    stop_argument("`", name, "` must be numeric, with a value for each of the ", nrow(x), " rows.")
  }
  bare(values, "double", x)
}

model_weights <- function(weights, x) {
  weights <- model_vector(weights, "weights", x)
  if (!all(is_true(weights >= 0))) {
    stop_argument("missing or negative weights not allowed")
  }
  weights
}

warn_fit <- function(...) {
  raise("warning", "fit", paste0(...))
}

check_rank <- function(fit, singular.ok) {
  if (!as_flag(singular.ok, "singular.ok") && fit$qr$rank < nrow(fit$estimates)) {
    stop_singular("singular fit encountered")
  }
}

# Fits `y` to `x`, on the rows that are `used` and with each multiplied by its `root` weight.
# `estimates` is a host matrix with zeros for the aliased columns.
least_squares <- function(x, y, tol, root = NULL, used = NULL) {
  sides <- list(x = x, y = y)
  if (!is.null(root)) sides <- lapply(sides, `*`, root)
  rows <- if (!is.null(used) && !all(used)) true_positions(used)
  if (!is.null(rows)) sides <- lapply(sides, chosen_rows, rows)
  for (name in names(sides)) {
    if (!are_finite(sides[[name]])) stop_argument("NA/NaN/Inf in '", name, "'")
  }
  qr <- decompose(sides$x, tol)
  q <- q_operator(qr$qr, qr$qraux, qr$rank)
  effects <- gpu_eval(q(sides$y, TRUE))
  estimates <- matrix(0, ncol(x), ncol(y))
  estimates[qr$pivot[seq_len(qr$rank)], ] <- as_host(substituted(qr$qr, leading_block(effects, qr$rank)))
  list(qr = qr, q = q, effects = effects, estimates = estimates, rows = rows)
}

linear_fit <- function(x, y, weights, tol) {
  root <- if (!is.null(weights)) sqrt(weights)
  fit <- least_squares(x, y, tol, root, if (!is.null(weights)) weights > 0)
  residuals <- fit$q(keep_rows(fit$effects, fit$qr$rank, FALSE), FALSE)
  if (!is.null(fit$rows)) {
    forms <- list(list(fit$rows, TRUE), index_run(1, ncol(y))$form)
    predicted <- y - times(x, fit$estimates)
    residuals <- replaced(predicted, dim(y), forms, residuals / take(root, fit$rows), "double")
  } else if (!is.null(root)) {
    residuals <- residuals / root
  }
  fit$residuals <- gpu_eval(bare(residuals))
  fit
}

# A function that gives a result its attributes, and makes it plain if `x` is.
handing_over <- function(x) {
  on_device <- is_gpu(x)
  function(values, attributes = NULL) {
    values <- dress(bare(values), attributes[!vapply(attributes, is.null, NA)])
    if (on_device) gpu_eval(values) else as_host(values)
  }
}

# The decomposition of a fit, with the names of the rows that it used.
fitted_qr <- function(fit, x, tol) {
  qr <- fit$qr
  attributes <- pivoted_attributes(unclassed_series(x), qr$pivot)
  if (!is.null(fit$rows)) {
    attributes <- list(dim = dim(qr$qr), dimnames = attributes$dimnames)
    if (!is.null(rownames(x))) attributes$dimnames[1L] <- list(rownames(x)[as_host(fit$rows)])
  }
  qr$qr <- dress(bare(qr$qr), attributes)
  qr$tol <- tol
  if (is_gpu(x) || length(x) > largest_fetched_qr) qr else host_qr(qr)
}

aliased_as_na <- function(estimates, qr) {
  estimates[qr$pivot[seq_along(qr$pivot) > qr$rank], ] <- NA
  estimates
}

effect_names <- function(fit, labels) {
  rank <- fit$qr$rank
  c(labels[fit$qr$pivot[seq_len(rank)]], character(nrow(fit$effects) - rank))
}

# Completes `result` with the fields of lm.fit(), or with weights those of lm.wfit(), in their order.
linear_fields <- function(result, fit, x, y, tol, hand_over) {
  weighted <- !is.null(result$weights)
  if (ncol(x) == 0L || nrow(fit$effects) == 0L) {
    result$rank <- 0
    result$coefficients <- if (ncol(x) == 0L) double() else rep(NA_real_, ncol(x))
    return(result[c("coefficients", "residuals", "fitted.values", "weights"[weighted], "rank", "df.residual")])
  }
  labels <- colnames(x) %or% paste0("x", seq_len(ncol(x)))
  coefficients <- aliased_as_na(fit$estimates, fit$qr)
  if (NCOL(y) == 1L) {
    result$coefficients <- `names<-`(coefficients[, 1L], labels)
    result$effects <- hand_over(fit$effects, list(names = effect_names(fit, labels)))
  } else {
    result$coefficients <- `dimnames<-`(coefficients, list(labels, colnames(y)))
    shape <- list(dim = dim(fit$effects), dimnames = list(effect_names(fit, labels), colnames(y)))
    result$effects <- hand_over(fit$effects, shape)
  }
  result$qr <- reordered(fitted_qr(fit, x, tol), c("qr", "qraux", "pivot", "tol", "rank"))
  result["assign"] <- list(attr(x, "assign"))
  middle <- if (weighted) c("fitted.values", "effects", "weights", "rank") else c("effects", "rank", "fitted.values")
  result[c("coefficients", "residuals", middle, "assign", "qr", "df.residual")]
}

reordered <- function(qr, fields) {
  structure(unclass(qr)[fields], class = class(qr))
}
