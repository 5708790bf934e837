arithmetic_operators <- c("+", "-", "*", "/", "^", "%%", "%/%")

Ops.gpuvec <- function(e1, e2) {
  if (missing(e2)) {
    return(unary_operator(.Generic, e1))
  }
  result <- .Call(wrap__op_binary_usual, .Generic, e1, e2)
  # holds_numbers(), written out to spare every small operation the call of a closure.
  if (is.double(result) || is.logical(result) || is.integer(result)) {
    return(result)
  }
  result <- native(result)
  if (is.null(result)) binary_operator(.Generic, e1, e2) else result
}

# The method for chooseOpsMethod(). Ops.gpuvec() hands an operand of another class to that class.
prefer_gpuvec <- function(x, y, mx, my, cl, reverse) {
  TRUE
}

unary_operator <- function(name, x) {
  result <- native(.Call(wrap__op_unary_usual, name, x))
  if (!is.null(result)) {
    return(result)
  }
  if (!is_operand(x)) {
    return(if (is.complex(x) && name != "!") on_parts(x, get(name)) else call_on_host(name, x))
  }
  keeps_type <- is.logical(x) == (name == "!")
  elementwise(name, x, if (keeps_type) own_attributes(x) else shape_attributes(x))
}

binary_operator <- function(name, x, y) {
  # R takes NULL as an empty vector.
  if (is.null(x)) x <- logical()
  if (is.null(y)) y <- logical()
  arithmetic <- name %in% arithmetic_operators
  if (!is_untimed_operand(x) || !is_untimed_operand(y)) {
    if (are_complex(x, y)) {
      return(complex_binary(name, x, y))
    }
    if (arithmetic) refuse_non_numbers(x, y, "non-numeric argument to binary operator")
    return(call_on_host(name, x, y))
  }
  attributes <- if (arithmetic) arithmetic_attributes(x, y) else operator_shape(x, y)
  native(.Call(wrap__op_binary, name, x, y, attributes))
}

# Base R's operators have rules for "tsp" even without the class "ts".
is_untimed_operand <- function(x) {
  is_operand(x) && is.null(attr(x, "tsp"))
}

# Gives base R's error without first copying the other operand to the host.
refuse_non_numbers <- function(x, y, text) {
  hopeless <- function(value) !is.object(value) && !holds_numbers(value) && !is.complex(value)
  if (hopeless(x) || hopeless(y)) {
    stop_argument(text)
  }
}

elementwise <- function(name, x, attributes) {
  native(.Call(wrap__op_unary, name, x, attributes))
}

# The table of elementwise operations.
operations <- function() {
  list2DF(native(.Call(wrap__op_table)))
}
