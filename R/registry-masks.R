# A mask is a copy of the function that it hides, with a test in front of its body:
#
#   if (<an operand is on the device>) dispatch(...) else <the body>
#
# It keeps the arguments, environment and attributes. So a plain call runs the hidden code in the
# frame that the caller made, and missing(), substitute(), sys.call(), parent.frame(), UseMethod()
# and standardGeneric() all see what they would without gpuvec. No call that is passed on can do
# that.
#
# The package's own `%in%` and match() are masks too, so the code that makes masks uses neither.

# The mask of `hidden`, which is R's own function of the row's name or another package's.
mask_of <- function(row, hidden) {
  is_original <- identical(hidden, original_of(row))
  if (is.primitive(hidden)) {
    hidden <- as_closure(hidden, row$name, if (is_original) row$succeeds)
  }
  if (!is_original) {
    rival <- quote(sys.function())
    return(with_test(hidden, rival_test(row, hidden), dispatch_call(row, hidden, rival)))
  }
  if (row$dots == "always") {
    hidden <- with_dots(hidden)
  }
  precompiled(with_test(hidden, original_test(row), dispatch_call(row, hidden)), row$name)
}

# What `gpuvec::name` and importFrom() give. Like any function of a package, it does not depend on
# the search path: it masks R's own function. An S4 object goes to the S4 generic made from that, if
# a loaded package has one, so that importing `rowSums` does not shut out Matrix's methods.
export_of <- function(row) {
  original <- original_of(row)
  if (is.primitive(original)) {
    return(mask_of(row, original))
  }
  fun <- if (row$dots == "never") original else with_dots(original)
  action <- dispatch_call(row, fun)
  # No function in a package may hold a call of .Internal(), so such a body is called, not copied.
  if (is.element(".Internal", all.names(body(original)))) {
    fun <- with_body(original, as.call(c(as.list(action), is_plain = TRUE)))
    if (row$dots != "never") fun <- with_dots(fun)
  }
  is_shared <- function(operand) {
    bquote(isS4(.(operand)) && !is.null(.(internal("shared_generic"))(.(row$name))))
  }
  precompiled(with_test(fun, original_test(row, is_shared), action), row$name)
}

# A mask runs in the hidden function's environment, so it must name the package.
internal <- function(name) {
  call("$", quote(getNamespace("gpuvec")), as.name(name))
}

# `fun` with a `...` that is an error to use.
with_dots <- function(fun) {
  if (takes_dots(fun)) {
    return(fun)
  }
  refusal <- bquote(if (...length() > 0L) .(internal("refuse_unused"))(sys.call())(...))
  arguments <- c(formals(fun), formals(function(...) NULL))
  as.function(c(arguments, call("{", refusal, body(fun))), environment(fun))
}

refuse_unused <- function(call) {
  force(call)
  function(...) {
    error <- tryCatch((function() NULL)(...), error = identity)
    error$call <- call
    stop(error)
  }
}

# Compiling a mask takes some 30 ms, so those of R's own functions are compiled at installation. One
# is used only if R's function has not changed since.
compiled_masks <- new.env(parent = emptyenv())

compile_masks <- function() {
  for (row in registry[attached_names]) {
    masks <- unique(list(mask_of(row, original_of(row)), export_of(row)))
    compiled_masks[[row$name]] <- lapply(masks, compiler::cmpfun)
  }
  compiled_masks$`[.data.frame` <- list(compiler::cmpfun(frame_method()))
}

precompiled <- function(mask, name) {
  Find(function(compiled) identical(compiled, mask), compiled_masks[[name]]) %or% mask
}

original_of <- function(row) {
  getExportedValue(row$home, row$name)
}

takes_dots <- function(fun) {
  is.element("...", names(formals(fun)))
}

with_test <- function(fun, test, action) {
  with_body(fun, call("if", test, action, body(fun)))
}

# `body<-` would drop the attributes, which make a function an S4 generic.
with_body <- function(fun, body) {
  copy <- as.function(c(formals(fun), list(body)), environment(fun))
  attributes(copy) <- attributes(fun)[names(attributes(fun)) != "srcref"]
  if (isS4(fun)) asS4(copy) else copy
}

