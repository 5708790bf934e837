# Saved functions call .run_compiled() with `.state`, and keep `.definition` beside it, so these
# names stay. `.definition` is a list of the format (1) and the function. `.state` is a weak
# reference, which R saves empty, so recordings are never saved.

max_recordings <- 16L

# A recording that is never replayed is wasted work. So each one counts as a miss, one that is
# abandoned as several, and each replay makes up for one. Beyond the free misses, each doubles the
# calls that R runs before the next try.
free_misses <- 8
misses_if_abandoned <- 4
max_skipped_calls <- 1000

# Counts alone would let a slow function waste minutes. So from the second wasted recording on, R
# also runs the calls for this many times as long as each took, less the seconds that are free.
patience <- 8
free_seconds <- 1

# A recording is dropped once it has failed this many times more than it has been replayed.
max_excess_failures <- 2

gpu_compile <- function(f) {
  if (!is.function(f)) {
    stop_argument("`f` must be a function, not ", describe_class(f), ".")
  }
  if (inherits(f, "gpuvec_compiled")) f <- compiled_definition(f)$f
  if (is.primitive(f) || isS4(f)) f <- forwarding_to(f)
  home <- list2env(list(.definition = list(format = 1L, f = f)), parent = topenv())
  home$.state <- new_state(home)
  compiled <- if (looks_at_call(f)) {
    structure(gpu_accelerate(f), home = home)
  } else {
    as.function(c(formals(f), call(".run_compiled", quote(.state), argument_list(f))), home)
  }
  `class<-`(compiled, c("gpuvec_compiled", "function"))
}

forwarding_to <- function(f) {
  `environment<-`(function(...) f(...), list2env(list(f = f), parent = globalenv()))
}

# A recording knows the values of the arguments, but not their code or the caller.
looks_at_call <- function(f) {
  readers <- c("substitute", "match.call", "sys.call", "parent.frame", "NextMethod")
  any(called_names(body(f)) %in% readers)
}

compiled_home <- function(f) {
  attr(f, "home") %or% environment(f)
}

compiled_definition <- function(f) {
  definition_in(compiled_home(f))
}

# Code for the list of a call's arguments. It holds the functions that it calls, since an argument
# may have the name of one.
argument_list <- function(f) {
  names <- setdiff(names(formals(f)), "...")
  absent <- as.call(list(quote, quote(.absent)))
  values <- sapply(names, simplify = FALSE, function(name) {
    as.call(list(`if`, as.call(list(missing, as.name(name))), absent, as.name(name)))
  })
  as.call(c(list, values, if (is.element("...", names(formals(f)))) quote(...)))
}

is_absent <- function(value) {
  identical(value, quote(.absent))
}

# `pointers` are those of the `recordings`, for Rust. `changing` has the places of the outer
# variables that have been seen to change. `spent` is the seconds that the `latest` recording took,
# until it proves useful or wasted, and `owed` is those for which R is to run the calls.
new_state <- function(home) {
  state <- list(
    recordings = list(), pointers = list(), changing = list(), made = 0, misses = 0, credited = 0,
    skips = 0, spent = 0, owed = 0, has_wasted = FALSE
  )
  native(.Call(wrap__weak_reference, home, list2env(state, parent = emptyenv())))
}

state_of <- function(home) {
  if (is.null(native(.Call(wrap__weak_value, home$.state)))) home$.state <- new_state(home)
  native(.Call(wrap__weak_value, home$.state))
}

.run_compiled <- function(state, arguments) {
  result <- native(.Call(wrap__compiled_call, state, arguments))
  result <- if (is.null(result)) call_anew(parent.env(parent.frame()), arguments) else result[[1L]]
  if (is.list(result) && inherits(result, "gpuvec_uncached")) with_new_caches(result) else result
}

