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
    .subset(x, as.vector(picked))
  } else {
    native(.Call(wrap__array_gather, x, as.double(picked), ahead))
  }
  attributes(values) <- attributes(picked)
  values
}

# The call `operator`(x, ..1, ..2, ...). Unlike `...`, such names pass on an argument that is
# missing in the caller, as `rows` may be in X[rows, ].
subscript_call <- function(operator, x, count, names) {
  subscripts <- lapply(sprintf("..%d", seq_len(count)), as.name)
  as.call(c(operator, x, `names<-`(subscripts, names)))
}

`[.gpuvec` <- function(x, ...) {
  if (...length() == 1L && missing(..1)) {
    return(x)
  }
  if (array_info(x)$state == "host") {
    return(eval(subscript_call(quote(.subset), quote(x), ...length(), ...names())))
  }
  picked <- eval(subscript_call(quote(`[`), quote(positions(x)), ...length(), ...names()))
  several <- length(picked) > 1L
  if (several) {
    count_fallback(x, "[")
  }
  gather(x, picked, ahead = several)
}

`[[.gpuvec` <- function(x, ...) {
  if (array_info(x)$state == "host") .subset2(x, ...) else gather(x, positions(x)[[...]])
}

head.gpuvec <- function(x, ...) {
  gather(x, head(positions(x), ...))
}

tail.gpuvec <- function(x, ...) {
  gather(x, tail(positions(x), ...))
}
