# `level` is "error", "warning" or "message". The classes are as in c("gpuvec_error_oom",
# "gpuvec_error", "error", "condition").
raise <- function(level, kind, text, fields = list(), classes = NULL) {
  family <- paste0("gpuvec_", level)
  if (level == "message") {
    text <- paste0(text, "\n")
  }
  call <- if (kind == "fallback") fallback_call(level) else user_call()
  condition <- structure(
    c(list(message = text, call = call), fields),
    class = c(paste0(family, "_", kind), family, classes, level, "condition")
  )
  switch(level,
    error = stop(noted_error(condition, kind)), warning = give_warning(condition, kind),
    message = message(condition)
  )
}

stop_argument <- function(...) {
  raise("error", "argument", paste0(...))
}

# Evaluates `code`, in which base R checks the user's arguments against a stand-in for the data, and
# gives its complaints our classes and the user's call.
base_rules <- function(code, warn = warn_shape) {
  withCallingHandlers(
    code,
    error = function(error) {
      if (!inherits(error, "gpuvec_error")) {
        own <- setdiff(class(error), c("simpleError", "error", "condition"))
        raise("error", "argument", conditionMessage(error), classes = own)
      }
    },
    warning = function(warning) {
      if (!inherits(warning, "gpuvec_warning")) {
        warn(conditionMessage(warning))
        invokeRestart("muffleWarning")
      }
    }
  )
}

warn_shape <- function(...) {
  raise("warning", "shape", paste0(...))
}

# The call by which the user's code entered the package.
user_call <- function() {
  namespace <- topenv()
  parents <- sys.parents()
  entry <- frame <- sys.nframe()
  # Base functions such as lapply() may stand between two of ours.
  while (parents[frame] > 0L && parents[frame] < frame) {
    frame <- parents[frame]
    home <- topenv(environment(sys.function(frame)))
    if (identical(home, namespace) || is_mask(sys.function(frame))) {
      entry <- frame
    } else if (!identical(home, .BaseNamespaceEnv)) {
      break
    }
  }
  if (!identical(sys.call(entry)[[1L]], quote(deliver))) {
    return(written_call(entry))
  }
  # R itself was reading the array, on behalf of the function before this one.
  if (entry > 1L) without_data(sys.call(entry - 1L))
}

# The call of a frame, with the generic's name in the place of a method's.
written_call <- function(frame) {
  call <- sys.call(frame)
  generic <- get0(".Generic", sys.frame(frame), inherits = FALSE)
  if (is.character(generic)) {
    call[[1L]] <- as.name(generic)
  }
  without_data(call)
}

# Group dispatch and do.call() put values in a call. Printing those would download them, and the
# condition would keep them alive.
without_data <- function(call) {
  parts <- as.list(call)
  is_data <- vapply(parts, function(part) {
    !is.language(part) && (is.object(part) || is.recursive(part) || length(part) > 1L)
  }, NA)
  parts[is_data] <- list(quote(.))
  as.call(parts)
}
