arithmetic_operators <- c("+", "-", "*", "/", "^", "%%", "%/%")

Ops.gpuvec <- function(e1, e2) {
  name <- .Generic
  if (missing(e2)) {
    return(unary_operator(name, e1))
  }
  result <- native(.Call(wrap__op_binary_bare, name, e1, e2, attributes(e1), attributes(e2)))
  if (is.null(result)) binary_operator(name, e1, e2) else result
}

# The method for chooseOpsMethod(). Ops.gpuvec() hands an operand of another class to that class.
prefer_gpuvec <- function(x, y, mx, my, cl, reverse) {
  TRUE
}

unary_operator <- function(name, x) {
  if (!is_operand(x)) {
    return(call_on_host(name, x))
  }
  keeps_type <- is.logical(x) == (name == "!")
  elementwise(name, x, if (keeps_type) own_attributes(x) else shape_attributes(x))
}

binary_operator <- function(name, x, y) {
  # R takes NULL as an empty vector.
  if (is.null(x)) x <- logical()
  if (is.null(y)) y <- logical()
  arithmetic <- name %in% arithmetic_operators
  if (arithmetic && (is_plain_non_number(x) || is_plain_non_number(y))) {
    stop_argument("non-numeric argument to binary operator")
  }
  timed <- !is.null(attr(x, "tsp")) || !is.null(attr(y, "tsp"))
  if (timed || !is_operand(x) || !is_operand(y)) {
    return(call_on_host(name, x, y))
  }
  attributes <- if (arithmetic) arithmetic_attributes(x, y) else operator_shape(x, y)
  native(.Call(wrap__op_binary, name, x, y, attributes))
}

is_plain_non_number <- function(x) {
  !is.object(x) && !holds_numbers(x) && !is.complex(x)
}

elementwise <- function(name, x, attributes) {
  native(.Call(wrap__op_unary, name, x, attributes))
}

# The table of elementwise operations, for the tests and the reference page.
operations <- function() {
  as.data.frame(native(.Call(wrap__op_table)))
}

operations_rd <- function() {
  table <- operations()
  cells <- vapply(split(table$name, factor(table$rule, unique(table$rule))), function(names) {
    toString(sprintf("\\code{%s}", gsub("%", "\\%", unique(names), fixed = TRUE)))
  }, "")
  paste0("\\describe{", paste0("\\item{", names(cells), "}{", cells, "}", collapse = "\n"), "}")
}
