# Reading parts of an array. For `[[`, head() and tail(), whose results are small, base R works on a
# stand-in that holds positions. That gives its exact rules, errors and attributes.

# seq_len() takes no memory. In compiled code `attr(x, name) <-` would expand it, but this does not.
positions <- function(x) {
  shape <- shape_attributes(x)
  `attributes<-`(seq_len(length(x)), shape[intersect(shape_names, names(shape))])
}

# The values of `x` at `picked`, with the attributes of `picked`.
gather <- function(x, picked) {
  if (is.complex(x) && array_info(x)$state != "host") {
    return(on_parts(x, gather, picked))
  }
  values <- if (array_info(x)$state == "host") {
    .subset(x, as.vector(picked))
  } else {
    native(.Call(wrap__array_gather, x, as.double(picked)))
  }
  attributes(values) <- attributes(picked)
  values
}

# `operator`(x, subscripts[[1]], ...), for an `x` on the host.
subscript_on_host <- function(operator, x, subscripts, ...) {
  subscripts <- lapply(subscripts, as_host)
  references <- lapply(seq_along(subscripts), function(at) {
    if (is_every_index(subscripts[[at]])) substitute() else call("[[", quote(subscripts), at)
  })
  base_rules(eval(as.call(c(operator, quote(x), references, quote(...)))))
}

`[.gpuvec` <- function(x, ..., drop = TRUE, exact = TRUE) {
  count <- ...length()
  if (count == 0L || count == 1L && missing(..1)) {
    return(x)
  }
  subscripts <- subscripts_of(..., .count = count)
  drop <- missing(drop) || !isFALSE(as.logical(drop)[1L])
  if (is.object(subscripts[[1L]]) && is_base_rank(sys.parent(), count)) {
    return(subscript_on_host(quote(`[`), fall_back(x, "rank"), subscripts))
  }
  result <- native(.Call(wrap__subscript_read, x, subscripts, drop, parent.frame()))
  if (is.null(result)) {
    result <- read_other(x, subscripts, drop)
    if (!is_gpu(result)) count_partial_read(x, "[", parent.frame())
  }
  result
}

# Base R's rank(), which the tests in stats use, compares an object with a class in R code, two
# elements at a time. It first takes those that are not NA, and is far faster if they come plain.
is_base_rank <- function(frame, subscripts) {
  subscripts == 1L && frame > 0L && identical(sys.function(frame), base::rank)
}

# For host data and complex numbers, and for a read that the caller counts as a fallback.
read_other <- function(x, subscripts, drop) {
  if (array_info(x)$state == "host") {
    # .subset() takes no empty argument.
    whole <- vapply(subscripts, is_every_index, NA)
    subscripts[whole] <- lapply(c(dim(x), double(length(whole)))[which(whole)], seq_len)
    return(subscript_on_host(quote(.subset), x, subscripts, drop = drop))
  }
  read <- function(x) native(.Call(wrap__subscript_read, x, subscripts, drop, environment()))
  if (is.complex(x)) on_parts(x, read) else read(x)
}

# The next two are `[` for a real `x` on either side. They give a gpuvec whatever its length.

extract_vector <- function(x, i) {
  extract_block(x, list(i), TRUE)
}

extract_block <- function(x, subscripts, drop) {
  native(.Call(wrap__subscript_extract, x, subscripts, drop))
}

`[[.gpuvec` <- function(x, ..., exact = TRUE) {
  subscripts <- subscripts_of(..., .count = ...length())
  element <- native(.Call(wrap__subscript_element, x, subscripts, parent.frame()))
  if (!is.null(element)) {
    return(element)
  }
  if (is_traced_position(x, subscripts)) {
    return(unname(x[subscripts[[1L]]]))
  }
  count_partial_read(x, "[[", parent.frame())
  if (array_info(x)$state == "host") {
    return(subscript_on_host(quote(.subset2), x, subscripts, exact = exact))
  }
  position <- subscript_on_host(quote(`[[`), positions(x), subscripts, exact = exact)
  if (is_tracing() && !is.complex(x) && !is.na(position)) x[[position]] else gather(x, position)
}

# Whether the one subscript is a traced number in range, for which `[[` does what `[` does.
is_traced_position <- function(x, subscripts) {
  i <- if (is_tracing() && length(subscripts) == 1L) subscripts[[1L]]
  is.numeric(i) && length(i) == 1L && is_traced(i) && is_operand(x) &&
    native(.Call(wrap__subscript_are_within, i, x))
}

# A few values are a fallback too, when another package's code reads them.
count_partial_read <- function(x, name, caller) {
  if (is_unasked(name, caller)) count_fallback(x)
}

head.gpuvec <- function(x, ...) {
  count_partial_read(x, "head", parent.frame())
  gather(x, head(positions(x), ...))
}

tail.gpuvec <- function(x, ...) {
  count_partial_read(x, "tail", parent.frame())
  gather(x, tail(positions(x), ...))
}
