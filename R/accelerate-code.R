# Reads and rebuilds the code that is to be accelerated.

quoting_calls <- c("quote", "bquote", "substitute", "expression", "alist", "~", "deriv", "D")

# The name of the function that `code` calls, or "".
head_name <- function(code) {
  if (is.call(code) && is.name(code[[1L]])) as.character(code[[1L]]) else ""
}

is_call_of <- function(code, names) {
  any(head_name(code) == names)
}

# `code` with `fun` applied to each of its `parts` that is a call.
with_calls_mapped <- function(code, fun, ..., parts = seq_along(code)) {
  for (at in parts) {
    if (is.call(code[[at]])) code[[at]] <- fun(code[[at]], ...)
  }
  code
}

called_names <- function(code) {
  if (is.call(code)) c(head_name(code), unlist(lapply(as.list(code), called_names)))
}

# The name under which a function with this `code` calls UseMethod(), or NULL.
generic_name <- function(code) {
  if (is_call_of(code, "UseMethod") && length(code) > 1L && is.character(code[[2L]])) {
    code[[2L]]
  } else if (is_call_of(code, c("{", "if"))) {
    unlist(lapply(as.list(code), generic_name))[1L]
  }
}

# Those of the code's own frame, in order.
assigned_variables <- function(code) {
  if (!is.call(code) || is_call_of(code, "function")) {
    return(NULL)
  }
  target <- if (is_call_of(code, c("<-", "=", "for")) && length(code) > 2L) code[[2L]]
  c(target_name(target), unlist(lapply(as.list(code), assigned_variables)))
}

target_name <- function(target) {
  while (is.call(target) && length(target) > 1L) target <- target[[2L]]
  if (is.name(target) || is.character(target)) as.character(target)
}

# A default such as "glm.fit" may name a function too.
names_in_closure <- function(fun) {
  code <- as.call(c(quote(list), formals(fun), list(body(fun))))
  unique(c(all.names(code), unlist(Filter(is.character, formals(fun)), use.names = FALSE)))
}

has_loop <- function(code) {
  mentions(code, c("for", "while", "repeat"))
}

mentions <- function(code, names) {
  any(is.element(names, all.names(code)))
}

# R compiles a loop before its first run only at the top level, and accelerated code is not there.
should_compile <- function(code) {
  has_loop(code) && compiler::enableJIT(-1L) > 0L
}

compiled_if_looping <- function(fun) {
  if (has_loop(body(fun))) compiled(fun) else fun
}

compiled <- function(fun) {
  if (compiler::enableJIT(-1L) > 0L) compiler::cmpfun(fun, list(suppressAll = TRUE)) else fun
}

# R would compile a copy at its second call, which takes as long as thousands of calls do. Only a
# loop can repay that at once, and those in R's own functions are short.
uses_before_compiling <- function(copy) {
  home <- if (typeof(copy) == "closure") environment(copy)
  if (is.null(home) || !is_scope(home)) {
    return(0L)
  }
  is_r_own <- is.element(environmentName(topenv(home, NULL)), c("base", "stats", "utils"))
  if (is_r_own || !has_loop(body(copy))) 20000L else 0L
}

# R judges whether to compile by the size of the code, in which it does not count an `else`.
never_compiled <- function(code) {
  call("if", FALSE, NULL, code)
}
