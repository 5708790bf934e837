# While gpu_compile() records a function, or gpu_gradient() differentiates it, the function is
# *traced*: values that would be plain, such as sums, stay on the device. They are marked as
# standing for plain values, and so is whatever is computed from such values alone.

tracing <- list2env(list(is_on = FALSE))

is_tracing <- function() {
  tracing$is_on
}

with_tracing <- function(code) {
  set <- function(is_on) native(.Call(wrap__tracing_set, tracing$is_on <- is_on))
  before <- tracing$is_on
  on.exit(set(before))
  set(TRUE)
  code
}

# Real numbers from either side, as a gpuvec that stands for their plain value.
traced <- function(x) {
  native(.Call(wrap__tracing_mark, x))
}

is_traced <- function(x) {
  native(.Call(wrap__tracing_is_marked, x))
}

# `x`, with plain values for the traced ones in it. They stay traced for an enclosing trace.
untraced <- function(x) {
  if (is_tracing()) {
    x
  } else if (typeof(x) == "list" && holds_any_gpu(x)) {
    `attributes<-`(lapply(unclass(x), untraced), attributes(x))
  } else if (is_traced(x)) {
    as_host(x)
  } else {
    x
  }
}

# as_host(), for the user's code: while that is traced, the values stay on the device.
as_plain <- function(x) {
  if (!is_tracing() || !is_gpu(x) || !is_operand(x)) {
    return(host_copy(x))
  }
  traced(if (is.double(x)) as_gpu(x, "double") else x)
}

# For an array that the user has asked to have on the device.
never_plain <- function(x) {
  if (is_tracing()) as_gpu(x) else x
}

# Accelerated code keeps an array on the device if it has at least this many elements.
least_kept <- function() {
  if (is_tracing()) 1L else 2L
}

# R's `for` would read each element of a gpuvec.
with_traced_loops <- function(code) {
  if (!is.call(code) || !is.element("for", all.names(code)) || is_call_of(code, quoting_calls)) {
    return(code)
  }
  code <- with_calls_mapped(code, with_traced_loops)
  if (is_call_of(code, "for") && !is_call_of(code[[3L]], opaque_calls)) {
    code[[3L]] <- as.call(list(loop_values, code[[3L]]))
  }
  code
}

loop_values <- function(x) {
  if (tracing$is_on && is_operand(x) && is_gpu(x)) listed_elements(x) else x
}

listed_elements <- function(x) {
  lapply(seq_along(x), function(at) x[[at]])
}

# A member of the Summary group, or NULL if base R must judge the `arguments`.
traced_summary <- function(name, arguments, na.rm) {
  if (!are_operands(arguments)) {
    return(NULL)
  }
  if (name == "range") {
    na.rm <- na.rm || isTRUE(arguments[["finite"]])
    arguments[["finite"]] <- NULL
  }
  type <- common_type(Filter(Negate(is.null), arguments))
  known <- function(x) if (na.rm && !is_gpu(x)) x[!is.na(x)] else x
  parts <- Filter(length, lapply(arguments, known))
  if (!any(vapply(parts, is_gpu, NA))) {
    return(NULL)
  }
  of_all <- function(name) joined_summaries(name, parts, na.rm, type)
  if (name == "range") c.gpuvec(of_all("min"), of_all("max")) else of_all(name)
}

joined_summaries <- function(name, parts, na.rm, type) {
  of_part <- function(x) {
    if (is_gpu(x)) reduce_all(x, name, na.rm) else as.double(do.call(name, list(x)))
  }
  join <- switch(name,
    sum = `+`, prod = `*`, any = `|`, all = `&`,
    function(a, b) operate(paste0("p", name), a, b, FALSE)
  )
  totals <- lapply(parts, of_part)
  total <- Reduce(join, totals[order(!vapply(totals, is_gpu, NA))])
  as_device_vector(total, summary_type(name, total, type, na.rm, sum(lengths(parts))))
}

# A sum of integers may be too large for one, and the extremes of no values are infinite.
summary_type <- function(name, total, type, na.rm, count) {
  if (any(name == c("any", "all"))) {
    return("logical")
  }
  if (name == "prod" || !any(type == c("logical", "integer"))) {
    return("double")
  }
  must_fit <- if (name == "sum") type == "logical" && count_type(count) == "integer" else !na.rm
  if (must_fit || !is_true(abs(total) > .Machine$integer.max)) "integer" else "double"
}
