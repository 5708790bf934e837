# Assignment to elements. The result is a new gpuvec, and `x` keeps its values; the engine sees to
# it that a small assignment does not cost a copy.

`[<-.gpuvec` <- function(x, ..., value) {
  subscripts <- subscripts_of(environment(), ...length() - missing(value))
  assign_subset(x, subscripts, if (missing(value)) last_argument(...) else value)
}

assign_subset <- function(x, subscripts, value) {
  result <- native(.Call(wrap__shape_replace_usual, x, subscripts, value))
  if (!is.null(result)) {
    return(result)
  }
  if (!is_operand(x) || !is_assignable(value)) {
    return(assign_other("[<-", assign_subset, x, subscripts, value))
  }
  value <- if (is.null(value)) logical() else unclassed(value)
  if (length(subscripts) > 1L) {
    return(assign_block(x, subscripts, value))
  }
  assign_vector(x, if (length(subscripts) == 0L) every_index else subscripts[[1L]], value)
}

`[[<-.gpuvec` <- function(x, ..., value) {
  subscripts <- lapply(subscripts_of(environment(), ...length() - missing(value)), as_host)
  assign_element(x, subscripts, if (missing(value)) last_argument(...) else value)
}

assign_element <- function(x, subscripts, value) {
  if (!is_operand(x) || !is_assignable(value)) {
    return(assign_other("[[<-", assign_element, x, subscripts, value))
  }
  if (length(value) != 1L) {
    problem <- "more elements supplied than there are to replace"
    stop_argument(if (length(value) == 0L) "replacement has length zero" else problem)
  }
  assign_vector(x, element_index(x, subscripts), unclassed(value))
}

# The one position or new name that the subscripts of `[[<-` stand for.
element_index <- function(x, subscripts) {
  i <- if (length(subscripts) == 1L) subscripts[[1L]]
  is_new_name <- is.character(i) && length(i) == 1L && is.na(match_names(i, names(x)))
  if (!is_one_index(i) && !is_new_name) {
    i <- subscript_on_host(quote(`[[`), positions(x), subscripts)
    if (is.na(i)) stop_out_of_bounds()
  }
  as.vector(i)
}

# A call by name, as in lapply(x, `[<-`, 1, 0), need not name its value.
last_argument <- function(...) {
  ...elt(...length())
}

# R takes the numbers of a value whatever its class.
is_assignable <- function(value) {
  is.null(value) || (holds_numbers(value) && !isS4(value))
}

# Where `x` or `value` is not real. `assign` does the work for real ones.
assign_other <- function(name, assign, x, subscripts, value) {
  if (are_complex(x, value)) {
    return(partwise(list(x, value), function(parts) assign(parts[[1L]], subscripts, parts[[2L]])))
  }
  subscript_on_host(as.name(name), fall_back(x, name), subscripts, value = as_host(value))
}

assign_vector <- function(x, i, value) {
  type <- common_type(list(x, value))
  attributes <- own_attributes(x)
  if (max(length(x), length(value)) == 0L && typeof(x) == typeof(value)) {
    return(x)
  }
  if (is_masked_fill(x, i, value)) {
    # This fuses, and need not count the elements.
    return(dress(either(is_true(i), bare(value, type, x), bare(x, type)), attributes))
  }
  if (is_matrix_index(x, i)) {
    i <- matrix_positions(x, i)
  }
  named <- if (is.character(i)) place_names(i, names(x), length(x))
  resolved <- resolve(if (is.null(named)) i else named$positions, length(x), x)
  check_replacement(list(resolved), value, warn_shape)
  size <- check_length(max(resolved$reach, length(x)))
  # Subscripts by name cost an array its dimensions, as growth does.
  if (size > length(x) || !is.null(named)) {
    attributes[shape_names] <- list(NULL, NULL, grown_names(x, size, named$new))
  }
  dress(replaced(x, size, list(resolved$form), value, type), attributes)
}

is_masked_fill <- function(x, i, value) {
  is_gpu(i) && is.logical(i) && length(i) == length(x) && length(value) == 1L
}

# The position of each of `names`, and those that are new. "" and NA are new each time.
place_names <- function(names, own, length) {
  positions <- as.double(match_names(names, own))
  new <- names[is.na(positions)]
  first <- match_names(new, new)
  first[is.na(first)] <- which(is.na(first))
  is_first <- first == seq_along(new)
  positions[is.na(positions)] <- length + cumsum(is_first)[first]
  list(positions = positions, new = new[is_first])
}

grown_names <- function(x, size, new) {
  if (is.null(names(x)) && length(new) == 0L) {
    return(NULL)
  }
  old <- if (is.null(names(x))) character(length(x)) else names(x)
  c(old, if (is.null(new)) character(size - length(x)) else unname(new))
}

assign_block <- function(x, subscripts, value) {
  if (length(subscripts) != length(dim(x))) {
    stop_argument("incorrect number of subscripts", if (length(subscripts) == 2L) " on matrix")
  }
  resolved <- resolve_each(x, subscripts)
  check_replacement(resolved, value, stop_argument)
  forms <- lapply(resolved, `[[`, "form")
  dress(replaced(x, dim(x), forms, value, common_type(list(x, value))), own_attributes(x))
}

check_replacement <- function(resolved, value, complain) {
  if (length(value) > 1L && any(vapply(resolved, has_unknown, NA))) {
    stop_argument("NAs are not allowed in subscripted assignments")
  }
  count <- check_length(prod(vapply(resolved, `[[`, 0, "count")))
  if (count > 0 && length(value) == 0L) {
    stop_argument("replacement has length zero")
  }
  if (count > 0 && count %% length(value) != 0) {
    complain("number of items to replace is not a multiple of replacement length")
  }
}
