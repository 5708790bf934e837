# Finds what an iteration reads from outside, for the watch of compile-variables.R. Nobody has asked
# for the loop to be recorded. So this search evaluates no argument, and abandons the recording at
# any code whose effects a trial might miss.

# Through these, code can reach variables or methods that it does not name, or leave the trial.
unwatched_functions <- c(
  ".GlobalEnv", "as.environment", "attr<-", "attributes<-", "class<-", "environment", "eval",
  "eval.parent", "evalq", "get", "get0", "globalenv", "invokeRestart", "mget", "NextMethod",
  "oldClass<-", "parent.env", "parent.frame", "pos.to.env", "structure", "sys.frame", "sys.frames",
  "topenv", "tryInvokeRestart", "UseMethod"
)

# The options that R's C code reads as it makes a string.
text_options <- c("digits", "OutDec", "scipen")

# A longer search would take more time than most loops can save.
max_inspected <- 2000L

# In `watch$loop`, `own` are the variables that the iteration assigns, and `read` those of them that
# it may read first. They are in each of the `homes`, since a block passes its variables on to its
# caller.
watch_iteration <- function(watch, iteration, frame) {
  homes <- list(frame)
  while (!is.null(block <- attr(homes[[1L]], "gpuvec_block", TRUE))) homes <- c(block$caller, homes)
  # An argument that has never been assigned must stay an argument, for missing() and substitute().
  is_own <- function(name) {
    identical(binding_kind(name, homes[[1L]]), "value") && !bindingIsLocked(name, homes[[1L]])
  }
  own <- Filter(is_own, iteration$assigned)
  watch$loop <- list2env(list(homes = homes, own = own, read = NULL, inspected = 0L))
  watch_options(watch, text_options)
  for (name in setdiff(iteration$assigned, own)) search_frame(watch, name, homes[[1L]])
  search_names(watch, iteration$free, frame)
  for (name in setdiff(own, iteration$surely_assigned)) search_name(watch, name, frame)
  NULL
}

# `names` are from free_names().
search_names <- function(watch, names, from) {
  are_called <- names(names) == "call"
  path <- search_path(watch, from)
  variables <- unlist(lapply(path$frames[!path$are_libraries], names))
  are_primitives <- are_called & !is.element(names, c(variables, unwatched_functions)) &
    vapply(names, function(name) is.primitive(baseenv()[[name]]), NA)
  for (at in seq_along(names)[!are_primitives]) {
    name <- sub("^base::", "", names[[at]])
    is_unwatched <- is.element(name, unwatched_functions) || name == "on.exit" && !are_called[at]
    search_name(watch, names[[at]], from, are_called[at])
    if (is_unwatched && is_r_object(get0(name, from, mode_for(are_called[at])))) {
      abandon_recording(sprintf("uses `%s`", name))
    }
  }
  check_plain_methods(c(names[are_called], "Math", "Ops", "Summary"), path)
}

# Dispatch on plain values and gpuvecs must reach no method of the user's.
check_plain_methods <- function(generics, path) {
  classes <- c(gpuvec_classes, "character", "default", "list")
  methods <- paste0(rep(generics, each = length(classes)), ".", classes)
  for (frame in path$frames[!path$are_libraries]) {
    own <- Find(function(method) holds_closure(frame, method), intersect(names(frame), methods))
    if (!is.null(own)) abandon_recording(sprintf("may call the method `%s`", own))
  }
}

# For a name that the trial looks up. R's own code does that too, for R's own functions.
search_computed_name <- function(watch, name, from) {
  is_safe <- !any(vapply(search_path(watch, from)$frames, holds_unsafe, NA, name))
  if (!is_safe || !is.function(value <- get0(name, from)) || !is_r_object(value)) {
    search_name(watch, name, from)
  }
}

holds_unsafe <- function(frame, name) {
  !is_library(frame) && has_unsafe_read(name, frame)
}

is_r_object <- function(x) {
  is.environment(x) || is.function(x) && is_r_code(environment(x) %or% .BaseNamespaceEnv)
}

search_name <- function(watch, name, from, is_called = FALSE) {
  if (names_package(name)) {
    return(search_package(watch, name, from))
  }
  frame <- holding_frame(watch, name, from, is_called)
  if (!is.null(frame)) {
    # What the code gets may be a scope's copy of what the frame has.
    value <- if (name == "...") dots_in(frame) else get(name, from, mode = mode_for(is_called))
    inspect(watch, value, name)
  }
}

# For a name such as "stats::sd". A package that the loop has not needed yet stays unloaded.
search_package <- function(watch, name, from) {
  parts <- regmatches(name, regexec("^([^:]+)(:::?)(.*)", name))[[1L]]
  package <- parts[2L]
  if (isNamespaceLoaded(package)) {
    check_recordable(parts[4L], package)
    inspect(watch, evaluate_in(from, call(parts[3L], as.name(package), as.name(parts[4L]))), name)
  } else {
    watch_place(watch, baseenv(), call("isNamespaceLoaded", package))
  }
}

