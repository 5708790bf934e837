# The functions that a batched run may call. A rule takes the arguments of R's function, one at
# least being a batch, and gives what that function would for each line. It refuses anything else.

rule_homes <- c("base", "stats", "utils")

# These need no rule, since they cannot look into a batch.
harmless_functions <- c(
  "{", "(", "<-", "=", "function", "return", "invisible", "missing", "repeat", "break", "next",
  "switch", "is.null", "...length", "nargs"
)

# These have no side effects, and run as they are where no argument is a batch.
plain_functions <- c(
  "seq", "seq.int", "numeric", "double", "integer", "logical", "names", "list", "paste", "paste0",
  "match", "is.character", "is.factor", "is.list", "is.function", "identical", "stopifnot",
  "factorial"
)

rule_table <- new.env(parent = emptyenv())

batch_rules <- function() {
  if (is.null(rule_table$rules)) {
    rule_table$rules <- c(
      statistic_rules(), order_rules(), subscript_rules(), elementwise_rules(), array_rules(),
      matrix_rules(), sapply(plain_functions, function(name) refuse)
    )
    names <- c(names(rule_table$rules), harmless_functions, names(control_rules()))
    rule_table$originals <- sapply(names, function(name) {
      home <- Find(function(home) exists(name, asNamespace(home), inherits = FALSE), rule_homes)
      unmasked(get(name, asNamespace(home)))
    })
  }
  rule_table$rules
}

# NULL unless `fun` is one of R's functions that a run may call.
rule_for <- function(fun, run, hint = NULL) {
  rules <- batch_rules()
  originals <- rule_table$originals
  is_hinted <- !is.null(hint) && identical(fun, originals[[hint]])
  name <- if (is_hinted) hint else name_among(fun, originals)
  if (is.null(name)) {
    return(NULL)
  }
  if (is.element(name, harmless_functions)) {
    return(fun)
  }
  if (is.null(rules[[name]])) {
    return(control_rules(run)[[name]])
  }
  if (has_users_method(fun)) {
    return(refuse)
  }
  `oldClass<-`(function(...) call_rule(name, ...), "gpuvec_rule")
}

# Whether `fun` is a generic for which plain numbers reach a method that is not R's own.
has_users_method <- function(fun) {
  generic <- generic_name(body(fun))
  names <- if (!is.null(generic)) paste0(generic, ".", c(implicit_classes, "default"))
  methods <- mget(as.character(names), globalenv(), "function", list(NULL), TRUE)
  !all(vapply(methods, function(method) is.null(method) || is_r_object(method), NA))
}

call_rule <- function(.name, ...) {
  arguments <- given_dots(...)
  batches <- vapply(arguments, is_batch, NA)
  if (!all(vapply(arguments[!batches], is_plain_data, NA))) refuse()
  if (!any(batches)) {
    return(device_function(.name)(...))
  }
  result <- rule_table$rules[[.name]](...)
  if (is.element(.name, integer_arithmetic)) check_widened(result, .name, arguments[!batches])
  if (is_batch(result)) note_time_lost(result, endsWith(.name, "<-"))
  result
}

# R's function `name`, in the form that also takes gpuvecs.
device_function <- function(name) {
  if (is.element(name, attached_names)) get(name, topenv()) else rule_table$originals[[name]]
}

# Whether R's functions can reach no method or function of the user's through `x`.
is_plain_data <- function(x) {
  has_known_class <- all(is.element(oldClass(x), c(gpuvec_classes, "factor", "ordered")))
  if (is.list(x)) {
    (!is.object(x) || identical(oldClass(x), "data.frame")) && all(vapply(x, is_plain_data, NA))
  } else {
    (is.null(x) || is.atomic(x)) && has_known_class && !isS4(x)
  }
}

integer_arithmetic <- c("+", "-", "*", "%%", "%/%", "cumsum", "diff")

# Where R has integers in some lines and doubles in others, a batch has doubles. That changes a
# result only where an integer would overflow or be divided by zero.
check_widened <- function(result, name, others) {
  values <- result$values
  is_real <- name != "diff" && any(vapply(others, is.double, NA))
  if (result$lines$set$is_widened && is.double(values) && !is_real) {
    if (any(is.nan(values) | abs(values) > .Machine$integer.max, na.rm = TRUE)) refuse()
  }
}

