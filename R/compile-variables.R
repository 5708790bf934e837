# Finds what a compiled function reads besides its arguments, so that a change is seen. Each such
# *place* is a list of an environment, and of a name or a call to evaluate there.

# A search that goes on for longer has strayed into the workings of some package.
max_searched <- 5000L

r_packages <- c(
  "base", "compiler", "datasets", "graphics", "grDevices", "grid", "methods", "parallel", "splines",
  "stats", "stats4", "tools", "utils", "gpuvec"
)

# Their results or effects are not those of a replay, and they are not accelerated.
unrecorded_functions <- c(
  "browser", "dynGet", "gpu_cluster", "gpu_device", "gpu_devices", "gpu_gc", "gpu_limit",
  "gpu_memory", "gpu_profile", "gpu_sitrep", "gpu_stats"
)

# The places that are `changing` become inputs, by `kind_of`. `arrays` are the constants among the
# values, each with its label. The run may make `max_calls` of the bridge. For an iteration,
# loop-watch.R adds a `loop`.
new_watch <- function(changing, kind_of, max_calls = Inf) {
  list2env(list(
    places = list(), values = list(), forms = list(), stand_ins = list(), inputs = character(),
    arrays = list(), seen = utils::hashtab(), changing = changing, kind_of = kind_of,
    has_started = FALSE, max_calls = max_calls, paths = utils::hashtab("address")
  ))
}

is_new <- function(watch, ...) {
  key <- list(...)
  if (utils::numhash(watch$seen) > max_searched) abandon_recording("reads too many variables")
  is.null(utils::gethash(watch$seen, key)) && utils::sethash(watch$seen, key, TRUE)
}

note_as_watched <- function(watch, home) {
  is_new(watch, home)
}

# Whether the run has been given this environment, rather than made it.
is_watched <- function(home) {
  identical(home, globalenv()) || !is.null(utils::gethash(recording$watch$seen, list(home)))
}

read_place <- function(place) {
  native(.Call(wrap__places_read, list(place)))[[1L]]
}

changed_places <- function(places, forms) {
  places[native(.Call(wrap__places_changed, places, forms))]
}

watch_call <- function(watch, f, arguments) {
  watch_options(watch)
  watch_function(watch, f)
  watch_value(watch, arguments)
  NULL
}

watch_options <- function(watch, others = NULL) {
  for (option in c("gpuvec.fallback", "gpuvec.tf32", others)) watch_option(watch, option)
}

watch_option <- function(watch, name) {
  watch_place(watch, baseenv(), call("getOption", name))
}

watch_place <- function(watch, home, code) {
  if (!is_new(watch, home, code)) {
    return()
  }
  place <- list(home, code)
  value <- read_place(place)
  label <- if (is.name(code)) as.character(code) else "a value"
  is_input <- !watch$has_started && is_listed(place, watch$changing) && is_assignable_place(place)
  form <- form_of(value, if (is_input) watch$kind_of else outer_kind, label)
  add_place(watch, place, value, form$pointer)
  if (length(form$inputs) > 0L) watch$stand_ins[[as.character(length(watch$places))]] <- form
  watch_value(watch, value, if (!is_input && !watch$has_started) label)
}

add_place <- function(watch, place, value, form) {
  at <- length(watch$places) + 1L
  watch$places[[at]] <- place
  watch$values[at] <- list(value)
  watch$forms[[at]] <- form
}

is_assignable_place <- function(place) {
  name <- place[[2L]]
  is.name(name) && exists(as.character(name), place[[1L]], inherits = FALSE) &&
    !bindingIsLocked(name, place[[1L]]) && !has_setter(name, place[[1L]])
}

# Those of with_gpu() only pass the value on.
has_setter <- function(name, home) {
  exists(as.character(name), home, inherits = FALSE) && bindingIsActive(name, home) &&
    !is_accelerated(home)
}

