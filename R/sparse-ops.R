# Elementwise work on sparse matrices. What keeps zeros works on the values alone, and the rest is
# done on a dense copy.

sparse_operator <- function(name, x, y, fun = operator_named(name)) {
  operands <- sparse_operands(x %or% logical(), y %or% logical())
  if (is.null(operands)) {
    refuse_non_numbers(x, y, "non-numeric argument to binary operator")
    return(call_on_host(name, x, y))
  }
  x <- operands[[1L]]
  y <- operands[[2L]]
  if (!is_sparse(y)) {
    sparse_with_dense(x, y, fun, name, FALSE)
  } else if (!is_sparse(x)) {
    sparse_with_dense(y, x, function(a, b) fun(b, a), name, TRUE)
  } else {
    sparse_with_sparse(x, y, fun, name)
  }
}

# pmin() or pmax(). As in R, the result has the shape of the first operand.
sparse_extreme <- function(name, operands, na.rm) {
  extreme <- function(...) get(name)(..., na.rm = na.rm)
  if (!is_sparse(operands[[1L]])) {
    like <- Find(is_sparse, operands)
    return(do.call(extreme, lapply(operands, function(x) densified(beside_sparse(x, like)))))
  }
  Reduce(function(x, y) {
    if (is_sparse(x) || is_sparse(y)) sparse_operator(name, x, y, extreme) else extreme(x, y)
  }, operands)
}

# Matrix does arithmetic on logicals in doubles.
operator_named <- function(name) {
  fun <- baseenv()[[name]]
  if (!is.element(name, arithmetic_operators)) {
    return(fun)
  }
  real <- function(x) if (is.double(x)) x else x + 0
  function(a, b) fun(real(a), real(b))
}

zero_of <- function(x) {
  vector(typeof(x@values), 1L)
}

check_conformable <- function(x, y) {
  if (!identical(dim(x), dim(y))) {
    stop_argument("non-conformable arrays")
  }
}

# `fun` takes the sparse operand first. The names come from the one that the user wrote first.
sparse_with_dense <- function(x, other, fun, name, is_swapped) {
  is_matrix <- length(dim_of(other)) > 1L
  if (is_matrix) check_conformable(x, other)
  names <- list(dense_dimnames(x@Dimnames), if (is_matrix) dimnames_of(other))
  if (is_swapped) names <- rev(names)
  names <- names[[1L]] %or% names[[2L]]
  other <- if (is_gpu(other)) as_device_vector(other) else as.vector(other)
  count <- length(other)
  if (!keeps_zeros(x, other, fun, name, is_matrix)) {
    return(fun(`dimnames<-`(as.matrix(x), names), other))
  }
  if (count > 1L) other <- as_device_vector(other, like = x@bounds)
  result <- with_values(x, function(layout) fun(layout$values, at_entries(other, layout, x@Dim)))
  with_slots(result, Dimnames = names %or% list(NULL, NULL))
}

# Matrix leaves the zeros of a matrix that it scales, even beside NA and Inf, unless an eighth of
# the factors are such. Scripts rely on that for the empty rows in x * (1 / rowSums(x)).
keeps_zeros <- function(x, other, fun, name, is_matrix) {
  count <- length(other)
  if (count == 0L || count > max(length(x), 1) || length(x) %% count != 0) {
    return(FALSE)
  }
  if (name == "*" && !is_matrix) {
    return(as_host(sum(is.finite(other)) > 7 / 8 * count))
  }
  keeps <- function() is_all_zero(suppressWarnings(fun(zero_of(x), other)))
  # Where these give zero for a zero, they do so for all values near `other`.
  if (is.element(name, c("*", "/", "^", "%%"))) untaped(keeps()) else keeps()
}

# What a vector that is recycled down the columns has at each entry.
at_entries <- function(values, layout, dim) {
  count <- length(values)
  if (count == 1L) {
    values
  } else if (dim[1L] %% count == 0) {
    take(recycled(values, dim[1L]), cells_of(layout)[[1L]])
  } else {
    take(values, (positions_in_matrix(layout, dim) - 1) %% count + 1)
  }
}

sparse_with_sparse <- function(x, y, fun, name) {
  check_conformable(x, y)
  if (!is_all_zero(fun(zero_of(x), zero_of(y)))) {
    return(fun(as.matrix(x), as.matrix(y)))
  }
  names <- dense_dimnames(x@Dimnames) %or% y@Dimnames
  if (x@margin == y@margin && identical(x@other_pattern, y@other_pattern)) {
    result <- with_values(x, function(own) fun(own$values, layout_of(y, own$margin)$values))
    return(with_slots(result, Dimnames = names))
  }
  layouts <- list(layout_of(x), layout_of(y, x@margin))
  counts <- line_lengths(x@bounds) + line_lengths(layouts[[2L]]$bounds)
  layout <- in_runs_of_lines(layouts, counts, function(own, count) {
    both <- aligned(own, replace(x@Dim, x@margin, count))
    values <- fun(both$values[[1L]], both$values[[2L]])
    layout <- c(both$layout, values = list(gpu_eval(as_device_vector(values, sparse_type(values)))))
    # As in Matrix, an entry that is not stored wins over NA and Inf.
    if (is.element(name, c("*", "&"))) kept_entries(layout, both$is_shared) else layout
  })
  made_from(new_sparse(layout, x@Dim, names), x, y)
}

