# The attributes of the result of a binary operation, as ?Arithmetic and ?Comparison give them.

recycled_length <- function(x_length, y_length) {
  if (x_length == 0L || y_length == 0L) 0L else max(x_length, y_length)
}

# Names, or dimensions and their names. `x_dim` and `y_dim` let arithmetic ignore an operand's.
operator_shape <- function(x, y, x_dim = dim(x), y_dim = dim(y)) {
  if (!is.null(x_dim) && !is.null(y_dim) && !identical(as.vector(x_dim), as.vector(y_dim))) {
    stop_argument("non-conformable arrays")
  }
  size <- check_recycling(length(x), length(y))
  dim <- if (is.null(x_dim)) y_dim else x_dim
  if (!is.null(dim)) {
    array_shape(dim, size, dimnames(x), dimnames(y))
  } else if (!is.array(x) && !is.array(y)) {
    list(names = first_names(size, x, y))
  }
}

check_recycling <- function(x_length, y_length) {
  size <- recycled_length(x_length, y_length)
  if (size > 0L && size %% min(x_length, y_length) != 0L) {
    warn_shape("longer object length is not a multiple of shorter object length")
  }
  size
}

first_names <- function(size, x, y) {
  Find(function(names) !is.null(names) && length(names) == size, list(names(x), names(y)))
}

array_shape <- function(dim, size, x_dimnames, y_dimnames) {
  if (prod(dim) == size) {
    return(list(dim = dim, dimnames = if (is.null(x_dimnames)) y_dimnames else x_dimnames))
  }
  if (size > 0L) {
    stop_argument(
      sprintf("dims [product %.0f] do not match the length of object [%.0f]", prod(dim), size)
    )
  }
  list()
}

# Arithmetic also keeps the other attributes of each operand that is as long as the result.
arithmetic_attributes <- function(x, y) {
  shape <- operator_shape(
    x, y, effective_dim(x, y, "array-vector"), effective_dim(y, x, "vector-array")
  )
  size <- recycled_length(length(x), length(y))
  if (size == 0L && is.null(names(x))) {
    shape[["names"]] <- NULL
  }
  others <- list()
  for (operand in list(y, x)) {
    if (length(operand) == size) {
      own <- own_attributes(operand)
      own <- own[!names(own) %in% shape_names]
      others[names(own)] <- own
    }
  }
  c(shape, others)
}

# Against a vector, arithmetic takes an array of one element as a scalar.
effective_dim <- function(x, other, order) {
  if (is.null(dim(x)) || length(x) != 1L || !is.null(dim(other)) || length(other) == 1L) {
    return(dim(x))
  }
  if (length(other) > 0L) {
    warn_shape(
      "Recycling array of length 1 in ", order, " arithmetic is deprecated.\n",
      "  Use c() or as.vector() instead."
    )
  }
  NULL
}

# round(), signif() and log() take all the attributes of the first operand that is long enough.
two_argument_attributes <- function(x, y) {
  size <- recycled_length(length(x), length(y))
  if (length(x) == size) own_attributes(x) else if (size > 0L) own_attributes(y)
}
