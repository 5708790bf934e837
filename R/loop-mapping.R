# sapply() and vapply() over many numbers run as a loop that fills a matrix, so that it can be
# replayed like any other.

# nolint start: object_name_linter.
is_long_mapping <- function(FUN, X) {
  typeof(FUN) == "closure" && is.null(attributes(X)) && holds_numbers(X) &&
    length(X) >= 2 * loop_thresholds$iterations && may_replay_calls(FUN)
}

# R seeks the methods of a generic from its caller, which must therefore stay lapply().
may_replay_calls <- function(FUN) {
  home <- environment(FUN)
  !is_tracing() && may_replay_loops() && is_accelerated(home) && is.null(generic_name(body(FUN))) &&
    !is_r_code(home)
}

# lapply(), but if FUN works on the device and its values are all alike, they are the columns of a
# matrix.
mapped_columns <- function(X, FUN, ...) {
  before <- host_work()
  values <- lapply(X[1L], FUN, ...)
  first <- values[[1L]]
  form <- column_form(first)
  if (is.null(form) || (host_work() - before)[["calls"]] < loop_thresholds$calls) {
    return(c(values, lapply(X[-1L], FUN, ...)))
  }
  columns <- if (is_gpu(first)) {
    shaped(filled(0, form$type, prod(form$length, length(X)), first), form$length, length(X))
  } else {
    array(vector(form$type), c(form$length, length(X)))
  }
  done <- 1L
  columns[, done] <- value <- first
  evaluate_in(environment(), with_loop_hooks(filling_loop))
  if (done == length(X)) {
    return(`dimnames<-`(columns, both_names(names(first), NULL)))
  }
  column <- function(at) {
    if (is_gpu(columns)) {
      with_attributes(view(columns, (at - 1) * form$length, form$length, 1), form$attributes)
    } else {
      `attributes<-`(columns[, at], form$attributes)
    }
  }
  c(lapply(seq_len(done), column), list(value), lapply(X[-seq_len(done + 1L)], FUN, ...))
}
# nolint end

# Each run needs a hook of its own. The brackets keep the argument's name out of FUN's labels.
filling_loop <- quote(
  for (element in X[-1L]) {
    value <- forceAndCall(1L, FUN, (element), ...)
    if (!identical(column_form(value), form)) break
    done <- done + 1L
    columns[, done] <- value
  }
)

# NULL unless `x` can be a column.
column_form <- function(x) {
  own <- if (is_operand(x)) plain_attributes(x)
  if (is_operand(x) && length(x) > 0L && all(is.element(names(own), shape_names))) {
    is_plain <- !is_gpu(x) || is_traced(x)
    list(
      is_plain = is_plain, type = if (is_plain) typeof(x) else gpu_type(x), length = length(x),
      attributes = if (length(own) > 0L) own
    )
  }
}

# What sapply() gives for the `columns`.
simplified_columns <- function(columns) {
  if (nrow(columns) > 1L) {
    return(columns)
  }
  `names<-`(as.vector(as_host(columns)), rep(rownames(columns), ncol(columns)))
}

# What vapply() gives for them.
columns_like <- function(columns, template, use_names) {
  is_float <- is_gpu(columns) && gpu_type(columns) == "float"
  if (!fits_template(typeof(columns), nrow(columns), template)) {
    # For R's error.
    vapply(list(vector(typeof(columns), nrow(columns))), identity, as_host(template))
  }
  labels <- if (use_names) both_names(names(template) %or% rownames(columns), NULL)
  if (length(template) == 1L) {
    as.vector(as_host(columns), typeof(template))
  } else if (is_gpu(columns)) {
    type <- if (is_float) "float" else typeof(template)
    shaped(as_device_vector(columns, type), nrow(columns), ncol(columns), labels)
  } else {
    array(as.vector(columns, typeof(template)), dim(columns), labels)
  }
}
