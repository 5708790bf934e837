# Writes a scalar R function, with its helpers in place, as a tree in which names are numbers.
# The bridge's exports/function.rs reads the tree.
#
# The `unit` is an environment that collects what the numbers stand for. A `scope` is a list:
#   unit       that environment
#   env        where names that are not variables are found
#   variables  their numbers, by name
#   formals    the names of those that are arguments
#   frame      the site that return() leaves, and `loop` the one that break does
#   callers    the functions that are being written out
#   is_lazy    whether this is an argument, which R evaluates when it is first used
#   blame      the user's call, if this is inside one of R's own functions

# R's own stack runs out at about 80 calls, but a chain of operators takes none of it.
max_nesting <- 500L
too_deep <- "it is nested too deeply. Give some parts names of their own"
max_sites <- 20000L

# `given` names the arguments that are the first inputs. The captured names follow them.
translate_function <- function(f, given) {
  unit <- list2env(list(given = given, variables = 0, depth = 0L), parent = emptyenv())
  unit$sites <- unit$captures <- unit$callees <- list()
  promises <- lapply(seq_along(given), function(input) node("input", 0L, input))
  names(promises) <- given
  tree <- tryCatch(
    translate_frame(f, promises, body(f), list(unit = unit)),
    stackOverflowError = function(error) stop_compile(body(f), too_deep)
  )
  unit$tree <- tree
  unit$pointer <- native(.Call(wrap__function_new, tree, unit$variables))
  unit
}

node <- function(kind, site, ...) {
  list(kind, site, list(...))
}

null_node <- node("null", 0L)

# Sites count from zero. `message` is for a site that stops.
new_site <- function(code, scope, message = NULL) {
  unit <- scope$unit
  site <- length(unit$sites)
  if (site == max_sites) {
    refuse_code(code, scope, "the function is too large, once its helpers are written out")
  }
  unit$sites[[site + 1L]] <- list(code = scope$blame %or% code, message = message)
  site
}

quote_code <- function(code) {
  lines <- deparse(code, width.cutoff = 100L, nlines = 2L)
  is_cut <- length(lines) > 1L || nchar(lines[1L]) > 100L
  paste0("`", substr(lines[1L], 1L, 100L), if (is_cut) " ...", "`")
}

stop_compile <- function(code, reason) {
  text <- paste0("gpu_function() cannot compile ", quote_code(code), ": ", reason, ".")
  raise("error", "compile", text, list(log = text))
}

not_supported <- "it is not among the functions and forms that ?gpu_function lists"

refuse_code <- function(code, scope, reason = not_supported) {
  if (is.null(scope$blame)) stop_compile(code, reason) else stop_compile(scope$blame, not_supported)
}

translate <- function(code, scope) {
  unit <- scope$unit
  depth <- unit$depth
  chain <- list()
  repeat {
    unit$depth <- unit$depth + 1L
    if (unit$depth > max_nesting) {
      refuse_code(code, scope, too_deep)
    }
    if (!is_arithmetic(code, scope)) break
    chain <- c(list(code), chain)
    code <- code[[2L]]
  }
  tree <- if (is.call(code)) translate_call(code, scope) else translate_leaf(code, scope)
  for (link in chain) {
    right <- translate(link[[3L]], scope)
    tree <- node("apply", new_site(link, scope), as.character(link[[1L]]), tree, right)
  }
  unit$depth <- depth
  tree
}

is_arithmetic <- function(code, scope) {
  name <- if (is.call(code) && length(code) == 3L) deparse1(code[[1L]])
  isTRUE(name %in% arithmetic_operators) && is_original(name, callee(code, scope)) &&
    !any(vapply(as.list(code), is_empty_or_dots, NA))
}

translate_all <- function(codes, scope) {
  unname(lapply(codes, translate, scope))
}

translate_leaf <- function(code, scope) {
  if (is.null(code)) {
    null_node
  } else if (is.name(code)) {
    translate_name(as.character(code), code, scope)
  } else if (holds_numbers(code) && !is.object(code) && length(code) == 1L) {
    node("constant", 0L, code)
  } else {
    refuse_code(code, scope, "a constant must be one number or logical")
  }
}

translate_name <- function(name, code, scope) {
  if (name %in% names(scope$variables)) {
    node("read", new_site(code, scope), scope$variables[[name]])
  } else {
    capture(name, scope$env, code, scope, is_local = FALSE)
  }
}

# For a$b$c.
capture_part <- function(code, scope) {
  whole <- code
  fields <- character()
  while (is.call(whole) && length(whole) == 3L && identical(whole[[1L]], quote(`$`))) {
    fields <- c(as.character(whole[[3L]]), fields)
    whole <- whole[[2L]]
  }
  if (!is.name(whole) || as.character(whole) %in% names(scope$variables)) {
    refuse_code(code, scope, "only a list or an environment from outside has parts")
  }
  capture(as.character(whole), scope$env, code, scope, is_local = FALSE, fields)
}

capture <- function(name, env, code, scope, is_local, fields = NULL) {
  unit <- scope$unit
  wanted <- list(name = name, env = env, is_local = is_local, fields = fields)
  index <- Position(function(known) identical(known[names(wanted)], wanted), unit$captures)
  if (is.na(index)) {
    index <- length(unit$captures) + 1L
    unit$captures[[index]] <- c(wanted, list(code = scope$blame %or% code))
  }
  site <- new_site(code, scope, sprintf("object '%s' not found", name))
  node("input", site, length(unit$given) + index)
}

