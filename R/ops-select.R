# Choices among elements, and their positions.

if_else <- function(test, yes, no) {
  is_compiling <- is_recording() && !is_recording_loop()
  branches <- if (!is_compiling) inert_branches(test, parent.frame(), parent.frame(2L))
  if (is.null(branches)) {
    taken <- if (is_recording() && is_gpu(test) && is_operand(test)) {
      if (is_compiling) compiled_outcomes(test, yes, no) else checked_outcomes(test)
    } else {
      native(.Call(wrap__op_outcomes, test))
    }
    if (is.null(taken)) {
      return(base::ifelse(fall_back(test, "ifelse"), yes, no))
    }
    # As in R, a branch that is never taken is not evaluated, and has no say in the type.
    branches <- list(if (taken[1L]) yes else NA, if (taken[2L]) no else NA)
  }
  native(.Call(wrap__op_if_else, test, branches[[1L]], branches[[2L]])) %or%
    call_on_host("ifelse", test, branches[[1L]], branches[[2L]])
}

# The values of both branches, if there is no need to wait for the test: they are elementwise work,
# raise no condition, and have one type. `mask` is the frame that has their code.
inert_branches <- function(test, mask, caller) {
  code <- if (is.object(test) && is_accelerating()) substitute(list(test, yes, no), mask)
  functions <- if (!is.null(code)) native(.Call(wrap__branches_inert_functions, code, caller))
  if (is.null(functions) || !all(vapply(functions, is_primitive_or_mask, NA, caller))) {
    return(NULL)
  }
  code <- as.call(list(list, code[[3L]], code[[4L]]))
  give_up <- function(condition) NULL
  values <- tryCatch(evaluate_in(caller, code), error = give_up, warning = give_up)
  if (!is.null(values) && gives_one_type(test, values[[1L]], values[[2L]])) values
}

# Reads no variable of the user's, which may be an argument that has not been evaluated.
is_primitive_or_mask <- function(name, frame) {
  while (!exists(name, frame, inherits = FALSE) && !identical(frame, baseenv())) {
    frame <- parent.env(frame)
  }
  (is_scope(frame) || is_library(frame)) && (is.primitive(frame[[name]]) || is_mask(frame[[name]]))
}

# In a loop a traced test stands for a plain one, whose NAs would make the result logical.
gives_one_type <- function(test, yes, no) {
  typeof(yes) == typeof(no) && are_all_operands(test, yes, no) &&
    !(is_recording_loop() && is_traced(test) && anyNA(test))
}

# A compiled function evaluates both branches, and need not look at the test unless that makes a
# difference: to the type, or to the random numbers that follow.
compiled_outcomes <- function(test, yes, no) {
  seed <- current_seed()
  is_one_type <- typeof(yes) == typeof(no)
  has_drawn <- !identical(seed, current_seed())
  if (is_one_type && !has_drawn) {
    return(c(TRUE, TRUE))
  }
  taken <- checked_outcomes(test)
  if (has_drawn && !all(taken)) abandon_recording("draws in a branch of ifelse() that is not taken")
  taken
}

# Whether each branch is taken, found so that a recording checks no more than that.
checked_outcomes <- function(test) {
  c(isTRUE(any(is_true(test != 0))), isTRUE(any(is_true(test == 0))))
}

parallel_extreme <- function(name) {
  extreme <- function(..., na.rm = FALSE) {
    result <- native(.Call(wrap__op_parallel_extreme, name, list(...), na.rm))
    if (!is.null(result)) {
      result
    } else if (any(vapply(list(...), is_sparse, NA))) {
      sparse_extreme(name, list(...), na.rm)
    } else if (are_all_operands(...)) {
      extreme(..., na.rm = leading_flag(na.rm, "na.rm"))
    } else {
      call_on_host(name, ..., na.rm = na.rm)
    }
  }
  extreme
}

which_true <- function(x, arr.ind = FALSE, useNames = TRUE) { # nolint: object_name_linter.
  found <- if (missing(arr.ind)) native(.Call(wrap__arrange_which, x))
  if (!is.null(found)) {
    return(found)
  }
  if (!is.logical(x)) {
    stop_argument("argument to 'which' is not logical")
  }
  found <- true_positions(is_true(x))
  if (!is.null(dim_of(x)) && as_flag(arr.ind, "arr.ind")) {
    return(array_indices(found, x, as_flag(useNames, "useNames")))
  }
  names <- names_of(x)
  if (is.null(names)) found else named_by(found, names[as_host(found)])
}

array_indices <- function(found, x, use_names) {
  dim <- dim(x)
  indices <- Map(function(stride, extent) (found - 1) %/% stride %% extent + 1, strides(dim), dim)
  dimnames <- dimnames(arrayInd(integer(), dim, dimnames(x), use_names))
  if (use_names && !is.null(rownames(x))) {
    dimnames[1L] <- list(rownames(x)[as_host(indices[[1L]])])
  }
  shape <- list(dim = check_extent(c(length(found), length(dim))), dimnames = dimnames)
  with_attributes(stacked(indices, type = "integer"), shape)
}

which_extreme <- function(name) {
  function(x) {
    if (!is_operand(x)) {
      return(call_on_host(name, x))
    }
    place <- reduce_all(x, name, TRUE)
    if (!is.object(place) && !is.na(place)) {
      return(`names<-`(if (place < 2^31) as.integer(place) else place, names_of(x)[place]))
    }
    if (!is.object(place) || !native(.Call(wrap__subscript_are_within, place, x))) {
      return(integer())
    }
    if (is.null(names_of(x))) {
      return(as_device_vector(place, count_type(length(x))))
    }
    place <- as_host(place)
    `names<-`(as.vector(place, count_type(place)), names_of(x)[place])
  }
}

max_column <- function(m, ties.method = c("random", "first", "last")) {
  methods <- c("random", "first", "last")
  ties <- ties.method
  if (!is.character(ties) || !isTRUE(ties %in% methods)) {
    ties <- base_rules(match.arg(ties, methods))
  }
  if (length(dim_of(m)) != 2L || !is_gpu(m)) {
    m <- as.matrix(m)
  }
  shape <- c(dim_of(m), 1)
  if (!is_operand(m) || shape[2L] == 0L) {
    return(call_on_host("max.col", m, ties))
  }
  first_max <- function(x) as_device_vector(reduce_lines(x, shape, "which.max"), "integer")
  switch(ties,
    first = first_max(m),
    last = ncol(m) + 1L - first_max(view(m, length(m) - nrow(m), dim(m), c(1, -nrow(m)))),
    random = {
      tied <- tied_for_greatest(as_device_vector(m, "double"), shape)
      if (!any(reduce_lines(tied, shape, "sum") > 1, na.rm = TRUE)) {
        first_max(tied)
      } else if (is_accelerating()) {
        # A seeded script keeps its numbers.
        call_on_host("max.col", m, ties)
      } else {
        first_max(tied * draw("runif", length(m), like = m))
      }
    }
  )
}

# The values that ?max.col counts as tied for the greatest in their row.
tied_for_greatest <- function(values, shape) {
  largest <- reduce_lines(select(is.finite(values), abs(values), 0), shape, "max")
  values >= reduce_lines(values, shape, "max") - 1e-5 * largest
}
