# Summaries of a sparse matrix: of the whole, by row or column, and by group.

Summary.gpuvec_sparse <- function(..., na.rm = FALSE) {
  # One zero stands for all that are not stored.
  parts <- lapply(list(...), function(x) {
    if (!is_sparse(x)) {
      return(list(x))
    }
    c(list(x@values), if (entry_count(x) < length(x)) list(zero_of(x)))
  })
  do.call(.Generic, c(unlist(parts, FALSE), na.rm = na.rm))
}

anyNA.gpuvec_sparse <- function(x, recursive = FALSE) {
  anyNA(x@values)
}

mean.gpuvec_sparse <- function(x, trim = 0, na.rm = FALSE, ...) {
  if (!identical(trim, 0)) {
    return(mean(as.matrix(x), trim, na.rm, ...))
  }
  missing <- if (as_flag(na.rm, "na.rm")) sum(is.na(x@values)) else 0
  sum(as_device_vector(x@values, "double"), na.rm = na.rm) / (length(x) - missing)
}

count_nonzero <- function(x, na.counted = NA) {
  stored <- x@values != 0
  if (is.na(na.counted)) sum(stored) else sum(select(is.na(stored), na.counted, stored))
}

# The statistics of a line that need no dense copy. Each takes a function that reduces the stored
# values, how many of those count, and how many zeros there are besides.
line_statistics <- list(
  sum = function(reduce, stored, zeros) reduce("sum"),
  mean = function(reduce, stored, zeros) reduce("sum") / (stored + zeros),
  max = function(reduce, stored, zeros) with_zeros("pmax", reduce("max"), zeros),
  min = function(reduce, stored, zeros) with_zeros("pmin", reduce("min"), zeros),
  var = function(reduce, stored, zeros) {
    # The squares about the mean of the stored values, and those between that mean and zero.
    mean <- select(stored > 0, reduce("mean"), 0)
    squares <- select(stored > 1, reduce("var") * (stored - 1), 0 * mean)
    count <- stored + zeros
    squares <- squares + mean * (mean * (stored * zeros / count))
    select(count < 2 | is.na(reduce("anyNA")), NA, squares / (count - 1))
  },
  sd = function(...) sqrt(line_statistics$var(...))
)

with_zeros <- function(name, extreme, zeros) {
  select(zeros > 0, operate(name, extreme, 0, FALSE), extreme)
}

line_statistic <- function(x, margin, name, na.rm) {
  layout <- layout_of(x, margin)
  reduce <- function(name) reduce_compressed(layout$values, layout$bounds, name, na.rm)
  lengths <- function() line_lengths(layout$bounds)
  present <- function() reduce_compressed(!is.na(layout$values), layout$bounds, "sum")
  values <- line_statistics[[name]](
    reduce, stored = if (na.rm) present() else lengths(), zeros = x@Dim[3L - margin] - lengths()
  )
  is_count <- is.logical(layout$values) && is.element(name, c("sum", "min", "max"))
  values <- as_device_vector(values, if (is_count) "integer" else real_type(layout$values))
  named_by(values, x@Dimnames[[margin]])
}

sparse_margin <- function(margin, name) {
  function(x, na.rm = FALSE, dims = 1, ...) {
    if (as_count(dims, "dims") != 1) {
      stop_argument("invalid 'dims'")
    }
    if (...length() > 0L && !identical(list(...), list(sparseResult = FALSE))) {
      generic <- paste0(c("row", "col")[margin], if (name == "sum") "Sums" else "Means")
      return(call_on_host(generic, x, na.rm, dims, ...))
    }
    line_statistic(x, margin, name, as_flag(na.rm, "na.rm"))
  }
}

# Any other function gets a dense copy, as in R.
apply_to_sparse <- function(X, MARGIN, FUN, ..., simplify = TRUE) { # nolint: object_name_linter.
  fun <- plain_function(match.fun(FUN))
  name <- Find(function(name) identical(fun, plain_function(get(name))), names(line_statistics))
  is_usual <- ...length() == 0L || identical(...names(), "na.rm")
  if (!all(!is.null(name), is_usual, is_one_margin(MARGIN), X@Dim > 0L, isTRUE(simplify))) {
    return(apply_to_lines(as.matrix(X), MARGIN, FUN, ..., simplify = simplify))
  }
  line_statistic(X, as.integer(MARGIN), name, ...length() > 0L && as_flag(..1, "na.rm"))
}

is_one_margin <- function(margin) {
  is.numeric(margin) && isTRUE(margin %in% 1:2)
}

rowsum.gpuvec_sparse <- function(x, group, reorder = TRUE, na.rm = FALSE, ...) {
  if (length(group) != x@Dim[1L]) {
    stop_argument("incorrect length for 'group'")
  }
  groups <- summed_groups(group, reorder, x@bounds)
  layout <- layout_of(x)
  cells <- cells_of(layout)
  cells[[1L]] <- take(as_device_vector(groups$codes, "integer", x@bounds), cells[[1L]])
  values <- as_device_vector(layout$values, real_type(layout$values))
  if (as_flag(na.rm, "na.rm")) values <- select(is.na(values), 0, values)
  dimnames <- list(groups$labels, x@Dimnames[[2L]])
  as.matrix(from_cells(cells, values, c(length(groups$labels), x@Dim[2L]), dimnames))
}

sparse_norm <- function(x, type = "O", ...) {
  kind <- toupper(substr(check_string(type[1L], "type"), 1L, 1L))
  if (kind == "2") {
    return(call_on_host("norm", x, type))
  }
  of_margin <- function(margin) max(line_statistic(abs(x), margin, "sum", FALSE), 0)
  switch(EXPR = kind,
    O = ,
    `1` = of_margin(2L),
    I = of_margin(1L),
    M = max(abs(x@values), 0),
    E = ,
    `F` = if (entry_count(x) > 0) norm(as.matrix(x@values + 0), "F") else 0,
    stop_argument("argument type[1]='", type[1L], "' must be one of 'M','1','O','I','F','E' or '2'")
  )
}

# As all.equal() judges a matrix and its transpose.
isSymmetric.gpuvec_sparse <- function(object, tol = 100 * .Machine$double.eps, ...) {
  names <- object@Dimnames
  checks_names <- !isFALSE(list(...)$checkDN) && !isFALSE(list(...)$check.attributes)
  if (object@Dim[1L] != object@Dim[2L] || checks_names && !identical(names[[1L]], names[[2L]])) {
    return(FALSE)
  }
  both <- aligned(lapply(list(object, shallow_transpose(object)), layout_of), object@Dim)$values
  differs <- !operate("identical", both[[1L]], both[[2L]])
  total <- function(values) sum(select(differs, abs(values + 0), 0))
  size <- total(both[[1L]]) / sum(differs)
  error <- total(both[[1L]] - both[[2L]]) / sum(differs)
  !any(differs) || isTRUE(error / (if (isTRUE(size > tol)) size else 1) < tol)
}
