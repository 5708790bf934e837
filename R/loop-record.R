# Records one iteration of a loop, as compile-record.R does a call, and replays it.
#
# The iteration runs in the loop's own frame. Of the variables that it assigns, the *temporaries*
# are always assigned before they are read. The others are *carried*: they are the arguments and the
# results of the recording, and must keep their types and shapes.

# Tracing puts an iteration's plain work on the device too, and unrolls its inner loops. It is given
# up once it has made the calls of this many iterations or this share of those left, and some to spare.
max_traced_turns <- 3
max_traced_share <- 1 / 8
min_traced_calls <- 300

# In about the time that the host takes over a call, a replay runs this many small kernels, or copies
# this many bytes.
kernels_per_call <- 3
bytes_per_call <- 2^19

# A replay holds several copies of the carried variables. They may take the limit divided by this.
carried_share <- 32

# Gives the `recording`, or a `reason`. It changes no variable.
record_iteration <- function(hook, frame) {
  hook$iteration <- hook$iteration %or% iteration_of(as_written(hook$loop), frame)
  counter <- if (!is.null(hook$values)) list(hook$values[[hook$turn]])
  names(counter) <- hook$iteration$counter
  calls <- hook$work[["calls"]]
  max_calls <- calls * max(max_traced_turns, max_traced_share * turns_left(hook)) + min_traced_calls
  outcome <- record(function(fixed) {
    if (any(is.element(names(counter), fixed))) {
      return(list(reason = sprintf("needs `%s` in R, as a size or to index a list", names(counter))))
    }
    outcome <- trial_iteration(hook$iteration, frame, counter, carried_kinds(fixed), max_calls)
    outcome[names(outcome) != "is_error"]
  })
  if (!is.null(outcome$reason)) {
    return(outcome)
  }
  launches <- hook$work[["launches"]]
  info <- native(.Call(wrap__recording_info, outcome$recording$pointer))
  if (info$launches > launches + kernels_per_call * calls || info$moved_bytes > bytes_per_call * calls) {
    outcome$reason <- "would be no faster"
  }
  outcome
}

# What holds for each run of a `loop`.
iteration_of <- function(loop, frame) {
  body <- loop[[length(loop)]]
  counter <- if (is_call_of(loop, "for")) as.character(loop[[2L]])
  code <- call("repeat", call("{", with_exits_abandoned(body), quote(break)))
  test <- if (is_call_of(loop, "while")) loop[[2L]]
  if (!is.null(test)) code <- call("{", code, call("if", test, NULL, ending_loop()))
  # Unlike in the loop itself, the counter may be on the device.
  known <- list(arguments = names(frame), evaluating = evaluating_functions(code, frame))
  list(
    code = with_elements_moved(with_device_subscripts(with_traced_loops(code), known), counter),
    counter = counter,
    assigned = unique(c(counter, assigned_variables(code))), surely_assigned = surely_assigned(body),
    free = free_names(call("{", body, test))
  )
}

# For x[[counter]], where `x` may be plain. Elsewhere such a test would slow each use of a list.
with_elements_moved <- function(code, counter) {
  if (!is.call(code) || !any(all.names(code) == "[[") || is_call_of(code, quoting_calls)) {
    return(code)
  }
  is_assignment <- is_call_of(code, c("<-", "=", "<<-"))
  parts <- if (is_assignment) 3L else seq_along(code)
  code <- with_calls_mapped(code, with_elements_moved, counter, parts = parts)
  if (is_call_of(code, "[[") && length(code) == 3L && any(all.vars(code[[3L]]) == counter)) {
    code[[2L]] <- as.call(list(moved_for, code[[2L]], as.name(counter)))
  }
  code
}

ending_loop <- function() {
  as.call(list(abandon_recording, "ends the loop"))
}

# For a body that runs once, in a `repeat`.
with_exits_abandoned <- function(code, is_nested = FALSE) {
  if (!is.call(code) || is_call_of(code, c("function", quoting_calls))) {
    return(code)
  }
  is_nested <- is_nested || is_call_of(code, c("for", "while", "repeat"))
  switch(head_name(code),
    `return` = ending_loop(),
    on.exit = as.call(list(abandon_recording, "calls on.exit()")),
    `break` = if (is_nested) code else ending_loop(),
    `next` = if (is_nested) code else quote(break),
    with_calls_mapped(code, with_exits_abandoned, is_nested)
  )
}

