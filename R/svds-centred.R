# Products with scale(x, center, scale), which is never stored. `x` is dense or sparse.

# The result has the functions `times` and `cross`, for matrices of doubles; the `center` and
# `scale` that were used, or NULL; the `norms` of the columns, if either was; and `offset`, the norm
# of what the products subtract, to which their rounding errors are proportional too.
centred_matrix <- function(x, center, scale, degrees = max(1, nrow(x) - 1)) {
  rows <- nrow(x)
  center <- given_columns(center, x, "center", column_means(x))
  if (is.null(center) && isFALSE(scale)) {
    return(c(plain_products(x), offset = 0))
  }
  shifts <- center %or% double(ncol(x))
  spread <- column_spread(x, shifts)
  scale <- given_columns(scale, x, "scale", spread$norms / sqrt(degrees))
  if (any(scale == 0)) {
    stop_argument("cannot rescale a constant/zero column to unit variance")
  }
  divisors <- scale %or% rep(1, ncol(x))
  norms <- spread$norms / abs(divisors)
  offsets <- sqrt(rows) * abs(shifts / divisors)
  far <- intersect(spread$dense, far_columns(offsets, max(norms), element_type(x)))
  products <- shifted_products(x, shifts, far, spread$columns)
  divisors <- as_device_vector(unname(divisors), like = device_anchor(x))
  list(
    times = function(v) products$times(v / divisors),
    cross = function(u) products$cross(u) / divisors,
    center = center, scale = scale, norms = norms,
    offset = norm(as.matrix(replace(offsets, far, 0)), "F")
  )
}

given_columns <- function(value, x, name, default) {
  if (!is_operand(value)) {
    stop_argument("`", name, "` must be TRUE, FALSE, or a number for each column.")
  }
  values <- as_host(column_values(value, x, name, named_on_host(default, colnames(x))))
  if (!all(is.finite(values))) {
    stop_argument("infinite or missing values in '", if (is.logical(value)) "x" else name, "'")
  }
  c(values)
}

named_on_host <- function(values, names) {
  `names<-`(as_host(values), names)
}

column_means <- function(x) {
  if (is_sparse(x)) colMeans(x) else per_column(x, x, "mean")
}

# The `norms` of the columns about `shifts`; which columns are `dense`; and a function that gives
# some of those as a dense matrix.
column_spread <- function(x, shifts) {
  dense <- seq_len(ncol(x))
  norms <- double(ncol(x))
  part <- x
  if (is_sparse(x)) {
    offsets <- nrow(x) * shifts^2
    squares <- as_host(colSums(x^2)) - 2 * shifts * as_host(colSums(x)) + offsets
    norms <- sqrt(pmax(unname(squares), 0))
    # That sum cancels only in a column with few zeros, which takes no more room when it is dense.
    dense <- unname(which(squares < offsets / 4))
    part <- if (length(dense) > 0L) plain_matrix(as.matrix(x[, dense, drop = FALSE]))
  }
  if (length(dense) > 0L) {
    norms[dense] <- column_norms(moved_columns(part, shifts[dense]))
  }
  if (!all(is.finite(norms))) {
    stop_argument("infinite or missing values in 'x'")
  }
  columns <- function(chosen) chosen_columns(part, match(chosen, dense))
  list(norms = norms, dense = dense, columns = columns)
}

moved_columns <- function(x, shifts) {
  x <- plain_matrix(x, "double")
  x - by_column(unname(shifts), x)
}

# The columns whose offsets would cost a product too many digits, beside a column of `norm`.
far_columns <- function(offsets, norm, type) {
  rising <- order(offsets)
  shares <- sqrt(cumsum((offsets[rising] / max(norm, .Machine$double.xmin))^2))
  rising[shares > if (type == "float") 4 else 1e4]
}

plain_products <- function(x) {
  type <- element_type(x)
  forward <- if (is_sparse(x)) matrix_multiply else times
  backward <- if (is_sparse(x)) cross_product else function(x, y) times(x, y, TRUE)
  list(
    times = function(v) plain_matrix(forward(x, plain_matrix(v, type)), "double"),
    cross = function(u) plain_matrix(backward(x, plain_matrix(u, type)), "double")
  )
}

# Most shifts are subtracted from the product. Those of the `far` columns are subtracted from the
# elements, a few columns at a time.
shifted_products <- function(x, shifts, far, columns) {
  whole <- plain_products(x)
  if (all(shifts == 0)) {
    return(whole)
  }
  like <- device_anchor(x)
  near <- as_device_vector(replace(rep(1, ncol(x)), far, 0), like = like)
  near_shifts <- plain_matrix(replace(unname(shifts), far, 0), like = like)
  cells <- min(max(prod(dim(x)) / 8, 2^17), 2^25)
  tiles <- unname(split(far, (seq_along(far) - 1) %/% ceiling(cells / nrow(x))))
  of_tile <- function(tile) {
    plain_products(plain_matrix(moved_columns(columns(tile), shifts[tile]), element_type(x)))
  }
  list(
    times = function(v) {
      product <- whole$times(v * near)
      product <- product - by_column(times(near_shifts, v, TRUE), product)
      for (tile in tiles) product <- gpu_eval(product + of_tile(tile)$times(chosen_rows(v, tile)))
      product
    },
    cross = function(u) {
      u <- gpu_eval(u)
      sums <- shaped(reduce_lines(u, c(1, dim(u)), "sum"), 1, ncol(u))
      product <- whole$cross(u) - times(near_shifts, sums)
      for (tile in tiles) product <- replaced_rows(product, tile, of_tile(tile)$cross(u))
      product
    }
  )
}

# An array on the device of a dense or sparse matrix, and of its type.
device_anchor <- function(x) {
  if (is_sparse(x)) x@values else x
}

element_type <- function(x) {
  real_type(device_anchor(x))
}
