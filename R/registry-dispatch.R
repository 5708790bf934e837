# Takes a call from a mask, or from a method on another package's generic, to the device method.

# The method of each row, evaluated when first needed.
device_methods <- new.env(parent = emptyenv())

bind_device_methods <- function() {
  for (row in Filter(function(row) !is.null(row$method), registry)) {
    do.call(delayedAssign, list(row$name, row$method, topenv(), device_methods))
  }
}

# For each of R's own functions, the routes that its calls have taken, by their keys. Working one
# out takes several times as long as a small operation.
known_routes <- new.env(parent = emptyenv())

# The caller's frame holds the arguments. `count` of them were given outside `...`, and `absent`
# says which are missing. `rival` is the other package's function that the user called, if any.
# Otherwise `key` is a number that stands for `absent`. A call that `is_plain` goes to R's own
# function instead.
dispatch <- function(name, count, absent, rival, key = Inf, is_plain = FALSE) {
  frame <- parent.frame()
  routes <- known_routes[[name]]
  route <- if (key <= length(routes)) routes[[key]]
  # The user may have copied the mask and changed its defaults.
  fun <- sys.function(-1L)
  if (!.External(has_formals, fun, route$defaults) || route$count != count) {
    mask <- sys.parent()
    route <- find_route(name, count, absent, rival, frame, mask, parent.frame(2L))
    route$defaults <- formals(fun)
    if (route$is_reusable) {
      known_routes[[name]][key] <- list(route)
    }
  }
  if (is_plain) {
    return(call_original(route$original, frame))
  }
  for (operand in route$operands) {
    if (isS4(frame[[operand]])) route <- s4_route(route, name, frame)
  }
  if (!is.null(route$rival)) {
    return(call_rival(route$rival, name, route$given, frame))
  }
  if (route$takes_function) {
    find_function(frame, parent.frame(2L))
  }
  .External2(evaluate_code, frame, route$code[[1L]])
}

# A list of the `code` that calls the device method, or else the `rival` that must serve. An S4
# object among the `operands` goes to a generic. `mask` is the number of `frame`, and `caller`
# called it.
find_route <- function(name, count, absent, rival, frame, mask, caller) {
  row <- registry[[name]]
  given <- supplied <- names(absent)[!absent]
  if (count > sum(given != "...")) {
    # An argument that is missing in the user's own function is passed on as such.
    call <- match.call(sys.function(mask), sys.call(mask), FALSE, caller)
    supplied <- union(given, intersect(names(call), names(absent)))
  }
  changed <- changed_defaults(row, if (missing(rival)) sys.function(mask) else rival)
  changed <- changed[!is.element(changed, supplied)]
  # diag() counts even the arguments that are left empty.
  empty <- rep(list(substitute()), max(count - sum(supplied != "..."), 0L))
  route <- list(count = count, is_reusable = missing(rival) && count == sum(given != "..."))
  route$given <- given <- c(given, changed)
  route$takes_function <- any(given == "FUN")
  supplied <- c(supplied, changed)
  if (missing(rival)) {
    route$operands <- setdiff(intersect(row$operands, given), "...")
    arguments <- c(passed_as(`names<-`(supplied, supplied)), empty)
  } else {
    roles <- argument_roles(row, names(absent))[supplied]
    if (!can_serve(row, roles[given], frame)) {
      return(c(route, list(rival = rival)))
    }
    route$operands <- setdiff(given[is.element(roles[given], row$operands)], "...")
    arguments <- passed_as(roles[!is.na(roles)])
  }
  method <- call("$", device_methods, name)
  original <- call("::", as.name(row$home), as.name(name))
  calls <- lapply(list(code = method, original = original), function(fun) {
    list(as.call(c(fun, arguments)))
  })
  c(route, calls)
}

# Runs a route's `code` in the `frame` of a mask. Its errors and warnings get the user's call.
call_original <- function(code, frame) {
  with_users_call <- function(condition) {
    is_own <- identical(conditionCall(condition), code[[1L]])
    if (is_own) `$<-`(condition, "call", do.call(sys.call, list(), envir = frame))
  }
  withCallingHandlers(do.call(`{`, code, envir = frame), condition = function(condition) {
    condition <- with_users_call(condition)
    if (inherits(condition, "error")) {
      stop(condition)
    }
    if (inherits(condition, "warning")) {
      warning(condition)
      invokeRestart("muffleWarning")
    }
  })
}