translate_call <- function(code, scope) {
  if (is_qualified(code)) {
    return(capture(as.character(code[[3L]]), qualifier(code, scope), code, scope, is_local = FALSE))
  }
  f <- callee(code, scope)
  name <- builtin_name(f, deparse1(code[[1L]]))
  if (any(vapply(as.list(code)[-1L], is_empty_or_dots, NA))) {
    refuse_code(code, scope, "each argument must be written out")
  }
  tree <- if (is.null(name)) inline(f, code, scope) else translate_builtin(name, code, scope)
  head <- if (is.name(code[[1L]])) as.character(code[[1L]])
  if (any(head == scope$formals)) {
    # As R does, to see whether the argument is the function. Here it must be a number.
    tree <- node("sequence", 0L, translate_name(head, code, scope), tree)
  }
  tree
}

is_empty_or_dots <- function(code) {
  is.name(code) && grepl("^([.][.]([.]|[0-9]+))?$", as.character(code))
}

is_qualified <- function(code) {
  is.call(code) && length(code) == 3L && deparse1(code[[1L]]) %in% c("::", ":::")
}

qualifier <- function(code, scope) {
  tryCatch(
    asNamespace(as.character(code[[2L]])),
    error = function(error) refuse_code(code, scope, conditionMessage(error))
  )
}

# The function that a call means now. The unit notes it, in case that changes.
callee <- function(code, scope) {
  head <- code[[1L]]
  if (!is.name(head) && !is_qualified(head)) {
    refuse_code(code, scope, "a function must be called by its name")
  }
  name <- as.character(if (is.name(head)) head else head[[3L]])
  env <- if (is.name(head)) scope$env else qualifier(head, scope)
  f <- get0(name, env, mode = "function")
  if (is.null(f)) {
    refuse_code(code, scope, sprintf("could not find function \"%s\"", name))
  }
  unit <- scope$unit
  index <- Position(function(group) identical(group$env, env), unit$callees)
  if (is.na(index)) {
    index <- length(unit$callees) + 1L
    unit$callees[[index]] <- list(env = env, functions = list())
  }
  unit$callees[[index]]$functions[[name]] <- f
  scalar_function(f)
}

# The arguments of a call, under the names of those of `f`.
matched_arguments <- function(f, code, scope) {
  matched <- tryCatch(
    match.call(f, code, envir = emptyenv()),
    error = function(error) refuse_code(code, scope, conditionMessage(error))
  )
  as.list(matched)[-1L]
}

inline <- function(f, code, scope) {
  if (is.primitive(f)) {
    refuse_code(code, scope)
  }
  if (any(vapply(scope$callers, identical, NA, f))) {
    refuse_code(code, scope, "a function may not call itself. Write it as a loop")
  }
  arguments <- matched_arguments(f, code, scope)
  promises <- lapply(arguments, translate, `[[<-`(scope, "is_lazy", TRUE))
  if (environmentName(environment(f)) %in% c("base", "stats", "gpuvec")) {
    scope$blame <- scope$blame %or% code
  }
  translate_frame(f, promises, code, scope)
}

# One call of `f`. `promises` are the trees of the arguments that it is given.
translate_frame <- function(f, promises, code, caller) {
  unit <- caller$unit
  defaults <- formals(f)
  if ("..." %in% names(defaults)) {
    refuse_code(code, caller, "a function with `...` has no fixed arguments")
  }
  statements <- if (is_accelerated(environment(f))) as_written(body(f)) else body(f)
  names <- union(names(defaults), assigned_names(statements))
  variables <- stats::setNames(unit$variables + seq_along(names), names)
  unit$variables <- unit$variables + length(names)
  scope <- list(
    unit = unit, env = environment(f), variables = variables, formals = names(defaults),
    frame = new_site(code, caller), callers = c(caller$callers, f), is_lazy = FALSE,
    blame = caller$blame
  )
  bindings <- lapply(names, function(name) {
    initial <- promises[[name]] %or% initial_value(name, defaults, scope)
    list(variables[[name]], initial, name %in% names(defaults))
  })
  node("frame", scope$frame, bindings, translate(statements, scope))
}

initial_value <- function(name, defaults, scope) {
  if (!name %in% names(defaults)) {
    return(capture(name, scope$env, as.name(name), scope, is_local = TRUE))
  }
  if (!has_default(defaults, name)) {
    message <- sprintf("argument \"%s\" is missing, with no default", name)
    return(node("stop", new_site(as.name(name), scope, message)))
  }
  translate(defaults[[name]], `[[<-`(scope, "is_lazy", TRUE))
}

has_default <- function(formals, name) {
  !is.name(formals[[name]]) || nzchar(formals[[name]])
}

# Without recursion, since the depth of `code` has not been checked yet.
assigned_names <- function(code) {
  names <- character()
  rest <- list(code)
  while (length(rest) > 0L) {
    calls <- rest[vapply(rest, is.call, NA)]
    names <- c(names, unlist(lapply(calls, assigned_name)))
    rest <- do.call(c, lapply(calls, as.list))
  }
  unique(names)
}

assigned_name <- function(code) {
  assigns <- is_call_of(code, c("<-", "=", "for"))
  if (assigns && length(code) > 2L && (is.name(code[[2L]]) || is.character(code[[2L]]))) {
    as.character(code[[2L]])
  }
}