has_exit <- function(code, exits = c("break", "next")) {
  any(is.element(exits, all.names(code)))
}

# The variables that `code` assigns whichever way its tests go.
surely_assigned <- function(code) {
  parts <- if (is.call(code)) as.list(code)[-1L]
  switch(head_name(code),
    `{` = unlist(lapply(parts[cumsum(vapply(parts, has_exit, NA)) == 0], surely_assigned)),
    `<-` = ,
    `=` = if (is.name(parts[[1L]]) && !has_exit(code)) {
      c(as.character(parts[[1L]]), surely_assigned(parts[[2L]]))
    },
    `for` = c(as.character(parts[[1L]]), surely_assigned(parts[[3L]]))
  )
}

# Alike for a value before the iteration and after it. Numbers with `fixed` labels must not change.
carried_kinds <- function(fixed) {
  function(x, label, is_inner) {
    if (is_gpu(x) && !is_traced(x)) {
      return("array")
    }
    if (is_operand(x) && length(x) > 0L && !is.element(label, fixed)) "numbers" else "fixed"
  }
}

trial_iteration <- function(iteration, frame, counter, kind_of, max_calls) {
  watch <- new_watch(list(), kind_of)
  refusal <- unless_abandoned(watch_iteration(watch, iteration, frame), only_errors = TRUE)
  if (!is.null(refusal)) {
    return(refusal["reason"])
  }
  own <- watch$loop$own
  carried <- setdiff(c(watch$loop$read, setdiff(own, iteration$surely_assigned)), names(counter))
  before <- mget(own, frame)
  arguments <- c(as_carried(before[carried]), counter)
  if (bytes_in(arguments) > gpu_limit() / carried_share) {
    return(list(reason = "carries too much of the device's memory to the next"))
  }
  seed <- current_seed()
  on.exit({
    list2env(before, frame)
    set_seed(seed)
  })
  watch$max_calls <- max_calls
  outcome <- trial_run(watch, arguments, function(stand_ins) {
    # Code that reads a temporary by its frame, and not by its name, finds nothing of use.
    list2env(lapply(before, function(value) emptyenv()), frame)
    list2env(stand_ins, frame)
    evaluate_in(frame, iteration$code)
    mget(carried, frame)
  })
  if (!is.null(outcome$reason)) {
    return(outcome)
  }
  keeps_form <- function(name) {
    form <- form_of(arguments[name], kind_of)$pointer
    native(.Call(wrap__form_matches, form, outcome$result[name]))
  }
  changed <- Find(Negate(keeps_form), carried)
  if (!is.null(changed)) {
    return(list(reason = sprintf("changes the type, size or names of `%s`", changed)))
  }
  pointer <- outcome$recording$pointer
  list(recording = list(pointer = pointer, carried = carried, counter = names(counter)))
}

# A recording takes complex numbers only as gpuvecs.
as_carried <- function(values) {
  lapply(values, function(x) if (is_plain_complex(x)) as_operand(x) else x)
}

is_plain_complex <- function(x) {
  is.complex(x) && !is.object(x) && length(x) > 1L
}

bytes_in <- function(x) {
  if (is.list(x)) sum(vapply(x, bytes_in, 0)) else 8 * length(x)
}

# Replays up to `count` iterations, with these `counters`, and gives how many it has skipped.
replay_iterations <- function(recording, frame, count, counters) {
  before <- mget(recording$carried, frame, ifnotfound = list(NULL))
  counter <- if (!is.null(counters)) `names<-`(list(counters[[1L]]), recording$counter)
  arguments <- c(as_carried(before), counter)
  after <- native(.Call(wrap__recording_repeat, recording$pointer, arguments, count, counters))
  # R may have a warning to give about a missing value.
  if (is.null(after) || plain_missing(after[[2L]]) > plain_missing(before)) {
    return(0)
  }
  were_plain <- vapply(before, is_plain_complex, NA)
  after[[2L]][were_plain] <- lapply(after[[2L]][were_plain], as_host)
  suspendInterrupts(list2env(after[[2L]], frame))
  after[[1L]]
}

plain_missing <- function(x) {
  if (is.list(x)) sum(vapply(x, plain_missing, 0)) else if (is_gpu(x) || !holds_numbers(x)) 0 else sum(is.na(x))
}
