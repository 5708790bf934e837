# Keeps traced values from outliving a differentiation in the variables around the function.

# Evaluates `code`, which differentiates `f`.
with_plain_variables <- function(f, code) {
  if (!is_tracing()) {
    found <- list2env(list(seen = utils::hashtab("address"), assigned = list()))
    visit_function(f, found)
    on.exit(for (place in found$assigned) untrace_variable(place$name, place$home))
  }
  code
}

# The user's function behind one that is compiled or is a gradient.
written_function <- function(f) {
  if (inherits(f, "gpuvec_gradient")) {
    written_function(environment(f)$.original)
  } else if (inherits(f, "gpuvec_compiled")) {
    written_function(compiled_definition(f)$f)
  } else {
    f
  }
}

is_users_function <- function(f) {
  typeof(f) == "closure" && !isNamespace(outside_scope(environment(f))) && !is_mask(f)
}

# Evaluates the arguments that `f` and its helpers find in the frames around them, which would be
# traced if `f` were the first to use them. It notes the variables that they may set.
visit_function <- function(f, found) {
  f <- written_function(f)
  if (!is_users_function(f) || !is.null(found$seen[[f]])) {
    return()
  }
  found$seen[[f]] <- TRUE
  names <- free_names(call("function", formals(f), body(f)))
  for (name in setdiff(names, "...")) {
    home <- variable_home(name, environment(f))
    if (is.element("<<-", names)) {
      found$assigned <- c(found$assigned, list(list(name = name, home = home %or% globalenv())))
    }
    if (!is.null(home) && has_given_value(name, home)) visit_function(home[[name]], found)
  }
}

variable_home <- function(name, from) {
  has_it <- function(home) has_own_variable(home, name)
  top <- topenv(from, NULL)
  find_enclosure(from, has_it) %or% if (has_it(top)) top
}

# A default may be costly, or an error, and is left until it is needed.
has_given_value <- function(name, home) {
  has_own_variable(home, name) && !bindingIsActive(name, home) && !is_missing_in(name, home)
}

untrace_variable <- function(name, home) {
  if (has_given_value(name, home) && !bindingIsLocked(name, home) && holds_any_gpu(home[[name]])) {
    home[[name]] <- untraced(home[[name]])
  }
}