# For a call that no recording serves.
call_anew <- function(home, arguments) {
  state <- state_of(home)
  f <- definition_in(home)$f
  state$accelerated <- state$accelerated %or% gpu_accelerate(with_statement_text(f))
  if (is_tracing() || is_recording()) {
    return(call_with(state$accelerated, arguments))
  }
  start <- elapsed_seconds()
  if (is_backing_off(state)) {
    on.exit(state$owed <- max(state$owed - (elapsed_seconds() - start), 0))
    return(call_with(state$accelerated, arguments))
  }
  drop_outdated(state)
  outcome <- record(function(fixed) trial_call(f, arguments, state, fixed))
  state$latest <- outcome$recording$pointer
  state$spent <- if (isTRUE(outcome$is_error)) 0 else elapsed_seconds() - start
  state$misses <- state$misses + if (is.null(outcome$reason)) 1 else misses_if_abandoned
  state$skips <- min(floor(2^(state$misses - free_misses - 1)), max_skipped_calls)
  state$reason <- outcome$reason
  if (!is.null(outcome$reason)) {
    return(call_with(state$accelerated, arguments))
  }
  state$made <- state$made + 1
  keep_recordings(state, c(list(outcome$recording), state$recordings))
  outcome$result
}

# So that a break can be traced to its statement where R has kept no source, as under Rscript.
with_statement_text <- function(f) {
  source <- attr(f, "srcref")
  code <- body(f)
  if (is_mask(f) || !is.null(source) && is_call_of(code, "{")) {
    return(f)
  }
  if (!is_call_of(code, "{")) {
    code <- structure(call("{", code), srcref = if (!is.null(source)) list(source, source))
  }
  with_body(f, with_statements(code))
}

# The arguments go by reference, so that a message or a label does not show their values.
call_with <- function(f, arguments) {
  formal <- setdiff(names(formals(f)), "...")
  code <- lapply(seq_along(arguments), function(at) {
    if (at <= length(formal)) as.name(formal[at]) else call("[[", quote(.arguments), at)
  })
  names(code) <- names(arguments)
  frame <- c(arguments[seq_along(formal)], list(.arguments = arguments, .compiled = f))
  eval(as.call(c(quote(.compiled), code[!vapply(arguments, is_absent, NA)])), frame, baseenv())
}

is_backing_off <- function(state) {
  replays <- sum(recording_counts(state, "replays"))
  state$misses <- max(state$misses - (replays - state$credited), 0)
  state$credited <- replays
  state$skips <- if (state$misses > free_misses) state$skips - 1 else -1
  if (state$spent > 0 && is_latest_wasted(state)) {
    if (state$has_wasted) state$owed <- state$owed + patience * state$spent
    state$has_wasted <- TRUE
    state$spent <- 0
  }
  state$skips >= 0 || state$owed > free_seconds
}

# Whether the latest recording was abandoned, or has failed a check before any replay.
is_latest_wasted <- function(state) {
  if (is.null(state$latest)) {
    return(TRUE)
  }
  info <- native(.Call(wrap__recording_info, state$latest))
  info$failures > 0 && info$replays == 0
}

elapsed_seconds <- function() {
  proc.time()[["elapsed"]]
}

recording_counts <- function(state, name) {
  vapply(state$pointers, function(own) native(.Call(wrap__recording_info, own))[[name]], 0)
}

# Drops the recordings whose outer variables have changed, and those whose checks mostly fail.
drop_outdated <- function(state) {
  changed <- lapply(state$recordings, function(own) changed_places(own$places, own$forms))
  state$changing <- unique(c(state$changing, unlist(changed, recursive = FALSE)))
  excess <- recording_counts(state, "failures") - recording_counts(state, "replays")
  fails <- excess > max_excess_failures
  keep_recordings(state, state$recordings[lengths(changed) == 0L & !fails])
}

keep_recordings <- function(state, recordings) {
  before <- state$pointers
  state$pointers <- lapply(recordings, `[[`, "pointer")
  latest <- head(order(recording_counts(state, "last_use"), decreasing = TRUE), max_recordings)
  state$recordings <- recordings[latest]
  state$pointers <- state$pointers[latest]
  state$credited <- sum(recording_counts(state, "replays"))
  for (pointer in before[!vapply(before, is_listed, NA, state$pointers)]) {
    native(.Call(wrap__recording_release, pointer))
  }
}

is_listed <- function(x, list) {
  any(vapply(list, identical, NA, x))
}
