# Time series on the device, as filter() gives them. The class "gpuvec_ts" stands before "ts", so
# that these methods come before R's own, which would strip the class and mistake what is left.

# Before R 4.3, an operator uses neither method if its operands have different ones. So a series has
# the method of a plain one, which passes an operator with numbers on to Ops.gpuvec().
delayedAssign("series_operators", {
  if (getRversion() < "4.3.0") utils::getS3method("Ops", "ts") else Ops.gpuvec
})

is_device_series <- function(x) {
  inherits(x, "gpuvec_ts") && is_operand(x)
}

# A vector or matrix that R would take for a series, with no class but that of one.
is_series_operand <- function(x) {
  is_operand(x) && length(x) > 0L && is.element(length(dim_of(x)), c(0L, 2L)) &&
    (is_device_series(x) || !any(is.element(c("class", "tsp"), names(own_attributes(x)))))
}

without_times <- function(x) {
  if (is_device_series(x)) with_attributes(as_device_vector(x), shape_attributes(x)) else x
}

# An operator on a series and numbers, or on two simple series of the same times. NULL for any other
# case: R aligns series, and names the columns of the result after its operands.
series_operator <- function(name, x, y) {
  operands <- list(x, y)
  series <- Filter(is_device_series, operands)
  if (length(series) == 0L || !all(vapply(operands, is_series_operand, NA))) {
    return(NULL)
  }
  kept <- own_attributes(series[[1L]])[c("tsp", "class")]
  is_aligned <- if (length(series) == 2L) {
    identical(attr(y, "tsp"), kept$tsp) && !is.matrix(x) && !is.matrix(y)
  } else {
    length(series[[1L]]) == max(lengths(operands))
  }
  if (is_aligned) {
    result <- get(name, baseenv())(without_times(x), without_times(y))
    with_attributes(as_device_vector(result), c(own_attributes(result), kept))
  }
}

`[.gpuvec_ts` <- function(x, i, j, drop = TRUE) {
  count <- nargs() - !missing(drop)
  if (missing(i) && !is.matrix(x) && count < 3L) {
    x
  } else if (missing(i)) {
    fall_back(x, "[")[, if (missing(j)) TRUE else as_host(j), drop = drop]
  } else if (count < 3L) {
    without_times(x)[i]
  } else if (missing(j)) {
    without_times(x)[i, , drop = drop]
  } else {
    without_times(x)[i, j, drop = drop]
  }
}

`[<-.gpuvec_ts` <- function(x, ..., value) {
  result <- `[<-`(without_times(x), ..., value = value)
  if (length(result) != length(x)) {
    stop_argument("only replacement of elements is allowed")
  }
  if (is_gpu(result)) {
    with_attributes(as_device_vector(result), own_attributes(x))
  } else {
    `attributes<-`(result, attributes(as_host(x)))
  }
}

print.gpuvec_ts <- function(x, ...) {
  print.gpuvec(without_times(x), ...)
  times <- vapply(attr(x, "tsp"), format, "")
  writeLines(paste("A time series from", times[1L], "to", times[2L], "with frequency", times[3L]))
  invisible(x)
}

# These get a host copy.

diff.gpuvec_ts <- function(x, ...) {
  call_on_host("diff", x, ...)
}

t.gpuvec_ts <- function(x) {
  call_on_host("t", x)
}

na.omit.gpuvec_ts <- function(object, ...) {
  call_on_host("na.omit", object, ...)
}

window.gpuvec_ts <- function(x, ...) {
  call_on_host("window", x, ...)
}

as.data.frame.gpuvec_ts <- function(x, ...) {
  as.data.frame(fall_back(x, "as.data.frame"), ...)
}
