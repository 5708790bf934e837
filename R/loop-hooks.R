# Accelerated code skips ahead in a long loop: the device replays the iterations, and R is given the
# variables that they end with. This file decides when. Each loop gets a *hook*, an environment with
# the state of its current run:
#
#   for (i in enter_loop(values, hook)) if (hook$is_idle || is_run_by_r(hook)) body
#
# Every decision counts calls or iterations, and none reads a clock, so that results repeat.

# The host's *work* is counted in calls of the bridge and launches. Recording costs that of a few
# iterations and some hundreds more. So a loop must have these many `iterations` and this much `work`
# to go, with `calls` in each iteration. A skip must `gain` this many iterations. Tests lower them.
loop_thresholds <- list2env(list(iterations = 12, work = 1200, calls = 4, gain = 4))

# Between skips R can notice a time limit, and an interrupt loses no more than one.
max_skip <- 1024

with_loop_hooks <- function(code) {
  if (!is.call(code) || !has_loop(code) || is_call_of(code, quoting_calls)) {
    return(code)
  }
  hooked <- with_calls_mapped(code, with_loop_hooks)
  if (!is_call_of(code, c("for", "while", "repeat"))) {
    return(hooked)
  }
  hook <- list2env(list(loop = code, is_idle = TRUE, rest = 0, plain_runs = 0), NULL, emptyenv())
  hook$failures <- hook$skipped <- 0
  test <- call("||", call("$", hook, quote(is_idle)), as.call(list(is_run_by_r, hook)))
  hooked[[length(code)]] <- call("if", test, hooked[[length(code)]])
  if (!is_call_of(code, "for")) {
    return(call("{", as.call(list(enter_loop, NULL, hook, Inf)), hooked))
  }
  `[[<-`(hooked, 3L, as.call(list(enter_loop, hooked[[3L]], hook)))
}

# The loop that `code` was before it got a hook, or NULL.
loop_without_hook <- function(code) {
  place <- switch(head_name(code), `for` = 3L, `{` = 2L, 0L)
  entry <- if (place > 0L && length(code) >= place) code[[place]]
  if (is.call(entry) && identical(entry[[1L]], enter_loop)) entry[[3L]]$loop
}

# Gives the `values` of a `for` loop.
enter_loop <- function(values, hook, count = length(values)) {
  if (is.object(values) || count < loop_thresholds$iterations || tracing$is_on) {
    # A recorded iteration may call the very function whose loop it is.
    if (!tracing$is_on) hook$is_idle <- TRUE
  } else if (hook$rest > 0) {
    hook$rest <- hook$rest - 1
    hook$is_idle <- TRUE
  } else {
    if (hook$skipped > 0) hook$failures <- 0
    list2env(list(
      is_idle = !is.null(values) && !holds_numbers(values), depth = sys.nframe(), values = values,
      count = count, turn = 0, due = 2, counted = 0, to_skip = 0, skipped = 0, recording = NULL
    ), hook)
  }
  values
}

# Called before each iteration. `turn` is its number, and `due` that of the next one to look at.
is_run_by_r <- function(hook) {
  if (tracing$is_on) {
    return(TRUE)
  }
  # A recursive call has taken the hook over.
  if (hook$depth != sys.nframe()) {
    return(hook$is_idle <- TRUE)
  }
  hook$turn <- hook$turn + 1
  if (hook$turn >= hook$due) look_at_loop(hook, parent.frame())
  if (hook$to_skip == 0) {
    return(TRUE)
  }
  hook$to_skip <- hook$to_skip - 1
  FALSE
}

look_at_loop <- function(hook, frame) {
  if (is.null(hook$recording) && is_worth_recording(hook)) {
    outcome <- record_iteration(hook, frame)
    hook$short_skips <- hook$served <- 0
    if (is.null(outcome$reason)) {
      hook$recording <- native(.Call(wrap__weak_reference, frame, outcome$recording))
    } else {
      give_up_recording(hook, outcome$reason)
    }
  }
  if (!is.null(hook$recording)) skip_ahead(hook, frame)
  if (hook$is_idle || hook$count - hook$due < loop_thresholds$gain) {
    hook$values <- hook$recording <- NULL
    hook$due <- Inf
  }
}