# An array with a `label` is a constant of the recording.
watch_value <- function(watch, x, label = NULL) {
  if (inherits(x, c("data.table", "hashtab"))) {
    abandon_recording(sprintf("reads a %s, which can change unseen", class(x)[1L]))
  }
  is_constant <- is_gpu(x) && !is_sparse(x) && !is.null(label)
  if (is_constant) watch$arrays <- c(watch$arrays, list(list(x, as_text(label))))
  if (is.environment(x)) {
    watch_environment(watch, as.environment(x))
  } else if (is.function(x)) {
    watch_function(watch, x)
  } else if (is.language(x) && is.environment(environment(x))) {
    lapply(all.names(x, unique = TRUE), watch_name, watch = watch, home = environment(x))
  } else if (!holds_no_parts(x)) {
    lapply(Filter(has_parts, parts_of_value(x)), watch_value, watch = watch, label = label)
  }
}

has_parts <- function(x) {
  !is.atomic(x) && !is.name(x) || is_gpu(x)
}

is_library <- function(home) {
  name <- attr(home, "name", TRUE)
  isNamespace(home) && environmentIsLocked(home) || identical(home, baseenv()) ||
    is.character(name) && any(startsWith(name, c("package:", "imports:", "Autoloads")))
}

# Whether the variables of an environment may change between runs, and matter to them.
needs_watching <- function(home) {
  !is_library(home) && !is_scope(home) && !inherits(home, "srcfile")
}

watch_environment <- function(watch, home) {
  if (needs_watching(home)) {
    note_as_watched(watch, home)
    watch_place(watch, home, as.call(list(variable_names, home)))
    for (name in variable_names(home)) watch_variable(watch, name, home)
  }
}

variable_names <- function(home) {
  setdiff(names(home), ".Random.seed")
}

watch_variable <- function(watch, name, home) {
  if (name == "...") {
    watch_place(watch, home, as.call(list(list, quote(...))))
  } else if (!is_missing_argument(name, home)) {
    watch_place(watch, home, as.name(name))
  }
}

# Whether it is an argument that has no value, not even a default.
is_missing_argument <- function(name, home) {
  exists(name, home, inherits = FALSE) && !bindingIsActive(name, home) &&
    is_missing_in(name, home) && inherits(try(get(name, home), silent = TRUE), "try-error")
}

watch_function <- function(watch, f) {
  home <- outside_scope(environment(f) %or% baseenv())
  is_r_own <- is_library(home) && is.element(environmentName(home), r_packages)
  if (is_r_own || !is_new(watch, f)) {
    return()
  }
  if (inherits(f, c("gpuvec_compiled", "gpuvec_function"))) {
    return(watch_function(watch, compiled_definition(f)$f))
  }
  if (inherits(f, "gpuvec_gradient")) {
    return(watch_function(watch, environment(f)$.original))
  }
  if (methods::is(f, "genericFunction")) {
    return(watch_value(watch, methods::findMethods(f)@.Data))
  }
  names <- free_names(call("function", formals(f), body(f)))
  for (at in seq_along(names)) watch_name(watch, names[[at]], home, names(names)[at] == "call")
}

# Watches each frame that R would search for `name`, up to the one that has it.
watch_name <- function(watch, name, home, is_called = FALSE) {
  if (is.element(name, c("globalenv", ".GlobalEnv"))) watch_environment(watch, globalenv())
  if (names_package(name)) {
    return(watch_packaged(watch, sub(".*:", "", name), asNamespace(sub(":.*", "", name))))
  }
  path <- search_path(watch, home)
  for (at in seq_along(path$frames)) {
    frame <- path$frames[[at]]
    is_here <- exists(name, frame, inherits = FALSE)
    if (path$are_libraries[at]) {
      if (is_here) {
        return(watch_packaged(watch, name, frame))
      }
    } else if (watch_in_frame(watch, name, frame, is_here, is_called)) {
      return()
    }
  }
}

# As in "stats::sd".
names_package <- function(name) {
  grepl("::", name, fixed = TRUE) && !startsWith(name, ":")
}

