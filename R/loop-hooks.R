# Gives each loop of accelerated code a *hook*, an environment with its state. The loop calls
# enter_loop() as it starts, next_turn() before each iteration, and leave_loop() at its end. Two
# flags in the hook spare plain loops those calls. loop-steps.R has what the hook does meanwhile.

# A hook is turned off if its loop is entered this many times with little work for the device.
entries_per_sample <- 8

with_loop_hooks <- function(code) {
  if (!is.call(code) || !has_loop(code) || is_call_of(code, quoting_calls)) {
    return(code)
  }
  inner <- with_calls_mapped(code, with_loop_hooks)
  if (is_call_of(code, c("for", "while", "repeat"))) hooked(inner, new_hook(code)) else inner
}

new_hook <- function(loop) {
  hook <- list2env(list(loop = loop, may_end = may_end_early(loop)), parent = emptyenv())
  reset_hook(hook)
}

may_end_early <- function(loop) {
  !is_call_of(loop, "for") || mentions(loop, c("break", "return"))
}

# What a hook has learnt lasts until the outermost accelerated call returns, so that no call's
# results depend on an earlier one. `is_off` holds until then, and `is_idle` for one run of a loop.
reset_hook <- function(hook) {
  end_run(hook)
  list2env(list(is_off = FALSE, entries = 0, failures = 0, turn = 0), hook)
}

reset_used_hooks <- function() {
  lapply(accelerating$hooks, reset_hook)
  accelerating$hooks <- accelerating$mappings <- NULL
}

hooked <- function(loop, hook) {
  flag <- function(name) call("$", hook, as.name(name))
  entering <- function(...) as.call(list(enter_loop, hook, ...))
  test <- call("||", flag("is_idle"), as.call(list(next_turn, hook)))
  loop[[length(loop)]] <- call("if", test, loop[[length(loop)]])
  entry <- NULL
  if (is_call_of(loop, "for")) {
    loop[[3L]] <- call("if", flag("is_off"), loop[[3L]], entering(loop[[3L]]))
  } else {
    entry <- call("if", flag("is_off"), NULL, entering(NULL, Inf))
  }
  call("{", entry, loop, call("if", call("!", flag("is_idle")), as.call(list(leave_loop, hook))))
}

# The loop that `code` was before it got a hook, or NULL.
loop_without_hook <- function(code) {
  last <- if (is_call_of(code, "{") && length(code) == 4L) code[[4L]]
  exit <- if (is_call_of(last, "if")) last[[3L]]
  if (is.call(exit) && identical(exit[[1L]], leave_loop)) exit[[2L]]$loop
}

# Gives the `values` of a `for` loop. A traced run leaves all hooks as they are.
enter_loop <- function(hook, values, count = length(values)) {
  force(values)
  if (tracing$is_on) {
    return(values)
  }
  end_run(hook)
  if (hook$entries %% entries_per_sample == 0) sample_entries(hook)
  hook$entries <- hook$entries + 1
  has_numbers <- is.null(values) || !is.object(values) && holds_numbers(values)
  if (!hook$is_off && has_numbers && count >= loop_thresholds$iterations) {
    # `turn` numbers the iterations, and `depth` tells this run from one in a recursive call.
    list2env(list(
      is_idle = FALSE, values = values, count = count, depth = sys.nframe(),
      last_count = hook$turn, turn = 0, to_skip = 0
    ), hook)
    schedule_step(hook, start_counting, 2)
  }
  values
}

sample_entries <- function(hook) {
  if (hook$entries == 0) accelerating$hooks <- c(accelerating$hooks, hook)
  work <- sum(host_work())
  is_light <- hook$entries > 0 &&
    work - hook$work_at_sample < entries_per_sample * loop_thresholds$work_each
  hook$work_at_sample <- work
  hook$is_off <- is_light || !may_replay_loops()
}

# Says whether R is to run the iteration.
next_turn <- function(hook) {
  if (tracing$is_on || hook$depth != sys.nframe()) {
    return(TRUE)
  }
  hook$turn <- hook$turn + 1
  if (hook$turn == hook$due) hook$step(hook, parent.frame())
  if (hook$to_skip == 0) {
    return(TRUE)
  }
  hook$to_skip <- hook$to_skip - 1
  FALSE
}

leave_loop <- function(hook) {
  if (!tracing$is_on) end_run(hook)
  invisible()
}

end_run <- function(hook) {
  drop_recording(hook)
  hook$is_idle <- TRUE
  hook$values <- NULL
}

replay_setting <- function() {
  setting <- getOption("gpuvec.replay", TRUE)
  if (!is_flag(setting) && !identical(setting, "explain")) {
    stop_argument("options(gpuvec.replay) must be TRUE, FALSE or \"explain\".")
  }
  setting
}

# A profile could not tell the lines of a replay apart.
may_replay_loops <- function() {
  !isFALSE(replay_setting()) && is_accelerating() && is.null(profiling$frame)
}
