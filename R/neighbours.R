# Exact nearest neighbours. This file prepares the points, and core/src/neighbours.rs searches them.

gpu_knn <- function(x, k, query = NULL) {
  hand_over <- handing_over(if (is_gpu(query)) query else x)
  points <- point_matrix(x, "x", if (is_gpu(query)) query)
  queries <- if (is.null(query)) points else query_matrix(query, points)
  k <- as_how_many(k, "k", nrow(points) - is.null(query), "possible neighbours")
  type <- max_real_type(points, queries)
  lists <- if (nrow(queries) > 0L) {
    nearest_in_batches(points, queries, k, is.null(query), type)
  } else {
    list(filled(0, type, 0, points), filled(0, "integer", 0, points))
  }
  result <- function(values, type) {
    values <- t(shaped(as_device_vector(values, type), k, nrow(queries)))
    hand_over(values, list(dim = dim(values), dimnames = both_names(rownames(queries), NULL)))
  }
  list(index = result(lists[[2L]], "integer"), distance = result(lists[[1L]], type))
}

point_matrix <- function(x, name, like) {
  if (inherits(x, "dist")) {
    stop_argument("`", name, "` must hold the coordinates of points, not their distances.")
  }
  x <- numeric_matrix(x, name, like)
  if (ncol(x) == 0L) {
    stop_argument("`", name, "` has no columns.")
  }
  x
}

# With the columns of `points`, in their order.
query_matrix <- function(query, points) {
  queries <- point_matrix(query, "query", points)
  if (ncol(queries) != ncol(points)) {
    stop_argument(
      "`query` has ", ncol(queries), ngettext(ncol(queries), " column", " columns"),
      ", but `x` has ", ncol(points), ".",
      if (is.null(dim(query))) " A single point must be a row, as in x[1, , drop = FALSE]."
    )
  }
  names <- lapply(list(colnames(points), colnames(queries)), unname)
  if (any(lengths(names) == 0L) || identical(names[[1L]], names[[2L]])) {
    return(queries)
  }
  places <- match(names[[1L]], names[[2L]])
  if (anyNA(places) || anyDuplicated(places)) {
    stop_argument("`query` and `x` have different column names. To go by position, use unname().")
  }
  queries[, places, drop = FALSE]
}

# An exponent of two that exceeds the size of every element. It is coarse, so that gpu_compile()
# finds the same for other such data.
size_bound <- function(x, name) {
  greatest <- reduce_lines(abs(as_device_vector(x)), one_line(x), "max")
  bound <- as_host(32 * floor(log2(greatest) / 32 + 0.5) + 16)
  if (is.na(bound) || bound == Inf) {
    stop_argument("infinite or missing values in '", name, "'")
  }
  bound
}

# The distances and the positions, with `k` of each for one query after the other.
nearest_in_batches <- function(points, queries, k, is_own, type) {
  bound <- max(size_bound(points, "x"), if (!is_own) size_bound(queries, "query"))
  frame <- screening_frame(points, bound)
  point_bytes <- 40 * ncol(points) + 64
  chunks <- row_runs(points, point_bytes)
  of_batch <- function(batch) {
    own <- screening_form(run_of_rows(queries, batch, type), frame, is_query = TRUE)
    shape <- as.double(c(ncol(points), k, is_own * batch[1L]))
    lists <- NULL
    for (chunk in chunks) {
      # In their own order, sorted points would each be nearer than all before.
      mixed <- order((grid(0, chunk[2L], 1, points) * (sqrt(5) - 1) / 2) %% 1)
      other <- screening_form(chosen_rows(run_of_rows(points, chunk, type), mixed), frame)
      found <- native(.Call(
        wrap__neighbours_search, own, other, mixed + (chunk[1L] - 1), shape, frame$scale
      ))
      lists <- if (is.null(lists)) found else merged_lists(lists, found, k)
    }
    lists
  }
  batches <- lapply(row_runs(queries, point_bytes + 100 * k + 700), of_batch)
  lapply(1:2, function(at) stacked(lapply(batches, `[[`, at)))
}

# The first row and the count of each of some runs, whose work takes `row_bytes` for a row.
row_runs <- function(x, row_bytes) {
  count <- min(nrow(x), ceiling(2^32 / row_bytes))
  while (count > 128 && needs_tiles(filled(0, "double", count, x), 3 * row_bytes / 8)) {
    count <- ceiling(count / 2)
  }
  lapply(seq(1, nrow(x), count), function(first) c(first, min(count, nrow(x) - first + 1)))
}

run_of_rows <- function(x, run, type) {
  values <- view(x, run[1L] - 1, c(run[2L], ncol(x)), c(1, nrow(x)))
  gpu_eval(shaped(as_device_vector(values, type), run[2L], ncol(x)))
}

merged_lists <- function(first, second, k) {
  count <- length(first[[1L]]) / k
  both <- Map(function(...) stacked(list(...), c(k, k), count), first, second)
  places <- view(order_lines(both, c(1, 2 * k, count)), 0, c(k, count), c(1, 2 * k))
  positions <- places + grid(0, c(k, count), c(0, 2 * k), places)
  lapply(both, function(values) gpu_eval(take(values, positions)))
}

# The screen works in floats, on `scale * x - origin`. Any scale and origin give the same answer.
# These keep squares within the range of floats, and most points near zero whatever the outliers.
screening_frame <- function(points, bound) {
  scale <- 2^min(40 - bound, 900)
  shape <- c(min(nrow(points), 255), ncol(points))
  sample <- view(points, 0, shape, c(nrow(points) %/% shape[1L], nrow(points)))
  medians <- view(sort_lines(sample, c(1, shape)), shape[1L] %/% 2, shape[2L], shape[1L])
  # A bound on the error of a product, as a share of the two squared lengths.
  error <- 2 * expm1((ncol(points) + 6) * 2^-24)
  if (error > 0.5) {
    scale <- 0
  }
  origin <- gpu_eval(as_device_vector(medians, "double") * scale)
  list(scale = scale, origin = origin, share = max(1 - error, 0))
}

# The coordinates, and terms whose product for a query a and a point b is
# share * (|a|^2 + |b|^2) - 2 a'b. Even with its rounding errors, that is at most |a - b|^2.
screening_form <- function(x, frame, is_query = FALSE) {
  moved <- as_device_vector(x, "double") * frame$scale - view(frame$origin, 0, dim(x), c(0, 1))
  squares <- frame$share * reduce_lines(moved^2, c(dim(x), 1), "sum")
  ones <- filled(1, "double", nrow(x), x)
  terms <- if (is_query) list(-2 * moved, squares, ones) else list(moved, ones, squares)
  list(x, stacked(lapply(terms, as_device_vector, "float")))
}
