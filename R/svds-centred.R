# Products with scale(x, center, scale), which is never stored. `x` is dense or sparse.

# The result has the functions `forward` and `backward`, which multiply a matrix of doubles by it
# and by its transpose; the `center` and `scale` that were used, or NULL; the `norms` of the
# columns, if either was; and `offset`, the norm of what the products subtract, to which their
# rounding errors are proportional too.
centred_matrix <- function(x, center, scale, degrees = max(1, nrow(x) - 1)) {
  rows <- nrow(x)
  center <- given_columns(center, x, "center", column_statistic(x, "mean"))
  if (is.null(center) && isFALSE(scale)) {
    return(c(plain_products(x), offset = 0))
  }
  shifts <- center %or% double(ncol(x))
  norms <- norms_about(x, shifts)
  scale <- given_columns(scale, x, "scale", norms / sqrt(degrees))
  if (any(scale == 0)) {
    stop_argument("cannot rescale a constant/zero column to unit variance")
  }
  divisors <- scale %or% rep(1, ncol(x))
  norms <- norms / abs(divisors)
  offsets <- sqrt(rows) * abs(shifts / divisors)
  far <- far_columns(offsets, max(norms), element_type(x))
  if (is_sparse(x)) {
    # Such columns have few zeros, so they take no more room when they are dense.
    far <- intersect(far, which(offsets > 2 * norms))
  }
  c(scaled_products(x, shifts, divisors, far), list(
    center = center, scale = scale, norms = norms,
    offset = norm(as.matrix(replace(offsets, far, 0)), "F")
  ))
}

scaled_products <- function(x, shifts, divisors, far) {
  products <- shifted_products(x, unname(shifts), far)
  divisors <- as_device_vector(unname(divisors), like = device_anchor(x))
  list(
    forward = function(v) products$forward(v / divisors),
    backward = function(u) products$backward(u) / divisors
  )
}

given_columns <- function(value, x, name, default) {
  if (!is_operand(value)) {
    stop_argument("`", name, "` must be TRUE, FALSE, or a number for each column.")
  }
  values <- as_host(column_values(value, x, name, `names<-`(default, colnames(x))))
  if (!all(is.finite(values))) {
    stop_argument("infinite or missing values in '", if (is.logical(value)) "x" else name, "'")
  }
  c(values)
}

# Doubles on the host, even for floats.
column_statistic <- function(x, name) {
  if (!is_sparse(x)) {
    return(per_column(x, x, name))
  }
  doubles <- with_values(x, function(layout) as_device_vector(layout$values, "double"))
  unname(as_host(line_statistic(doubles, 2L, name, FALSE)))
}

norms_about <- function(x, shifts) {
  norms <- if (is_sparse(x)) sparse_norms(x, shifts) else column_norms(moved_columns(x, shifts))
  if (anyNA(norms)) {
    stop_argument("infinite or missing values in 'x'")
  }
  norms
}

sparse_norms <- function(x, shifts) {
  # Only columns whose squares could overflow or vanish are scaled, since that costs a gather.
  powers <- floor(log2(pmax(column_statistic(abs(x), "max"), abs(unname(shifts)))))
  scales <- 2^ifelse(is.finite(powers) & abs(powers) > 300, powers, 0)
  if (any(scales != 1)) x <- sweep_sparse(as_gpu(x, "double"), 2L, scales, "/")
  within <- if (nrow(x) > 1L) (nrow(x) - 1) * column_statistic(x, "var") else 0
  scales * sqrt(within + nrow(x) * (column_statistic(x, "mean") - unname(shifts) / scales)^2)
}

moved_columns <- function(x, shifts) {
  x <- plain_matrix(x, "double")
  x - by_column(unname(shifts), x)
}

# The columns whose offsets would cost a product too many digits, beside a column of `norm`.
far_columns <- function(offsets, norm, type) {
  rising <- order(offsets)
  shares <- sqrt(cumsum((offsets[rising] / max(norm, .Machine$double.xmin))^2))
  sort(rising[which(shares > if (type == "float") 4 else 1e4)])
}

plain_products <- function(x) {
  type <- element_type(x)
  multiply <- if (is_sparse(x)) matrix_multiply else times
  cross <- if (is_sparse(x)) cross_product else function(x, y) times(x, y, TRUE)
  list(
    forward = function(v) plain_matrix(multiply(x, plain_matrix(v, type)), "double"),
    backward = function(u) plain_matrix(cross(x, plain_matrix(u, type)), "double")
  )
}

# Most shifts are subtracted from the product. Those of the `far` columns are subtracted from the
# elements, a few columns at a time.
shifted_products <- function(x, shifts, far) {
  whole <- plain_products(x)
  if (all(shifts == 0)) {
    return(whole)
  }
  like <- device_anchor(x)
  near <- as_device_vector(replace(rep(1, ncol(x)), far, 0), like = like)
  near_shifts <- plain_matrix(replace(shifts, far, 0), like = like)
  cells <- min(max(prod(dim(x)) / 8, 2^17), 2^25)
  tiles <- unname(split(far, (seq_along(far) - 1) %/% ceiling(cells / nrow(x))))
  dense <- if (is_sparse(x) && length(far) > 0L) as.matrix(x[, far, drop = FALSE]) else x
  of_tile <- function(tile) {
    columns <- chosen_columns(dense, if (is_sparse(x)) match(tile, far) else tile)
    plain_products(plain_matrix(moved_columns(columns, shifts[tile]), element_type(x)))
  }
  list(
    forward = function(v) {
      product <- whole$forward(v * near)
      product <- product - by_column(times(near_shifts, v, TRUE), product)
      for (tile in tiles) {
        product <- gpu_eval(product + of_tile(tile)$forward(chosen_rows(v, tile)))
      }
      product
    },
    backward = function(u) {
      u <- gpu_eval(u)
      sums <- shaped(reduce_lines(u, c(1, dim(u)), "sum"), 1, ncol(u))
      product <- whole$backward(u) - times(near_shifts, sums)
      for (tile in tiles) product <- replaced_rows(product, tile, of_tile(tile)$backward(u))
      product
    }
  )
}

element_type <- function(x) {
  real_type(device_anchor(x))
}
