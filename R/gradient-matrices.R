# The rules for products, factorisations and transforms. Giles (2008), "An extended collection of
# matrix derivative results", derives most of them.

product_rule <- function(g, entry, at) {
  other <- entry$operands[[3L - at]]
  key <- as.character(entry$place)
  if (entry$is_partial || !is.null(taping$guarded[[key]])) {
    # A zero in `g` must win over a missing element of the other operand. If the objective does use
    # an element of the result that is not finite, its derivative is still unknown.
    taping$guarded[[key]] <- TRUE
    other <- select(is.finite(other), other, 0)
    g <- select(is.finite(entry$result) | g == 0, g, NaN)
  }
  products <- entry$shape$extents[4L]
  if (products == 1) {
    return(product_cotangents(g, other, entry$shape, at, entry$count))
  }
  stacked(lapply(seq_len(entry$count), function(direction) {
    own <- direction_of(g, direction, entry$count)
    folded(product_cotangents(own, other, entry$shape, at, products), entry$lengths[at], 1)
  }))
}

# `g` holds `count` matrices, and `other` holds one or as many.
product_cotangents <- function(g, other, shape, at, count) {
  rows <- shape$extents[1L]
  depth <- shape$extents[2L]
  cols <- shape$extents[3L]
  is_shared <- shape$extents[4L] == 1
  multiply <- function(x, y, extents, transposes) {
    multiplied(x, y, extents, c(transposes, shape$tf32), NULL)
  }
  if (at == 1L) {
    if (is_shared && rows == 1) {
      multiply(other, g, c(depth, cols, count, 1), c(shape$right, FALSE))
    } else if (shape$left) {
      multiply(other, g, c(depth, cols, rows, count), c(shape$right, TRUE))
    } else {
      multiply(g, other, c(rows, cols, depth, count), c(FALSE, !shape$right))
    }
  } else if (shape$right && cols > 1) {
    multiply(g, other, c(cols, rows, depth, count), c(TRUE, shape$left))
  } else {
    # Side by side, the matrices of `g` take one pass over a shared operand.
    extents <- if (is_shared) c(depth, rows, cols * count, 1) else c(depth, rows, cols, count)
    multiply(other, g, extents, c(!shape$left, FALSE))
  }
}

# One triangle of `x`, with its diagonal times `diagonal`.
weighted_triangle <- function(x, upper, diagonal = 1) {
  depth <- depth_below(x) * if (upper) 1 else -1
  shaped(chain(as_device_vector(x), select(depth == 0, diagonal, depth < 0)), nrow(x), ncol(x))
}

# The cotangent of `x`, from that of its leading block.
of_whole_matrix <- function(block, x) {
  if (length(block) == length(x)) {
    return(block)
  }
  placed(filled(0, type_of(block), length(x), block), 0, dim(block), c(1, NROW(x)), block)
}

# NaN for a singular system.
transposed_solution <- function(a, sides) {
  tryCatch(
    solve_system(t(plain_matrix(a, like = sides)), sides, tol = 0),
    gpuvec_singular = function(error) sides * NaN
  )
}

solve_rule <- function(a) {
  function(g, y, wanted) {
    of_sides <- transposed_solution(a, plain_matrix(g))
    list(if (wanted[1L]) -times(of_sides, plain_matrix(y), transpose_y = TRUE), of_sides)
  }
}

# `slices` are as for solve_in_turn().
batch_solve_rule <- function(slices, n) {
  as_matrices <- function(x) {
    count <- ncol(slices[[1L]])
    with_attributes(as_device_vector(x), list(dim = c(n, length(x) / n / count, count)))
  }
  transposed <- function(x) aperm(as_matrices(x), c(2L, 1L, 3L))
  function(g, y, wanted) {
    of_sides <- gpu_batch_solve(transposed(slices[[1L]]), as_matrices(g), tol = 0)
    list(if (wanted[1L]) -gpu_batch_matmul(of_sides, transposed(y)), of_sides)
  }
}

determinant_rule <- function(x, logarithm) {
  function(g, y, wanted) {
    inverse <- transposed_solution(x, identity_matrix(nrow(x), nrow(x), real_type(x), x))
    scale <- if (logarithm) g else g * y
    inverse <- as_device_vector(inverse)
    own <- chain(inverse, as_device_vector(scale, real_type(x)))
    # The determinant of a singular matrix is zero, but that must not win: its derivative is not.
    is_singular <- as_device_vector(y) == if (logarithm) -Inf else 0
    list(select(is_true(is_singular) & is.na(inverse), as_device_vector(x) * NaN, own))
  }
}

