# Records one iteration of a loop, as compile-record.R does a call, and replays it.
#
# The iteration runs in the loop's own frame. Of the variables that it assigns, the *temporaries*
# are always assigned before they are read. The others are *carried*: they are the arguments and the
# results of the recording, and must keep their types and shapes.

# Tracing puts an iteration's plain work on the device too, and unrolls its inner loops. It is given
# up after the calls of this many iterations or of this share of those left, and some to spare.
max_traced_turns <- 3
max_traced_share <- 1 / 8
spare_traced_calls <- 300

# In about the time that the host takes over a call, a replay runs this many small kernels, the
# device copies this many bytes, and this many pass to the device and back.
kernels_per_call <- 3
copied_per_call <- 2^19
transferred_per_call <- 2^14

# A replay holds several copies of the carried variables.
copies_per_skip <- 6

max_carried_bytes <- function() {
  gpu_limit() / 32
}

# Gives a `reason`, or the `recording`. That has the `results` of the recorded iteration, and the
# `least_skip` that is worth its cost. No variable is changed.
record_iteration <- function(hook, frame, left) {
  hook$iteration <- hook$iteration %or% iteration_of(as_written(hook$loop), frame)
  counter <- if (!is.null(hook$values)) list(hook$values[[hook$turn]])
  names(counter) <- hook$iteration$counter
  calls <- max(hook$work[["calls"]], 1)
  bounds <- list(
    calls = calls * max(max_traced_turns, max_traced_share * left) + spare_traced_calls,
    skip_cost = left * calls / 4
  )
  outcome <- record(function(fixed) {
    if (any(is.element(names(counter), fixed))) {
      return(list(reason = sprintf("needs the value of `%s` in R", names(counter))))
    }
    # Unlike a call, an iteration is not tried again with all its numbers as constants.
    outcome <- trial_iteration(hook$iteration, frame, counter, carried_kinds(fixed), bounds)
    outcome[names(outcome) != "is_error"]
  })
  if (!is.null(outcome$reason)) {
    return(outcome)
  }
  info <- native(.Call(wrap__recording_info, outcome$recording$pointer))
  most_launches <- hook$work[["launches"]] + kernels_per_call * calls
  if (info$launches > most_launches || info$copied_bytes > copied_per_call * calls) {
    return(list(reason = "would be no faster"))
  }
  outcome$recording$least_skip <- 4 + skip_cost(outcome$recording$results) / calls
  outcome
}

# In calls: the time that each skip takes over the carried `values`.
skip_cost <- function(values) {
  copies_per_skip * bytes_in(values) / copied_per_call +
    bytes_in(values, Negate(is_gpu)) / transferred_per_call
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

trial_iteration <- function(iteration, frame, counter, kind_of, bounds) {
  watch <- new_watch(list(), kind_of, bounds$calls)
  refusal <- unless_abandoned(watch_iteration(watch, iteration, frame), only_errors = TRUE)
  if (!is.null(refusal)) {
    return(refusal["reason"])
  }
  before <- mget(watch$loop$own, frame)
  carried <- setdiff(watch$loop$read, names(counter))
  is_too_large <- bytes_in(before[carried]) > max_carried_bytes() ||
    skip_cost(before[carried]) > bounds$skip_cost
  if (is_too_large) {
    return(list(reason = "passes too much memory on to the next"))
  }
  arguments <- c(as_carried(before[carried]), counter)
  seed <- current_seed()
  on.exit({
    list2env(before, frame)
    set_seed(seed)
  })
  outcome <- trial_run(watch, arguments, function(stand_ins) {
    # Code that finds a temporary by a computed name gets nothing of use.
    list2env(lapply(before, function(value) emptyenv()), frame)
    list2env(stand_ins, frame)
    evaluate_in(frame, iteration$code)
    results <- mget(carried, frame)
    check_forms(stand_ins[carried], results)
    results
  })
  if (!is.null(outcome$reason)) {
    return(outcome)
  }
  check <- function(name) {
    form <- form_of(arguments[name], kind_of)$pointer
    native(.Call(wrap__form_matches, form, outcome$result[name]))
  }
  changed <- Find(Negate(check), carried)
  if (!is.null(changed)) {
    return(list(reason = changing_form(changed)))
  }
  pointer <- outcome$recording$pointer
  list(recording = list(
    pointer = pointer, carried = carried, counter = names(counter), results = outcome$result
  ))
}

changing_form <- function(name) {
  sprintf("changes the type, size or names of `%s`", name)
}

# Finds the commonest changes while the variable can still be named.
check_forms <- function(before, after) {
  for (name in names(before)) {
    is_same <- typeof(before[[name]]) == typeof(after[[name]]) &&
      length(before[[name]]) == length(after[[name]])
    if (!is_same) abandon_recording(changing_form(name))
  }
}

# A recording takes complex numbers only as gpuvecs.
as_carried <- function(values) {
  lapply(values, function(x) if (is_plain_complex(x)) as_operand(x) else x)
}

is_plain_complex <- function(x) {
  is.complex(x) && !is.object(x) && length(x) > 1L
}

# About those of the vectors in `x` that pass `test`.
bytes_in <- function(x, test = is.atomic) {
  if (is.list(x)) sum(vapply(x, bytes_in, 0, test)) else if (test(x)) 8 * length(x) else 0
}

# The name of a variable that R has not given the value in `results`, or NULL.
differing_variable <- function(results, frame) {
  Find(function(name) !are_close(results[[name]], frame[[name]]), names(results))
}

# Plain arithmetic may have other last bits on the device.
are_close <- function(x, y) {
  if (typeof(x) != typeof(y) || length(x) != length(y)) {
    return(FALSE)
  }
  if (is.list(x)) {
    return(all(vapply(seq_along(x), function(at) are_close(x[[at]], y[[at]]), NA)))
  }
  if (is.complex(x)) {
    return(are_close(Re(x), Re(y)) && are_close(Im(x), Im(y)))
  }
  are_identical(x, y) || have_small_gaps(x, y)
}

have_small_gaps <- function(x, y) {
  if (!is.double(x) || !are_all_operands(x, y)) {
    return(FALSE)
  }
  tolerance <- sqrt(precision(if (is_gpu(x)) gpu_type(x) else "double"))
  x <- as_device_vector(x)
  y <- as_device_vector(y)
  largest <- max(select(is.finite(y), abs(y), 0))
  all(operate("identical", x, y) | is_true(abs(x - y) <= tolerance * largest))
}

# Replays up to `count` iterations, with these `counters`, and gives how many R may skip.
replay_iterations <- function(recording, frame, count, counters) {
  before <- mget(recording$carried, frame, ifnotfound = list(NULL))
  counter <- if (!is.null(counters)) `names<-`(list(counters[[1L]]), recording$counter)
  arguments <- c(as_carried(before), counter)
  replayed <- native(.Call(wrap__recording_repeat, recording$pointer, arguments, count, counters))
  if (is.null(replayed)) {
    return(0)
  }
  after <- replayed[[2L]]
  were_plain <- vapply(before, is_plain_complex, NA)
  after[were_plain] <- lapply(after[were_plain], as_host)
  suspendInterrupts(list2env(after, frame))
  replayed[[1L]]
}
