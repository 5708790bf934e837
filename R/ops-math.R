scans <- c("cumsum", "cumprod", "cummin", "cummax")

Math.gpuvec <- function(x, ...) {
  name <- .Generic
  if (...length() == 0L) {
    result <- native(.Call(wrap__op_unary, name, x))
    return(if (is.null(result)) math(name, x) else result)
  }
  if (name == "log" && log_misplaces_arguments) {
    tags <- argument_tags(sys.call(), parent.frame())
    if (!is.null(tags) && (tags[2L] == "x" || !tags[1L] %in% c("", "x"))) {
      # Copied, since missing() on either argument would put the other's value in its place.
      value <- ..1
      base <- x
      return(math(name, value, base))
    }
  }
  math(name, x, ...)
}

# Whether R, given log(base = b, x), hands a method each value under the other's name.
log_misplaces_arguments <- local({
  log.probe <- function(x, base) !is.object(x)
  log(base = 2, structure(8, class = "probe"))
})

# The names of the arguments of a call, with those that it passes on in `...`.
argument_tags <- function(call, caller) {
  if (any(all.names(call) == "...")) {
    call <- match.call(function(...) NULL, call, envir = caller)
  }
  names(call)[-1L]
}

math <- function(name, x, ...) {
  if (!is_operand(x)) {
    return(if (is.complex(x)) complex_math(name, x, ...) else call_on_host(name, x, ...))
  }
  if (any(name == scans)) {
    return(named_by(scan_lines(x, one_line(x), name), names_of(x)))
  }
  second <- switch(name,
    log = log_base(...),
    round = round_digits(...),
    signif = signif_digits(...)
  )
  if (is.null(second)) {
    return(native(.Call(wrap__op_unary, name, x)))
  }
  second <- second[[1L]]
  if (!is_operand(second)) {
    return(call_on_host(name, x, ...))
  }
  if (length(second) == 0L && name != "log") {
    stop_argument("invalid second argument of length 0")
  }
  native(.Call(wrap__op_mathematical, name, list(x, second), 2L))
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
  result <- native(.Call(wrap__op_unary, name, x))
  if (!is.null(result)) {
    result
  } else if (is.complex(x)) {
    complex_test(name, x)
  } else {
    call_on_host(name, x)
  }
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
