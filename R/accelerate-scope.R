# An accelerated function is a copy whose environment is a *scope*: a child of the original's, which
# has an accelerated version of each function that the copy names. Those are copied in turn when
# they are first used. A copy runs in the frame that its caller made, so substitute(),
# parent.frame() and UseMethod() work as before, and no namespace changes.

# Their functions are never copied. The first is the vocabulary itself, and the others compare
# environments or work on code.
uncopied_packages <- c("gpuvec", "methods", "compiler", "tools", "codetools", "rlang", "testthat")

# By the names of the namespaces.
namespace_scopes <- new.env(parent = emptyenv())

# Copies of R's code are made from the running R.
made_methods <- new.env(parent = emptyenv())

new_scope <- function(scope) {
  # The names that have been looked at, whether or not they got a binding.
  attr(scope, "gpuvec_scope") <- new.env(parent = emptyenv())
  list2env(c(scope_methods, operator_methods(parent.env(scope))), scope)
  made_methods$frame <- made_methods$frame %or% precompiled(frame_method(), "[.data.frame")
  scope$`[.data.frame` <- made_methods$frame
  bind_names(scope, c("::", ":::"))
  scope
}

is_scope <- function(environment) {
  !is.null(attr(environment, "gpuvec_scope", TRUE))
}

# The first environment from `from` that passes `test`, below the top-level one; or NULL.
find_enclosure <- function(from, test) {
  top <- topenv(from, NULL)
  while (!identical(from, top) && !identical(from, emptyenv())) {
    if (test(from)) {
      return(from)
    }
    from <- parent.env(from)
  }
}

nearest_scope <- function(environment) {
  .External(find_scope, environment)
}

is_accelerated <- function(frame) {
  !is.null(.External(find_scope, frame))
}

scope_under <- function(environment) {
  if (!isNamespace(environment) || !environmentIsLocked(environment)) {
    return(new_scope(new.env(parent = environment)))
  }
  name <- getNamespaceName(environment)
  scope <- namespace_scopes[[name]]
  # The package may have been loaded again.
  if (is.null(scope) || !identical(parent.env(scope), environment)) {
    scope <- namespace_scopes[[name]] <- new_scope(new.env(parent = environment))
  }
  scope
}

# The accelerated version of a namespace's function, which its scope keeps.
namespace_copy <- function(namespace, name) {
  scope <- scope_under(namespace)
  if (!exists(name, scope, inherits = FALSE)) bind_names(scope, name)
  get(name, scope)
}

# `name` is what `value` was found under, if anything.
accelerated <- function(value, name = NULL, compiles = TRUE) {
  if (!is.function(value) || isS4(value)) {
    return(value)
  }
  scope <- nearest_scope(environment(value))
  if (!is.null(scope)) {
    bind_closure_names(scope, value)
    return(value)
  }
  name <- vocabulary_name(value, name)
  if (!is.null(name)) {
    return(vocabulary_version(name))
  }
  with_matrix_shortcut(copy_in_scope(value, compiles), value)
}

# The same, for a function that is passed to one such as lapply(), perhaps in a loop. Until the
# accelerated code ends, one from the top level is copied once. Others could keep arrays alive.
accelerated_argument <- function(value) {
  home <- if (is.function(value)) environment(value) %or% baseenv()
  is_top_level <- !is.null(home) && !is_accelerated(home) && identical(home, topenv(home, NULL))
  if (!is_top_level || !is_accelerating()) {
    return(accelerated(value))
  }
  copies <- accelerating$copies <- accelerating$copies %or% utils::hashtab("address")
  copies[[value]] %or% (copies[[value]] <- accelerated(value))
}

# For a closure that accelerated code has made. A loop makes the same few again and again.
bind_closure_names <- function(scope, fun) {
  seen <- attr(scope, "gpuvec_scope", TRUE)
  code <- list(formals(fun), body(fun))
  for (earlier in seen[["..closures"]]) if (identical(earlier, code)) return()
  bind_names(scope, names_in_closure(fun))
  seen[["..closures"]] <- c(list(code), utils::head(seen[["..closures"]], 7L))
}

