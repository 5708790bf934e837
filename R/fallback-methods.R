# Functions that would refuse or mistake a vector with a class, and so get a host copy.

# This has a method for matrices. Base code can change the dimensions of a gpuvec and not its class,
# so it must dispatch on the host copy.
subset.gpuvec <- function(x, ...) {
  # The method for matrices evaluates `select` in the caller's frame, so it is called from there.
  call <- match.call()
  call[[1L]] <- quote(base::subset)
  call$x <- fall_back(x, "subset")
  eval.parent(call)
}

# These treat any object with a class differently from a plain vector.

all.equal.gpuvec <- function(target, current, ...) {
  all.equal(fall_back(target, "all.equal"), fall_back(current, "all.equal"), ...)
}

xtfrm.gpuvec <- function(x) {
  xtfrm(fall_back(x, "xtfrm"))
}

# These refuse, or leave out, whatever fails is.vector() deep in their code.

stack_on_host <- function(x, ...) {
  # The method for data frames evaluates `select` in the caller's frame, so it is called from there.
  call <- matched_call()
  call[[1L]] <- quote(utils::stack)
  call$x <- fall_back(x, "stack")
  if (is.list(x)) call$x[] <- lapply(x, fall_back, "stack")
  eval(call, parent.frame(2L))
}

has_gpu_column <- function(x) {
  is.list(x) && any(vapply(unclass(x), inherits, NA, "gpuvec"))
}

unit_root_test <- function(x, ...) {
  call <- matched_call()
  result <- stats::PP.test(fall_back(x, "PP.test"), ...)
  result$data.name <- deparse1(call$x)
  result
}

# The default methods of these refuse whatever fails is.vector().

barplot.gpuvec <- function(height, ...) {
  barplot(fall_back(height, "barplot"), ...)
}

diffinv.gpuvec <- function(x, ...) {
  call_on_host("diffinv", x, ...)
}

kernapply.gpuvec <- function(x, ...) {
  call_on_host("kernapply", x, ...)
}

# Before R 4.3, base R's methods would add a gpuvec to a date without either class's rules.

as.Date.gpuvec <- function(x, ...) {
  as.Date(fall_back(x, "as.Date"), ...)
}

as.POSIXct.gpuvec <- function(x, tz = "", ...) {
  as.POSIXct(fall_back(x, "as.POSIXct"), tz, ...)
}
