# Products and systems for each matrix of a three-dimensional array.

# The batched solver gives each system to one block of threads, which suits only small ones.
largest_batched_order <- 512L

gpu_batch_matmul <- function(x, y) {
  count <- batch_count(x, y, c("x", "y"))
  if (ncol(x) != nrow(y)) {
    stop_argument("non-conformable arguments")
  }
  check_length(prod(nrow(x), ncol(y), count))
  attributes <- batch_attributes(c(nrow(x), ncol(y), count), rownames(x), x, y)
  multiplied(x, y, c(dim(x)[1:2], ncol(y), count), c(FALSE, FALSE, allows_tf32()), attributes)
}

gpu_batch_solve <- function(a, b, tol = NULL) {
  inverts <- missing(b)
  count <- batch_count(a, if (inverts) a else b, c("a", "b"))
  if (inverts) {
    b <- inverting_sides(a)
  }
  type <- max_real_type(a, b)
  check_system(dim(a), dim(b))
  tol <- if (is.null(tol)) precision(real_type(a)) else as_number(tol, "tol")
  like <- Find(is_gpu, list(a, b))
  slices <- lapply(list(a, b), function(x) {
    size <- prod(dim(x)[1:2])
    shaped(recycled(as_device_vector(x, type, like), size * count), check_extent(size), count)
  })
  solutions <- function() {
    if (count == 0L) {
      filled(0, type, 0, like)
    } else if (nrow(a) > largest_batched_order) {
      solve_in_turn(slices, nrow(a), tol)
    } else {
      solve_together(slices, nrow(a), tol, inverts)
    }
  }
  values <- with_rule(solutions(), slices, batch_solve_rule(slices, nrow(a)))
  attributes <- batch_attributes(c(dim(b)[1:2], count), colnames(a), a, b)
  with_attributes(as_device_vector(values, type), attributes)
}

# A matrix stands for itself in every slice.
batch_count <- function(x, y, names) {
  counts <- unlist(Map(function(x, name) {
    if (!is_operand(x) || !length(dim(x)) %in% 2:3) {
      stop_argument("`", name, "` must be a numeric matrix or an array of three dimensions.")
    }
    if (!is.matrix(x)) dim(x)[[3L]]
  }, list(x, y), names))
  if (length(unique(counts)) > 1L) {
    stop_argument(
      "the arrays hold different numbers of matrices: ", counts[1L], " and ", counts[2L], "."
    )
  }
  c(counts, 1L)[[1L]]
}

batch_attributes <- function(dim, rownames, x, y) {
  slice_names <- function(x) if (!is.matrix(x)) dimnames(x)[[3L]]
  dimnames <- list(rownames, colnames(y), slice_names(x) %or% slice_names(y))
  list(dim = unname(dim), dimnames = if (any(lengths(dimnames) > 0L)) dimnames)
}

in_slice <- function(index) {
  paste0(", in matrix ", index)
}

# Each column of the two `slices` holds a matrix with `n` rows.
solve_in_turn <- function(slices, n, tol) {
  stacked(lapply(seq_len(ncol(slices[[1L]])), function(index) {
    system <- lapply(slices, function(x) shaped(chosen_columns(x, index), n, nrow(x) / n))
    solution_of(system[[1L]], system[[2L]], tol, in_slice(index))
  }))
}

solve_together <- function(slices, n, tol, inverts) {
  a <- slices[[1L]]
  count <- ncol(a)
  if (!are_finite(a)) {
    stop_ill_conditioned(0, in_slice(which.max(per_column(!is.finite(a), a, "max"))))
  }
  # The inverses give the condition numbers.
  parts <- c(slices, if (tol > 0 && !inverts) list(identity_matrix(n, n, type_of(a), a)))
  rows <- c(n^2, nrow(slices[[2L]]), n^2)[seq_along(parts)]
  systems <- stacked(parts, rows, count)
  solved <- native(.Call(wrap__matrix_solve_each, systems, as.double(n), as.double(count)))
  part <- function(offset, size) view(solved, offset, c(size, count), c(1, sum(rows)))
  zeros <- true_positions(is_true(view(solved, 0, c(n, count), c(n + 1, sum(rows))) == 0))
  if (length(zeros) > 0L) {
    stop_exactly_singular((zeros[[1L]] - 1) %% n + 1, in_slice((zeros[[1L]] - 1) %/% n + 1))
  }
  if (tol > 0) {
    norms <- function(x) {
      sums <- reduce_lines(abs(as_device_vector(x)), c(1, n, n * count), "sum")
      reduce_lines(sums, c(1, n, count), "max")
    }
    rcond <- 1 / norms(a) / norms(part(sum(rows) - n^2, n^2))
    rcond <- select(is.na(rcond), 0, rcond)
    worst <- which.min(rcond)
    if (rcond[[worst]] < tol) stop_ill_conditioned(rcond[[worst]], in_slice(worst))
  }
  as_columns <- function(x) shaped(x, n, check_extent(length(x) / n))
  gpu_eval(keeping_na(as_columns(part(n^2, rows[2L])), as_columns(slices[[2L]])))
}
