# Runs unchanged code on the device. accelerate-scope.R has the mechanism.

gpu_accelerate <- function(f) {
  if (!is.function(f)) {
    stop_argument("`f` must be a function, not ", describe_class(f), ".")
  }
  copy <- accelerated(f, compiles = FALSE)
  if (is.primitive(copy) || isS4(copy)) {
    return(copy)
  }
  generic <- generic_name(body(unmasked(f)))
  code <- if (is.null(generic)) {
    arguments <- setdiff(names(formals(copy)), "...")
    called <- intersect(arguments, called_names(body(copy)))
    list(as.call(list(accelerate_arguments, arguments, called)), with_exits_kept(body(copy)))
  } else {
    list(as.call(list(call_generic, f, generic)))
  }
  code <- as.call(c(quote(`{`), as.call(list(start_accelerating)), code))
  copy <- with_body(copy, if (has_loop(code)) code else never_compiled(code))
  compiled_if_looping(`attr<-`(copy, "srcref", attr(f, "srcref")))
}

# Replaces those of the caller's `arguments` that are functions. One is evaluated only if its code
# shows that it is a function, or if it is a variable that is `called`.
accelerate_arguments <- function(arguments, called) {
  frame <- parent.frame()
  for (name in arguments) {
    if (is_missing_in(name, frame)) next
    code <- evaluate_in(frame, call("substitute", as.name(name)))
    is_called <- is.element(name, called) && is_place(code)
    if ((is_called || gives_function(code, parent.frame(2L))) && is.function(frame[[name]])) {
      reassign_argument(name, code, accelerated(frame[[name]]), frame)
    }
  }
}

# substitute() still gives the `code`.
reassign_argument <- function(name, code, value, frame) {
  scope <- scope_giving(code, value, baseenv())
  do.call(delayedAssign, list(name, if (is.null(scope)) value else code, scope %or% frame, frame))
}

gives_function <- function(code, frame) {
  if (is.name(code)) {
    is_worth_binding(as.character(code), frame)
  } else {
    is.function(code) || is_call_of(code, c("function", "::"))
  }
}

# R seeks methods from a generic's caller. So the caller's call is made again, as accelerated code.
call_generic <- function(generic, name) {
  caller <- parent.frame(2L)
  scope <- scope_under(caller)
  bind_methods(scope, generic, name)
  run_block(`[[<-`(sys.call(-1L), 1L, accelerated(generic)), caller, scope)
}

# The number of the outermost `frame` of accelerated code, and what is kept until that returns:
# the `copies` of functions, the `hooks` that loops have used, and the loops of `mappings`.
accelerating <- list2env(list(frame = Inf))

is_accelerating <- function() {
  is.finite(accelerating$frame)
}

# Until the caller returns, uploads are kept and R's generator breaks ties.
start_accelerating <- function() {
  if (!is_accelerating()) reset_used_hooks()
  accelerating$frame <- min(accelerating$frame, sys.nframe() - 1L)
  native(.Call(wrap__set_accelerating, TRUE))
  evaluate_in(parent.frame(), stop_on_exit())
}

stop_accelerating <- function() {
  if (sys.nframe() - 1L <= accelerating$frame) {
    accelerating$frame <- Inf
    accelerating$copies <- NULL
    reset_used_hooks()
    native(.Call(wrap__set_accelerating, FALSE))
  }
}

stop_on_exit <- function() {
  call("on.exit", as.call(list(stop_accelerating)), TRUE)
}

# A function's own on.exit() may replace ours.
with_exits_kept <- function(code) {
  if (is_call_of(code, "on.exit")) {
    return(call("{", code, stop_on_exit()))
  }
  has_exit <- !is_call_of(code, "function") && is.element("on.exit", all.names(code))
  if (has_exit) with_calls_mapped(code, with_exits_kept) else code
}
