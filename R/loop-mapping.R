# sapply() and vapply() over many numbers, and apply() over many lines, may run as a loop that fills
# a matrix, so that it can be replayed like any other.

# nolint start: object_name_linter.
is_long_mapping <- function(FUN, X) {
  is.null(attributes(X)) && holds_numbers(X) && may_replay_calls(FUN, length(X))
}

is_long_apply <- function(X, margin, FUN) {
  is.matrix(X) && length(margin) == 1L && may_replay_calls(accelerated(FUN), dim(X)[margin])
}

may_replay_calls <- function(FUN, count) {
  count >= 2 * loop_thresholds$iterations && !is_tracing() && may_replay_loops() &&
    is_replayable(FUN)
}

# R seeks the methods of a generic from its caller, which must therefore stay lapply().
is_replayable <- function(FUN) {
  home <- environment(FUN)
  typeof(FUN) == "closure" && is_accelerated(home) && is.null(generic_name(body(FUN))) &&
    !is_r_code(home)
}

# These have the calls of lapply() and of apply().
element_call <- quote(forceAndCall(1L, FUN, X[[i]], ...))
column_call <- quote(forceAndCall(1L, FUN, newX[, i], ...))

# lapply(), but if the values are all alike and a replay may pay, they are the columns of a matrix.
# FUN gets the same call, and finds the same `X` and `i` in its caller. `.takes_arrays` says whether
# a value with dimensions may be a column. With `.lines`, FUN gets the columns of that matrix.
mapped_columns <- function(X, FUN, ..., .takes_arrays = TRUE, .lines = NULL) {
  frame <- environment()
  frame$newX <- .lines
  call <- if (is.null(.lines)) element_call else column_call
  values <- vector("list", length(X))
  for (i in 1:2) {
    before <- host_work()
    values[i] <- list(evaluate_in(frame, call))
  }
  mapping <- mapping_of(FUN, call)
  form <- if (.takes_arrays || is.null(dim(values[[1L]]))) column_form(values[[1L]])
  if (pays_as_columns(form, values, sum(host_work() - before), mapping$hook)) {
    columns <- new_columns(form, values[[1L]], length(X))
    for (i in 1:2) columns[, i] <- values[[i]]
    value <- NULL
    evaluate_in(frame, mapping$code)
    if (has_form(value, form)) {
      return(`dimnames<-`(columns, both_names(names(values[[1L]]), NULL)))
    }
    values[seq_len(i)] <- c(lapply(seq_len(i - 1L), column_at, columns, form), list(value))
  }
  for (i in seq_along(X)[-seq_len(i)]) values[i] <- list(evaluate_in(frame, call))
  values
}

apply_in_loop <- function(X, MARGIN, FUN, ...) {
  lines <- if (MARGIN == 1L) t(X) else X
  lines <- shaped(lines, nrow(lines), ncol(lines), both_names(rownames(lines), NULL))
  values <- mapped_columns(seq_len(ncol(lines)), accelerated(FUN), ..., .lines = lines)
  if (is.list(values)) {
    # R's own function puts them together.
    done <- 0L
    return(by_slices("apply")(X, MARGIN, function(line) values[[done <<- done + 1L]]))
  }
  attributes <- applied_attributes(X, MARGIN, length(values), rownames(values))
  if (is_gpu(values) && nrow(values) > 1L) {
    with_attributes(as_device_vector(values), attributes)
  } else {
    `attributes<-`(as_host(values), attributes)
  }
}

# Each FUN has a loop of its own, whose hook remembers its failures.
mapping_of <- function(FUN, call) {
  mappings <- accelerating$mappings <- accelerating$mappings %or% utils::hashtab("address")
  if (!identical(mappings[[body(FUN)]]$call, call)) {
    loop <- bquote(for (i in 3:length(X)) {
      value <- .(call)
      if (!has_form(value, form)) break
      columns[, i] <- value
    })
    hook <- new_hook(loop)
    hook$may_end <- FALSE
    hook$label <- "the loop of sapply(), vapply() or apply(), after its first two calls"
    mappings[[body(FUN)]] <- list(call = call, hook = hook, code = hooked(loop, hook))
  }
  mappings[[body(FUN)]]
}
# nolint end

# `work` is that of one call.
pays_as_columns <- function(form, values, work, hook) {
  !is.null(form) && has_form(values[[2L]], form) &&
    work >= loop_thresholds$work_each &&
    work * length(values) >= least_work(hook) &&
    bytes_in(values[[1L]]) * length(values) <= max_carried_bytes()
}

new_columns <- function(form, like, count) {
  if (form$is_plain) {
    return(array(vector(form$type), c(form$length, count)))
  }
  shaped(filled(0, form$type, prod(form$length, count), like), form$length, count)
}

column_at <- function(at, columns, form) {
  if (form$is_plain) {
    return(`attributes<-`(columns[, at], form$attributes))
  }
  with_attributes(view(columns, (at - 1) * form$length, form$length, 1), form$attributes)
}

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

has_form <- function(x, form) {
  identical(column_form(x), form)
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
  if (!fits_template(typeof(columns), nrow(columns), template)) {
    # For R's error.
    vapply(list(vector(typeof(columns), nrow(columns))), identity, as_host(template))
  }
  first <- `names<-`(raw(nrow(columns)), rownames(columns))
  shape <- vapply_shape(template, first, ncol(columns), NULL, use_names)
  if (is_gpu(columns) && length(template) > 1L) {
    with_attributes(as_device_vector(columns, vapply_type(template, list(columns))), shape)
  } else {
    `attributes<-`(as.vector(as_host(columns), typeof(template)), shape)
  }
}
