# Reads the code of a loop, and rewrites it to run one traced iteration.

# The `code` of one iteration, its `counter`, and the names that it assigns and reads.
iteration_of <- function(loop, frame) {
  body <- loop[[length(loop)]]
  counter <- if (is_call_of(loop, "for")) as.character(loop[[2L]])
  code <- call("repeat", call("{", with_exits_abandoned(body), quote(break)))
  test <- if (is_call_of(loop, "while")) loop[[2L]]
  if (!is.null(test)) code <- call("{", code, call("if", test, NULL, ending_loop()))
  # Unlike in the loop itself, the counter may be on the device.
  known <- list(arguments = names(frame), evaluating = evaluating_functions(code, frame))
  list(
    code = with_elements_moved(with_device_subscripts(with_traced_loops(code), known), counter),
    counter = counter, assigned = unique(c(counter, assigned_variables(code))),
    surely_assigned = surely_assigned(body), free = free_names(call("{", body, test))
  )
}

# For x[[counter]], where `x` may be plain. Elsewhere such a test would slow each use of a list.
with_elements_moved <- function(code, counter) {
  if (!is.call(code) || !mentions(code, "[[") || is_call_of(code, quoting_calls)) {
    return(code)
  }
  is_assignment <- is_call_of(code, c("<-", "=", "<<-"))
  parts <- if (is_assignment) 3L else seq_along(code)
  code <- with_calls_mapped(code, with_elements_moved, counter, parts = parts)
  if (is_call_of(code, "[[") && length(code) == 3L && any(all.vars(code[[3L]]) == counter)) {
    code[[2L]] <- as.call(list(moved_for, code[[2L]], as.name(counter)))
  }
  code
}

ending_loop <- function() {
  as.call(list(abandon_recording, "ends the loop"))
}

# For a body that runs once, in a `repeat`.
with_exits_abandoned <- function(code, is_nested = FALSE) {
  if (!is.call(code) || is_call_of(code, c("function", quoting_calls))) {
    return(code)
  }
  is_nested <- is_nested || is_call_of(code, c("for", "while", "repeat"))
  switch(head_name(code),
    `return` = ending_loop(),
    on.exit = as.call(list(abandon_recording, "calls on.exit()")),
    `break` = if (is_nested) code else ending_loop(),
    `next` = if (is_nested) code else quote(break),
    with_calls_mapped(code, with_exits_abandoned, is_nested)
  )
}

may_jump <- function(code) {
  mentions(code, c("break", "next"))
}

# The variables that `code` assigns whichever way its tests go.
surely_assigned <- function(code) {
  parts <- if (is.call(code)) as.list(code)[-1L]
  switch(head_name(code),
    `{` = unlist(lapply(parts[cumsum(vapply(parts, may_jump, NA)) == 0], surely_assigned)),
    `<-` = ,
    `=` = if (is.name(parts[[1L]]) && !may_jump(code)) {
      c(as.character(parts[[1L]]), surely_assigned(parts[[2L]]))
    },
    `for` = c(as.character(parts[[1L]]), surely_assigned(parts[[3L]]))
  )
}
