# The test with which a mask starts: whether an operand is on the device. It must evaluate nothing
# that the hidden function would not, and keep that function's order where it is known, since an
# argument may draw random numbers. Like registry-masks.R, this file uses no mask.
#
# A rival, in all the registry's files, is another package's function with the name of a row.

device_classes <- c("gpuvec", "gpuvec_qr", "gpuvec_sparse")

# For R's own function. `or` gives a further test for an operand that has a class.
original_test <- function(row, or = NULL) {
  # A list of a primitive's operands would make R copy them at their next change.
  operands <- if (is.primitive(original_of(row))) c("..1", "..2") else row$operands
  tests <- lapply(operands, function(x) if (x == "...") any_in_dots(row) else operand_test(x, or))
  test <- any_of(c(tests, row$also))
  if (is.null(row$evaluates)) {
    return(test)
  }
  steps <- lapply(lapply(row$evaluates, as.name), function(x) bquote(if (!missing(.(x))) .(x)))
  as.call(c(quote(`{`), steps, test))
}

# It is written out so that a mask which is sent to another process needs no gpuvec there. The first
# list is made in the mask's frame, so that an error in an argument has the user's call.
any_in_dots <- function(row) {
  classes <- c("gpuvec", if (is.element(row$name, c("pmin", "pmax"))) "gpuvec_sparse")
  loop <- bquote({
    for (operand in operands) if (is.object(operand) && inherits(operand, .(classes))) return(TRUE)
    FALSE
  })
  test <- call("(", call("function", formals(function(operands) NULL), loop))
  bquote(is.list(list(...)) && .(test)(list(...)))
}

operand_test <- function(name, or = NULL) {
  if (name == "...") {
    return(bquote(.(internal("any_given_gpu"))(...)))
  }
  operand <- as.name(name)
  classes <- as.call(c(quote(c), device_classes))
  test <- any_of(c(call("inherits", operand, classes), if (!is.null(or)) or(operand)))
  # is.object() spares a plain vector the call of a closure.
  bquote(!missing(.(operand)) && is.object(.(operand)) && .(test))
}

any_of <- function(tests) {
  if (length(tests) == 0L) FALSE else Reduce(function(a, b) call("||", a, b), tests)
}

# For another package's function of the same name, whose arguments may differ.
rival_test <- function(row, rival) {
  roles <- argument_roles(row, names(formals(rival)))
  holders <- names(roles)[is.element(roles, row$operands)]
  tests <- lapply(holders, function(name) sparingly(operand_test(name), name, rival))
  if (takes_dots(rival) && !all(is.element(row$operands, roles))) {
    tests <- c(tests, sparingly(test_in_dots(row, roles), "...", rival))
  }
  uses <- function(name) identical(roles[name], `names<-`(name, name)) && evaluates(rival, name)
  any_of(c(tests, if (all(vapply(all.vars(row$also), uses, NA))) row$also))
}

# For each of another function's `arguments`, the original's argument that it stands for, or NA. An
# unknown name in the position of an operand is taken for that operand.
argument_roles <- function(row, arguments) {
  arguments <- as.character(arguments)
  own <- original_arguments(row)
  roles <- replace(arguments, !is.element(arguments, c(own, "...")), NA)
  for (at in seq_along(roles)[is.na(roles) & cumsum(arguments == "...") == 0L]) {
    role <- if (own[1L] == "...") "..." else own[at]
    if (is.element(role, row$operands) && (role == "..." || !is.element(role, arguments))) {
      roles[at] <- role
    }
  }
  `names<-`(roles, arguments)
}

original_arguments <- function(row) {
  names(formals(original_of(row))) %or% "..."
}

# The arguments of a call that passes on those named in `roles`.
passed_as <- function(roles) {
  `names<-`(lapply(names(roles), as.name), replace(roles, roles == "...", ""))
}

# Finds operands in `...` by matching it to the original's arguments.
test_in_dots <- function(row, roles) {
  names <- union(original_arguments(row), "...")
  arguments <- `names<-`(rep(list(substitute()), length(names)), names)
  test <- any_of(lapply(setdiff(row$operands, roles), operand_test))
  probe <- call("(", call("function", as.pairlist(arguments), test))
  as.call(c(probe, passed_as(roles[!is.na(roles)])))
}

any_given_gpu <- function(...) {
  for (at in seq_len(...length())) {
    if (!is_missing_at(at) && inherits(...elt(at), "gpuvec")) {
      return(TRUE)
    }
  }
  FALSE
}

# An argument that `rival` only quotes, or ignores, may make no sense as a value. So it is evaluated
# only if its code names a gpuvec or a function that makes one.
sparingly <- function(test, name, rival) {
  if (evaluates(rival, name)) {
    return(test)
  }
  bquote(.(internal("names_gpu"))(substitute(list(.(as.name(name)))), parent.frame()) && .(test))
}

evaluates <- function(fun, name) {
  uses <- c(name, if (name == "...") c("..1", "...elt"), "UseMethod", "standardGeneric")
  isS4(fun) || any(is.element(uses, evaluated_names(body(fun))))
}

quoting_functions <- c(
  "substitute", "quote", "missing", "enquo", "enquos", "enexpr", "enexprs", "ensym", "ensyms"
)

evaluated_names <- function(code) {
  if (!is.call(code)) {
    return(if (is.name(code)) as.character(code))
  }
  if (!any(is.element(all.names(code[[1L]]), quoting_functions)) || length(code[[1L]]) > 3L) {
    unlist(lapply(as.list(code), evaluated_names))
  }
}

names_gpu <- function(code, scope) {
  is_device <- function(value) inherits(value, device_classes)
  holds_device <- function(name) tryCatch(is_device(get0(name, scope)), error = function(e) FALSE)
  any(vapply(code, is_device, NA), grepl("^(as_gpu$|gpu_)", all.names(code))) ||
    any(vapply(all.vars(code), holds_device, NA))
}