host_work <- function() {
  `names<-`(native(.Call(wrap__work_counts)), c("calls", "launches"))
}

# It counts the `work` of one iteration, and so takes two turns to answer.
is_worth_recording <- function(hook) {
  work <- host_work()
  if (hook$counted != hook$turn - 1) {
    list2env(list(work = work, counted = hook$turn, due = hook$turn + 1), hook)
    return(FALSE)
  }
  hook$work <- work - hook$work - c(1, 0)
  hook$due <- 2 * hook$turn
  calls <- hook$work[["calls"]]
  if (calls < loop_thresholds$calls || !may_replay_loops()) {
    # Plain code enters its inner loops too often for each run to be looked at.
    if (calls == 0) hook$rest <- (hook$plain_runs <- hook$plain_runs + 1) - 1
    hook$is_idle <- TRUE
    return(FALSE)
  }
  left <- turns_left(hook)
  left >= loop_thresholds$iterations &&
    left * sum(hook$work) >= loop_thresholds$work * 4^hook$failures
}

# A loop that may end at any time is taken to be a third of the way through.
turns_left <- function(hook) {
  may_end <- !is.finite(hook$count) || has_exit(hook$loop, c("break", "return"))
  min(hook$count - hook$turn, if (may_end) 2 * hook$turn)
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

explain_loop <- function(hook, ...) {
  if (identical(replay_setting(), "explain")) {
    loop <- as_written(hook$loop)
    loop[[length(loop)]] <- quote(...)
    raise("message", "replay", paste0("`", deparse1(loop), "`: ", ..., "."))
  }
}

# `reason` is what an iteration does, as in "it ...".
give_up_recording <- function(hook, reason) {
  list2env(list(recording = NULL, failures = hook$failures + 1, due = 2 * hook$turn), hook)
  explain_loop(hook, "R runs iteration ", hook$turn, ", since it ", reason)
}

# R runs the last of the iterations that passed their checks, which assigns the variables that the
# replay has not kept. It then runs the one that failed, if any did.
skip_ahead <- function(hook, frame) {
  recording <- native(.Call(wrap__weak_value, hook$recording))
  skipped <- 0
  repeat {
    turns <- hook$turn + skipped - 1 + seq_len(min(hook$count - hook$turn - skipped + 1, max_skip))
    done <- replay_iterations(recording, frame, length(turns), hook$values[turns])
    skipped <- skipped + done
    if (done < max_skip - 1) break
  }
  hook$skipped <- hook$skipped + skipped
  hook$served <- hook$served + skipped
  hook$due <- hook$turn + skipped + 2
  if (is.finite(hook$count)) hook$to_skip <- skipped
  if (hook$count - hook$due < loop_thresholds$gain) {
    native(.Call(wrap__recording_release, recording$pointer))
  }
  if (skipped > 0) {
    turns <- format(hook$turn + c(0, skipped - 1), scientific = FALSE, trim = TRUE)
    explain_loop(hook, "replayed iterations ", turns[1L], " to ", turns[2L])
  }
  if (!is.finite(hook$count)) hook$turn <- hook$turn + skipped
  hook$short_skips <- if (skipped < loop_thresholds$gain) hook$short_skips + 1 else 0
  if (hook$short_skips > 1) {
    native(.Call(wrap__recording_release, recording$pointer))
    give_up_recording(hook, "takes another branch, or has other sizes, than the one recorded")
    # One that has repaid its making is replaced at once.
    if (hook$served * sum(hook$work) >= loop_thresholds$work) {
      list2env(list(failures = 0, due = hook$turn + hook$to_skip + 1), hook)
    }
  }
}
