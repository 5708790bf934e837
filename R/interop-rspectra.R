# Methods for RSpectra's generics, for dense and sparse matrices. R registers them when RSpectra is
# loaded. The options `ncv` and `initvec` only steer its own iteration, so they are ignored.

# nolint start: object_name_linter.
rspectra_svds <- function(A, k, nu = k, nv = k, opts = list(), ...) {
  x <- dense_or_sparse(A, "A")
  opts <- as.list(opts)
  counts <- c(u = as_count(nu, "nu"), v = as_count(nv, "nv"))
  if (any(counts > as_number(k, "k"))) {
    stop_argument("'nu' and 'nv' must satisfy 0 <= nu <= k and 0 <= nv <= k")
  }
  # RSpectra scales columns to unit length, and not to unit variance.
  centred <- centred_matrix(x, opts[["center"]] %or% FALSE, opts[["scale"]] %or% FALSE, degrees = 1)
  parts <- truncated_svd(x, k, centred, opts[["tol"]], opts[["maxitr"]] %or% 1000)
  vectors <- Map(function(all, count) {
    if (count > 0) gpu_eval(leading_block(all, nrow(all), count))
  }, parts[c("u", "v")], counts)
  c(list(d = parts$d), vectors, list(niter = parts$cycles, nops = 2 * parts$products))
}

rspectra_eigs_sym <- function(A, k, which = "LM", sigma = NULL, opts = list(), lower = TRUE, ...) {
  x <- dense_or_sparse(A, "A")
  opts <- as.list(opts)
  if (nrow(x) != ncol(x)) {
    stop_argument("'A' must be a square matrix")
  }
  k <- as_how_many(k, "k", nrow(x), "eigenvalues")
  ends <- spectrum_ends(which, k)
  if (is_sparse(x) && !is.null(sigma)) {
    # That needs a sparse factorisation.
    return(RSpectra::eigs_sym(fall_back(x, "eigs_sym"), k, which, sigma, opts, lower, ...))
  }
  x <- from_lower_triangle(if (as_flag(lower, "lower")) x else t(x))
  found <- if (is_sparse(x) || is.null(sigma) && which != "SM") {
    iterated_eigenpairs(x, ends, opts[["tol"]], opts[["maxitr"]] %or% 1000)
  } else {
    chosen_eigenpairs(x, ends, sigma)
  }
  falling <- order(found$values, decreasing = TRUE)
  type <- element_type(x)
  vectors <- if (as_flag(opts[["retvec"]] %or% TRUE, "retvec")) {
    signed <- with_usual_signs(list(chosen_columns(found$vectors, falling)))
    gpu_eval(plain_matrix(signed[[1L]], type))
  }
  list(
    values = as_device_vector(found$values[falling], type, found$vectors), vectors = vectors,
    nconv = as.integer(found$met), niter = found$cycles, nops = found$products
  )
}

rspectra_eigs <- function(A, ...) {
  RSpectra::eigs(fall_back(A, "eigs"), ...)
}
# nolint end

# What `which` asks for: a list in which each has a `key`, and takes the `count` highest by that.
spectrum_ends <- function(which, k) {
  keys <- list(LM = abs, SM = function(values) -abs(values), LA = identity, SA = `-`)
  if (!is.character(which) || !isTRUE(which %in% c(names(keys), "BE"))) {
    stop_argument("argument 'which' must be one of LM, SM, LA, SA, BE")
  }
  counts <- if (which == "BE") c(LA = k - k %/% 2, SA = k %/% 2) else `names<-`(k, which)
  Map(function(key, count) list(key = key, count = count), keys[names(counts)], counts)
}

from_lower_triangle <- function(x) {
  if (is_sparse(x)) {
    return(sparse_band(x, -Inf, 0) + t(sparse_band(x, -Inf, -1)))
  }
  gpu_eval(shaped(select(depth_below(x) >= 0, plain_matrix(x), t(x)), nrow(x), ncol(x)))
}

iterated_eigenpairs <- function(x, ends, tol, maxit) {
  type <- element_type(x)
  tol <- as_tolerance(tol, type)
  maxit <- as_how_many(maxit, "maxitr", Inf)
  like <- device_anchor(x)
  multiply <- plain_products(x)$forward
  half <- balancing_factor(multiply, nrow(x), like)
  problem <- list(
    order = nrow(x), like = like, width = block_width(x),
    times = function(block) gpu_eval(half * multiply(half * block)),
    allowed = function(values, norm) pmax(tol / 2 * abs(values), rounding_share(type) * norm)
  )
  found <- NULL
  for (end in ends) {
    found <- leading_eigenpairs(c(problem, key = end$key), end$count, maxit, found)
  }
  residuals <- problem$times(found$vectors) - found$vectors * by_column(found$values, found$vectors)
  # A vector inherits errors from those that were deflated before it.
  met <- check_residuals(
    column_norms(residuals), tol * max(abs(found$values)), rounding_share(type) * found$greatest,
    nrow(x), found$converged, "eigenvalues"
  )
  replace(found, c("values", "met"), list(found$values / half / half, met))
}

# Values inside the spectrum of a dense matrix are found sooner by computing them all.
chosen_eigenpairs <- function(x, ends, sigma) {
  check_finite(x)
  all <- symmetric_spectrum(x, FALSE)
  values <- as_host(all$values)
  scores <- if (is.null(sigma)) values else 1 / (values - as_number(sigma, "sigma"))
  chosen <- integer()
  for (end in ends) {
    best <- setdiff(order(end$key(scores), decreasing = TRUE), chosen)
    chosen <- c(chosen, best[seq_len(end$count)])
  }
  list(
    values = values[chosen], vectors = chosen_columns(all$vectors, chosen), met = length(chosen),
    cycles = 0L, products = 0L
  )
}
