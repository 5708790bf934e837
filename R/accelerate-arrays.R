# The functions that make and convert arrays, for accelerated code. They keep device data on the
# device.

# Up to this many elements, a plain result is of more use than one on the device.
small_array <- 4096

# A vector of the same values, and no attributes.
converter <- function(type) {
  function(x, ...) {
    values <- native(.Call(wrap__arrange_flat, x, least_kept(), type))
    if (is.null(values)) as.vector(as_host(x), type) else values
  }
}

as_vector_on_device <- function(x, mode = "any") {
  values <- native(.Call(wrap__arrange_flat, x, least_kept(), mode))
  if (!is.null(values)) {
    return(values)
  }
  if (identical(mode, "list") && has_traced_elements(x)) {
    return(`names<-`(listed_elements(x), names(x)))
  }
  as.vector(if (length(x) <= 1L) as_host(x) else fall_back(x, "as.vector"), mode)
}

has_traced_elements <- function(x) {
  is_tracing() && (is_traced(x) || is_active(x))
}

# head() or tail(), by R's own method for what `x` would be.
end_of <- function(name) {
  function(x, ...) {
    method <- paste0(name, if (is.null(dim(x))) ".default" else ".array")
    part <- namespace_copy(asNamespace("utils"), method)(x, ...)
    if (length(part) > small_array) part else as_plain(part)
  }
}

matrix_on_device <- function(data = NA, nrow = 1, ncol = 1, byrow = FALSE, dimnames = NULL) {
  values <- native(.Call(
    wrap__arrange_matrix, data, least_kept(), list(nrow, ncol), !c(missing(nrow), missing(ncol)),
    byrow
  ))
  if (!is.null(values)) {
    return(if (is.null(dimnames)) values else with_dimnames(values, dimnames))
  }
  given <- c("data", "nrow"[!missing(nrow)], "ncol"[!missing(ncol)], "byrow", "dimnames")
  arguments <- mget(given)
  if (length(data) < least_kept() || !is_operand(data)) {
    return(do.call(call_on_host, c("matrix", arguments)))
  }
  for (extent in intersect(c("nrow", "ncol"), given)) {
    arguments[[extent]] <- leading_count(arguments[[extent]], extent)
  }
  do.call(gpu_matrix, arguments)
}

array_on_device <- function(data = NA, dim = length(data), dimnames = NULL) {
  values <- native(.Call(wrap__arrange_array, data, least_kept(), dim))
  if (!is.null(values)) {
    return(if (is.null(dimnames)) values else with_dimnames(values, dimnames))
  }
  is_kept <- is_operand(data) && length(data) >= least_kept()
  if (!is_kept || !holds_numbers(dim) || !isTRUE(all(dim > 0))) {
    return(call_on_host("array", data, dim, dimnames))
  }
  shape <- `names<-`(check_extent(trunc(as_host(dim))), names(dim))
  values <- recycled(as_device_vector(data), check_length(prod(shape)))
  base_rules(with_attributes(values, list(dim = shape, dimnames = dimnames)))
}

unlist_on_device <- function(x, recursive = TRUE, use.names = TRUE) {
  if (!is.list(x)) {
    return(x)
  }
  parts <- unclass(x)
  nested <- vapply(parts, function(part) typeof(part) == "list", NA)
  if (isFALSE(recursive) && any(nested)) {
    parts[!nested] <- lapply(parts[!nested], fall_back, "unlist")
    return(unlist(parts, FALSE, use.names))
  }
  has_names <- !isFALSE(use.names) && any_names(parts)
  # Names of several levels are R's to join.
  if (!has_names) parts[nested] <- lapply(parts[nested], unlist_on_device, TRUE, use.names)
  if (!are_device_parts(parts)) {
    return(unlist(as_compared(x, function(x) fall_back(x, "unlist")), recursive, use.names))
  }
  stand_in <- function(x) `names<-`(raw(length(x)), names(x))
  values <- do.call(c.gpuvec, c(unname(parts), use.names = FALSE))
  named_by(values, if (has_names) names(unlist(lapply(parts, stand_in))))
}

are_device_parts <- function(parts) {
  are_operands(parts) && any(vapply(parts, is_gpu, NA)) && any(lengths(parts) >= least_kept())
}

any_names <- function(x) {
  !is.null(names(x)) || typeof(x) == "list" && any(vapply(x, any_names, NA))
}

# row() or col().
numbers_along <- function(side) {
  function(x, as.factor = FALSE) {
    if (!is.matrix(x) || !isFALSE(as.factor) || length(x) == 0L) {
      return(list(row, col)[[side]](positions(x), as.factor))
    }
    numbers <- grid(1, dim(x), 1:2 == side, x)
    shaped(as_device_vector(numbers, "integer"), nrow(x), ncol(x))
  }
}

# upper.tri() or lower.tri().
triangle_of <- function(sign) {
  function(x, diag = FALSE) {
    x <- as.matrix(x)
    shaped(sign * depth_below(x) > if (diag) -1 else 0, nrow(x), ncol(x))
  }
}

# nolint start: object_name_linter.
vapply_any <- function(X, FUN, FUN.VALUE, ..., USE.NAMES = TRUE) {
  FUN <- accelerated(match.fun(FUN))
  is_long <- is_column(FUN.VALUE) && is_long_mapping(FUN, X)
  values <- if (is_long) mapped_columns(X, FUN, ...) else lapply(X, FUN, ...)
  if (!is.list(values)) {
    return(columns_like(values, FUN.VALUE, USE.NAMES))
  }
  if (USE.NAMES && is.character(X) && is.null(names(values))) names(values) <- X
  values_like(values, FUN.VALUE, USE.NAMES)
}

values_like <- function(values, FUN.VALUE, USE.NAMES) {
  if (!are_device_columns(values, FUN.VALUE)) {
    return(vapply(values, function(value) value, as_host(FUN.VALUE), USE.NAMES = USE.NAMES))
  }
  shape <- vapply_shape(FUN.VALUE, values[[1L]], length(values), names(values), USE.NAMES)
  with_attributes(stacked(values, type = vapply_type(FUN.VALUE, values)), shape)
}

vapply_type <- function(template, values) {
  if (is.double(template) && common_type(values) == "float") "float" else typeof(template)
}

# The attributes of the result, for `count` values of which one is `first`. R works out those for
# one, on bytes.
vapply_shape <- function(template, first, count, names, use_names) {
  like <- function(x) `attributes<-`(raw(length(x)), shape_attributes(x))
  if (length(template) == 1L) {
    return(if (use_names && !is.null(names)) list(names = names))
  }
  shape <- attributes(vapply(list(like(first)), identity, like(template), USE.NAMES = use_names))
  last <- length(shape$dim)
  shape$dim[last] <- count
  if (use_names && !is.null(names)) {
    shape$dimnames <- replace(shape$dimnames %or% vector("list", last), last, list(names))
  }
  shape
}
# nolint end

# Whether `values` are the columns of a matrix on the device, and each is like `template`.
are_device_columns <- function(values, template) {
  fits <- function(value) fits_template(typeof(value), length(value), template)
  is_operand(template) && are_device_parts(values) && all(vapply(values, fits, NA))
}

is_column <- function(x) {
  is_operand(x) && is.null(dim(x))
}

fits_template <- function(type, length, template) {
  own <- typeof(template)
  length == length(template) && typeof(c(vector(type), vector(own))) == own
}
