# The steps by which a loop comes to be replayed. Each runs before an iteration, and schedules the
# next:
#
#   start_counting -> try_recording -> compare_with_r -> skip_ahead -> skip_ahead ...
#
# Every decision counts calls or iterations, and none reads a clock, so that results repeat.

# The host's *work* is its calls of the bridge and its launches. A recording costs that of a few
# iterations and some hundreds more. So a loop must have these many `iterations` and this much
# `work` to go, and `work_each` in an iteration. Tests lower them.
loop_thresholds <- list2env(list(iterations = 12, work = 1200, work_each = 3))

# Iterations are looked at until this one, in case the first are plain.
last_plain_turn <- 2048

# Between two calls of the device R can notice a time limit, and an interrupt loses at most one.
max_replayed_at_once <- 1024

host_work <- function() {
  `names<-`(native(.Call(wrap__work_counts)), c("calls", "launches"))
}

schedule_step <- function(hook, step, turn) {
  hook$step <- step
  hook$due <- turn
}

start_counting <- function(hook, frame) {
  hook$work_before <- host_work()
  schedule_step(hook, try_recording, hook$turn + 1)
}

try_recording <- function(hook, frame) {
  hook$work <- host_work() - hook$work_before
  schedule_step(hook, start_counting, 2 * hook$turn)
  left <- turns_left(hook)
  if (sum(hook$work) < loop_thresholds$work_each) {
    if (hook$turn > last_plain_turn) end_run(hook)
  } else if (!is_worth_recording(hook, left)) {
    if (!hook$may_end) {
      if (hook$failures == 0) explain_loop(hook, "R runs it, since a recording would not pay")
      end_run(hook)
    }
  } else {
    outcome <- record_iteration(hook, frame, left)
    if (!is.null(outcome$reason)) {
      return(give_up_recording(hook, outcome$reason))
    }
    list2env(list(recording = outcome$recording, replayed = 0, short_skips = 0), hook)
    evaluate_in(frame, call("on.exit", as.call(list(leave_loop, hook)), TRUE))
    schedule_step(hook, compare_with_r, hook$turn + 1)
  }
}

is_worth_recording <- function(hook, left) {
  left >= loop_thresholds$iterations && left * sum(hook$work) >= least_work(hook)
}

# The work that a loop must have to go. Each failed recording raises it.
least_work <- function(hook) {
  loop_thresholds$work * 4^hook$failures
}

# A loop that may end early is taken to be as long as its last run, or else a third of the way
# through.
turns_left <- function(hook) {
  like_last <- hook$last_count - hook$turn
  guess <- if (!hook$may_end) Inf else if (like_last >= 0) like_last else 2 * hook$turn
  min(hook$count - hook$turn, guess)
}

# R has now run the iteration that was recorded.
compare_with_r <- function(hook, frame) {
  differing <- differing_variable(hook$recording$results, frame)
  hook$recording$results <- NULL
  if (is.null(differing)) {
    skip_ahead(hook, frame)
  } else {
    give_up_recording(hook, sprintf("gives `%s` another value when it is recorded", differing))
  }
}

# R then runs the last of the iterations that passed their checks, which assigns the temporaries. It
# also runs the one that failed, if any did.
skip_ahead <- function(hook, frame) {
  skipped <- 0
  repeat {
    first <- hook$turn + skipped
    turns <- first - 1 + seq_len(min(hook$count - first + 1, max_replayed_at_once))
    done <- replay_iterations(hook$recording, frame, length(turns), hook$values[turns])
    skipped <- skipped + done
    if (done < max_replayed_at_once - 1) break
  }
  if (skipped > 0) {
    explain_loop(hook, sprintf("replayed iterations %.0f to %.0f", hook$turn, first + done - 1))
  }
  resumed <- hook$turn + skipped + 2
  # R's `for` still steps through the values.
  if (is.finite(hook$count)) hook$to_skip <- skipped else hook$turn <- hook$turn + skipped
  hook$replayed <- hook$replayed + skipped
  has_paid <- hook$replayed * sum(hook$work) >= loop_thresholds$work
  if (has_paid) hook$failures <- 0
  hook$short_skips <- if (skipped < hook$recording$least_skip) hook$short_skips + 1 else 0
  if (hook$count - resumed < hook$recording$least_skip) {
    drop_recording(hook)
  } else if (hook$short_skips < 2) {
    schedule_step(hook, skip_ahead, resumed)
  } else {
    give_up_recording(hook, "differs from the recorded one in a branch, a size or a warning")
    # One that has repaid its making is replaced at once.
    if (has_paid) {
      hook$failures <- 0
      schedule_step(hook, start_counting, resumed)
    }
  }
}

drop_recording <- function(hook) {
  pointer <- hook$recording$pointer
  hook$recording <- NULL
  if (!is.null(pointer)) native(.Call(wrap__recording_release, pointer))
}

# `reason` is what an iteration does, as in "it ...".
give_up_recording <- function(hook, reason) {
  drop_recording(hook)
  hook$failures <- hook$failures + 1
  schedule_step(hook, start_counting, 2 * (hook$turn + hook$to_skip))
  explain_loop(hook, sprintf("R runs iteration %.0f, since it %s", hook$turn, reason))
}

explain_loop <- function(hook, text) {
  if (identical(replay_setting(), "explain")) {
    loop <- as_written(hook$loop)
    loop[[length(loop)]] <- quote(...)
    raise("message", "replay", sprintf("%s: %s.", hook$label %or% deparse1(loop), text))
  }
}
