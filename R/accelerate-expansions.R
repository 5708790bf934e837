# Code often spreads a short plain vector to the shape of its device data, with matrix(), array(),
# rep() or outer(). Such an *expansion* is made on the device, where it takes no memory and needs no
# upload, and so is whatever the code computes from it.
#
# The rule leaves plain code alone. It holds only in the user's own accelerated code, and only if a
# running function has an array on the device with one of the result's long extents. For a very
# large result, any array that is not small will do.

least_expansion <- 2^14

# A shorter extent says little about what an array is for.
least_shared_extent <- 32

# R takes about a millisecond for each operation on this many elements.
least_unshared_expansion <- 2^18

# For matrix() and array(). A real constant is a pattern instead.
expands_to_array <- function(data, extents, caller) {
  is_spread_evenly(data, extents) && (length(data) > 1L || is.complex(data)) &&
    meets_device_data(extents, caller)
}

is_spread_evenly <- function(data, extents) {
  is_long_shape(extents) && (is_operand(data) || is_complex_operand(data)) && length(data) > 0L &&
    prod(extents) >= max(least_expansion, 2 * length(data)) && prod(extents) %% length(data) == 0
}

# For rep(x, count), where the count may have a `name`.
expands_by_repeating <- function(x, count, name, caller) {
  if (missing(count) || !is_bare_number(count) || !isTRUE(count >= least_expansion / length(x))) {
    return(FALSE)
  }
  is_usual <- all(
    holds_numbers(x), is.null(attributes(x)), is.element(name, c(NA, "", "times", "each"))
  )
  is_usual && expands_to_array(x, c(length(x), count), caller)
}

expands_to_outer <- function(x, y, fun, caller) {
  is_operand(x) && is_operand(y) && min(length(x), length(y)) > 1L && is_elementwise(fun) &&
    meets_device_data(c(extents(x), extents(y)), caller)
}

# Whether outer() can give `fun` gpuvecs at no cost. Vectorize(), say, would read each element.
is_elementwise <- function(fun) {
  if (is.null(rule_table$elementwise)) {
    rule_table$elementwise <- c(names(elementwise_rules()), "", "{", "(", "<-", "=", "return")
  }
  if (is.character(fun)) {
    return(length(fun) == 1L && is.element(fun, rule_table$elementwise))
  }
  is.function(fun) && all(is.element(called_names(body(fun)), rule_table$elementwise)) ||
    is_mask(fun) && is.element(vocabulary_name(fun) %or% NA, rule_table$elementwise)
}

meets_device_data <- function(extents, caller) {
  if (!all(is_accelerating(), is_accelerated(caller), !is_package_code(caller))) {
    return(FALSE)
  }
  shared <- c(extents[extents >= least_shared_extent], prod(extents))
  least <- if (prod(extents) >= least_unshared_expansion) least_expansion else Inf
  for (at in rev(seq(accelerating$frame, sys.nframe()))) {
    frame <- if (at > 0L) sys.frame(at) else globalenv()
    if (!is_package_code(frame) && has_extent(known_values(frame, at), shared, least)) {
      return(TRUE)
    }
  }
  FALSE
}

# The variables of the frame numbered `at`, found without evaluating an argument. Until one is
# evaluated, the variables that its code names stand in. A block has its caller's variables.
known_values <- function(frame, at) {
  block <- attr(frame, "gpuvec_block", TRUE)
  if (!is.null(block)) {
    values <- unforced_values(block$variables, block$caller)
    return(c(values, unforced_values(setdiff(block$variables, names(block$caller)), globalenv())))
  }
  values <- unforced_values(names(frame), frame)
  if (at != accelerating$frame && at > 0L && !is_package_code(sys.frame(at - 1L))) {
    return(values)
  }
  code <- as.call(c(quote(list), Filter(is.language, values)))
  c(values, unforced_values(all.vars(code), sys.frame(sys.parents()[at])))
}

# An argument that has not been evaluated gives its code. substitute() does not look into the global
# environment.
unforced_values <- function(names, frame) {
  names <- intersect(names[!startsWith(names, "..")], names(frame))
  lapply(names[!vapply(names, bindingIsActive, NA, frame)], function(name) {
    if (identical(frame, globalenv())) {
      return(frame[[name]])
    }
    code <- list(do.call(substitute, list(as.name(name), frame)))
    if (!identical(code, list(substitute()))) {
      if (binding_kind(name, frame) == "lazy") code[[1L]] else frame[[name]]
    }
  })
}

# Whether a gpuvec on the current device, near the top of the list `values`, has one of `extents`,
# or a length of at `least` so much.
has_extent <- function(values, extents, least, depth = 3L) {
  for (x in values) {
    is_found <- if (inherits(x, "gpuvec")) {
      any(length(x) >= least, is.element(c(dim_of(x), length(x)), extents)) &&
        array_info(x)$device == gpu_device()
    } else {
      typeof(x) == "list" && depth > 1L && length(unclass(x)) <= 64L &&
        has_extent(Filter(Negate(is.language), unclass(x)), extents, least, depth - 1L)
    }
    if (is_found) {
      return(TRUE)
    }
  }
  FALSE
}
