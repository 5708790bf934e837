# What accelerated code needs for sparse matrices: Matrix's functions that are not generic, and its
# slots.

# Each shortcut takes a list of the arguments that were `given`, of which one at least is on the
# device. It gives NULL to leave the call to Matrix.

drop0_shortcut <- function(given) {
  if (is_sparse(given[["x"]])) do.call(drop0, given)
}

diagonal_shortcut <- function(given) {
  x <- given[["x"]]
  count <- if (is.null(given[["n"]])) length(x) else check_extent(as_count(given[["n"]], "n"))
  if (is_operand(x) && length(x) > 0L && is.null(given[["names"]])) {
    numbers <- counting(count, x)
    from_cells(list(numbers, numbers), recycled(x, count), c(count, count))
  }
}

conversion_shortcut <- function(given) {
  x <- given[["data"]]
  is_asked <- length(given) == 2L && isTRUE(given[["sparse"]])
  if (is_sparse(x) && (is_asked || length(given) == 1L)) {
    x
  } else if (is_asked && is_operand(x)) {
    dense_to_sparse(as.matrix(x))
  }
}

listing_shortcut <- function(given) {
  is_known <- all(is.element(names(given), names(formals(listed_sparse))))
  places <- given[is.element(names(given), c("i", "j", "p"))]
  if (is_known && length(places) == 2L && are_operands(c(places, list(given[["x"]])))) {
    do.call(listed_sparse, given)
  }
}

matrix_shortcuts <- list(
  drop0 = drop0_shortcut, Diagonal = diagonal_shortcut, Matrix = conversion_shortcut,
  sparseMatrix = listing_shortcut
)

# `copy` is the accelerated copy of `fun`.
with_matrix_shortcut <- function(copy, fun) {
  home <- environment(fun)
  is_it <- function(name) identical(fun, home[[name]])
  is_matrix <- isNamespace(home) && getNamespaceName(home) == "Matrix"
  name <- if (is_matrix) Find(is_it, names(matrix_shortcuts))
  if (is.null(name)) {
    return(copy)
  }
  attempt <- as.call(list(matrix_shortcut, name, names(formals(fun))))
  with_test(copy, bquote(!is.null(.sparse <- .(attempt))), quote(.sparse))
}

# A package's code may need Matrix's own classes, so only the user's makes a matrix on the device.
matrix_shortcut <- function(name, arguments) {
  frame <- parent.frame()
  given <- mget(given_names(frame, arguments), frame)
  is_wanted <- name == "drop0" || !is_package_code(parent.frame(2L))
  result <- if (is_wanted && any(vapply(given, is_gpu, NA))) matrix_shortcuts[[name]](given)
  if (is.null(result)) {
    list2env(lapply(Filter(is_gpu, given), fall_back, name), frame)
  }
  result
}

# sparseMatrix(), given two of `i`, `j` and `p`.
listed_sparse <- function(i = NULL, j = NULL, p = NULL, x = NULL, dims = NULL, dimnames = NULL,
                          index1 = TRUE) {
  like <- Find(is_gpu, list(i, j, p, x))
  cells <- lapply(list(i, j), function(own) {
    if (!is.null(own)) as_device_vector(own, "integer", like) + !as_flag(index1, "index1")
  })
  count <- max(lengths(cells))
  if (!is.null(p)) {
    cells[[if (is.null(i)) 1L else 2L]] <- line_of_each(checked_bounds(p, count, like), count)
  }
  dim <- listed_dim(cells, dims)
  if (!is.null(x) && count > 0 && (length(x) == 0L || length(x) > count)) {
    stop_argument("'length(x)' must be from 1 to 'length(i)'")
  }
  values <- recycled(as_device_vector(x %or% TRUE, like = like), count)
  `dimnames<-`(from_cells(cells, values, dim, is_pattern = is.null(x)), dimnames)
}

checked_bounds <- function(p, count, like) {
  bounds <- trunc(as_device_vector(p, "double", like))
  is_valid <- identical(gather(bounds, c(1, length(bounds))), c(0, count)) &&
    isTRUE(all(line_lengths(bounds) >= 0))
  if (!is_valid) {
    stop_argument("'p' must be a nondecreasing vector from 0 to the number of entries")
  }
  bounds
}

listed_dim <- function(cells, dims) {
  is_valid <- function(own) isTRUE(all(own >= 1L))
  if (length(cells[[1L]]) != length(cells[[2L]]) || !all(vapply(cells, is_valid, NA))) {
    stop_argument("'i' and 'j' must have one length, and no NA or index below the first")
  }
  least <- vapply(cells, function(own) max(extremes(own), 0), 0)
  dims <- as_host(dims) %or% least
  if (!is.numeric(dims) || length(dims) != 2L || !isTRUE(all(dims >= least))) {
    stop_argument("'dims' must contain all (i,j) pairs")
  }
  check_extent(dims)
}

# A slot of the dgCMatrix that `x` stands for, or of the dgeMatrix if it is dense.
matrix_slot <- function(x, name) {
  if (!is_sparse(x)) {
    return(switch(name,
      x = as_device_vector(x), Dim = dim(x), Dimnames = dimnames(x) %or% list(NULL, NULL),
      stop_argument("a dense matrix on the device has no slot `", name, "`.")
    ))
  }
  if (!is.element(name, c("Dim", "Dimnames", "factors"))) check_general_slots(x)
  switch(name,
    i = layout_of(x, 2L)$indices - 1L,
    p = as_device_vector(layout_of(x, 2L)$bounds, count_type(entry_count(x))),
    x = as_device_vector(layout_of(x, 2L)$values),
    factors = list(),
    base_rules(methods::slot(x, name))
  )
}

has_matrix_slots <- function(x) {
  is_sparse(x) || is_gpu(x) && is.matrix(x)
}

check_general_slots <- function(x) {
  class <- attr(x, "uploaded_as")
  if (!is.null(class)) {
    stop_argument(
      "this matrix was uploaded as a ", class, ", whose slots the device does not keep. ",
      "For those of a dgCMatrix, upload as(as(x, \"generalMatrix\"), \"CsparseMatrix\")."
    )
  }
}

# For a test of whether `x` has one of the `classes`. A sparse matrix answers as its host copy.
tested_for <- function(x, classes = NULL) {
  is_own <- is.character(classes) && any(classes == "gpuvec_sparse")
  if (is_sparse(x) && !is_own) empty_on_host(x) else x
}

with_matrix_slot <- function(x, name, value) {
  if (name == "Dimnames") {
    return(`dimnames<-`(x, value))
  }
  check_general_slots(x)
  if (name != "x" || !is_operand(value) || length(value) != entry_count(x)) {
    stop_argument(
      "a sparse matrix on the device takes only new Dimnames, or as many values as it has in `x`."
    )
  }
  if (x@margin == 1L) x <- new_sparse(layout_of(x, 2L), x@Dim, x@Dimnames)
  values <- as_device_vector(value, sparse_type(value), x@bounds)
  derived(x, values = values, other_values = new_cache(), is_pattern = FALSE)
}
