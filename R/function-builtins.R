# The functions of R that gpu_function() translates itself. Any other is written out as a helper.

cast_types <- c(
  as.logical = "logical", as.integer = "integer", as.double = "double", as.numeric = "double"
)
extreme_functions <- c("min", "max", "pmin", "pmax")

# Each gives the tree of a call. `parts` are its arguments.
control_forms <- list(
  `(` = function(parts, code, scope) translate(parts[[1L]], scope),
  `{` = function(parts, code, scope) list("sequence", 0L, translate_all(parts, scope)),
  `if` = function(parts, code, scope) {
    site <- new_site(call("if", parts[[1L]], quote(...)), scope)
    list("if", site, c(translate_all(parts, scope), list(null_node))[1:3])
  },
  `&&` = function(parts, code, scope) junction("&&", parts, code, scope),
  `||` = function(parts, code, scope) junction("||", parts, code, scope),
  `<-` = function(parts, code, scope) {
    node("assign", 0L, assigned_variable(code, scope), translate(parts[[2L]], scope))
  },
  `$` = function(parts, code, scope) capture_part(code, scope),
  `for` = function(parts, code, scope) translate_for(parts, code, scope),
  `while` = function(parts, code, scope) {
    site <- new_site(call("while", parts[[1L]], quote(...)), scope)
    node("while", site, loop_body(parts[[2L]], site, scope), loop_head(parts[1L], scope)[[1L]])
  },
  `repeat` = function(parts, code, scope) {
    site <- new_site(code, scope)
    node("repeat", site, loop_body(parts[[1L]], site, scope))
  },
  `break` = function(parts, code, scope) jump("break", scope$loop, NULL, code, scope),
  `next` = function(parts, code, scope) jump("next", scope$loop, NULL, code, scope),
  `return` = function(parts, code, scope) {
    jump("return", scope$frame, if (length(parts) > 0L) parts[[1L]], code, scope)
  },
  stop = function(parts, code, scope) {
    parts[c("call.", "domain")] <- NULL
    if (!all(vapply(parts, is.character, NA))) {
      refuse_code(code, scope, "the message of stop() must be written out as strings")
    }
    node("stop", new_site(code, scope, paste(unlist(parts), collapse = "")))
  }
)
control_forms[["="]] <- control_forms[["<-"]]

# The fewest and the most arguments of a form. R's parser ensures them only for its own syntax.
form_arities <- list(
  `(` = c(1, 1), `if` = c(2, 3), `&&` = c(2, 2), `||` = c(2, 2), `<-` = c(2, 2), `=` = c(2, 2),
  `for` = c(3, 3), `while` = c(2, 2), `repeat` = c(1, 1), `return` = c(0, 1), `$` = c(2, 2)
)

builtin_names <- function() {
  c(
    names(control_forms), unique(operations()$name), names(cast_types),
    extreme_functions, distribution_names, "ifelse"
  )
}

# Whether `f` is R's function of that name, or gpuvec's mask of it.
is_original <- function(name, f) {
  identical(unmasked(f), get0(name, asNamespace("stats")))
}

# `likely` is tried first. NULL if `f` is no builtin.
builtin_name <- function(f, likely = NULL) {
  names <- builtin_names()
  f <- plain_function(f)
  Find(function(name) is_original(name, f), c(intersect(likely, names), names))
}

translate_builtin <- function(name, code, scope) {
  parts <- as.list(code)[-1L]
  if (name %in% names(control_forms)) {
    check_arity(form_arities[[name]] %or% c(0, Inf), code, scope)
    return(control_forms[[name]](parts, code, scope))
  }
  if (name == "ifelse") {
    return(inline(scalar_ifelse, code, scope))
  }
  site <- new_site(code, scope)
  if (name %in% names(cast_types)) {
    check_arity(c(1, 1), code, scope)
    return(node("cast", site, cast_types[[name]], translate(parts[[1L]], scope)))
  }
  if (name %in% extreme_functions) {
    return(translate_extreme(name, site, code, scope))
  }
  if (name %in% distribution_names) {
    return(translate_distribution(name, site, code, scope))
  }
  list("apply", site, c(name, operand_trees(name, code, scope)))
}

check_arity <- function(arities, code, scope) {
  if (length(code) - 1L < min(arities) || length(code) - 1L > max(arities)) {
    refuse_code(code, scope, "it has the wrong number of arguments")
  }
}

scalar_ifelse <- function(test, yes, no) {
  if (is.na(test)) NA else if (test) yes else no
}

junction <- function(name, parts, code, scope) {
  list(name, new_site(code, scope), translate_all(parts, scope))
}

refuse_if_lazy <- function(code, scope) {
  if (scope$is_lazy) {
    refuse_code(code, scope, "an argument or a default may not assign or jump. Move it to a line")
  }
}