is_mask <- function(fun) {
  body <- if (is.function(fun)) body(fun)
  is.call(body) && length(body) == 4L && identical(body[[1L]], quote(`if`)) &&
    is_dispatch(body[[3L]])
}

is_dispatch <- function(code) {
  is.call(code) && (identical(code[[1L]], internal("dispatch")) || identical(code[[1L]], dispatch))
}

# trace() and untrace() of a mask also put it in the original's namespace. A device method that
# gives a gpuvec to R's own function gets that from here, or it would call itself.
own_function <- function(name) {
  fun <- original_of(registry[[name]])
  unmasked(if (is(fun, "traceable")) fun@original else fun)
}

# The function that `fun` masks, or else `fun`.
unmasked <- function(fun) {
  while (is_mask(fun)) {
    hidden <- body(fun)[[4L]]
    fun <- if (is_dispatch(hidden)) own_function(hidden[[2L]]) else with_body(fun, hidden)
  }
  fun
}

# R's own function, if `fun` is its mask or its export and has its defaults. Those may differ from
# it by more than their test.
masked_original <- function(fun) {
  action <- if (is_mask(fun)) body(fun)[[3L]]
  original <- if (!is.null(action$key)) own_function(action[[2L]])
  defaults <- function(fun) formals(fun)[names(formals(fun)) != "..."]
  has_defaults <- typeof(original) != "closure" || identical(defaults(fun), defaults(original))
  if (has_defaults) original
}

# Not base R's namespace itself, where trace() would put the mask in the primitive's place.
primitive_scope <- new.env(parent = .BaseNamespaceEnv)

# A primitive has no body to copy, so it is called, and its errors are given the user's call. That
# takes longer than a small call, so it is left out where the test `succeeds` holds.
as_closure <- function(primitive, name, succeeds = NULL) {
  inner <- call(name, quote(...))
  scope <- primitive_scope
  if (!identical(get0(name, baseenv()), primitive)) {
    scope <- list2env(`names<-`(list(primitive), name), parent = scope)
  }
  as_users <- function(inner) {
    bquote(withCallingHandlers(.(inner), error = function(error) {
      if (identical(conditionCall(error), quote(.(inner)))) {
        error$call <- do.call(sys.call, list(), envir = parent.env(environment()))
        stop(error)
      }
    }))
  }
  body <- if (is.null(succeeds)) as_users(inner) else call("if", succeeds, inner, as_users(inner))
  if (!endsWith(name, "<-")) {
    return(as.function(c(formals(function(...) NULL), body), scope))
  }
  # The last argument of a replacement function must be `value`.
  with_value <- as_users(call(name, quote(...), value = quote(value)))
  body <- call("if", quote(nargs() == ...length()), body, with_value)
  as.function(c(formals(function(..., value) NULL), body), scope)
}

# `rival` is code that gives the function to call when the device method cannot serve.
dispatch_call <- function(row, fun, rival = NULL) {
  arguments <- as.character(names(formals(fun)))
  absent <- lapply(`names<-`(arguments, arguments), function(name) {
    if (name == "...") quote(...length() == 0L) else call("missing", as.name(name))
  })
  count <- if (takes_dots(fun)) quote(nargs() - ...length()) else quote(nargs())
  # A bit for each argument that is given. A mask works that out without allocating.
  bits <- Map(function(test, bit) call("if", test, 0, bit), absent, 2^(seq_along(absent) - 1L))
  # The highest keeps an export that has `...` added apart from the mask on the search path.
  key <- Reduce(function(sum, bit) call("+", sum, bit), bits, 2^length(absent))
  last <- if (is.null(rival)) list(key = key) else list(rival)
  # c() would take these two names for its own arguments.
  absent <- if (any(is.element(arguments, c("recursive", "use.names")))) {
    call("c", as.call(c(quote(list), absent)), recursive = TRUE)
  } else {
    as.call(c(quote(c), absent))
  }
  as.call(c(internal("dispatch"), row$name, count, absent, last))
}
