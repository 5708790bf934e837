# Copies to the host that the user asks for.

as_host <- function(x) {
  if (tracing$is_on && is_accelerated(parent.frame())) as_plain(x) else host_copy(x)
}

host_copy <- function(x) {
  values <- native(.Call(wrap__array_values, x))
  if (is.null(values)) {
    if (is_sparse(x)) {
      return(sparse_to_host(x))
    }
    if (!inherits(x, "gpuvec")) {
      return(if (is_device_frame(x)) with_columns(x, lapply(x, as_host)) else x)
    }
    values <- x
  }
  attributes <- own_attributes(x)
  times <- attributes[["tsp"]]
  attributes[["tsp"]] <- NULL
  attributes(values) <- if (length(attributes) > 0L) lapply(attributes, attribute_to_host)
  if (!is.null(times)) {
    values <- native(.Call(wrap__array_with_times, values, times))
  }
  if (inherits(values, c("gpuvec_dist", "gpuvec_ts"))) {
    oldClass(values) <- setdiff(oldClass(values), c("gpuvec_dist", "gpuvec_ts"))
  }
  values
}

attribute_to_host <- function(value) {
  if (is.list(value) && !is.object(value)) {
    value[] <- lapply(value, attribute_to_host)
  }
  if (is.character(value)) .subset(value, 1L) # See read_picked_names().
  as_host(value)
}

# Names that a subscript on the device has picked are made when one of them is first read. This
# reads those anywhere in `x`, which then no longer depend on the device.
read_picked_names <- function(x) {
  if (is.character(x)) .subset(x, 1L)
  if (holds_no_parts(x)) {
    return(invisible())
  }
  parts <- switch(typeof(x),
    list = , expression = bare_list(x),
    language = , pairlist = , closure = as.list(unclass(x))
  )
  lapply(c(parts, plain_attributes(x)), function(part) if (!missing(part)) read_picked_names(part))
  invisible()
}

# Other packages' functions, such as matrix(), convert with the methods below too, and nobody asked
# for that copy. `caller` is the frame that called the generic `name`.
converted <- function(x, name, caller) {
  if (is_unasked(name, caller)) fall_back(x, name) else as_host(x)
}

as.vector.gpuvec <- function(x, mode = "any") {
  # This generic is a closure, which as.list() and its like bypass.
  through_generic <- identical(sys.function(sys.parent()), as.vector)
  as.vector(converted(x, "as.vector", parent.frame(1L + through_generic)), mode)
}

as.double.gpuvec <- function(x, ...) {
  as.double(converted(x, "as.double", parent.frame()), ...)
}

as.integer.gpuvec <- function(x, ...) {
  as.integer(converted(x, "as.integer", parent.frame()), ...)
}

as.logical.gpuvec <- function(x, ...) {
  as.logical(converted(x, "as.logical", parent.frame()), ...)
}

as.complex.gpuvec <- function(x, ...) {
  as.complex(converted(x, "as.complex", parent.frame()), ...)
}
