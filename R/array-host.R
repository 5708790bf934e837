# Copies to the host that the user asks for. None of them is a fallback.

as_host <- function(x) {
  values <- native(.Call(wrap__array_values, x))
  if (is.null(values)) {
    if (!inherits(x, "gpuvec")) {
      return(x)
    }
    values <- x
  }
  attributes(values) <- lapply(own_attributes(x), attribute_to_host)
  values
}

attribute_to_host <- function(value) {
  if (is.list(value) && !is.object(value)) {
    value[] <- lapply(value, attribute_to_host)
  }
  as_host(value)
}

as.vector.gpuvec <- function(x, mode = "any") {
  as.vector(as_host(x), mode)
}

as.double.gpuvec <- function(x, ...) {
  as.double(as_host(x), ...)
}

as.integer.gpuvec <- function(x, ...) {
  as.integer(as_host(x), ...)
}

as.logical.gpuvec <- function(x, ...) {
  as.logical(as_host(x), ...)
}