assigned_variable <- function(code, scope) {
  refuse_if_lazy(code, scope)
  name <- assigned_name(code)
  if (!isTRUE(name %in% names(scope$variables))) {
    refuse_code(code, scope, "only a plain name can be assigned to")
  }
  scope$variables[[name]]
}

jump <- function(kind, target, value, code, scope) {
  refuse_if_lazy(code, scope)
  if (is.null(target)) {
    refuse_code(code, scope, "it is not in the body of a loop")
  }
  node(kind, target, translate(value, scope))
}

loop_head <- function(codes, scope) {
  translate_all(codes, `[[<-`(scope, "loop", NULL))
}

loop_body <- function(code, site, scope) {
  translate(code, `[[<-`(scope, "loop", site))
}

translate_for <- function(parts, code, scope) {
  range <- parts[[2L]]
  while (is.call(range) && identical(range[[1L]], quote(`(`))) {
    range <- range[[2L]]
  }
  f <- if (is.call(range)) callee(range, scope)
  kind <- Find(function(name) is_original(name, f), c(":", "seq_len"))
  if (is.null(kind)) {
    refuse_code(range, scope, "a `for` must run over a:b or seq_len(n)")
  }
  check_arity(if (kind == ":") 2 else 1, range, scope)
  site <- new_site(call("for", parts[[1L]], range, quote(...)), scope)
  variable <- assigned_variable(code, scope)
  ends <- loop_head(as.list(range)[-1L], scope)
  list(kind, site, c(list(loop_body(parts[[3L]], site, scope), variable), ends))
}

translate_extreme <- function(name, site, code, scope) {
  parts <- as.list(code)[-1L]
  skips <- parts[["na.rm"]] %or% FALSE
  parts[["na.rm"]] <- NULL
  is_parallel <- startsWith(name, "p")
  if (length(parts) == 0L) {
    refuse_code(code, scope, "it needs an operand")
  }
  if (!is_parallel && !isFALSE(skips)) {
    refuse_code(code, scope, "for `na.rm`, use pmin() or pmax()")
  }
  flag <- if (is_parallel) list(translate_flag(skips, scope))
  trees <- translate_all(parts, scope)
  if (length(trees) == 1L && !is_parallel) {
    return(node("apply", site, "+", trees[[1L]]))
  }
  Reduce(function(best, tree) list("apply", site, c(list(name, best, tree), flag)), trees)
}

# NA is an error.
translate_flag <- function(code, scope) {
  values <- lapply(c(TRUE, FALSE), function(value) node("constant", 0L, value))
  list("if", new_site(code, scope), c(list(translate(code, scope)), values))
}

# The operands of a row of the engine's tables, in its order.
operand_trees <- function(name, code, scope) {
  parts <- switch(name,
    log = matched_arguments(function(x, base) NULL, code, scope),
    round = matched_arguments(function(x, digits) NULL, code, scope),
    signif = matched_arguments(function(x, digits) NULL, code, scope),
    as.list(code)[-1L]
  )
  if (!all(names(parts)[1L] %in% c("", "x", "e1"))) {
    refuse_code(code, scope, "argument \"x\" is missing")
  }
  if (name == "signif" && length(parts) == 1L) {
    return(translate_all(c(parts, 6), scope))
  }
  table <- operations()
  check_arity(table$arity[table$name == name], code, scope)
  translate_all(parts, scope)
}

translate_distribution <- function(name, site, code, scope) {
  original <- get(name, asNamespace("stats"))
  given <- matched_arguments(original, code, scope)
  parts <- distribution_arguments(as.list(formals(original)), given, code, scope)
  is_flag <- names(parts) %in% distribution_flags
  operands <- translate_all(parts[!is_flag], scope)
  # The engine's gamma distribution takes a scale.
  if (endsWith(name, "gamma") && !"scale" %in% names(parts)) {
    operands[[3L]] <- node("apply", site, "/", node("constant", 0L, 1), operands[[3L]])
  }
  row <- engine_row(name, parts)
  list("apply", site, c(row, operands, lapply(parts[is_flag], translate_flag, scope)))
}

# The code of each argument that the engine takes. `parts` are the original's, with their defaults.
distribution_arguments <- function(parts, given, code, scope) {
  if (is_noncentral(given)) {
    refuse_code(code, scope, "`ncp` is not supported")
  }
  parts[["ncp"]] <- NULL
  pair <- rivals_among(parts)
  if (!is.null(rivals_among(given))) {
    refuse_code(code, scope, sprintf("specify '%s' or '%s' but not both", pair[1L], pair[2L]))
  }
  if (!is.null(pair)) {
    parts[[pair[if (pair[2L] %in% names(given)) 1L else 2L]]] <- NULL
  }
  absent <- Find(function(one) !has_default(parts, one), setdiff(names(parts), names(given)))
  if (!is.null(absent)) {
    refuse_code(code, scope, sprintf("argument \"%s\" is missing", absent))
  }
  replace(parts, names(given), given)
}
