# Accelerated code tells a recording of each call that reaches beyond its values. R's functions end
# in .Internal() or in compiled code, so the copies get a test in front of those calls.

effectful_internals <- list(
  `prints` = "^(cat|dput|dump|print.*|prmatrix|write.*|flush|sink)$",
  `uses R's own random numbers` = "^(sample2?|set[.]seed|RNGkind)$",
  `reads the clock` = "^(Sys[.]time|date)$",
  `sets an option` = "^options$",
  `parses code` = "^parse$",
  `uses a file or the system` = paste0(
    "^(Sys[.](?!getlocale|localeconv).*|file[.](?!path).*|dir[.].*|list[.].*|read.*|load.*|",
    "save.*|.*Conn|.*Connection|sock.*|curl.*|(|bz|gz|xz|temp)file|url|unz|pipe|fifo|open|close|",
    "scan|seek|truncate|unlink|system|[gs]etwd|setFileTime|attach|detach|dyn[.].*|quit|",
    "reg[.]finalizer)$"
  )
)

# Their compiled code only computes, but for `random_routines`. Other code may do anything.
pure_packages <- c("base", "MASS", "Matrix", "splines", "stats")

foreign_calls <- c(
  ".Call", ".C", ".Fortran", ".External", ".External2", ".Call.graphics", ".External.graphics"
)

random_routines <- paste0(
  "^C_r(beta|binom|cauchy|chisq|exp|f|gamma|geom|hyper|lnorm|logis|multinom|nbinom.*|norm|pois|t|",
  "unif|weibull)$"
)

with_effects_observed <- function(code, package) {
  observed <- c(".Internal", "proc.time", foreign_calls)
  if (!is.call(code) || !any(all.names(code) %in% observed) || is_call_of(code, quoting_calls)) {
    return(code)
  }
  observer <- if (is_call_of(code, observed)) observer_of(code, package)
  if (!is_call_of(code, ".Internal")) {
    code <- with_calls_mapped(code, with_effects_observed, package)
  }
  test <- call("if", as.call(list(is_recording)), observer)
  if (is.null(observer)) code else call("{", test, code)
}

# The code to run before `code` in a recording, or NULL.
observer_of <- function(code, package) {
  if (is_call_of(code, ".Internal")) {
    return(observer_of_internal(code[[2L]]))
  }
  reason <- if (is_call_of(code, "proc.time")) {
    "reads the clock"
  } else if (!is.element(package, pure_packages)) {
    "calls compiled code"
  } else if (is.name(code[[2L]]) && grepl(random_routines, code[[2L]])) {
    "uses R's own random numbers"
  }
  if (!is.null(reason)) as.call(list(abandon_recording, reason))
}

observer_of_internal <- function(code) {
  name <- head_name(code)
  reason <- names(which(vapply(effectful_internals, grepl, NA, name, perl = TRUE)))
  given <- as.list(code)[-1L]
  observer <- switch(name,
    get = , get0 = , mget = , exists = , eval = c(observe_names, given[1:2]),
    do.call = c(observe_names, given[c(1L, 3L)]),
    getOption = c(observe_option, given[1L]),
    assign = , makeActiveBinding = c(observe_assignment, given[3L]),
    remove = , list2env = c(observe_assignment, given[2L]),
    delayedAssign = c(observe_assignment, given[4L]),
    if (length(reason) > 0L) list(abandon_recording, reason[1L])
  )
  # The default of `envir` depends on the frame in which it is first needed.
  if (!is.null(observer)) as.call(c(quote(`{`), observer[-1L], as.call(unname(observer))))
}

# For names that are computed, and so are not in the function's code.
observe_names <- function(what, home) {
  names <- if (is.language(what)) unname(free_names(what)) else if (is.character(what)) what
  if (!is.environment(home)) home <- get0("enclos", parent.frame(), ifnotfound = globalenv())
  watch_found <- if (is_recording_loop()) search_computed_name else watch_name
  for (name in names[!is.na(names) & nzchar(names)]) {
    frame <- first_watched_frame(name, home)
    if (!is.null(frame)) watch_found(recording$watch, name, frame)
  }
}

# NULL if the search for `name` ends in a frame that the run has made.
first_watched_frame <- function(name, frame) {
  while (is.environment(frame) && !identical(frame, emptyenv())) {
    if (is_watched(frame)) {
      return(frame)
    }
    frame <- if (!has_own_variable(frame, name)) parent.env(frame)
  }
}

has_own_variable <- function(frame, name) {
  !is_scope(frame) && exists(name, frame, inherits = FALSE)
}

observe_option <- function(name) {
  watch_option(recording$watch, name)
}

observe_assignment <- function(home) {
  if (is.environment(home) && is_watched(home)) abandon_recording("changes an environment")
}
