# The rules for functions that make a matrix in each line, or move the elements of one.

array_rules <- function() {
  moving_rule <- function(name) {
    function(x, ...) moved_in_lines(function(x) device_function(name)(x, ...), list(x), ...)
  }
  filling_rule <- function(name) function(data, ...) moving_rule(name)(data, ...)
  triangle_rule <- function(name) {
    function(x, diag = FALSE) {
      diag <- plain_flag(diag)
      x <- as_matrix_batch(x, x$lines$set)
      check_array_size(line_size(x$lines), x$lines$set)
      device_function(name)(array(FALSE, x$shape$dim), diag)
    }
  }
  c(
    sapply(c("t", "aperm", "drop", "as.matrix", "dim<-"), moving_rule),
    sapply(c("matrix", "array"), filling_rule),
    sapply(c("upper.tri", "lower.tri"), triangle_rule),
    `diag<-` = function(x, value) moved_in_lines(base::`diag<-`, list(x, value)),
    is.matrix = function(x) length(dim_in_line(x)) == 2L,
    sapply(c("cbind", "rbind"), binding_rule),
    diag = diagonal_rule, dim = dim_in_line,
    nrow = function(x) dim_in_line(x)[1L], ncol = function(x) dim_in_line(x)[2L],
    NROW = function(x) dim_in_line(x)[1L] %or% length_rule(x)
  )
}

dim_in_line <- function(x) {
  if (anyNA(x$shape$dim)) refuse() else x$shape$dim
}

is_plain_array <- function(x) {
  is_operand(x) && length(dim_of(x)) > 1L && is.null(attr(x, "tsp"))
}

# For a batch whose lines are all like `x`.
line_shape <- function(x) {
  if (length(dim_of(x)) == 1L || !is.null(names(dim_of(x)))) refuse()
  if (is.array(x)) list(dim = dim_of(x), dimnames = fixed_labels(dimnames_of(x)))
}

# as_batch(), also for a plain array. The lines are even, and their dimensions are known.
as_even_batch <- function(x, set) {
  if (!is_batch(x) && is_plain_array(x)) {
    shape <- line_shape(x)
    x <- as_batch(as_device_vector(x, like = set$like), set)
    x$shape <- shape
  }
  x <- evened(as_batch(x, set))
  if (!is_even(x$lines) || anyNA(x$shape$dim)) refuse()
  x
}

# The result of R's `fun` for the `operands`, given its values and its dimensions, if it has any.
batch_result <- function(fun, operands, values, lines, dim) {
  if (is.null(dim)) {
    return(batch(values, lines, labels_by(fun, operands)))
  }
  if (length(dim) == 1L && !is.na(dim)) refuse()
  batch(values, lines, NULL, list(dim = dim, dimnames = labels_by(fun, operands, dimnames)))
}

# For a `fun` that only moves the elements of the `operands`, and may add zeros. R runs it on their
# positions. `...` are the other arguments that it uses, which must be the same for all lines.
moved_in_lines <- function(fun, operands, ...) {
  others <- given_dots(...)
  if (any(vapply(others, function(x) is_batch(x) || is_gpu(x), NA))) refuse()
  set <- set_of(operands)
  parts <- lapply(operands, as_even_batch, set)
  sizes <- vapply(parts, function(part) line_size(part$lines), 0)
  check_array_size(sum(sizes), set)
  set$lost <- set$lost + sum(sizes) / positions_per_rule
  needs_labels <- any(vapply(others, is.character, NA))
  if (needs_labels && any(vapply(parts, has_differing_labels, NA))) refuse()
  numbered <- function(part, size, last) {
    attributes <- if (needs_labels) attributes(line_stand_in(part)) else part$shape["dim"]
    `attributes<-`(last - size + seq_len(size), attributes)
  }
  moved <- do.call(fun, Map(numbered, parts, sizes, cumsum(sizes)))
  check_array_size(length(moved), set)
  shape <- line_shape(moved)
  places <- as.vector(moved)
  # A plain number does not turn floats into doubles.
  sources <- Map(function(x, part) if (is_plain_number(x)) x[[1L]] else part, operands, parts)
  if (any(places == 0, na.rm = TRUE)) {
    sources <- c(sources, FALSE)
    places[places == 0] <- sum(sizes) + 1
  }
  joined <- do.call(join_rule, unname(sources))
  if (!identical(places, as.double(seq_len(sum(sizes))))) {
    joined <- picked(batch(joined$values, joined$lines), as_batch(places, set))
  }
  if (any(vapply(parts, may_have_labels, NA))) {
    return(batch_result(fun, parts, joined$values, joined$lines, shape$dim))
  }
  batch(joined$values, joined$lines, fixed_labels(names(moved)), shape)
}

binding_rule <- function(name) {
  function(..., deparse.level = 1) { # nolint: object_name_linter.
    if (!is_plain_number(deparse.level) || !is.element(deparse.level, 0:1)) refuse()
    written <- as.list(substitute(list(...)))[-1L]
    labels <- names(written) %or% character(length(written))
    # The run has lost the code of the arguments that apply() passes on.
    is_passed_on <- function(code) is.call(code) && is.function(code[[1L]])
    if (any(vapply(written, is_passed_on, NA) & !nzchar(labels))) refuse()
    are_variables <- deparse.level == 1 & !nzchar(labels) & vapply(written, is.name, NA)
    labels[are_variables] <- vapply(written[are_variables], as.character, "")
    moved_in_lines(device_function(name), Filter(Negate(is.null), `names<-`(list(...), labels)))
  }
}

diagonal_rule <- function(x, ...) {
  if (!is_batch(x)) refuse()
  x <- as_even_batch(x, x$lines$set)
  # One number would be a size. R names a diagonal if the rows have the names of the columns.
  is_size <- is.null(x$shape) && is_single(x$lines) && ...length() == 0L
  if (is_size || has_differing_labels(x)) refuse()
  moved_in_lines(function(x) diag(x, ...), list(x), ...)
}
