# Runs a function once for all lines.
#
# R evaluates a copy of the function, which can reach nothing but the rules of batched-rules.R,
# data, and such copies of other closures. So the run has no side effects, and can be given up at
# any point: refuse() does that, and leaves the call to base R.

# Where an `if` goes both ways, the lines are divided and each part is run again. This bounds the
# runs, and so the launches.
most_runs <- 31L

# If each line is an array, `shape` has its `dim`, which is NA if that is not known, and its
# `dimnames`. Those and the `names` are NULL or functions (see batched-labels.R).
# A batch is an environment so that R's own control flow can make no use of one.
batch <- function(values, lines, names = NULL, shape = NULL) {
  fields <- list(values = values, lines = lines, names = names, shape = shape)
  `oldClass<-`(list2env(fields, parent = emptyenv()), "gpuvec_batch")
}

is_batch <- function(x) {
  is.environment(x) && inherits(x, "gpuvec_batch")
}

refuse <- function(...) {
  invokeRestart("gpuvec_refuse")
}

# The value of `code`, or NULL if it refuses.
unless_refused <- function(code) {
  withRestarts(code, gpuvec_refuse = function() NULL)
}

# fun(line, ...) for each line of the batch `x`. It gives a list of parts, each with the `input` and
# the `result` as batches. If there are several, each has the `numbers` of its lines in `x`, and the
# `positions` of its elements. `arguments` is dots_of(...).
run_batched <- function(x, fun, arguments) {
  waiting <- list(list(input = x))
  parts <- list()
  for (run in seq_len(most_runs)) {
    part <- waiting[[1L]]
    waiting <- waiting[-1L]
    withRestarts(
      {
        result <- confined_call(fun, part$input, arguments)
        parts <- c(parts, list(c(part, result = as_batch(result, part$input$lines$set))))
      },
      gpuvec_diverge = function(test) {
        waiting <<- c(waiting, list(part_where(part, test), part_where(part, !test)))
      }
    )
    if (length(waiting) == 0L) {
      return(parts)
    }
  }
  refuse()
}

# A closure's errors and warnings are left for base R to repeat, line by line. Those of a rule that
# is applied directly are R's already, and those of the user's arguments will not come again.
confined_call <- function(fun, x, arguments) {
  run <- list2env(list(is_outside = FALSE))
  copy <- admit(fun, run)
  is_rule <- inherits(copy, "gpuvec_rule")
  if (!is_rule) {
    # The compiler would look up names that the run never uses.
    level <- compiler::enableJIT(0L)
    on.exit(compiler::enableJIT(level))
  }
  give_up <- function(condition) {
    is_about_call <- inherits(condition, c("gpuvec_error_argument", "gpuvec_warning_shape"))
    is_ours <- inherits(condition, c("gpuvec_error", "gpuvec_warning"))
    if (!run$is_outside && (if (is_about_call) !is_rule else !is_ours)) refuse()
  }
  call <- as.call(c(copy, list(x), admitted_dots(arguments, run)))
  withCallingHandlers(eval(call), error = give_up, warning = give_up)
}

# The lines of a `part` for which `test` holds.
part_where <- function(part, test) {
  x <- part$input
  set <- x$lines$set
  values <- x$values
  positions <- part$positions %or% grid(1, length(values), 1, values)
  numbers <- filtered(part$numbers %or% grid(1, set$count, 1, values), test)
  keep <- spread(test, x$lines)
  subset <- line_set(1, length(numbers), set$like)
  if (is_even(x$lines)) {
    values <- line_by_line(values, x$lines$extents)
    positions <- line_by_line(positions, x$lines$extents)
    keep <- line_by_line(keep, x$lines$extents)
    lines <- even_lines(subset, line_size(x$lines))
  } else {
    lines <- ragged_lines(subset, take(cumsum(test), filtered(x$lines$owners, keep)))
  }
  input <- batch(filtered(values, keep), lines, x$names, x$shape)
  list(input = input, numbers = numbers, positions = filtered(positions, keep))
}

# The one length of all the lines of some batches, or NULL.
common_width <- function(results) {
  widths <- vapply(results, function(x) if (is_even(x$lines)) line_size(x$lines) else NA, 0)
  if (!anyNA(widths) && all(widths == widths[1L])) widths[1L]
}

# The `results` of all `parts`, one line after another in the order of the lines.
merged_lines <- function(results, parts, width) {
  values <- lapply(results, function(x) line_by_line(x$values, x$lines$extents))
  if (length(parts) == 1L) {
    return(values[[1L]])
  }
  numbers <- stacked(lapply(parts, `[[`, "numbers"), type = "integer")
  forms <- list(index_run(1, width), list(inverse_order(numbers, one_line(numbers)), TRUE))
  extracted(stacked(values), c(width, length(numbers)), forms)
}