# det(), whose own code goes through a logarithm that is infinite for a singular matrix. For a
# constant `shift` of rank k, det(x + t * shift) is a polynomial of degree k in t. So its values at
# k + 1 regular matrices give that at zero, with all its derivatives.
differentiable_det <- function(x, ...) {
  found <- determinant(x, logarithm = TRUE, ...)
  value <- c(found$sign * exp(found$modulus))
  if (!as_host(is_true(found$modulus == -Inf))) {
    return(value)
  }
  parts <- svd(untaped(host_copy(x)))
  epsilon <- if (type_of(x) == "float") 2^-23 else 2^-52
  is_zero <- parts$d <= max(parts$d[1L] * nrow(x) * epsilon, parts$d[nrow(x)])
  size <- if (all(is_zero)) 1 else min(parts$d[!is_zero])
  shift <- size * tcrossprod(parts$u[, is_zero, drop = FALSE], parts$v[, is_zero, drop = FALSE])
  shift <- as_device_vector(shift, real_type(x), x)
  steps <- sum(is_zero) + 1L
  # Each term of the first and second derivatives then has a factor that is zero.
  if (steps > 3L) {
    return(untaped(traced(0)))
  }
  total <- Reduce(`+`, lapply(seq_len(steps), function(t) {
    found <- determinant(x + t * shift, logarithm = FALSE)
    -(-1)^t * choose(steps, t) * found$sign * c(found$modulus)
  }))
  with_rule(traced(0), list(total), function(g, y, wanted) list(g), batched = TRUE)
}

triangle_rule <- function(r, sides, upper, transpose, unit = FALSE) {
  function(g, y, wanted) {
    y <- plain_matrix(y)
    own <- substituted(plain_matrix(r, type_of(y), y), plain_matrix(g), upper, !transpose, unit)
    of_factor <- if (wanted[1L]) {
      pair <- if (transpose) list(y, own) else list(own, y)
      whole <- times(pair[[1L]], pair[[2L]], transpose_y = TRUE)
      of_whole_matrix(-weighted_triangle(whole, upper, !unit), r)
    }
    list(of_factor, if (wanted[2L]) of_whole_matrix(own, sides))
  }
}

# chol() reads only the upper triangle, so that has all of the derivative.
cholesky_rule <- function(g, y, wanted) {
  y <- plain_matrix(y)
  inner <- weighted_triangle(times(plain_matrix(g), y, transpose_y = TRUE), TRUE, 0.5)
  both <- substituted(y, t(substituted(y, inner)))
  list(weighted_triangle(both + t(both), TRUE, 0.5))
}

cholesky_inverse_rule <- function(x) {
  function(g, y, wanted) {
    factor <- upper_triangle(leading_block(plain_matrix(x), nrow(y), nrow(y)))
    list(of_whole_matrix(-upper_triangle(times(factor, times(y, times(g + t(g), y)))), x))
  }
}

# One over the difference of each column's value from each row's, and zero on the diagonal.
inverse_gaps <- function(values, like) {
  select(depth_below(like) == 0, 0, 1 / (by_column(values, like) - as_device_vector(values)))
}

# A square matrix like `like`: the values `off` its diagonal, and those `on` it.
with_diagonal <- function(off, on, like) {
  shaped(select(depth_below(like) == 0, as_device_vector(on), off), nrow(like), ncol(like))
}

# A matrix that is said to be symmetric is read from its lower triangle.
spectrum_rule <- function(reads_triangle) {
  function(g, y, wanted) {
    inner <- times(y$vectors, g$vectors, transpose_x = TRUE)
    inner <- with_diagonal(chain(inner, inverse_gaps(y$values, inner)), g$values, inner)
    whole <- times(times(y$vectors, inner), y$vectors, transpose_y = TRUE)
    whole <- whole + t(whole)
    list(if (reads_triangle) weighted_triangle(whole, FALSE, 0.5) else whole / 2)
  }
}

# For the thin decomposition of a matrix that is not wide.
singular_rule <- function(g, y, wanted) {
  of_left <- times(y$u, g$u, transpose_x = TRUE)
  of_right <- times(y$v, g$v, transpose_x = TRUE)
  turns <- (of_left - t(of_left)) * by_column(y$d, of_left) + y$d * (of_right - t(of_right))
  inner <- with_diagonal(chain(turns, inverse_gaps(y$d^2, turns)), g$d, turns)
  left <- times(y$u, inner)
  if (nrow(y$u) > ncol(y$u)) {
    left <- left + chain(g$u - times(y$u, of_left), by_column(1 / y$d, left))
  }
  list(times(left, y$v, transpose_y = TRUE))
}

