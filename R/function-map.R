# Saved functions call .run_function() and keep `.definition` beside them, so both names stay.
# `.definition` is a list of the format (1), the scalar function and its bound.

gpu_function <- function(f, max_iterations = 1e6) {
  if (!is.function(f)) {
    stop_argument("`f` must be a function, not ", describe_class(f), ".")
  }
  bound <- as_number(max_iterations, "max_iterations")
  if (bound < 1 || bound > 2e9) {
    stop_argument("`max_iterations` must be from 1 to 2e9.")
  }
  f <- as_scalar_closure(f)
  definition <- list(format = 1L, f = f, bound = trunc(bound))
  home <- list2env(list(.definition = definition), parent = topenv())
  translation(home, names(formals(f)))
  structure(
    as.function(c(formals(f), quote(.run_function())), home),
    class = c("gpuvec_function", "function")
  )
}

print.gpuvec_function <- function(x, ...) {
  cat("<gpu_function>\n")
  print(scalar_function(x))
  invisible(x)
}

scalar_function <- function(f) {
  if (inherits(f, "gpuvec_function")) definition_in(environment(f))$f else f
}

# A function such as sqrt() has no body to compile, so it is called from one.
as_scalar_closure <- function(f) {
  f <- scalar_function(f)
  name <- builtin_name(f)
  if (is.null(name) && !is.primitive(f)) {
    return(f)
  }
  arguments <- if (!is.null(args(f))) formals(args(f))
  # Some distributions have arguments that cannot all be given.
  is_unsuited <- any(
    name %in% c(extreme_functions, "stop"), is_noncentral(arguments),
    !is.null(rivals_among(arguments))
  )
  if (is.null(name) || is.null(arguments) || is_unsuited) {
    stop_argument("wrap `f` in a function that names its arguments, such as function(x) f(x).")
  }
  arguments <- arguments[names(arguments) != "..."]
  as.function(c(arguments, as.call(lapply(c(name, names(arguments)), as.name))), topenv())
}

.run_function <- function() {
  frame <- parent.frame()
  home <- parent.env(frame)
  definition <- definition_in(home)
  arguments <- given_arguments(frame, names(formals(definition$f)))
  for (name in names(arguments)) {
    check_numbers(arguments[[name]], name)
  }
  unit <- translation(home, names(arguments))
  complaint <- "longer argument not a multiple of length of shorter"
  size <- if (length(arguments) == 0L) 1 else common_length(arguments, complaint)
  inputs <- c(unname(arguments), captured_values(unit))
  run <- function(own) {
    result <- native(.Call(wrap__function_map, own$pointer, inputs, size, definition$bound))
    if (is.list(result)) {
      stop_element(result[[1L]], result[[2L]][1L], unit$sites[[result[[2L]][2L] + 1]], definition)
    }
    result
  }
  with_attributes(differentiable_map(unit, inputs, run), mapped_shape(arguments, size))
}

# That of the first argument of this size that has dimensions, or else names.
mapped_shape <- function(arguments, size) {
  for (name in c("dim", "names")) {
    for (argument in arguments) {
      if (!is.null(attr(argument, name, TRUE)) && length(argument) == size) {
        return(shape_attributes(argument))
      }
    }
  }
}

# Stands for this copy of the package, and for no saved one.
this_namespace <- new.env(parent = emptyenv())

# The last translation is kept for as long as the same arguments are given, and each name that it
# calls means the same function.
translation <- function(home, given) {
  unit <- home$.translation
  given <- as.character(given)
  is_same <- identical(unit$namespace, this_namespace) && identical(unit$given, given)
  if (!is_same || !are_current(unit$callees)) {
    unit <- translate_function(home$.definition$f, given)
    count <- length(given) + length(unit$captures)
    reads <- native(.Call(wrap__function_reads, unit$pointer, as.double(count)))
    unit$needed <- reads[reads > length(given)] - length(given)
    unit$namespace <- this_namespace
    home$.translation <- unit
  }
  unit
}

are_current <- function(callees) {
  for (group in callees) {
    now <- mget(names(group$functions), group$env, "function", list(NULL), inherits = TRUE)
    if (!identical(now, group$functions)) {
      return(FALSE)
    }
  }
  TRUE
}

# NULL for a name that is not needed, or that is a local's and means no number outside.
captured_values <- function(unit) {
  values <- vector("list", length(unit$captures))
  for (index in unit$needed) {
    capture <- unit$captures[[index]]
    value <- get0(capture$name, capture$env)
    for (field in capture$fields) {
      value <- if (is.recursive(value)) base_rules(do.call(`$`, list(value, field)))
    }
    if (is_operand(value) && length(value) == 1L) {
      values[[index]] <- value
    } else if (!capture$is_local) {
      stop_compile(capture$code, describe_capture(capture, value))
    }
  }
  values
}

describe_capture <- function(capture, value) {
  if (!exists(capture$name, capture$env)) {
    return(sprintf("object '%s' not found", capture$name))
  }
  what <- if (is_operand(value)) sprintf("%.0f numbers", length(value)) else describe_class(value)
  name <- paste(c(capture$name, capture$fields), collapse = "$")
  sprintf("a name from outside must hold one number, and `%s` holds %s", name, what)
}

stop_element <- function(problem, index, site, definition) {
  reason <- switch(problem,
    test = "missing value where TRUE/FALSE needed",
    null = "NULL where a number is needed, as from a loop or from an `if` without `else`",
    range = "the sequence has an end that is NA or too large, or a negative length",
    bound = sprintf(
      "its loops did not end within %.0f iterations; gpu_function()'s `max_iterations` allows more",
      definition$bound
    ),
    circular = "a default argument needs its own value",
    stop = site$message
  )
  text <- sprintf("%s\nAt element %.0f, in %s.", reason, index, quote_code(site$code))
  raise("error", "argument", text, list(index = index))
}
