# Takes the hooks of loops, and the steps that move plain vectors, out of accelerated code. That is
# for those who read it: batched runs, the translator for kernels, and the recorder of loops.

as_written <- function(code) {
  if (!is.call(code)) {
    return(code)
  }
  code <- loop_without_hook(code) %or% code
  if (is_call_of(code, "if") && length(code) == 4L && is_moving_test(code)) {
    return(as_written(code[[4L]]))
  }
  if (identical(code[[1L]], moved_for) || identical(code[[1L]], loop_values)) {
    return(as_written(code[[2L]]))
  }
  with_calls_mapped(code, as_written)
}

is_moving_test <- function(code) {
  is_own <- function(fun) identical(environment(fun), topenv())
  holds_function(code[[2L]], is.function) && holds_function(code[[3L]], is_own)
}

# Whether `code` holds a function itself, and not just its name, that passes `test`.
holds_function <- function(code, test) {
  if (!is.call(code)) {
    return(is.function(code) && test(code))
  }
  parts <- as.list(code)
  any(vapply(parts[!vapply(parts, is.name, NA)], holds_function, NA, test))
}
