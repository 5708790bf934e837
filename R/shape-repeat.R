# rep() and its kin, and rev().

# Unlike a closure, rep() takes an argument that its caller lacks for one that is left empty.
rep.gpuvec <- function(x, ...) {
  count <- ...length()
  if (count == 1L && !missing(..1) || count == 2L && !missing(..1) && !missing(..2)) {
    return(repeat_values(x, ...))
  }
  frame <- environment()
  arguments <- lapply(sprintf("..%d", seq_len(count)), function(name) {
    if (is_missing_in(name, frame)) substitute() else as.name(name)
  })
  do.call(repeat_values, c(quote(x), `names<-`(arguments, ...names())))
}

repeat_values <- function(x, times = 1, length.out = NA, each = 1, ...) {
  values <- if (missing(length.out)) native(.Call(wrap__arrange_repeat, x, times, each))
  if (is.null(values)) repeat_any(x, times, length.out, each) else values
}

repeat_any <- function(x, times, length.out, each) {
  if (is.complex(x)) {
    return(on_parts(x, rep, times, length.out, each))
  }
  if (!are_all_operands(x, times, length.out, each)) {
    return(call_on_host("rep", x, times = times, length.out = length.out, each = each))
  }
  each <- first_count(each, "each", 1)
  size <- first_count(length.out, "length.out", NULL)
  values <- repeated(x, times, size, each)
  if (length(x) == 0L) {
    is_empty <- length(values) == 0L
    return(if (is_empty) with_attributes(values, own_attributes(x)) else pad_names(values, x))
  }
  names <- names_of(x)
  if (is.null(names)) {
    return(values)
  }
  named_by(values, rep(names, as_host(times), length.out = size %or% NA, each = each))
}

pad_names <- function(values, x) {
  named_by(values, if (!is.null(names(x))) character(length(values)))
}

first_count <- function(value, name, default) {
  if (length(value) != 1L) {
    warn_shape("first element used of '", name, "' argument")
  }
  value <- as.double(value)[1L]
  if (is.finite(value)) as_count(value, name) else default
}

repeated <- function(x, times, size, each) {
  count <- length(x)
  period <- check_length(count * each)
  if (is.null(size) && length(times) != 1L && count > 0L) {
    return(take(view(x, 0, c(each, count), c(0, 1)), run_owners(times, period, x)))
  }
  if (is.null(size)) {
    size <- if (count == 0L) 0 else check_length(period * as_count(times, "times"))
  }
  if (size == 0 || count == 0L) recycled(x, size) else cycled(x, count, each, size)
}

cycled <- function(x, count, each, size) {
  period <- count * each
  if (each == 0) {
    stop_argument("invalid 'each' argument")
  }
  if (size %% period == 0) {
    view(x, 0, c(each, count, size / period), c(0, 1, 0))
  } else {
    recycled(view(x, 0, c(each, count), c(0, 1)), size)
  }
}

# rep(seq_len(count), times).
run_owners <- function(times, count, like) {
  times <- trunc(as_device_vector(times, "double", like))
  if (length(times) != count || !all(is_true(times >= 0 & times <= 2^52))) {
    stop_argument("invalid 'times' argument")
  }
  count_below(cumsum(times), grid(0, check_length(sum(times)), 1, like), TRUE) + 1L
}

# The method of rep.int(). Under its usual name, R CMD check would take it for one of rep().
repeat_whole_or_each <- function(x, times) {
  if (is.complex(x)) {
    return(on_parts(x, rep.int, times))
  }
  if (!is_operand(x) || !is_operand(times)) {
    return(call_on_host("rep.int", x, times))
  }
  repeated(x, times, NULL, 1)
}

rep_len.gpuvec <- function(x, length.out) { # nolint: object_name_linter.
  if (is.complex(x)) {
    return(on_parts(x, rep_len, length.out))
  }
  if (!is_operand(x)) {
    return(call_on_host("rep_len", x, length.out))
  }
  values <- recycled(x, leading_count(length.out, "length.out"))
  if (length(x) > 0L) {
    return(values)
  }
  with_attributes(values, attributes(rep_len(as_host(x), length(values))))
}

rev.gpuvec <- function(x) {
  result <- native(.Call(wrap__arrange_reverse, x))
  if (!is.null(result)) {
    result
  } else if (is_operand(x)) {
    with_attributes(as_device_vector(x), own_attributes(x))
  } else if (is.complex(x)) {
    on_parts(x, rev)
  } else {
    call_on_host("rev", x)
  }
}
