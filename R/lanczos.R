# A few eigenpairs of a symmetric operator, by block Lanczos with thick restarts.
# docs/neighbours-and-svd.md has the reasoning.

# A `problem` has:
# - `order`, `like`: the length of its vectors, and an array on its device;
# - `times`: multiplies a matrix of doubles. Its norm is not far from one;
# - `width`: the most columns that `times` should get;
# - `key`: gives scores for eigenvalues. Those with the highest are wanted;
# - `allowed`: takes eigenvalues in that order and the greatest size of any, and gives the residual
#   that each may have. It is NA for those that must wait until the earlier ones are deflated.
#
# The result has `values` on the host, `vectors`, whether they have `converged`, the `greatest` size
# of an eigenvalue, and the counts of `cycles` and of `products` with a column. Given such a result
# as `found`, it adds `k` more pairs to that.
leading_eigenpairs <- function(problem, k, maxit, found = NULL) {
  k <- k + length(found$values)
  found <- found %or% list(
    values = double(), vectors = shaped(filled(0, "double", 0, problem$like), problem$order, 0),
    converged = TRUE, greatest = 0, cycles = 1L, products = 0L
  )
  while (length(found$values) < k) {
    found <- with_more_eigenpairs(problem, found, k - length(found$values), maxit)
  }
  found
}

# Adds at least one, and at most `wanted`. It works in the complement of those that are `found`.
with_more_eigenpairs <- function(problem, found, wanted, maxit) {
  room <- problem$order - length(found$values)
  width <- min(problem$width, max(wanted, 4), room)
  capacity <- max(min(8 * wanted, 2 * wanted + 400), 32 * width)
  if (room <= capacity + 2 * width) {
    # The basis goes on until it spans everything.
    capacity <- Inf
  }
  space <- list(basis = found$vectors, size = 0)
  start <- fixed_noise(problem$order, width, ncol(space$basis), problem$like)
  space$block <- orthonormal_block(start, space$basis)
  due <- 3 * width
  repeat {
    found$products <- found$products + ncol(space$block)
    space <- lanczos_step(space, problem$times)
    size <- space$size
    if (size < min(due, room, capacity)) next
    ritz <- ritz_pairs(space, problem$key)
    found$greatest <- max(found$greatest, abs(ritz$values))
    allowed <- problem$allowed(ritz$values, found$greatest)
    count <- pairs_to_take(ritz, allowed, wanted, if (size < room) width else Inf)
    if (count > 0) {
      return(with_pairs(found, space, ritz, count))
    }
    if (size >= capacity) {
      if (found$cycles >= maxit) {
        return(with_pairs(replace(found, "converged", FALSE), space, ritz, wanted))
      }
      found$cycles <- found$cycles + 1L
      space <- restarted(space, ritz, wanted + (capacity - wanted) %/% 3)
    }
    due <- next_check(space, head(ritz$residuals / allowed, wanted))
  }
}

# The size at which to look at the pairs again. `excess` has their residuals over those allowed.
# Once progress has proved slow, pairs that are far off can wait until the basis is full.
next_check <- function(space, excess) {
  if (!is.null(space$kept) && any(excess > 1e3, na.rm = TRUE)) Inf else 1.4 * space$size
}

with_pairs <- function(found, space, ritz, count) {
  found$values <- c(found$values, ritz$values[seq_len(count)])
  found$vectors <- restarted(space, ritz, count)$basis
  found
}

# A `space` has:
# - `basis`: orthonormal columns. The last `size` are its own, and the others were found earlier;
# - `block`: the columns that join it next;
# - `kept`, `borders`: the operator projected on its own columns, as the diagonal that a restart has
#   left, and for each later block the products of its image with the basis up to it;
# - `rest`: the part of the last image that lies outside the basis.
lanczos_step <- function(space, multiply) {
  # This comes first, so that the device is busy during the rest.
  image <- multiply(space$block)
  basis <- side_by_side(list(space$basis, space$block))
  border <- gpu_eval(times(basis, image, TRUE))
  rest <- gpu_eval(image - times(basis, border))
  width <- min(ncol(rest), nrow(basis) - ncol(basis))
  list(
    basis = basis, size = space$size + ncol(image), kept = space$kept, rest = rest,
    borders = c(space$borders, list(border)),
    block = if (width > 0) orthonormal_block(leading_block(rest, nrow(rest), width), basis)
  )
}

# On the host. Only its lower triangle is filled.
projected_operator <- function(space) {
  projected <- diag(c(space$kept, double(space$size - length(space$kept))), space$size)
  earlier <- ncol(space$basis) - space$size
  for (border in space$borders) {
    own <- seq_len(nrow(border) - earlier)
    projected[tail(own, ncol(border)), own] <- t(as_host(border)[earlier + own, , drop = FALSE])
  }
  projected
}

side_by_side <- function(matrices) {
  shaped(stacked(matrices), nrow(matrices[[1L]]), sum(vapply(matrices, ncol, 0L)))
}

