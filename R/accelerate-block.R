# with_gpu(). Its code needs a scope between itself and the caller. So it runs in a frame of its
# own, whose variables stand for the caller's.

with_gpu <- function(expr) {
  run_block(substitute(expr), parent.frame(), scope_under(parent.frame()))
}

run_block <- function(code, caller, scope) {
  frame <- new.env(parent = scope)
  variables <- unique(assigned_variables(code))
  called <- setdiff(called_names(code), variables)
  bind_names(scope, unique(all.names(code)))
  bind_called_variables(scope, called_names(code))
  lapply(variables, share_variable, frame, caller)
  asking <- intersect(called, c(frame_functions, if (!has_loop(code)) c("break", "next")))
  list2env(sapply(asking, in_frame_of, frame, caller, simplify = FALSE), frame)
  attr(frame, "gpuvec_block") <- list(caller = caller, variables = all.vars(code))
  on.exit({
    attr(frame, "gpuvec_block") <- NULL
    rm(list = intersect(c(variables, asking), names(frame)), envir = frame)
    list2env(as.list(frame, all.names = TRUE), caller)
    rm(list = names(frame), envir = frame)
    # Functions and formulas that the code has made keep the frame, and see the caller through it.
    parent.env(frame) <- caller
  })
  start_accelerating()
  known <- list(evaluating = evaluating_functions(code, caller))
  code <- with_device_subscripts(with_traced_loops(with_effects_observed(code, "")), known)
  code <- assigning_in_place(with_loop_hooks(with_scaled_identities(code)), frame, caller)
  if (should_compile(code)) code <- compiler::compile(code, frame, list(suppressAll = TRUE))
  eval(code, frame)
}

share_variable <- function(name, frame, caller) {
  makeActiveBinding(name, env = frame, function(value) {
    if (!missing(value)) {
      caller[[name]] <- value
    } else if (is.atomic(value <- .subset2(caller, name)) && !is.null(value)) {
      value
    } else {
      # The scope may have a copy of it, or it may lie further up.
      get(name, parent.env(frame))
    }
  })
}

# R would copy a vector to assign to part of it through the frame's variable. `<<-` reaches the
# caller's own. Code such as local()'s runs in another frame, and is left as it is.
assigning_in_place <- function(code, frame, caller) {
  if (!is.call(code) || is_call_of(code, c("function", quoting_calls))) {
    return(code)
  }
  code <- with_calls_mapped(code, assigning_in_place, frame, caller)
  if (is_call_of(code, "<<-")) {
    return(assigning_above(code, frame, caller))
  }
  if (!is_call_of(code, c("<-", "=")) || !is.call(code[[2L]])) {
    return(code)
  }
  name <- assigned_variables(code)[1L]
  is_direct <- function() identical(parent.frame(), frame) && exists(name, caller, inherits = FALSE)
  call("if", as.call(list(is_direct)), `[[<-`(code, 1L, quote(`<<-`)), code)
}

# The code's own `<<-` must pass over the caller's variables.
assigning_above <- function(code, frame, caller) {
  assign_above <- function(value) {
    home <- if (identical(parent.frame(), frame)) caller else parent.frame()
    evaluate_in(home, call("<<-", code[[2L]], call("quote", value)))
  }
  as.call(list(assign_above, code[[3L]]))
}

# These ask about the frame that they are called from, or act on it.
frame_functions <- c(
  "assign", "delayedAssign", "environment", "exists", "get", "get0", "load", "ls",
  "makeActiveBinding", "match.arg", "match.call", "mget", "missing", "nargs", "NextMethod",
  "on.exit", "parent.frame", "Recall", "remove", "return", "rm", "substitute", "sys.call",
  "sys.function"
)

# The function `name`, for which a call from `frame` is one from `caller`.
in_frame_of <- function(name, frame, caller) {
  force(name)
  function(...) {
    call <- sys.call()
    call[[1L]] <- get(name, caller, mode = "function")
    if (!identical(parent.frame(), frame)) {
      return(evaluate_in(parent.frame(), call))
    }
    # The value to return is accelerated too.
    if (name == "return" && ...length() == 1L) call[[2L]] <- as.call(list(quote, ..1))
    evaluate_in(caller, call)
  }
}