# A `layout` for the entries of either of two `layouts`, the `values` of both there, and which
# `is_shared`.
aligned <- function(layouts, dim) {
  x <- layouts[[1L]]
  y <- layouts[[2L]]
  cells <- Map(function(a, b) stacked(list(a, b)), cells_of(x), cells_of(y))
  sorted <- sorted_cells(cells, dim, x$margin)
  first <- last <- counting(length(cells[[1L]]), x$bounds)
  if (!is.null(sorted$order)) {
    first <- take(sorted$order, line_starts(sorted$runs) + 1)
    last <- take(sorted$order, line_ends(sorted$runs))
  }
  # The sort is stable, so of two equal cells that of `x` is the first.
  count <- length(x$values)
  values <- list(
    select(first <= count, take(x$values, first), FALSE),
    select(last > count, take(y$values, operate("pmax", last - count, 1, FALSE)), FALSE)
  )
  layout <- sorted[c("margin", "bounds", "indices")]
  list(layout = layout, values = values, is_shared = first != last)
}

# A function of one element. `...` are single values.
sparse_map <- function(x, fun, ...) {
  if (any(lengths(list(...)) != 1L) || !is_all_zero(suppressWarnings(fun(zero_of(x), ...)))) {
    return(fun(as.matrix(x), ...))
  }
  with_values(x, function(layout) fun(layout$values, ...))
}

Math.gpuvec_sparse <- function(x, ...) {
  fun <- baseenv()[[.Generic]]
  if (is.element(.Generic, scans)) fun(as.matrix(x) + 0) else sparse_map(x, fun, ...)
}

# The method of is.na() and its kin, and of `!`.
test_sparse <- function(x) {
  sparse_map(x, baseenv()[[.Generic]])
}

sweep_sparse <- function(x, MARGIN, STATS, FUN = "-", # nolint: object_name_linter.
                         check.margin = TRUE, ...) {
  fun <- match.fun(FUN)
  name <- Find(function(name) identical(fun, baseenv()[[name]]), arithmetic_operators)
  is_usual <- all(!is.null(name), ...length() == 0L, is_one_margin(MARGIN), is_operand(STATS))
  if (!is_usual || length(STATS) != x@Dim[MARGIN]) {
    return(sweep(densified(x), MARGIN, densified(STATS), fun, check.margin, ...))
  }
  turn <- if (MARGIN == 1) identity else t
  turn(sparse_operator(name, turn(x), as_device_vector(STATS, like = x@bounds)))
}

densified <- function(x) {
  if (is_sparse(x)) as.matrix(x) else x
}

scale.gpuvec_sparse <- function(x, center = TRUE, scale = TRUE) {
  if (!isFALSE(center) || !is_operand(scale)) {
    return(scale.gpuvec(as.matrix(x), center, scale))
  }
  counts <- function() nrow(x) - colSums(is.na(x))
  scale <- column_values(scale, x, "scale", sqrt(colSums(x^2, TRUE) / pmax(counts() - 1, 1)))
  if (!is.null(scale)) x <- sweep_sparse(x, 2L, scale, "/")
  `attr<-`(x, "scaled:scale", as_plain(scale))
}

drop0 <- function(x, tol = 0, ...) {
  if (!is_sparse(x)) {
    return(load_matrix()$drop0(fall_back(x, "drop0"), tol, ...))
  }
  tol <- as_number(tol, "tol")
  filtered_sparse(x, function(layout) {
    if (tol > 0) !is_true(abs(layout$values) <= tol) else is_nonzero(layout$values)
  })
}

Diagonal <- function(n, x = NULL, ...) { # nolint: object_name_linter.
  given <- c(if (!missing(n)) list(n = n), list(x = x, ...))
  result <- if (is_gpu(x) && ...length() == 0L) diagonal_shortcut(given)
  result %or% do.call("Diagonal", lapply(given, fall_back, "Diagonal"), envir = load_matrix())
}

# The entries from diagonal `lowest` to diagonal `highest`.
sparse_band <- function(x, lowest, highest) {
  ends <- c(as_number(lowest, "k"), as_number(highest, "k"))
  filtered_sparse(x, function(layout) {
    cells <- cells_of(layout)
    offsets <- cells[[2L]] - cells[[1L]]
    offsets >= ends[1L] & offsets <= ends[2L]
  })
}