# These take their arguments unevaluated. return() and `break` find their frames through a promise.
control_rules <- function(run = NULL) {
  truth <- function(test) {
    value <- decide(test)
    if (length(value) == 1L) value else refuse()
  }
  list(
    `if` = function(test, yes, no = NULL) if (truth(test)) yes else no,
    `&&` = function(x, y) truth(x) && truth(y),
    `||` = function(x, y) truth(x) || truth(y),
    `while` = function(test, body) {
      loop <- list(as.call(list(truth, substitute(test))), substitute(body))
      do.call(`while`, loop, envir = parent.frame())
    },
    `for` = function(name, values, body) {
      if (!is_plain_data(values) || is_gpu(values)) refuse()
      do.call(`for`, list(substitute(name), values, substitute(body)), envir = parent.frame())
    },
    `::` = function(package, name) {
      exported_value(as.character(substitute(package)), as.character(substitute(name)), run)
    },
    `$` = function(x, name) list_field(x, as.character(substitute(name)), run),
    sapply = simplifying_rule
  )
}

exported_value <- function(package, name, run) {
  if (isNamespaceLoaded(package)) admit(getExportedValue(package, name), run, name) else refuse()
}

list_field <- function(x, name, run) {
  has_method <- function(class) !is.null(utils::getS3method("$", class, TRUE))
  if (!is.list(x) || isS4(x) || any(vapply(oldClass(x), has_method, NA))) refuse()
  admit(do.call(`$`, list(x, name)), run)
}

simplifying_rule <- function(X, FUN, ...) { # nolint: object_name_linter.
  is_simple <- !any(is.element(c("simplify", "USE.NAMES"), ...names()))
  if (!all(is_plain_vector(X), !is_gpu(X), is.function(FUN), is_simple)) refuse()
  results <- lapply(X, FUN, ...)
  is_one <- function(x) if (is_batch(x)) is_single(x$lines) else length(x) == 1L
  if (length(X) == 0L || !all(vapply(results, is_one, NA))) refuse()
  do.call(call_rule, c(list("c"), results))
}

# Rules are made of the following.

# Whether `x` is numbers that mean the same in a batch.
is_plain_vector <- function(x) {
  is_operand(x) && all(names(own_attributes(x)) == "names")
}

# A plain vector is the same in every line. The batch keeps it, as `shared`.
as_batch <- function(x, set) {
  if (is_batch(x)) {
    return(x)
  }
  if (!is_plain_vector(x)) refuse()
  lines <- even_lines(set, length(x))
  shared <- as_device_vector(x, like = set$like)
  x <- batch(view(shared, 0, lines$extents, c(0, 1, 0)), lines, fixed_labels(names_of(x)))
  x$shared <- shared
  x
}

size_in_line <- function(x) {
  if (is_batch(x)) line_size(x$lines) else length(x)
}

set_of <- function(operands) {
  Find(is_batch, operands)$lines$set
}

# A batch with one of `values` in each line.
singles <- function(values, lines, names = NULL) {
  batch(values, even_lines(lines$set, 1), names)
}

# The values of a batch that must have one in each line.
one_each <- function(x) {
  x <- evened(x)
  if (is_single(x$lines)) x$values else refuse()
}

# A plain number, or an array with one for each line.
number_each <- function(x) {
  if (is_batch(x)) one_each(x) else if (is_plain_vector(x) && length(x) == 1L) x[[1L]] else refuse()
}

# With even lines, if they all have one length.
evened <- function(x) {
  lines <- x$lines
  ends <- if (!is_even(lines)) extremes(lines$sizes)
  if (is.null(ends) || min(ends) != max(ends)) {
    return(x)
  }
  even <- even_lines(lines$set, ends[1L])
  batch(take(x$values, locate(lines, line_places(even), even)), even, x$names, x$shape)
}

# The values of an operand, recycled within each line to the layout `lines`. One that is the same
# everywhere stays plain. A subscript may fit `unevenly`.
conformed <- function(x, lines, unevenly = FALSE) {
  if (!is_batch(x) && is_plain_vector(x) && length(x) == 1L) {
    return(if (is_gpu(x)) as_device_vector(x) else unname(x))
  }
  x <- as_batch(x, lines$set)
  size <- line_size(x$lines)
  if (is_single(x$lines)) {
    return(spread(x$values, lines))
  }
  if (have_one_layout(x$lines, lines)) {
    return(x$values)
  }
  wanted <- line_size(lines)
  if (!all(wanted == size | size > 0 & (unevenly & size < wanted | wanted %% size == 0))) refuse()
  take(x$values, locate(x$lines, (line_places(lines) - 1) %% spread(size, lines) + 1, lines))
}

have_one_layout <- function(a, b) {
  if (is_even(a)) is_even(b) && line_size(a) == line_size(b) else identical(a, b)
}

# conformed(), as an array of full length.
conformed_array <- function(x, lines, ...) {
  values <- as_device_vector(conformed(x, lines, ...), like = lines$set$like)
  recycled(values, element_count(lines))
}

plain_flag <- function(value) {
  if (is_batch(value) || !is_flag(as_host(value))) refuse() else as_host(value)
}

# For a function that treats a matrix differently from a vector.
vectors_only <- function(x) {
  if (!is.null(x$shape)) refuse()
}
