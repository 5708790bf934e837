# Runs a function once, traced, while core records the launches. The run is a trial: it is abandoned
# before anything that a replay would not repeat, and whatever it has changed is put back. R can
# then run the call as if nothing had happened.

# While there is a run: what it `watch`es, the `sites` of its checks, and its outermost `frame`.
recording <- new.env(parent = emptyenv())

is_recording <- function() {
  !is.null(recording$watch)
}

is_recording_loop <- function() {
  !is.null(recording$watch$loop)
}

# `reason` is what the function does, as in "it ...".
abandon_recording <- function(reason, is_error = FALSE) {
  invokeRestart("gpuvec_abandon", list(reason = at_site(reason), is_error = is_error))
}

at_site <- function(text) {
  site <- describe_site(if (is_recording()) current_site())
  if (is.na(site)) text else paste0(text, ", at ", site)
}

# The source reference of the user's statement that is running, or NULL.
current_site <- function() {
  calls <- sys.calls()[-seq_len(recording$frame)]
  sources <- lapply(calls, attr, "srcref")
  Find(is_users_source, sources[lengths(sources) > 0L], right = TRUE)
}

describe_site <- function(source) {
  if (is.null(source)) {
    return(NA_character_)
  }
  source <- describe_source(source)
  paste0(if (!is.na(source$line)) sprintf("line %d, ", source$line), "`", source$code, "`")
}

# Rust calls this when the run has had `count` checks. That may be in the middle of sprintf() or
# paste(), which build their text in static buffers, so nothing here may make a string.
note_checks <- function(count) {
  if (is_recording()) {
    new <- (length(recording$sites) + 1L):count
    suspendInterrupts(recording$sites[new] <- list(current_site()))
  }
}

# Gives the `recording` and the `result`, or a `reason`. Plain numbers are inputs, until a run shows
# that R itself needs their values. `trial` makes a run, and takes the labels of those.
record <- function(trial) {
  fixed <- character()
  repeat {
    outcome <- trial(fixed)
    more <- if (isTRUE(outcome$is_error)) outcome$numbers else outcome$numbers[outcome$read]
    if (all(more %in% fixed)) {
      return(outcome)
    }
    fixed <- union(fixed, more)
  }
}

trial_call <- function(f, arguments, state, fixed) {
  # This may force arguments of enclosing functions, whose effects are no part of the trial.
  watch <- new_watch(state$changing, input_kinds(fixed, state$made == 0))
  refusal <- unless_abandoned(watch_call(watch, f, arguments), only_errors = TRUE)
  if (!is.null(refusal)) {
    return(refusal["reason"])
  }
  trial_run(watch, arguments, function(stand_ins) call_with(state$accelerated, stand_ins))
}

# `run` takes the `arguments`, with stand-ins for their inputs.
trial_run <- function(watch, arguments, run) {
  native(.Call(wrap__recording_prepare))
  watch$seed <- current_seed()
  if (is.null(watch$seed)) set.seed(NULL)
  watch$first_seed <- current_seed()
  output <- rawConnection(raw(), "w")
  sink(output)
  outcome <- NULL
  list2env(list(watch = watch, sites = list(), frame = sys.nframe()), recording)
  on.exit({
    recording$watch <- NULL
    native(.Call(wrap__recording_end))
    sink()
    close(output)
    restore_variables(watch)
    if (is.null(outcome$recording)) set_seed(watch$seed)
  })
  outcome <- unless_abandoned(traced_run(run, arguments, watch, output))
  ended <- native(.Call(wrap__recording_end))
  if (!is.null(ended)) {
    outcome <- list(reason = if (is.character(ended)) ended else "reads its plain numbers")
    outcome$read <- if (is.numeric(ended)) ended
  }
  c(outcome, list(numbers = names(which(watch$inputs == "numbers"))))
}

unless_abandoned <- function(code, only_errors = FALSE) {
  abandon <- function(condition) {
    if (is_time_limit(condition)) invokeRestart("gpuvec_abandon", condition)
    kind <- intersect(class(condition), c("error", "warning", "message"))[1L]
    if (inherits(condition, "error") || !only_errors && !inherits(condition, "interrupt")) {
      text <- abridged(strsplit(toString(conditionMessage(condition)), "\n")[[1L]])
      what <- if (is.na(kind)) "signals a condition" else sprintf("gives the %s \"%s\"", kind, text)
      abandon_recording(what, inherits(condition, "error"))
    }
  }
  outcome <- withRestarts(
    # No calling handler runs once the C stack is used up.
    tryCatch(withCallingHandlers(code, condition = abandon), error = abandon),
    gpuvec_abandon = identity
  )
  if (inherits(outcome, "error")) stop(outcome) else outcome
}

# R raises it only once, so it would not come again when R runs the code itself.
is_time_limit <- function(condition) {
  texts <- sprintf("reached %s time limit", c("elapsed", "CPU", "session elapsed", "session CPU"))
  inherits(condition, "error") && any(conditionMessage(condition) == gettext(texts, domain = "R"))
}

traced_run <- function(run, arguments, watch, output) {
  form <- form_of(arguments, watch$kind_of)
  for (outer in watch$arrays) native(.Call(wrap__recording_outer, outer[[1L]], outer[[2L]]))
  result <- with_tracing({
    stand_ins <- with_stand_ins(watch, form, arguments)
    assign_stand_ins(watch)
    native(.Call(wrap__recording_start, watch$max_calls, is_recording_loop()))
    run(stand_ins)
  })
  if (length(rawConnectionValue(output)) > 0L) abandon_recording("prints")
  check_unchanged(watch)
  # A replay returns the same names, so it must check what picked them.
  read_picked_names(result)
  result <- without_own_caches(result)
  result_form <- form_of(result, if (is_recording_loop()) watch$kind_of else result_kind)
  forms <- c(list(result_form$pointer, form$pointer), watch$forms)
  finished <- native(.Call(wrap__recording_finish, result, forms, watch$places))
  if (!is.null(finished)) {
    check_draws(watch, native(.Call(wrap__recording_info, finished[[1L]]))$draws)
    list(result = finished[[2L]], recording = list(
      pointer = finished[[1L]], places = watch$places, forms = watch$forms, sites = recording$sites,
      call = describe_arguments(arguments, names(form$inputs))
    ))
  }
}

# `value`, with a stand-in for each input of its `form`.
with_stand_ins <- function(watch, form, value) {
  labels <- as_text(as.character(names(form$inputs)))
  stand_ins <- native(.Call(wrap__recording_inputs, form$pointer, value, labels))
  if (is.null(stand_ins)) abandon_recording("is given an array that is not on the current device")
  watch$inputs <- c(watch$inputs, form$inputs)
  stand_ins[[1L]]
}

current_seed <- function() {
  get0(".Random.seed", globalenv(), inherits = FALSE)
}

set_seed <- function(seed) {
  if (is.null(seed)) {
    rm(list = intersect(".Random.seed", names(globalenv())), envir = globalenv())
  } else {
    list2env(list(.Random.seed = seed), globalenv())
  }
}

# A replay takes two of R's uniforms for each draw on the device. The run must have taken no others.
check_draws <- function(watch, draws) {
  after <- current_seed()
  set_seed(watch$first_seed)
  stats::runif(2 * draws)
  if (!identical(current_seed(), after)) abandon_recording("uses R's own random numbers")
  if (draws == 0) set_seed(watch$seed)
}
