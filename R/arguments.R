# Checks and converts the arguments that users give.

as_flag <- function(value, name) {
  flag <- if (is.atomic(value) && length(value) == 1L) as.logical(value) else NA
  if (is.na(flag)) {
    stop_argument("`", name, "` must be TRUE or FALSE.")
  }
  flag
}

is_flag <- function(value) {
  is.logical(value) && length(value) == 1L && !is.na(value)
}

# A length or a number of repeats. R truncates it.
as_count <- function(value, name) {
  count <- if (holds_numbers(value) && length(value) == 1L) trunc(as.double(value)) else NA
  if (is.na(count) || count < 0 || count > 2^52) {
    stop_argument("invalid '", name, "' argument: it must be one number from 0 to 2^52.")
  }
  count
}

# How many to choose, of `most` things that `what` names.
as_how_many <- function(value, name, most, what) {
  count <- as_number(value, name)
  if (count < 1 || count != trunc(count)) {
    stop_argument("`", name, "` must be a whole number, and at least 1.")
  }
  if (count > most) {
    stop_argument("`", name, "` is ", count, ", but there are only ", max(most, 0), " ", what, ".")
  }
  count
}

# A matrix on the device, from any kind of matrix, a vector or a data frame, on either side.
numeric_matrix <- function(x, name, like = NULL) {
  if (is_sparse(x) || isS4(x) && is(x, "Matrix")) {
    x <- as.matrix(x)
  }
  if (is.data.frame(x)) {
    x <- frame_to_matrix(x)
  }
  if (!is_operand(model_numbers(x)) || length(dim(x)) > 2L) {
    given <- if (is.matrix(x)) sprintf("one of type \"%s\"", typeof(x)) else describe_class(x)
    stop_argument("`", name, "` must be a numeric matrix, not ", given, ".")
  }
  labels <- if (is.matrix(x)) dimnames(x) else both_names(names(x), NULL)
  plain_matrix(x, like = like, dimnames = labels)
}

# R's C code reads the first element of an argument, of whatever type, and takes the rest for NA.
leading <- function(value, mode) {
  if (!is.atomic(value) || length(value) == 0L) {
    return(as.vector(NA, mode))
  }
  value <- (if (is.object(value)) unclass(as_host(value)) else value)[[1L]]
  if (typeof(value) == mode) value else suppressWarnings(as.vector(value, mode))
}

leading_flag <- function(value, name) {
  as_flag(leading(value, "logical"), name)
}

leading_count <- function(value, name) {
  as_count(leading(value, "double"), name)
}

as_number <- function(value, name) {
  if (!holds_numbers(value) || length(value) != 1L || anyNA(value)) {
    stop_argument("`", name, "` must be one number.")
  }
  as.double(value)
}

check_extent <- function(extent) {
  if (any(extent > .Machine$integer.max)) {
    stop_argument("a matrix cannot have more than ", .Machine$integer.max, " rows or columns.")
  }
  as.integer(extent)
}

check_length <- function(length) {
  if (length > 2^52) {
    stop_argument("a vector cannot have more than 2^52 elements.")
  }
  length
}

check_string <- function(value, name) {
  if (!is.character(value) || length(value) != 1L || is.na(value) || !nzchar(value)) {
    stop_argument("`", name, "` must be one string.")
  }
  as_text(value)
}

# Rust takes only valid UTF-8, without attributes.
as_text <- function(strings) {
  iconv(enc2utf8(as.vector(strings)), "UTF-8", "UTF-8", sub = "byte")
}

# A path is bytes, whatever the locale says of them.
path_text <- function(paths) {
  iconv(paths, "UTF-8", "UTF-8", sub = "byte")
}

check_gpu <- function(x) {
  if (!is_gpu(x)) {
    stop_argument("`x` must be a gpuvec, not ", describe_class(x), ". as_gpu() makes one.")
  }
}

describe_class <- function(x) {
  paste0("an object of class \"", class(x)[1L], "\"")
}

check_strings <- function(value, name) {
  if (!is.null(value) && !is.character(value) || anyNA(value)) {
    stop_argument("`", name, "` must be strings.")
  }
  as_text(as.character(value))
}

`%or%` <- function(value, otherwise) {
  if (is.null(value)) otherwise else value
}

# For an argument that may be missing in the caller too.
given <- function(value, default) {
  if (missing(value)) default else value
}

# missing(), for the argument with this `name` in `frame`.
is_missing_in <- function(name, frame) {
  evaluate_in(frame, as.call(list(missing, as.name(name))))
}

# Those among the `names` of the arguments in `frame` that are not missing.
given_names <- function(frame, names) {
  Filter(function(name) name == "..." || !is_missing_in(name, frame), names)
}

# The arguments in `...` that are not missing.
given_dots <- function(...) {
  frame <- environment()
  is_given <- function(at) !is_missing_in(sprintf("..%d", at), frame)
  lapply(Filter(is_given, seq_len(...length())), function(at) ...elt(at))
}

# Whether that element of the caller's `...` is missing.
is_missing_at <- function(at) {
  is_missing_in(sprintf("..%d", at), parent.frame())
}