copy_in_scope <- function(fun, compiles = TRUE) {
  home <- environment(fun)
  if (is.null(home) || is_uncopied(home)) {
    return(fun)
  }
  scope <- scope_under(home)
  bind_names(scope, names_in_closure(unmasked(fun)))
  if (!is_package_code(home)) bind_called_variables(scope, called_names(body(fun)))
  # The copy has no byte code, which would have base R's primitives built in.
  code <- with_effects_observed(rewritten_body(fun), environmentName(topenv(home, NULL)))
  if (!is_package_code(home)) code <- with_traced_loops(code)
  if (!is_r_code(home)) code <- with_loop_hooks(code)
  copy <- `attr<-`(with_body(fun, code), "srcref", attr(fun, "srcref"))
  environment(copy) <- scope
  if (compiles && !is_package_code(home)) compiled_if_looping(copy) else copy
}

is_uncopied <- function(home) {
  is.element(environmentName(topenv(home, NULL)), uncopied_packages) && is_package_code(home)
}

# That of R itself, or of gpuvec.
is_r_code <- function(home) {
  is.element(environmentName(topenv(home, NULL)), r_packages) && is_package_code(home)
}

rewritten_body <- function(fun) {
  code <- body(fun)
  known <- list(arguments = names(formals(fun)))
  known$evaluating <- evaluating_functions(code, environment(fun), known$arguments)
  if (!is_mask(fun)) {
    return(with_scaled_identities(with_device_subscripts(code, known)))
  }
  code[2:3] <- lapply(code[2:3], with_functions_bound)
  with_calls_mapped(code, with_device_subscripts, known, parts = 4L)
}

# For a mask's own code, which must see the class of a gpuvec and be quick. It gets the functions
# themselves in the place of their names, which a scope would have to look up and might replace.
with_functions_bound <- function(code) {
  if (is_call_of(code, "$") && identical(code, internal(code[[3L]]))) {
    return(get(as.character(code[[3L]]), topenv()))
  }
  if (!is.call(code) || is_call_of(code, quoting_calls)) {
    return(code)
  }
  code <- with_calls_mapped(code, with_functions_bound)
  name <- head_name(code)
  if (nzchar(name) && (is.primitive(baseenv()[[name]]) || name == "inherits")) {
    code[[1L]] <- baseenv()[[name]]
  }
  code
}

bind_names <- function(scope, names) {
  seen <- attr(scope, "gpuvec_scope", TRUE)
  names <- names[!is.na(names) & nzchar(names) & !startsWith(names, "..")]
  # A replacement function is named only by its target.
  replacements <- paste0(names, "<-")
  for (name in c(names, replacements[replacements %in% c(names(registry), names(stand_ins))])) {
    if (is.null(seen[[name]]) && !exists(name, scope, inherits = FALSE)) {
      seen[[name]] <- TRUE
      if (is_worth_binding(name, parent.env(scope))) bind_name(scope, name, get)
    }
  }
}

# For the names that are `called`, but that are variables too. One may be an argument that is a
# function, or hide one of R's functions, as `t` and `c` often do.
bind_called_variables <- function(scope, called) {
  home <- parent.env(scope)
  for (name in setdiff(called, c("", names(scope)))) {
    holds <- function(frame) exists(name, frame, inherits = FALSE)
    is_global <- holds(globalenv()) && identical(topenv(home, NULL), globalenv())
    if (is_global || !is.null(find_enclosure(home, holds))) bind_name(scope, name, get)
  }
}

# A call passes over a variable that is no function. So a further scope goes behind this one, with
# the function that the call would find.
scope_behind <- function(scope, name) {
  behind <- structure(new.env(parent = parent.env(scope)), gpuvec_scope = new.env())
  bind_name(behind, name, function(name, home) get0(name, home, "function"))
  parent.env(scope) <- behind
  behind
}