# Watches each frame that R would search for `name`, and gives the one that has it, or NULL.
holding_frame <- function(watch, name, from, is_called) {
  path <- search_path(watch, from)
  for (at in seq_along(path$frames)) {
    frame <- path$frames[[at]]
    is_here <- exists(name, frame, inherits = FALSE)
    if (path$are_libraries[at]) {
      if (is_here) check_recordable(name, package_name(environmentName(frame)))
    } else if (is_here || !is_called) {
      # No loop comes to hide a function while it runs, unless it assigns that name.
      is_here <- search_frame(watch, name, frame) && (!is_called || is.function(frame[[name]]))
    }
    if (is_here) {
      return(frame)
    }
  }
}

mode_for <- function(is_called) {
  if (is_called) "function" else "any"
}

dots_in <- function(frame) {
  evaluate_in(frame, as.call(list(list, quote(...))))
}

# Watches a variable, or its absence, and says whether it has a value.
search_frame <- function(watch, name, frame) {
  loop <- watch$loop
  note_as_watched(watch, frame)
  if (has_unsafe_read(name, frame)) abandon_recording(sprintf("may evaluate `%s`", name))
  if (is.element(name, loop$own) && is_listed(frame, loop$homes)) {
    loop$read <- c(loop$read, name)
    return(TRUE)
  }
  is_missing <- name != "..." && is_missing_argument(name, frame)
  if (name != "..." && !is_missing && is_new(watch, frame, name)) {
    place <- list(frame, as.name(name))
    value <- read_place(place)
    add_place(watch, place, value, native(.Call(wrap__form_new, list("same", value, NULL, NULL))))
  }
  !is_missing && exists(name, frame, inherits = FALSE)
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

# Goes on to whatever the value of the variable `name` holds.
inspect <- function(watch, x, name) {
  if (missing(x) || is.primitive(x)) {
    return()
  }
  count_inspected(watch$loop, name)
  if (is.function(x)) {
    return(inspect_function(watch, x, name))
  }
  if (is.object(x)) inspect_object(watch, x, name)
  if (is.environment(x)) {
    inspect_environment(watch, x)
  } else if (!any(holds_no_parts(x), is_sparse(x), is.language(x))) {
    # The names in a formula are searched if the trial evaluates it.
    for (part in parts_of_value(x)) inspect(watch, part, name)
  }
}

count_inspected <- function(loop, name) {
  loop$inspected <- loop$inspected + 1L
  if (loop$inspected > max_inspected) abandon_recording(sprintf("reads too much in `%s`", name))
}

inspect_object <- function(watch, x, name) {
  is_outer <- !is.element(name, watch$loop$own)
  if (is_gpu(x) && !is_sparse(x) && is_outer && !watch$has_started) {
    watch$arrays <- c(watch$arrays, list(list(x, as_text(name))))
  }
  is_known <- if (isS4(x)) {
    is_sparse(x) && is_outer
  } else {
    !any(vapply(setdiff(oldClass(x), gpuvec_classes), has_own_methods, NA, watch))
  }
  if (!is_known) abandon_recording(paste("reads", describe_class(x)))
}

# Whether a class has methods other than R's. Those that print are seen by their output.
has_own_methods <- function(class, watch) {
  path <- search_path(watch, watch$loop$homes[[1L]])
  table_of <- function(package) asNamespace(package)$.__S3MethodsTable__.
  tables <- lapply(c("base", "stats", "utils"), table_of)
  for (frame in c(path$frames[!path$are_libraries], tables)) {
    methods <- names(frame)[endsWith(names(frame), paste0(".", class))]
    for (method in methods[!startsWith(methods, "print.") & !startsWith(methods, "plot.")]) {
      if (!is_listed(frame, tables) || !is_r_object(frame[[method]])) {
        return(TRUE)
      }
    }
  }
  FALSE
}

inspect_environment <- function(watch, home) {
  if (needs_watching(home) && is_new(watch, home, variable_names)) {
    note_as_watched(watch, home)
    place <- list(home, as.call(list(variable_names, home)))
    names <- read_place(place)
    add_place(watch, place, names, form_of(names, outer_kind)$pointer)
    for (name in names) search_name(watch, name, home)
  }
}

inspect_function <- function(watch, f, name) {
  home <- environment(f)
  if (inherits(f, c("gpuvec_compiled", "gpuvec_function", "gpuvec_gradient"))) {
    # They accelerate what they wrap, and have made the same assumptions as this search would.
    return(watch_function(watch, f))
  }
  if (has_known_effects(f)) {
    return()
  }
  if (!is_accelerated(home)) {
    abandon_recording(sprintf("may call `%s`, which is not accelerated", name))
  }
  is_r_own <- is_scope(home) && is_r_code(home) && is_library(parent.env(home))
  names <- if (!is_r_own) free_names(call("function", formals(f), body(f)))
  # A recursive function has a new scope at each depth.
  if (!is_r_own && is_new(watch, outside_scope(home), names)) search_names(watch, names, home)
}

# An S4 generic that was made from one of R's functions calls that, since no S4 object is let in.
has_known_effects <- function(f) {
  home <- environment(f)
  is_ours <- is_package_code(home) && identical(topenv(home, NULL), topenv())
  is_ours || identical(home, primitive_scope) ||
    is_s4_generic(f) && is.element(f@package, r_packages)
}
