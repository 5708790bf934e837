# Reading parts of an array. R applies the subscripts to a stand-in that holds positions, which
# gives its exact rules, errors and attributes; then only those positions are fetched.

# seq_len() takes no memory, and setting its attributes keeps it so.
positions <- function(x) {
  stand_in <- seq_len(length(x))
  shape <- shape_attributes(x)
  for (name in intersect(shape_names, names(shape))) {
    attr(stand_in, name) <- shape[[name]]
  }
  stand_in
}

# The values of `x` at `picked`, with the attributes of `picked`.
gather <- function(x, picked, ahead = FALSE) {
  values <- if (array_info(x)$state == "host") {
    unclass(x)[as.vector(picked)]
  } else {
    native(.Call(wrap__array_gather, x, as.double(picked), ahead))
  }
  attributes(values) <- attributes(picked)
  values
}

`[.gpuvec` <- function(x, ...) {
  if (array_info(x)$state == "host") {
    return(NextMethod())
  }
  picked <- positions(x)[...]
  several <- length(picked) > 1L
  if (several) {
    count_fallback(x, "[")
  }
  gather(x, picked, ahead = several)
}

`[[.gpuvec` <- function(x, ...) {
  if (array_info(x)$state == "host") {
    return(NextMethod())
  }
  gather(x, positions(x)[[...]])
}

head.gpuvec <- function(x, ...) {
  gather(x, head(positions(x), ...))
}

tail.gpuvec <- function(x, ...) {
  gather(x, tail(positions(x), ...))
}
