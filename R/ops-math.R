scans <- c("cumsum", "cumprod", "cummin", "cummax")

Math.gpuvec <- function(x, ...) {
  name <- .Generic
  if (name %in% scans || !is_operand(x)) {
    return(call_on_host(name, x, ...))
  }
  second <- switch(name,
    log = log_base(...),
    round = round_digits(...),
    signif = signif_digits(...)
  )
  if (is.null(second)) {
    return(elementwise(name, x, own_attributes(x)))
  }
  second <- second[[1L]]
  if (!is_operand(second)) {
    return(call_on_host(name, x, ...))
  }
  if (length(second) == 0L && name != "log") {
    stop_argument("invalid second argument of length 0")
  }
  native(.Call(wrap__op_binary, name, x, second, two_argument_attributes(x, second)))
}

# Each matches the arguments of its function. It gives the second operand in a list, or NULL where
# the function of one operand will do.

log_base <- function(base) {
  if (!missing(base)) list(base)
}

round_digits <- function(digits = 0, ...) {
  if (!identical(digits, 0) && !identical(digits, 0L)) list(digits)
}

signif_digits <- function(digits = 6) {
  list(digits)
}

test_elements <- function(name, x) {
  if (is_operand(x)) elementwise(name, x, shape_attributes(x)) else call_on_host(name, x)
}

is.na.gpuvec <- function(x) {
  test_elements("is.na", x)
}

is.nan.gpuvec <- function(x) {
  test_elements("is.nan", x)
}

is.finite.gpuvec <- function(x) {
  test_elements("is.finite", x)
}

is.infinite.gpuvec <- function(x) {
  test_elements("is.infinite", x)
}