# The plain value of a condition on which all lines agree.
decide <- function(test) {
  if (!is_batch(test)) {
    return(if (is_plain_data(test)) as_host(test) else refuse())
  }
  test <- gpu_eval(as_device_vector(one_each(test), "logical"))
  ends <- extremes(test)
  if (anyNA(ends)) refuse()
  if (min(ends) != max(ends)) invokeRestart("gpuvec_diverge", test)
  ends[1L] == 1
}

dots_of <- function(...) {
  environment()
}

# Evaluates the user's `code`, which is no part of the run.
from_outside <- function(code, run) {
  before <- run$is_outside
  run$is_outside <- TRUE
  on.exit(run$is_outside <- before)
  code
}

# Code for each of the `...` in the environment `frame`. Each is evaluated when it is needed.
admitted_dots <- function(frame, run) {
  count <- evaluate_in(frame, quote(...length()))
  codes <- lapply(seq_len(count), function(at) {
    name <- as.name(paste0("..", at))
    if (is_missing_in(name, frame)) refuse()
    as.call(list(function() admit(from_outside(evaluate_in(frame, name), run), run)))
  })
  `names<-`(codes, evaluate_in(frame, quote(...names())))
}

# What the run may have in the place of `value`. `name` is a hint at which of R's functions it is.
admit <- function(value, run, name = NULL) {
  if (!is.function(value)) {
    return(if (is.environment(value) || is.language(value)) refuse() else value)
  }
  if (!is.primitive(value)) value <- plain_function(value)
  rule <- if (!is_user_closure(value)) rule_for(value, run, name)
  rule %or% if (is.primitive(value) || isS4(value)) refuse else confined(value, run)
}

is_user_closure <- function(fun) {
  !is.primitive(fun) && !environmentName(topenv(environment(fun), NULL)) %in% rule_homes
}

# A copy of a closure in which each name from outside is admitted when it is first used. As in R, a
# call looks past a variable that is no function.
confined <- function(fun, run) {
  home <- environment(fun)
  default <- default_method(fun)
  if (!is.null(default)) {
    return(function(x, ...) if (is_batch(x)) confined(default, run)(x, ...) else refuse())
  }
  code <- as_written(body(fun))
  names <- unique(c(names_in(formals(fun)), names_in(code)))
  functions <- new.env(parent = emptyenv())
  has_outer_dots <- any(grepl("^[.][.]([.]|[0-9])", names)) && exists("...", home) &&
    !takes_dots(fun)
  variables <- do.call(dots_of, if (has_outer_dots) admitted_dots(home, run) else list())
  parent.env(variables) <- functions
  bind <- function(name, mode, scope) {
    delayedAssign(name, admit(outer_value(name, home, mode, run), run, name), assign.env = scope)
  }
  replacers <- if (any(is.element(c("<-", "="), names))) paste0(names, "<-")
  for (name in setdiff(c(names, replacers), "...")) {
    if (exists(name, home)) {
      bind(name, "any", variables)
      bind(name, "function", functions)
    }
  }
  as.function(c(formals(fun), list(code)), variables)
}

# The rules know R's own functions, and not a scope's copies of them. An active binding may give
# each line another value, unless it is the package's own.
outer_value <- function(name, home, mode, run) {
  owner <- home
  is_copy <- function() is_scope(owner) && exists(name, parent.env(owner))
  while (!exists(name, owner, inherits = FALSE) || is_copy()) owner <- parent.env(owner)
  if (bindingIsActive(name, owner)) {
    maker <- environment(activeBindingFunction(name, owner))
    if (!identical(parent.env(maker %or% baseenv()), topenv())) refuse()
  }
  from_outside(get0(name, owner, mode), run)
}

# The default method of an S3 generic, if plain numbers reach it.
default_method <- function(fun) {
  code <- body(fun)
  if (is.call(code) && identical(code[[1L]], quote(`{`)) && length(code) == 2L) code <- code[[2L]]
  is_generic <- is.call(code) && identical(code[[1L]], quote(UseMethod)) && length(code) == 2L
  if (is_generic && is.character(code[[2L]])) {
    method <- function(class) utils::getS3method(code[[2L]], class, TRUE, environment(fun))
    if (all(vapply(lapply(implicit_classes, method), is.null, NA))) method("default")
  }
}

# Code that was built by a program may hold a function or an environment itself, and not its name.
names_in <- function(code) {
  if (is.name(code)) {
    return(setdiff(as.character(code), ""))
  }
  if (is.call(code) || is.pairlist(code)) {
    return(unlist(lapply(as.list(code), names_in), use.names = FALSE))
  }
  if (!is.atomic(code)) refuse()
}
