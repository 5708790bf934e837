# Functions that run on a host copy. Most need no code here: R reads the ALTREP vector itself.

# Without a `reader`, it is a read of some elements, which counts once for each array.
count_fallback <- function(x, reader = NULL) {
  native(.Call(wrap__array_fallback, x, reader))
}

fall_back <- function(x, reader) {
  if (is_device_frame(x)) {
    return(with_columns(x, lapply(x, fall_back, reader)))
  }
  count_fallback(device_anchor(x), reader)
  as_host(x)
}

# Calls the base function `.name` with every gpuvec among the arguments copied to the host. For a
# sparse matrix it is Matrix's function. The dot keeps an argument such as `n` from matching it.
call_on_host <- function(.name, ...) {
  arguments <- lapply(list(...), fall_back, reader = .name)
  if (any(vapply(list(...), is_sparse, NA))) assign(.name, matrix_function(.name))
  eval(call_by_reference(.name, arguments, quote(arguments)))
}

# A call of the function `name` with the elements of `values`, a list that is held in `variable`.
# It refers to them, so that an error's call does not hold the data.
call_by_reference <- function(name, values, variable) {
  references <- lapply(seq_along(values), function(index) call("[[", variable, index))
  as.call(c(as.name(name), `names<-`(references, names(values))))
}

# The method of a mask that only passes a host copy.
host_method <- function(name) {
  function(...) call_on_host(name, ...)
}

# Calls `fun` with `values`, so that substitute() finds `expressions` for them and makes the user's
# labels. Each is evaluated in an environment of its own, in which its expression gives the value.
call_as_written <- function(fun, expressions, values) {
  collect <- function(...) environment()
  frame <- collect()
  for (at in seq_along(values)) {
    written <- expressions[[at]]
    scope <- scope_giving(written, values[[at]], frame)
    argument <- list(if (is.null(scope)) enquote_language(values[[at]]) else written)
    names(argument) <- names(values)[at]
    frame <- eval(as.call(c(collect, quote(...), argument)), scope %or% frame)
  }
  eval(as.call(c(fun, quote(...))), frame)
}

# An environment in which `expression` gives `value` and does nothing else, or NULL if none can.
scope_giving <- function(expression, value, parent) {
  force(value)
  if (is.call(expression)) {
    scope_giving(expression[[1L]], function(...) value, parent)
  } else if (is.name(expression) && !grepl("^([.][.][.0-9].*)?$", expression)) {
    list2env(`names<-`(list(value), as.character(expression)), parent = parent)
  }
}

enquote_language <- function(value) {
  if (is.language(value)) enquote(value) else value
}
