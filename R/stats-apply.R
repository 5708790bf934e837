# apply(), as one batched run (see batched-run.R).

apply_to_lines <- function(X, MARGIN, FUN, ..., simplify = TRUE) { # nolint: object_name_linter.
  fun <- match.fun(FUN)
  name <- if (nargs() == 3L && is_real_margin(X, MARGIN)) statistic_name(fun)
  if (!is.null(name)) {
    return(margin_summary(X, MARGIN, name))
  }
  kept <- if (is_operand(X) || is.complex(X)) plain_margin(X, MARGIN)
  result <- if (all(!is.null(kept), is_operand(X), isTRUE(simplify))) {
    unless_refused(line_results(run_batched(margin_batch(X, kept), fun, dots_of(...))))
  }
  if (!is.null(result)) {
    with_attributes(result$values, applied_attributes(X, kept, length(result$values), result$names))
  } else if (!are_worth_slicing(length(X), prod(dim_of(X)[kept], length(kept) > 0L))) {
    apply(fall_back(X, "apply"), as_host(MARGIN), fun, ..., simplify = simplify)
  } else if (isTRUE(simplify) && is_long_apply(X, kept, fun)) {
    apply_in_loop(X, kept, fun, ...)
  } else {
    by_slices("apply")(X, as_host(MARGIN), fun, ..., simplify = simplify)
  }
}

# The commonest calls need no batch: one statistic of the rows or columns of a matrix of doubles.

is_real_margin <- function(x, margin) {
  dim <- dim_of(x)
  is.double(x) && length(dim) == 2L && all(dim > 0L) && is_plain_number(margin) &&
    any(margin == 1:2, na.rm = TRUE)
}

# Under each name, the version of R's function that was last seen: a mask, say, or a copy.
seen_statistics <- new.env(parent = emptyenv())

# NULL unless `fun` is one of those statistics.
statistic_name <- function(fun) {
  for (name in names(seen_statistics)) {
    if (identical(fun, seen_statistics[[name]])) {
      return(name)
    }
  }
  if (!isS4(fun) && (is.primitive(fun) || is_package_code(environment(fun)))) {
    statistics <- list(
      max = max, min = min, sum = sum, prod = prod, mean = mean, var = own_function("var"),
      sd = own_function("sd")
    )
    name <- name_among(plain_function(fun), statistics)
    if (!is.null(name)) seen_statistics[[name]] <- fun
    name
  }
}

margin_summary <- function(x, margin, name) {
  dim <- dim_of(x)
  extents <- if (margin == 1) c(dim, 1L) else c(1L, dim)
  values <- reduce_lines(x, extents, if (name == "sd") "var" else name)
  if (name == "sd") values <- sqrt(values)
  if (type_of(x) == "float") values <- as_device_vector(values, "float")
  named_by(values, dimnames_of(x)[[margin]])
}

# The `values` of one line after another, and the `names` that they share.
line_results <- function(parts) {
  results <- lapply(parts, function(part) evened(part$result))
  width <- common_width(results)
  if (is.null(width) || width == 0) refuse()
  names <- if (width > 1) unique(lapply(results, names_in_line))
  shared <- if (length(names) == 1L && is.character(names[[1L]])) names[[1L]]
  list(values = merged_lines(results, parts, width), names = shared)
}

# The dimensions that `margin` keeps, or NULL for a case that is left to base R.
plain_margin <- function(x, margin) {
  dim <- dim_of(x)
  if (is.null(dim)) {
    stop_argument("dim(X) must have a positive length")
  }
  if (is.numeric(margin) && isTRUE(all(margin < 0))) {
    # R shapes its result by the number of margins that are named, not by that of those left.
    if (!is.matrix(x) || !isTRUE(as_host(margin) %in% -2:-1)) {
      return(NULL)
    }
    margin <- 3L + margin
  }
  kept <- margin_numbers(x, margin)
  if (all(dim > 0L, length(kept) > 0L, !has_repeats(kept))) kept
}

# An array as one line for each combination of the dimensions `kept`.
margin_batch <- function(x, kept) {
  dim <- dim_of(x)
  along <- seq_along(dim)[-kept]
  names <- if (length(along) == 1L) dimnames_of(x)[[along]]
  before <- kept < c(along, Inf)[1L]
  values <- as_device_vector(x)
  if (is.unsorted(kept) || any(along - along[1L] >= length(along))) {
    values <- view(values, 0, dim[c(kept, along)], strides(dim)[c(kept, along)])
    before <- TRUE
  }
  set <- line_set(prod(dim[kept[before]]), prod(dim[kept[!before]]), values)
  shape <- if (length(along) > 1L) {
    extents <- if (is.null(names(dim))) dim[along] else NA
    list(dim = extents, dimnames = fixed_labels(dimnames_of(x)[along]))
  }
  batch(values, even_lines(set, prod(dim[along])), fixed_labels(names), shape)
}

margin_attributes <- function(x, kept) {
  if (length(kept) == 1L) {
    names <- dimnames_of(x)[[kept]]
    if (!is.null(names)) list(names = names)
  } else {
    list(dim = dim_of(x)[kept], dimnames = dimnames_of(x)[kept])
  }
}

# Of a result with `size` values in all. Where a line gives several, they form the first dimension.
applied_attributes <- function(x, kept, size, names) {
  dim <- dim_of(x)[kept]
  if (size == prod(dim)) {
    return(margin_attributes(x, kept))
  }
  all_names <- dimnames_of(x)
  first <- list(names)
  along <- if (length(kept) < length(all_names)) all_names[-kept][1L]
  if (isTRUE(nzchar(names(along))) && length(along[[1L]]) == length(names)) {
    names(first) <- names(along)
  }
  dimnames <- c(first, all_names[kept] %or% vector("list", length(kept)))
  is_named <- !is.null(names(dimnames)) || any(lengths(dimnames) > 0L)
  list(dim = c(as.integer(size / prod(dim)), dim), dimnames = if (is_named) dimnames)
}