# The frames from `home` on, but for scopes.
search_path <- function(watch, home) {
  path <- utils::gethash(watch$paths, home)
  if (is.null(path) && !identical(home, emptyenv())) {
    path <- search_path(watch, parent.env(home))
    if (!is_scope(home)) {
      path$frames <- c(home, path$frames)
      path$are_libraries <- c(is_library(home), path$are_libraries)
    }
    utils::sethash(watch$paths, home, path)
  }
  path
}

# Says whether the search ends in this frame.
watch_in_frame <- function(watch, name, home, is_here, is_called) {
  if (is_new(watch, home)) watch_methods(watch, home)
  # What was attached may be detached, or hidden.
  is_attached <- all(is_here, !is.null(attr(home, "name")))
  if (is_attached) watch_place(watch, globalenv(), call("get0", name))
  # R passes over a variable that has the name of the function.
  if (is_here && is_called && (is_missing_argument(name, home) || !is.function(home[[name]]))) {
    watch_place(watch, home, as.call(list(get0, name, home, "function", FALSE)))
    return(FALSE)
  }
  if (any(is_here, name != "...")) watch_variable(watch, name, home)
  is_here
}

# Dispatch reaches S3 methods that no code names.
watch_methods <- function(watch, home) {
  for (name in grep("^[^.]+[.].", names(home), value = TRUE)) {
    dots <- gregexpr(".", name, fixed = TRUE)[[1L]]
    is_generic <- function(generic) {
      is.element(generic, c("Math", "Ops", "Summary", "Complex")) || exists(generic, home)
    }
    is_method <- any(vapply(substring(name, 1L, dots - 1L), is_generic, NA)) &&
      !is_missing_argument(name, home) && is.function(home[[name]])
    if (is_method) watch_variable(watch, name, home)
  }
}

# A package's variables are locked, but an environment among them is not.
watch_packaged <- function(watch, name, home) {
  package <- package_name(environmentName(home))
  check_recordable(name, package)
  if (!is.element(package, r_packages) && is_new(watch, home, name)) {
    watch_value(watch, get0(name, home), if (!watch$has_started) name)
  }
}

package_name <- function(library) {
  sub("package:", "", library, fixed = TRUE)
}

check_recordable <- function(name, package) {
  if (is.element(name, unrecorded_functions) && is.element(package, r_packages)) {
    abandon_recording(sprintf("calls %s()", name))
  }
}

# Until the run ends, the variables that are inputs hold their stand-ins.
assign_stand_ins <- function(watch) {
  watch$expected <- list()
  for (at in as.integer(names(watch$stand_ins))) {
    form <- watch$stand_ins[[as.character(at)]]
    value <- with_stand_ins(watch, form, watch$values[[at]])
    place <- watch$places[[at]]
    assign(as.character(place[[2L]]), value, place[[1L]])
    watch$expected[[as.character(at)]] <- form_of(value, outer_kind)$pointer
  }
  watch$has_started <- TRUE
}

# The numbers of the places that the run has changed.
changed_by_run <- function(watch) {
  forms <- replace(watch$forms, as.integer(names(watch$expected)), watch$expected)
  which(native(.Call(wrap__places_changed, watch$places, forms)))
}

check_unchanged <- function(watch) {
  changed <- watch$places[changed_by_run(watch)]
  if (length(changed) > 0L) {
    name <- Find(is.name, lapply(changed, `[[`, 2L))
    abandon_recording(if (is.null(name)) "changes an environment" else paste0("sets `", name, "`"))
  }
}

restore_variables <- function(watch) {
  for (at in union(changed_by_run(watch), as.integer(names(watch$expected)))) {
    home <- watch$places[[at]][[1L]]
    code <- watch$places[[at]][[2L]]
    value <- watch$values[[at]]
    if (is.name(code) && has_setter(code, home)) next
    if (is.name(code) && !is_absent(value)) {
      assign(as.character(code), value, home)
    } else if (is.name(code)) {
      rm(list = intersect(as.character(code), names(home)), envir = home)
    } else if (identical(code[[1L]], variable_names)) {
      rm(list = setdiff(variable_names(home), value), envir = home)
    }
  }
}