# As many orthonormal columns as `block` has, which are orthogonal to `basis` and with it span the
# block. Where the block has no more directions, noise at the level of rounding supplies them.
orthonormal_block <- function(block, basis) {
  passes <- 0
  repeat {
    gram <- base::svd(as_host(times(block, block, TRUE)), nv = 0L)
    greatest <- if (gram$d[1L] > 1e-250) gram$d[1L] else 1
    lengths <- sqrt(pmax(gram$d, 1e-15 * greatest))
    block <- times(block, gram$u / rep(lengths, each = ncol(block)))
    least <- min(gram$d)
    # Unit columns have lost little to a projection, so its rounding errors are small beside them.
    if (passes > 0 && least > 0.99) {
      return(block)
    }
    if (passes > 0 || least < 1e-14 * greatest) {
      noise <- fixed_noise(nrow(block), ncol(block), ncol(basis) + (passes + 1) * 2^26, block)
      sizes <- .Machine$double.eps * sqrt(greatest / nrow(block)) / lengths
      block <- block + noise * by_column(sizes, block)
    }
    block <- gpu_eval(block - times(basis, times(basis, block, TRUE)))
    passes <- passes + 1
  }
}

# Normal draws that depend only on `key`, so that results repeat and R's generator is left alone.
fixed_noise <- function(rows, cols, key, like) {
  gpu_eval(shaped(operate("rnorm", grid(0, rows * cols, 1, like), key, 1), rows, cols))
}

# The eigenpairs of the projected operator, best first, with their keys and residuals.
ritz_pairs <- function(space, key) {
  size <- space$size
  parts <- symmetric_spectrum(plain_matrix(projected_operator(space), like = space$basis), FALSE)
  values <- as_host(parts$values)
  best <- order(key(values), decreasing = TRUE)
  vectors <- as_host(parts$vectors)[, best, drop = FALSE]
  residuals <- double(size)
  if (!is.null(space$block)) {
    last <- vectors[size - ncol(space$rest) + seq_len(ncol(space$rest)), , drop = FALSE]
    residuals <- sqrt(colSums((as_host(times(space$block, space$rest, TRUE)) %*% last)^2))
  }
  list(values = values[best], keys = key(values[best]), vectors = vectors, residuals = residuals)
}

# How many of the best pairs to take, or zero if they need more work. A block of `width` columns
# finds only that many copies of a repeated value, so what follows so many may not be next.
pairs_to_take <- function(ritz, allowed, wanted, width) {
  count <- min(wanted, which(is.na(allowed)) - 1)
  firsts <- seq_len(max(length(allowed) - width + 1, 0))
  is_repeated <- ritz$keys[firsts] - ritz$keys[firsts + width - 1] <= 100 * allowed[firsts]
  count <- min(count, which(is_repeated) + width - 1)
  if (isTRUE(all((ritz$residuals <= allowed)[seq_len(count)]))) count else 0
}

# The space of just the `count` best pairs. Their residuals lie in the span of the next block.
restarted <- function(space, ritz, count) {
  rows <- nrow(space$basis)
  size <- space$size
  earlier <- ncol(space$basis) - size
  own <- shaped(view(space$basis, as.double(rows) * earlier, c(rows, size), c(1, rows)), rows, size)
  best <- times(own, ritz$vectors[, seq_len(count), drop = FALSE])
  basis <- gpu_eval(side_by_side(list(leading_block(space$basis, rows, earlier), best)))
  list(basis = basis, size = count, kept = ritz$values[seq_len(count)], block = space$block)
}

# A power of two, `half`, such that half * multiply(half * x) is about as large as x. Split in two,
# the factor takes neither the operand nor the result out of range.
balancing_factor <- function(multiply, order, like) {
  size <- max(abs(extremes(multiply(fixed_noise(order, 1, 0, like) / sqrt(order)))))
  if (!is.finite(size)) {
    stop_argument("infinite or missing values in 'x'")
  }
  if (size > 0) 2^-round(log2(size) / 2) else 1
}

# The columns that a product takes at little more than the cost of one.
block_width <- function(x) {
  if (is_sparse(x)) 8 else 16
}

# The residual that rounding errors excuse, as a share of the norm of a matrix of `type`.
rounding_share <- function(type) {
  32 * precision(type)
}

as_tolerance <- function(tol, type) {
  tol <- as_number(tol %or% if (type == "float") 1e-5 else 1e-10, "tol")
  if (tol < 0 || tol >= 1) {
    stop_argument("`tol` must be at least 0, and less than 1.")
  }
  tol
}

# How many `residuals` are within `tolerated`, with a warning unless all are. Rounding errors
# grow with the number of `terms` in a sum. `has_ended` is false if the iteration gave up.
check_residuals <- function(residuals, tolerated, rounding, terms, has_ended, what) {
  k <- length(residuals)
  count <- min(sum(residuals <= tolerated + rounding * sqrt(terms)), k - !has_ended)
  if (count < k) {
    text <- paste0(
      "only ", count, " of the ", k, " ", what, " have converged. ",
      "Allow more iterations, or a larger tolerance."
    )
    raise("warning", "convergence", text, list(converged = count))
  }
  count
}
