# The errors of a differentiation: what they say, and that the function cannot hide them.

# The function would not meet these if it were not differentiated. So a tryCatch() in it that gives
# some other value would leave a wrong derivative.
unrecoverable_kinds <- c("gradient", "fallback", "oom")

# raise() passes each error through this.
noted_error <- function(error, kind) {
  if (taping$depth > 0L && is.element(kind, unrecoverable_kinds)) {
    if (kind == "gradient") error <- with_culprit(error)
    taping$error <- taping$error %or% error
  }
  error
}

# The warning of a fallback comes before the error that the read would give. So it counts as that
# error if a handler does not come back.
give_warning <- function(condition, kind) {
  if (taping$depth > 0L && kind == "fallback" && is.null(taping$error)) {
    classes <- c("gpuvec_error_fallback", "gpuvec_error", "error", "condition")
    taping$error <- `class<-`(condition, classes)
    warning(condition)
    taping$error <- NULL
  } else {
    warning(condition)
  }
}

stop_if_caught <- function() {
  if (!is.null(taping$error)) stop(taping$error)
}

# Rust knows the culprit only as "this call".
with_culprit <- function(error) {
  frames <- setdiff(seq_len(sys.nframe()), seq_len(taping$frame))
  parents <- sys.parents()
  is_users <- vapply(frames, function(frame) {
    !is_package_frame(frame) || identical(sys.call(frame)[[1L]], quote(.f))
  }, NA)
  is_called <- is.element(parents[frames], frames[is_users]) & !is_users
  is_wrapper <- vapply(frames, function(frame) is_call_of(sys.call(frame), wrapper_calls), NA)
  culprit <- max(frames[is_called & !is_wrapper], 0L)
  error["call"] <- list(if (culprit > max(frames[is_users], 0L)) written_call(culprit))
  if (startsWith(error$message, "this call")) {
    source <- Find(is_users_source, lapply(sys.calls()[frames], attr, "srcref"), right = TRUE)
    code <- if (!is.null(error$call)) {
      first_line(error$call)
    } else if (!is.null(source)) {
      describe_source(source)$code
    }
    fault <- sub("^this call", "", error$message)
    error$message <- paste0("`", code %or% "f", "`", fault, "\n", remedy_for(error$call, frames))
  }
  error
}

# These only evaluate the code that is at fault, or report for R itself.
wrapper_calls <- c(
  "deliver", "suppressMessages", "suppressWarnings", "try", "tryCatch", "withCallingHandlers"
)

remedy_for <- function(call, frames) {
  if (any(vapply(frames, works_on_matrix, NA))) {
    "Put the Matrix on the device with as_gpu(), after as.matrix() if it is dense."
  } else if (is.call(call) && is_call_of(call[[1L]], c("$", "[["))) {
    sprintf("Call gpu_accelerate(%s) in its place.", first_line(call[[1L]]))
  } else {
    "Write this step with functions that have a derivative, or as a gpu_function()."
  }
}

works_on_matrix <- function(frame) {
  variables <- sys.frame(frame)
  operands <- if (identical(sys.function(frame), call_on_host)) eval(quote(list(...)), variables)
  environmentName(topenv(variables, NULL)) == "Matrix" ||
    any(vapply(operands, function(x) inherits(x, "Matrix") && !is_gpu(x), NA))
}

stop_gradient <- function(...) {
  raise("error", "gradient", paste0(...))
}

# For the operand `at` of the row `name`.
stop_no_derivative <- function(name, at) {
  draws <- c(as_geometric = "rgeom", as_hypergeometric = "rhyper")
  fun <- sub("^r", "gpu_r", sub("_mu$", "", if (is.na(draws[name])) name else draws[[name]]))
  what <- "this parameter"
  if (is.element(fun, distribution_names)) {
    what <- paste0("`", names(formals(original_of(registry[[fun]])))[at], "`")
  }
  stop_gradient(fun, "() has no derivative in ", what, ". See ?gpu_gradient.")
}