# Variables and most primitives are left to R, which finds them far faster. A variable in a frame
# may be an argument, which must not be forced before its time.
is_worth_binding <- function(name, home) {
  frame <- find_enclosure(home, function(frame) exists(name, frame, inherits = FALSE))
  if (!is.null(frame)) {
    return(is_scope(frame) || holds_closure(frame, name))
  }
  value <- get0(name, home)
  typeof(value) == "closure" || is.primitive(value) && !is.null(vocabulary_name(value, name))
}

holds_closure <- function(frame, name) {
  !bindingIsActive(name, frame) &&
    typeof(do.call(substitute, list(as.name(name), frame))) == "closure"
}

# `find` takes the name and the scope's parent, and gives what R would have found.
bind_name <- function(scope, name, find) {
  force(find)
  symbol <- as.name(name)
  original <- copy <- NULL
  uses_left <- 0L
  # The search for the original starts above this.
  last <- scope
  makeActiveBinding(name, env = scope, function(value) {
    if (!missing(value)) {
      # `<<-` starts above the environment that it is evaluated in.
      return(eval(as.call(list(`<<-`, symbol, as.call(list(quote, value)))), scope))
    }
    if (is.null(original) || !.External(still_hides, last, symbol, original)) {
      found <- find(name, parent.env(last))
      # A variable is neither kept nor compared, since it may be a large array.
      if (!is.function(found)) {
        if (needs_scope_behind(find, scope, last)) last <<- scope_behind(scope, name)
        return(found)
      }
      if (!identical(found, original, ignore.srcref = FALSE, ignore.bytecode = FALSE)) {
        bind_methods(scope, found, name)
        copy <<- accelerated(found, name)
        uses_left <<- uses_before_compiling(copy)
      }
      original <<- found
    }
    if (uses_left == 0L) {
      return(copy)
    }
    uses_left <<- uses_left - 1L
    if (uses_left > 0L) .External(duplicate_closure, copy) else copy <<- compiled(copy)
  })
}

needs_scope_behind <- function(find, scope, last) {
  identical(find, get) && identical(last, scope) && !is_package_code(scope)
}

# R seeks a method from the generic's caller before it looks among those that are registered. So the
# caller's scope gets them; and so does base R's, since lapply() may be the caller.
bind_methods <- function(scope, generic, name) {
  if (typeof(generic) != "closure" || !any(all.names(body(generic)) == "UseMethod")) {
    return()
  }
  table <- topenv(environment(generic), NULL)[[".__S3MethodsTable__."]] %or% emptyenv()
  find <- function(method, home) visible_method(method, home) %or% table[[method]]
  for (scope in unique(list(scope, scope_under(.BaseNamespaceEnv)))) {
    known <- unique(c(names(table), visible_names(parent.env(scope))))
    known <- known[startsWith(known, paste0(name, "."))]
    is_new <- function(method) {
      found <- if (!exists(method, scope, inherits = FALSE)) find(method, parent.env(scope))
      is.function(found) && (is.primitive(found) || !is_uncopied(environment(found)))
    }
    lapply(Filter(is_new, known), bind_name, scope = scope, find = find)
  }
}

# Those from `home` up to its top-level environment.
visible_names <- function(home) {
  found <- NULL
  find_enclosure(home, function(frame) {
    found <<- c(found, names(frame))
    FALSE
  })
  c(found, names(topenv(home, NULL)))
}

# The function of that name among those, if there is one.
visible_method <- function(name, home) {
  own <- function(frame) get0(name, frame, "function", inherits = FALSE)
  own(find_enclosure(home, function(frame) !is.null(own(frame))) %or% topenv(home, NULL))
}

# For a function that is called from `frame` by a name that the code may not hold.
bind_given_name <- function(name, frame) {
  scope <- if (is.character(name) && is.environment(frame)) nearest_scope(frame)
  if (!is.null(scope)) bind_names(scope, name)
  NULL
}

# The first environment from `frame` that has no scope above it.
outside_scopes <- function(frame) {
  scope <- nearest_scope(frame)
  if (is.null(scope)) frame else outside_scopes(parent.env(scope))
}

# An environment as code that is not accelerated knows it.
outside_scope <- function(environment) {
  if (is_scope(environment)) outside_scope(parent.env(environment)) else environment
}