fourier_rule <- function(extents, inverse) {
  function(g, y, wanted) fourier_parts(g, extents, !inverse)
}

distance_rule <- function(x, metric) {
  n <- nrow(x)
  function(g, y, wanted) {
    square <- function(x) {
      as_device_vector(as.matrix.gpuvec_dist(with_attributes(x, list(Size = n))))
    }
    extents <- c(n, n, ncol(x))
    gaps <- view(x, 0, extents, c(1, 0, n)) - view(x, 0, extents, c(0, 1, n))
    terms <- switch(metric,
      euclidean = chain(gaps, square(chain(g, 1 / y))),
      manhattan = chain(sign(gaps), square(g)),
      maximum = {
        is_greatest <- abs(gaps) == square(y)
        ties <- reduce_lines(is_greatest, c(n^2, ncol(x), 1), "sum")
        chain(sign(gaps) * is_greatest, square(g) / ties)
      }
    )
    list(reduce_lines(terms, extents, "sum"))
  }
}

# For y[t] = x[t] + sum(weights * y[t - 1:p]), with the values before the start in `init`, latest
# first. The cotangent of `x` follows the same recurrence backwards.
recurrence_rule <- function(x, weights, init) {
  function(g, y, wanted) {
    extents <- c(1, dim(x))
    order <- length(weights)
    backwards <- shaped(reversed_lines(g, extents), nrow(x), ncol(x))
    own <- recursive_filter(backwards, weights, matrix(0, order, ncol(x)))
    own <- reversed_lines(own, extents)
    # For each row, lag and column, the position of that earlier value among `init` and `y`.
    windows <- function(values) {
      view(values, order - 1, c(nrow(x), order, ncol(x)), c(1, -1, order + nrow(x)))
    }
    of_weights <- if (wanted[2L]) {
      before <- reversed_lines(as_device_vector(init, "double", y), c(1, order, ncol(x)))
      earlier <- windows(stacked(list(before, y), c(order, nrow(x)), ncol(x), "double"))
      terms <- chain(view(own, 0, c(nrow(x), order, ncol(x)), c(1, 0, nrow(x))), earlier)
      folded(reduce_lines(terms, c(1, nrow(x), order * ncol(x)), "sum"), order, 1)
    }
    of_init <- if (wanted[3L]) {
      # Element k of `init` reaches row t through the weight t + k - 1.
      extents <- c(order, order, ncol(x))
      padded <- resized_columns(as_device_vector(weights, "double", y), 2 * order, 1)
      first <- view(resized_columns(own, order, ncol(x)), 0, extents, c(0, 1, order))
      reduce_lines(first * view(padded, 0, extents, c(1, 1, 0)), extents, "sum")
    }
    list(own, of_weights, of_init)
  }
}

# The reflections of qr(), a column at a time and in steps that have rules. `found` is the
# decomposition of `x`, whose values this computes again.
differentiable_qr <- function(x, found) {
  if (found$rank < ncol(x)) {
    stop_gradient("qr() has a derivative only for a matrix whose columns are independent.")
  }
  n <- nrow(x)
  rows <- grid(1, n, 1, x)
  rest <- plain_matrix(x)
  columns <- qraux <- vector("list", ncol(x))
  for (at in seq_len(ncol(x))) {
    column <- view(rest, 0, n, 1)
    lead <- view(rest, at - 1, 1, 1)
    if (at == n) {
      columns[[at]] <- column
      qraux[[at]] <- abs(lead)
      break
    }
    below <- select(rows >= at, column, 0)
    size <- sqrt(sum(below^2)) * select(lead < 0, -1, 1)
    reflector <- shaped(as_device_vector(below / size + (rows == at), type_of(rest)), n, 1L)
    qraux[[at]] <- view(reflector, at - 1, 1, 1)
    columns[[at]] <- select(rows < at, column, select(rows == at, -size, reflector))
    rest <- shaped(view(rest, n, length(rest) - n, 1), n, ncol(rest) - 1L)
    rest <- rest - times(reflector, times(reflector, rest, transpose_x = TRUE) / qraux[[at]])
  }
  found$qr <- with_attributes(stacked(columns, type = type_of(rest)), own_attributes(found$qr))
  found$qraux <- traced(stacked(qraux, type = "double"))
  found
}
