# Reverse-mode derivatives of R functions.

gpu_gradient <- function(f, value = FALSE) {
  arguments <- parameter_arguments(f)
  fields <- list(.f = differentiable(f), .original = f, .value = as_flag(value, "value"))
  home <- list2env(fields, parent = topenv())
  structure(
    as.function(c(arguments, as_derivative(quote(.run_gradient()))), home),
    class = c("gpuvec_gradient", "function")
  )
}

# With the text of its statements, for errors and breaks.
differentiable <- function(f) {
  gpu_accelerate(if (is_users_function(f) && !isS4(f)) with_statement_text(f) else f)
}

# `code` as a block. Its breaks are put down to the derivative, unless a statement of the user's is
# running.
as_derivative <- function(code) {
  text <- "the derivative of f"
  source <- srcref(srcfilecopy(NA_character_, text), c(1L, 1L, 1L, nchar(text)))
  structure(call("{", code), srcref = list(source, source))
}

print.gpuvec_gradient <- function(x, ...) {
  cat("<gpu_gradient>\n")
  print(environment(x)$.original)
  invisible(x)
}

# Those of `f`, of which the first has a name.
parameter_arguments <- function(f) {
  if (!is.function(f)) {
    stop_argument("`f` must be a function, not ", describe_class(f), ".")
  }
  arguments <- if (!is.null(args(f))) as.list(formals(args(f)))
  if (length(arguments) == 0L) {
    stop_argument("`f` must have an argument for the parameters.")
  }
  if (names(arguments)[1L] == "...") c(formals(function(.x) NULL), arguments) else arguments
}

# Saved functions call this, and keep `.f`, `.original` and `.value` beside them.
.run_gradient <- function() {
  frame <- parent.frame()
  home <- parent.env(frame)
  arguments <- formals(sys.function(sys.parent()))
  first <- names(arguments)[1L]
  given <- given_names(frame, names(arguments))
  others <- setdiff(given, first)
  others <- `names<-`(lapply(others, as.name), replace(others, others == "...", ""))
  # An argument that `f` was the first to use would be traced, and stay so for the caller.
  evaluate_in(frame, as.call(c(list, others)))
  parameters <- if (is.element(first, given)) {
    frame[[first]]
  } else if (has_default(arguments, first)) {
    outside <- environment(written_function(home$.original)) %or% baseenv()
    evaluate_in(frame, as.call(c(as.function(c(arguments, as.name(first)), outside), others)))
  } else {
    stop_argument("argument \"", first, "\" is missing, with no default")
  }
  objective <- with_others(home$.f, others, frame)
  found <- with_plain_variables(home$.original, value_and_gradient(objective, parameters))
  untraced(if (home$.value) found else found$gradient)
}

# `f` as a function of its first argument. `others` is a list of code for the rest, in `frame`.
with_others <- function(f, others, frame) {
  code <- as.call(c(quote(.f), quote(.parameters), others))
  as.function(c(formals(function(.parameters) NULL), code), list2env(list(.f = f), parent = frame))
}

# The arrays in a nested list of parameters.
parameter_arrays <- function(x) {
  if (is.null(x) || typeof(x) == "list" && (!is.object(x) || is.data.frame(x))) {
    return(do.call(c, c(list(list()), lapply(unname(unclass(x)), parameter_arrays))))
  }
  if (!is_operand(x) || !is.numeric(x)) {
    stop_argument("the parameters must be real arrays or lists, not ", describe_class(x), ".")
  }
  list(x)
}

# `x` with a list of other `arrays` in the place of its own. Each gets the shape of the one that it
# replaces, and stands for a plain value if that does.
with_parameter_arrays <- function(x, arrays) {
  used <- 0L
  rebuilt <- function(x) {
    if (is.null(x)) {
      return(NULL)
    }
    if (typeof(x) == "list") {
      return(`attributes<-`(lapply(unclass(x), rebuilt), attributes(x)))
    }
    used <<- used + 1L
    values <- with_attributes(as_device_vector(arrays[[used]], real_type(x)), shape_attributes(x))
    if (is_gpu(x) && !is_traced(x)) as_gpu(values) else traced(values)
  }
  rebuilt(x)
}

# Calls `fun` with new `parameters` on a tape of its own. Then `sweep` gets its result and their
# arrays.
differentiated <- function(fun, parameters, sweep) {
  arrays <- parameter_arrays(parameters)
  like <- Find(is_gpu, arrays)
  with_tape({
    arrays <- lapply(arrays, function(x) {
      native(.Call(wrap__tape_parameter, as_device_vector(x, real_type(x), like)))
    })
    result <- fun(with_parameter_arrays(parameters, arrays))
    stop_if_caught()
    sweep(result, arrays)
  })
}

value_and_gradient <- function(fun, parameters) {
  differentiated(fun, parameters, function(value, arrays) {
    if (!is_operand(value) || length(value) != 1L) {
      what <- if (is_operand(value)) paste(length(value), "numbers") else describe_class(value)
      stop_argument("`f` must give one real number, not ", what, ".")
    }
    seed <- filled(1, real_type(value), 1, value)
    gradient <- swept(list(value), list(seed), arrays)
    # While they are pending, they hold all that the function has computed.
    native(.Call(wrap__array_evaluate, c(list(value), gradient)))
    list(value = value, gradient = with_parameter_arrays(parameters, gradient))
  })
}
