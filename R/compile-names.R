# Finds the names that code may look up outside itself.

# Each is named "call" if it is only called, and otherwise "value". It may list a local variable
# too, if that is assigned only in a branch or a loop.
free_names <- function(code) {
  found <- new.env(parent = emptyenv())
  visit_names(code, character(), found)
  uses <- unlist(as.list(found, all.names = TRUE, sorted = TRUE))
  `names<-`(as.character(names(uses)), uses)
}

note_name <- function(name, use, bound, found) {
  if (startsWith(name, "..") && grepl("^[.][.][0-9]+$", name)) name <- "..."
  # A local variable hides a function only if it is one.
  is_free <- nzchar(name) && (use == "call" || !is.element(name, bound))
  if (is_free && !identical(found[[name]], "value")) found[[name]] <- use
}

# `bound` are the variables that are sure to be local before `code` runs. It gives those after.
visit_names <- function(code, bound, found) {
  if (is.name(code)) note_name(as.character(code), "value", bound, found)
  if (!is.call(code)) {
    return(bound)
  }
  visit <- function(code, bound) visit_names(code, bound, found)
  parts <- as.list(code)[-1L]
  head <- head_name(code)
  if (nzchar(head)) note_name(head, "call", bound, found) else visit(code[[1L]], bound)
  switch(head,
    `{` = , `(` = Reduce(function(bound, part) visit(part, bound), parts, bound),
    `<-` = , `=` = , `<<-` = visit_assignment(code, bound, found),
    `if` = {
      bound <- visit(parts[[1L]], bound)
      otherwise <- if (length(parts) > 2L) visit(parts[[3L]], bound) else bound
      intersect(visit(parts[[2L]], bound), otherwise)
    },
    {
      inner <- switch(head, `for` = as.character(parts[[1L]]), `function` = names(parts[[1L]]))
      for (part in evaluated_parts(head, parts)) if (!missing(part)) visit(part, c(bound, inner))
      # The range of a loop is evaluated before its variable exists.
      if (head == "for") visit(parts[[2L]], bound) else bound
    }
  )
}

evaluated_parts <- function(head, parts) {
  switch(head,
    `$` = , `@` = parts[1L],
    `::` = , `:::` = list(as.name(paste0(parts[[1L]], head, parts[[2L]]))),
    `for` = parts[3L],
    `function` = c(as.list(parts[[1L]]), parts[2L]),
    parts
  )
}

visit_assignment <- function(code, bound, found) {
  target <- code[[2L]]
  name <- target_name(target)
  is_local <- !identical(code[[1L]], quote(`<<-`))
  # A function can call itself.
  bound <- visit_names(code[[3L]], c(bound, if (is_call_of(code[[3L]], "function")) name), found)
  if (is.call(target)) visit_names(target, bound, found)
  while (is.call(target) && length(target) > 1L) {
    note_name(paste0(head_name(target), "<-"), "call", bound, found)
    target <- target[[2L]]
  }
  if (is_local) {
    return(c(bound, name))
  }
  # It passes over a variable of its own frame.
  if (!is.null(name)) note_name(name, "value", character(), found)
  bound
}