# The arguments to which `fun` gives another default than R's own function, and which the device
# method must therefore be given. A generic leaves defaults to its methods, and NULL to the body.
changed_defaults <- function(row, fun) {
  theirs <- formals(fun)
  own <- if (!isS4(fun)) formals(original_of(row))
  if (is.null(own) || identical(theirs, own)) {
    return(NULL)
  }
  lacks_default <- function(name, arguments) identical(arguments[[name]], substitute())
  is_changed <- function(name) {
    !identical(theirs[[name]], own[[name]]) && !lacks_default(name, theirs) &&
      !is.null(theirs[[name]])
  }
  changed <- Filter(is_changed, intersect(names(theirs), names(own)))
  used <- if (length(changed) > 0L) all.names(body(unmasked(fun)))
  # Code such as diag()'s asks whether an argument is missing, and then ignores its default.
  ignored <- used[c(FALSE, used == "missing")]
  is_ignored <- function(name) is.element(name, ignored) && lacks_default(name, own)
  if (!is.element("UseMethod", used)) Filter(Negate(is_ignored), changed)
}

# Unlike eval(), this puts no frame of its own between a function and its caller.
evaluate_in <- function(frame, code) {
  .External2(evaluate_code, frame, code)
}

# A function that is given by name must be sought from the user's frame. A plain "*" stays, since
# outer() and kronecker() take it for a matrix product.
find_function <- function(frame, caller) {
  fun <- frame$FUN
  if (is.function(fun) || is.null(fun) || identical(fun, "*")) {
    return()
  }
  is_name <- is.character(fun) && length(fun) == 1L && nzchar(fun)
  found <- if (is_name) get0(fun, caller, mode = "function")
  # match.fun() takes much longer, but it knows symbols and has R's errors.
  frame[["FUN"]] <- if (is.null(found)) evaluate_in(frame, quote(match.fun(FUN))) else found
}

# For a device method: the user's call, as match.call() gives it in the original.
matched_call <- function() {
  mask <- sys.parent(2L)
  match.call(sys.function(mask), sys.call(mask), envir = parent.frame(3L))
}

# The S4 generic that loaded packages have made from R's function, or NULL.
shared_generic <- function(name) {
  generic <- getGeneric(name, package = registry[[name]]$home)
  if (!is.null(generic) && generic@package == registry[[name]]$home) generic
}

# Whether the device method can take a call of another package's function: it must know every
# argument, and no operand may have a class to which that package could give a meaning.
can_serve <- function(row, roles, frame) {
  if (anyNA(roles)) {
    return(FALSE)
  }
  holders <- lapply(names(roles), as.name)
  if (any(names(roles) == "...")) {
    holders <- matched_operands(row, roles, frame)
  } else {
    holders <- holders[is.element(roles, row$operands)]
  }
  values <- lapply(holders, function(holder) {
    if (!is_missing_in(holder, frame)) evaluate_in(frame, holder)
  })
  if (any(vapply(values, is_sparse, NA)) || uploads_sparse(row$name, values)) {
    return(is.element(row$name, c(names(sparse_methods), densifying_names)))
  }
  is_known <- function(value) {
    !is.object(value) || inherits(value, c(device_classes, "factor", "qr")) && !isS4(value)
  }
  !is.null(holders) && all(vapply(values, is_known, NA))
}

# The names in `frame` of the operands, such as ..1, or NULL if the method lacks an argument.
matched_operands <- function(row, roles, frame) {
  places <- seq_len(evaluate_in(frame, quote(...length())))
  dots <- `names<-`(lapply(sprintf("..%d", places), as.name), evaluate_in(frame, quote(...names())))
  call <- as.call(c(quote(method), passed_as(roles[names(roles) != "..."]), dots))
  original <- original_of(row)
  definition <- if (is.primitive(original)) function(...) NULL else original
  matched <- tryCatch(match.call(definition, call, FALSE), error = function(error) NULL)
  if (!is.null(matched)) {
    as.list(unlist(lapply(as.list(matched)[row$operands], as.list)))
  }
}

# Calls `rival` with host copies in place of the arguments in `frame` that are on the device.
call_rival <- function(rival, name, given, frame) {
  to_host <- function(value) {
    fetch <- function(x) fall_back(x, name)
    if (inherits(value, "gpuvec_qr")) host_qr(value, fetch) else fetch(value)
  }
  # The function goes by its name, so that an error's call is short.
  scope <- list2env(`names<-`(list(rival), name), parent = frame)
  arguments <- passed_as(`names<-`(given, given)[given != "..."])
  scope$.values <- lapply(evaluate_in(frame, as.call(c(list, arguments))), to_host)
  if (any(given == "...")) {
    scope$.values <- c(scope$.values, lapply(evaluate_in(frame, quote(list(...))), to_host))
  }
  evaluate_in(scope, call_by_reference(name, scope$.values, quote(.values)))
}
