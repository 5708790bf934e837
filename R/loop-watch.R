# What the watch of compile-variables.R does differently for a loop. Nobody has asked for a loop to
# be recorded, so it evaluates no argument, and refuses all code whose effects it could not see.

# R's own methods for these have no effects.
inert_classes <- c(
  gpuvec_classes, "gpuvec_sparse", "data.frame", "factor", "ordered", "table", "Date", "difftime"
)

# In `watch$loop`, `own` are the variables that the iteration assigns, and `read` those of them that
# it may read first. They are in each of the `homes`, since a block passes its variables on to its
# caller. `copied` are the functions that the code reaches by name, and so as accelerated copies.
watch_iteration <- function(watch, iteration, frame) {
  homes <- list(frame)
  while (!is.null(block <- attr(homes[[1L]], "gpuvec_block", TRUE))) homes <- c(block$caller, homes)
  # An argument that has never been assigned must stay an argument, for missing() and substitute().
  is_own <- function(name) identical(binding_kind(name, homes[[1L]]), "value")
  own <- Filter(is_own, iteration$assigned)
  watch$loop <- list2env(list(homes = homes, own = own, read = NULL, copied = list()))
  is_new(watch, frame)
  watch_options(watch)
  for (name in setdiff(iteration$assigned, own)) watch_variable(watch, name, homes[[1L]])
  watch_names(watch, iteration$free, frame)
  for (name in setdiff(own, iteration$surely_assigned)) watch_variable(watch, name, frame)
  NULL
}

binding_kind <- function(name, home) {
  if (exists(name, home, inherits = FALSE)) {
    if (bindingIsActive(name, home)) "active" else .External(kind_of_binding, home, as.name(name))
  }
}

# Whether reading the variable could have an effect, or a value that depends on when it is read.
has_unsafe_read <- function(name, home) {
  caller <- attr(home, "gpuvec_block", TRUE)$caller
  switch(binding_kind(name, home) %or% "absent",
    active = is.null(caller) || has_unsafe_read(name, caller),
    lazy = name == "..." || is.language(do.call(substitute, list(as.name(name), home))),
    FALSE
  )
}

check_safe_read <- function(watch, name, home) {
  if (!is.null(watch$loop) && has_unsafe_read(name, home)) {
    abandon_recording(sprintf("may evaluate `%s`", name))
  }
}

# Says whether the variable is one that the iteration assigns, and if so notes that it is read.
is_loop_variable <- function(watch, name, home) {
  loop <- watch$loop
  is_own <- is.element(name, loop$own) && is_listed(home, loop$homes)
  if (is_own && !watch$has_started && !is.element(name, loop$read)) {
    loop$read <- c(loop$read, name)
    value <- get(name, home)
    if (is_sparse(value)) abandon_recording("assigns a sparse matrix")
    watch_value(watch, value)
  }
  is_own
}

# For a variable of a frame, which accelerated code names.
check_named <- function(watch, name, home) {
  check_safe_read(watch, name, home)
  if (name != "..." && !is_missing_argument(name, home)) note_copied(watch, home[[name]], home)
}

note_copied <- function(watch, value, home) {
  if (is.function(value) && !is_accelerated(home)) {
    watch$loop$copied <- c(watch$loop$copied, value)
  }
}

check_inert <- function(watch, x) {
  if (is.null(watch$loop)) {
    return()
  }
  if (!is.function(x) && !all(is.element(oldClass(x), inert_classes))) {
    abandon_recording(paste("reads", describe_class(x)))
  }
  if (typeof(x) == "closure" && !shows_effects(x, watch$loop)) {
    abandon_recording("may call a function that is not accelerated")
  }
}

shows_effects <- function(f, loop) {
  home <- environment(f)
  if (isS4(f)) {
    return(is_r_generic(f))
  }
  identical(topenv(home, NULL), topenv()) || is_accelerated(home) ||
    !is_uncopied(home) && is_listed(f, loop$copied)
}

# An S4 generic that was made from one of R's functions. For inert classes it calls that function.
is_r_generic <- function(f) {
  is_s4_generic(f) && is.element(f@package, r_packages)
}
