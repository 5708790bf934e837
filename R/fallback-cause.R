# Who caused a copy to the host, and what the user could do about it.

# The names under which lapply(), Map(), purrr's map() and their like take a function.
function_arguments <- c("FUN", "f", ".f", "fun", ".fun", "fn", ".fn", "what")

# Whether the generic `name`, called from the environment `caller`, runs for another package's code.
# A function that was handed the generic, as lapply() may be, acts for its own caller.
is_unasked <- function(name, caller) {
  if (!is_package_code(caller) || identical(topenv(caller, NULL), topenv())) {
    return(FALSE)
  }
  frame <- Position(function(frame) identical(frame, caller), sys.frames())
  if (is.na(frame) || !was_handed(get(name, topenv()), frame)) {
    return(TRUE)
  }
  parent <- sys.parents()[frame]
  parent > 0L && parent < frame && is_unasked(name, sys.frame(parent))
}

# A package's tests run in a copy of its namespace, which is not locked. They count as a script.
is_package_code <- function(environment) {
  home <- topenv(environment, NULL)
  isNamespace(home) && environmentIsLocked(home)
}

# The mask of a function of the user's has that function's environment.
is_package_frame <- function(frame) {
  is_package_code(sys.frame(frame)) || frame > 0L && is_mask(sys.function(frame))
}

was_handed <- function(generic, frame) {
  variables <- sys.frame(frame)
  for (name in function_arguments[function_arguments %in% names(formals(sys.function(frame)))]) {
    value <- if (!is_missing_in(name, variables)) variables[[name]]
    if (is.character(value) && length(value) == 1L && nzchar(value)) {
      value <- get0(value, topenv(), mode = "function")
    }
    if (identical(value, generic)) {
      return(TRUE)
    }
  }
  FALSE
}

# The innermost call in the user's code, of those that led to the function `entry`. `direct` says
# that the user's own code read the array, in a loop or a primitive: the call is the one around it.
causing_call <- function(entry) {
  frame <- entry - 1L
  if (frame == 0L || !is_package_code(sys.frame(frame))) {
    is_function <- frame > 0L && !is.primitive(sys.function(frame))
    return(list(call = if (is_function) written_call(frame), direct = TRUE))
  }
  list(call = written_call(frame_called_by_user(frame, sys.parents())), direct = FALSE)
}

frame_called_by_user <- function(frame, parents) {
  while (parents[frame] < frame && is_package_frame(parents[frame])) {
    frame <- parents[frame]
  }
  if (frame > 1L && is_made_by_r(frame)) frame_called_by_user(frame - 1L, parents) else frame
}

# Whether the frame before made this call in the user's name: a generic for its method, do.call(),
# or eval() for a model's frame. eval() takes two frames, of which the second is a primitive's.
is_made_by_r <- function(frame) {
  is_eval <- function(frame) {
    frame > 1L && is.primitive(sys.function(frame)) && identical(sys.function(frame - 1L), eval)
  }
  head <- sys.call(frame)[[1L]]
  is_method <- exists(".Generic", sys.frame(frame), inherits = FALSE) &&
    identical(sys.call(frame)[-1L], sys.call(frame - 1L)[-1L])
  is_model <- identical(head, quote(stats::model.frame)) && is_eval(frame - 1L)
  any(is_method, is.function(head), is_model, is_eval(frame))
}

# The call for the condition. A warning may come after its cause has returned, and so has none.
fallback_call <- function(level) {
  if (level == "error") causing_call(sys.parent(2L))$call
}

# Rust calls this while the copy's cause is still on the stack. `facts` are the array's `size`, and
# the `reader` that has no way on the device, or NA.
fallback_message <- function(facts) {
  cause <- causing_call(sys.nframe())
  shown <- if (!is.null(cause$call)) {
    paste0("`", toString(deparse(cause$call, 500L, nlines = 1L), width = 60L), "`")
  }
  if (cause$direct) {
    shown <- paste(c("A loop or a primitive function", shown), collapse = " in ")
  }
  is_news <- !is.na(facts$reader) && !identical(cause$call[[1L]], as.name(facts$reader))
  reader <- if (is_news) paste0(", for `", facts$reader, "`")
  as_text(paste0(
    shown, " reads a gpuvec of ", facts$size, " on the host", reader, ".\n",
    "To keep the work on the device, ", remedy(if (!cause$direct) cause$call[[1L]]), ".\n",
    "To ask for the copy, call as_host() first. options(gpuvec.fallback) governs this check."
  ))
}

# `head` is the function in the user's call, as it was written.
remedy <- function(head) {
  if (is.null(head)) {
    return(paste(
      "use whole vectors, call as_gpu() on a vector that a gpuvec subscripts or is assigned to,",
      "and put the gpuvec first in c(), max(), sum() and their kin"
    ))
  }
  is_qualified <- is.call(head) && deparse1(head[[1L]]) %in% c("::", ":::")
  name <- deparse1(if (is_qualified) head[[3L]] else head)
  is_bypassed <- if (is_qualified) {
    name %in% attached_names && !identical(head[[2L]], quote(gpuvec))
  } else {
    name %in% if ("package:gpuvec" %in% search()) hidden_names()$name else attached_names
  }
  known <- Position(function(names) name %in% names, alternatives)
  if (is_bypassed) {
    paste0("call gpuvec::", name, "()")
  } else if (!is.na(known)) {
    paste("use", names(alternatives)[known])
  } else {
    "use the functions and arguments in ?`gpuvec-operations`, or write it for gpu_function()"
  }
}

# Each is what runs on the device, for the functions that do not.
alternatives <- list(
  "gpu_matrix(), or `dim<-`" = c("matrix", "array"),
  "gpu_function(), or whole vectors" = c("lapply", "sapply", "vapply", "Map", "mapply"),
  "gpu_lm_fit()" = c("lm", "lsfit"),
  "gpu_glm_fit()" = c("glm", "glm.fit"),
  "gpu_sample()" = "sample",
  "cut() and table()" = "hist",
  "quantile()" = c("IQR", "fivenum"),
  "tapply() or aggregate()" = "by",
  "unique() and `%in%`" = c("union", "intersect", "setdiff"),
  "x + 1i * y" = "complex",
  "mean() and var()" = "t.test"
)
