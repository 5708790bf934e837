# The rules for products, sums and systems of a matrix in each line.

matrix_rules <- function() {
  list(
    `%*%` = function(x, y) line_product_rule("%*%", x, y),
    crossprod = function(x, y = NULL) line_product_rule("crossprod", x, y %or% x),
    tcrossprod = function(x, y = NULL) line_product_rule("tcrossprod", x, y %or% x),
    rowSums = margin_rule("rowSums", 1L, "sum"), rowMeans = margin_rule("rowMeans", 1L, "mean"),
    colSums = margin_rule("colSums", 2L, "sum"), colMeans = margin_rule("colMeans", 2L, "mean"),
    solve = system_rule
  )
}

# With more terms in each line, a call of the BLAS for each is faster than one fused sum.
most_product_terms <- 2^24

as_matrix_batch <- function(x, set) {
  x <- as_even_batch(x, set)
  if (length(x$shape$dim) == 2L) x else refuse()
}

line_product_rule <- function(name, x, y) {
  set <- set_of(list(x, y))
  operands <- lapply(list(x, y), as_even_batch, set)
  dims <- product_dims(name, operands)
  # Each factor has an extent and a step for the terms of a sum, and then for the result.
  summed <- c(if (name == "crossprod") 1L else 2L, if (name == "tcrossprod") 2L else 1L)
  axes <- lapply(summed, function(axis) c(axis, 3L - axis))
  extents <- Map(`[`, dims, axes)
  steps <- Map(function(dim, own) strides(dim)[own], dims, axes)
  count <- extents[[1L]][1L]
  dim <- as.integer(c(extents[[1L]][2L], extents[[2L]][2L]))
  if (count != extents[[2L]][1L] || count == 0 || prod(count, dim) > most_product_terms) refuse()
  check_array_size(prod(dim), set)
  type <- max_real_type(operands[[1L]]$values, operands[[2L]]$values)
  viewed <- function(at, steps) {
    as_device_vector(line_view(operands[[at]], c(count, dim), steps), type)
  }
  terms <- viewed(1L, c(steps[[1L]], 0)) * viewed(2L, c(steps[[2L]][1L], 0, steps[[2L]][2L]))
  sums <- reduce_lines(terms, c(set$inner, count, prod(dim, set$outer)), "sum")
  lines <- even_lines(set, prod(dim))
  batch_result(device_function(name), operands, as_device_vector(sums, type), lines, dim)
}

# A vector is a column, but on the left of `%*%` a row, unless only a column fits. R's other ways to
# make it fit are refused.
product_dims <- function(name, operands) {
  dims <- lapply(operands, function(x) x$shape$dim)
  are_vectors <- lengths(dims) == 0L
  if (any(lengths(dims) > 2L) || name == "tcrossprod" && sum(are_vectors) == 1L) refuse()
  dims[are_vectors] <- lapply(operands[are_vectors], function(x) c(line_size(x$lines), 1))
  is_row <- name == "%*%" && are_vectors[1L] && (are_vectors[2L] || dims[[2L]][1L] != 1)
  if (is_row) dims[[1L]] <- rev(dims[[1L]])
  dims
}

margin_rule <- function(name, margin, statistic) {
  function(x, na.rm = FALSE) {
    na.rm <- plain_flag(na.rm)
    x <- as_matrix_batch(x, x$lines$set)
    set <- x$lines$set
    dim <- x$shape$dim
    extents <- c(set$inner, 1, set$outer) * if (margin == 1L) c(dim, 1) else c(1, dim)
    values <- reduce_lines(x$values, extents, statistic, na.rm)
    values <- as_device_vector(values, real_type(x$values))
    batch_result(device_function(name), list(x), values, even_lines(set, dim[margin]), NULL)
  }
}

system_rule <- function(a, b) {
  operands <- c(list(a), if (!missing(b)) list(b))
  set <- set_of(operands)
  operands <- c(list(as_matrix_batch(a, set)), lapply(operands[-1L], as_even_batch, set))
  result <- operands[[length(operands)]]
  size <- line_size(result$lines)
  # The solver also holds the inverses.
  check_array_size(2 * line_size(operands[[1L]]$lines) + size, set)
  stacks <- lapply(operands, function(x) {
    dim <- c(x$shape$dim %or% c(size, 1), set$count)
    with_attributes(line_by_line(x$values, x$lines$extents), list(dim = check_extent(dim)))
  })
  # R has the message for a system that is singular or does not conform.
  solved <- tryCatch(do.call(gpu_batch_solve, stacks), gpuvec_error_argument = refuse)
  values <- view(as_device_vector(solved), 0, result$lines$extents, c(size, 1, size * set$inner))
  batch_result(base::solve, operands, values, result$lines, result$shape$dim)
}
