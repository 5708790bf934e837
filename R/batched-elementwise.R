# The rules for functions that work on each element by itself.

elementwise_rules <- function() {
  groups <- c("Arith", "Compare", "Logic", "Math", "Math2")
  members <- unlist(lapply(groups, methods::getGroupMembers))
  tests <- c("!", "is.na", "is.nan", "is.finite", "is.infinite")
  operators <- union(setdiff(members, scans), c(tests, "log2", "log10"))
  is_distribution <- function(row) {
    row$topic == "distributions" && (grepl("^[dpq][a-z]+$", row$name) || length(row$operands) > 1L)
  }
  c(
    sapply(operators, function(name) function(...) elementwise(name, list(...))),
    lapply(Filter(is_distribution, registry), distribution_rule),
    sapply(c("pmin", "pmax"), function(name) {
      function(..., na.rm = FALSE) elementwise(name, list(...), list(na.rm = plain_flag(na.rm)))
    }),
    ifelse = ifelse_rule, `%in%` = among_rule,
    as.double = conversion_rule("double"), as.integer = conversion_rule("integer"),
    as.logical = conversion_rule("logical"), as.vector = vector_rule,
    is.numeric = function(x) is.numeric(x$values), is.atomic = function(x) TRUE,
    is.complex = function(x) FALSE, `names<-` = naming_rule,
    unname = function(obj) batch(obj$values, obj$lines, NULL, obj$shape["dim"])
  )
}

# The layout of the longest operand.
common_lines <- function(operands) {
  set <- set_of(operands)
  lines_of <- function(x) if (is_batch(x)) x$lines else even_lines(set, length(x))
  all_lines <- lapply(operands, lines_of)
  ragged <- Find(Negate(is_even), all_lines)
  widths <- vapply(Filter(is_even, all_lines), line_size, 0)
  if (any(widths == 0)) refuse()
  ragged %or% even_lines(set, max(widths))
}

elementwise <- function(name, operands, flags = NULL) {
  is_matrix <- function(x) !is_batch(x) && is_plain_array(x)
  are_matrices <- vapply(operands, is_matrix, NA)
  operands[are_matrices] <- lapply(operands[are_matrices], as_even_batch, set_of(operands))
  lines <- common_lines(operands)
  for (x in operands[are_matrices]) check_array_size(line_size(x$lines), lines$set)
  fun <- device_function(name)
  with_flags <- function(...) do.call(fun, c(list(...), flags))
  values <- do.call(with_flags, lapply(operands, conformed, lines))
  batch_result(with_flags, operands, values, lines, elementwise_dim(with_flags, operands, lines))
}

# NULL if the result of `fun` is a vector, as that of pmax(0, m) is.
elementwise_dim <- function(fun, operands, lines) {
  is_array <- function(x) is_batch(x) && !is.null(x$shape)
  is_full <- function(x) all(size_in_line(x) == line_size(lines))
  arrays <- Filter(is_array, operands)
  if (length(arrays) == 0L) {
    return(NULL)
  }
  # R does not recycle an array.
  dims <- unique(lapply(arrays, function(x) x$shape$dim))
  if (length(dims) > 1L || !all(vapply(arrays, is_full, NA))) refuse()
  small <- lapply(operands, function(x) if (is_array(x)) matrix(1, 2L) else rep(1, 1L + is_full(x)))
  if (is.array(suppressWarnings(do.call(fun, small)))) dims[[1L]]
}

distribution_rule <- function(row) {
  function(...) {
    call <- match.call(original_of(row), as.call(c(quote(fun), list(...))))
    arguments <- as.list(call)[-1L]
    is_data <- is.element(names(arguments), row$operands)
    elementwise(row$name, arguments[is_data], lapply(arguments[!is_data], plain_flag))
  }
}

ifelse_rule <- function(test, yes, no) {
  test <- as_batch(test, set_of(list(test, yes, no)))
  branches <- lapply(list(yes, no), conformed, test$lines)
  values <- as_device_vector(if_else(test$values, branches[[1L]], branches[[2L]]))
  is_narrow <- function(x) !is.double(x) && (is_gpu(x) || !is.na(x))
  if (is.double(values) && any(vapply(branches, is_narrow, NA))) test$lines$set$is_widened <- TRUE
  batch(values, test$lines, test$names, test$shape)
}

among_rule <- function(x, table) {
  if (is_operand(table)) batch(is_among(x$values, table), x$lines) else refuse()
}

conversion_rule <- function(type) {
  function(x) {
    is_kept <- typeof(x$values) == type
    batch(if (is_kept) x$values else as_device_vector(x$values, type), x$lines)
  }
}

vector_rule <- function(x) {
  batch(x$values, x$lines)
}

naming_rule <- function(x, value) {
  if (!is_batch(x) || is_batch(value)) refuse()
  vectors_only(x)
  x <- evened(x)
  fits <- is_even(x$lines) && is.character(value) && length(value) == line_size(x$lines)
  if (is.null(value) || fits) batch(x$values, x$lines, fixed_labels(as.vector(value))) else refuse()
}
