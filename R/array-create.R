as_gpu <- function(x, type = NULL) {
  type <- if (is.null(type)) "" else check_string(type, "type")
  if (is_sparse(x) || is_host_sparse(x)) {
    return(sparse_to_device(x, type))
  }
  if (is.data.frame(x)) {
    x <- frame_to_matrix(x)
  }
  if (is_complex_operand(x) || (type == "complex" && is_operand(x))) {
    return(converted_complex(x, type))
  }
  if (!is_operand(x)) {
    stop_argument(
      "`x` must be a numeric, logical or complex vector, matrix or array, not ", describe_class(x),
      ".\n", conversion_hint(x)
    )
  }
  native(.Call(wrap__array_new, x, type, own_attributes(x)))
}

is_gpu <- function(x) {
  if (!inherits(x, "gpuvec")) {
    return(is_sparse(x))
  }
  # To the user's code, a traced value is the plain one that it stands for.
  is_disguised <- tracing$is_on && is_traced(x) && is_accelerated(parent.frame())
  (holds_numbers(x) || is.complex(x) || is_sparse(x)) && !is_disguised
}

gpu_type <- function(x) {
  check_gpu(x)
  type_of(device_anchor(x))
}

# Real ones, that is. See complex-array.R for the others.
holds_numbers <- function(x) {
  is.double(x) || is.integer(x) || is.logical(x)
}

# Whether the device can stand in for base R on `x`. Another class may give its numbers a meaning
# that the device would lose: a factor's codes, a date, a time series.
is_operand <- function(x) {
  holds_numbers(x) && (!is.object(x) || inherits(x, "gpuvec"))
}

array_info <- function(x) {
  place <- native(.Call(wrap__array_place, x))
  list(state = place[1L], device = place[2L])
}

frame_to_matrix <- function(frame) {
  usable <- vapply(frame, function(column) is_operand(drop_as_is(column)), NA)
  if (!all(usable)) {
    stop_argument(
      "a data frame must have only numeric or logical columns, but these are not: ",
      toString(names(frame)[!usable], width = 200L), ".\n",
      "Leave them out, or encode them with model.matrix()."
    )
  }
  frame <- as.data.frame(frame)
  frame[] <- lapply(frame, as_host)
  as.matrix(frame)
}

drop_as_is <- function(column) {
  if (identical(oldClass(column), "AsIs")) unclass(column) else column
}

conversion_hint <- function(x) {
  if (is.factor(x)) {
    "Pass as.integer(x) for its codes, or encode it with model.matrix()."
  } else if (is.character(x)) {
    "Pass as.numeric(x) if the strings hold numbers."
  } else if (isS4(x)) {
    "Pass as.matrix(x) or as.numeric(x)."
  } else if (is.list(x)) {
    "Pass unlist(x), or use lapply(x, as_gpu)."
  } else if (holds_numbers(x) || is.complex(x)) {
    "Pass as.numeric(x) for its values, or unclass(x) to keep its dimensions too."
  } else {
    "Pass numbers, such as numeric() for an empty vector."
  }
}

# is_operand() of each, in one call that looks for no methods.
are_all_operands <- function(...) {
  native(.Call(wrap__array_are_operands, list(...)))
}

are_operands <- function(values) {
  all(vapply(values, function(x) is.null(x) || is_operand(x), NA))
}
