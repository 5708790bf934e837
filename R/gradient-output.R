# Lets a function print values while it is differentiated. Nothing can be computed from what is
# printed, so no derivative is lost. Text could be read back, and so is made only for printing.

# Whether the caller, which prints, has an active array among its arguments. They are evaluated
# with the tape running, since the function may go on to use them.
prints_active <- function() {
  if (taping$depth == 0L) {
    return(FALSE)
  }
  before <- taping$is_printing
  on.exit(taping$is_printing <- before)
  taping$is_printing <- TRUE
  holds_active(given_values(parent.frame(), sys.function(sys.parent())))
}

# The same for a caller that makes text, in an argument of one that prints.
formats_active <- function() {
  taping$is_printing && holds_active(given_values(parent.frame(), sys.function(sys.parent())))
}

holds_active <- function(x) {
  if (typeof(x) == "list") any(vapply(unclass(x), holds_active, NA)) else is_gpu(x) && is_active(x)
}

given_values <- function(frame, fun) {
  names <- given_names(frame, names(formals(fun)))
  c(
    mget(setdiff(names, "..."), frame),
    if (is.element("...", names)) evaluate_in(frame, quote(list(...)))
  )
}

# Calls the caller again, with host copies.
call_with_copies <- function() {
  fun <- sys.function(sys.parent())
  values <- given_values(parent.frame(), fun)
  values <- untaped(as_compared(values, host_copy))
  call <- call_by_reference(".fun", values, quote(.values))
  eval(call, list(.fun = fun, .values = values), parent.frame(2L))
}
