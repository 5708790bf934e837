# `[` and `[<-` look only at their first operand. A closure in their place would slow every loop,
# and hide the caller from methods such as data.table's. So accelerated code gets a test beside
# them. If `x` has no class and a variable in the subscripts has, `x[i]` first passes `x` through
# moved_for(). In the same case, or if the value may have a class, an assignment first passes its
# value through moving().
#
# An argument of a closure stays as it is written if it may be deparsed for a label (see
# accelerate-labels.R). But the blocks and functions in it are rewritten.

control_calls <- c("if", "while", "repeat", "switch", "&&", "||", "return", "log")

# These evaluate all their arguments, and give a gpuvec only if one of those is.
transparent_calls <- c(
  "+", "-", "*", "/", "^", "%%", "%/%", "(", "<", ">", "<=", ">=", "==", "!=", "!", "&", "|", "[",
  "abs", "sqrt", "exp", "log", "sin", "cos", "floor", "ceiling", "round", "c", "cbind", "rev",
  "which", "order", "match", "%in%", "is.na", "is.finite", "upper.tri", "lower.tri", "row", "col"
)

# These give plain values; the second kind only if the code is not traced.
opaque_calls <- c(":", "length", "nrow", "ncol", "seq_len", "seq_along")
summary_calls <- c("min", "max", "sum", "mean")

# `known` has the `arguments`, which may be missing, the `counters` of loops, which are plain, and
# the closures that are only `evaluating` their arguments.
# `is_label` says that the code may be deparsed.
with_device_subscripts <- function(code, known = NULL, is_label = FALSE) {
  head <- head_name(code)
  if (!any(is.element(c("[", "[["), all.names(code))) || is.element(head, quoting_calls)) {
    return(code)
  }
  rewritten <- function(parts, known, is_label) {
    with_calls_mapped(code, with_device_subscripts, known, is_label, parts = parts)
  }
  switch(head,
    `function` = rewritten(3L, known_inside(known, code), FALSE),
    `{` = rewritten(seq_along(code), known, FALSE),
    `for` = rewritten(3:4, with_counter(known, code), is_label),
    `<<-` = ,
    `<-` = ,
    `=` = if (is_label) code else assigning_any(code, rewritten(3L, known, FALSE), known),
    `[` = if (is_label) code else subsetting_nested(code, known),
    if (is_label || !may_deparse(head, known)) {
      rewritten(seq_along(code), known, is_label)
    } else {
      binding_any(code, rewritten(seq_along(code), known, TRUE), known)
    }
  )
}

known_inside <- function(known, definition) {
  list(arguments = c(known$arguments, names(definition[[2L]])), evaluating = known$evaluating)
}

may_deparse <- function(name, known) {
  !is.element(name, c(control_calls, known$evaluating)) &&
    !(nzchar(name) && typeof(baseenv()[[name]]) == "builtin")
}

with_counter <- function(known, loop) {
  if (is_call_of(loop[[3L]], opaque_calls)) {
    counter <- setdiff(as.character(loop[[2L]]), assigned_variables(loop[[4L]]))
    known$counters <- c(known$counters, counter)
  }
  known
}

# A variable or an element of one, which can be evaluated twice.
is_place <- function(code) {
  if (!is.call(code)) {
    return(is.name(code) && nzchar(code) && !startsWith(as.character(code), ".."))
  }
  is_element <- is_call_of(code, c("$", "[[")) && length(code) == 3L && !is.call(code[[3L]])
  is_element && is_place(code[[2L]])
}

# A list of the places that can make `code` a gpuvec. It has an NA if only the value can tell.
deciding_places <- function(code, known, plain = c(opaque_calls, summary_calls)) {
  if (is_place(code)) {
    if (!is.element(deparse1(code), known$counters)) list(code)
  } else if (is_call_of(code, setdiff(c(transparent_calls, summary_calls), plain))) {
    do.call(c, lapply(unname(as.list(code)[-1L]), deciding_places, known, plain), quote = TRUE)
  } else if (is.language(code) && !is_call_of(code, plain) && nzchar(deparse1(code))) {
    list(NA)
  }
}

# Code that tells whether `place` has no class, while one of the `others` may have. The class comes
# first, since a method may give the subscripts a meaning of its own. The primitive stands in the
# code, since a scope has its own is.object().
may_meet_device <- function(place, others, known) {
  is_plain <- call("!", as.call(list(is.object, place)))
  if (!all(vapply(others, is.language, NA))) {
    return(is_plain)
  }
  others <- Filter(function(other) !identical(other, place), unique(others))
  if (length(others) > 0L) call("&&", is_plain, any_object(others, known))
}

any_object <- function(places, known) {
  any_of(lapply(places, function(place) {
    as.call(list(if (may_be_missing(place, known)) is_given_object else is.object, place))
  }))
}

# Only as one of these can a missing argument be used without an error.
bare_subscripts <- function(code) {
  parts <- if (is.call(code)) as.list(code)[-1L]
  own <- if (is_call_of(code, "[")) as.character(Filter(is.name, parts[-1L]))
  c(own, unlist(lapply(parts, bare_subscripts)))
}

may_be_missing <- function(code, known) {
  is.name(code) && is.element(as.character(code), known$arguments)
}

is_given_object <- function(x) {
  !missing(x) && is.object(x)
}

subsetting_any <- function(code, known) {
  target <- code[[2L]]
  known$arguments <- intersect(known$arguments, bare_subscripts(code))
  places <- deciding_places(code[-2L], known)
  sources <- unique(Filter(is.language, places))
  # Only a closure can look at the value of a subscript, and it cannot pass on a missing one.
  by_value <- !all(vapply(places, is.language, NA)) && is_place(target) &&
    !any(vapply(as.list(code)[-(1:2)], may_be_missing, NA, known))
  if (by_value) {
    return(call("if", may_meet_device(target, places, known), `[[<-`(code, 1L, subset_any), code))
  }
  if (length(sources) == 0L) {
    return(code)
  }
  moved <- `[[<-`(code, 2L, as.call(c(moved_for, list(target), sources)))
  if (!is_place(target)) {
    return(moved)
  }
  # A method sees the call as it was written.
  test <- may_meet_device(target, sources, known)
  if (is.null(test)) code else call("if", test, moved, code)
}

# For x[plain[i]] and plain[i][j]. The subscripts change only where one of those in them meets the
# device, and never for the method of another class.
subsetting_nested <- function(code, known) {
  if (!is_place(code[[2L]])) {
    code <- with_calls_mapped(code, with_device_subscripts, known, parts = 2L)
    return(subsetting_any(code, known))
  }
  tests <- inner_tests(code, known, -(1:2))
  if (length(tests) == 0L) {
    return(subsetting_any(code, known))
  }
  is_numbers <- bquote(!.(is.object)(.(code[[2L]])) || .(is_operand)(.(code[[2L]])))
  moved <- with_calls_mapped(code, moving_inner, known, parts = seq_along(code)[-(1:2)])
  if (!any(vapply(as.list(code)[-(1:2)], may_be_missing, NA, known))) moved[[1L]] <- subset_any
  call("if", call("&&", is_numbers, any_of(tests)), moved, subsetting_any(code, known))
}

# The tests of the subscripts that the `parts` of `code` are sure to evaluate.
inner_tests <- function(code, known, parts = -1L) {
  tests <- lapply(Filter(is.call, unname(as.list(code)[parts])), function(part) {
    if (!is_call_of(part, transparent_calls)) {
      return(NULL)
    }
    sources <- Filter(is.language, deciding_places(part[-2L], known))
    is_subset <- is_call_of(part, "[") && is_place(part[[2L]])
    c(if (is_subset) may_meet_device(part[[2L]], sources, known), inner_tests(part, known))
  })
  do.call(c, tests, quote = TRUE)
}

# cbind() and rbind() take labels from calls only for other classes, or if they are asked to. So for
# numbers, subscripts that meet the device are rewritten. Otherwise the call is the `labelling` one.
binding_any <- function(code, labelling, known) {
  if (!is_call_of(code, c("cbind", "rbind"))) {
    return(labelling)
  }
  known$arguments <- intersect(known$arguments, bare_subscripts(code))
  places_in <- function(parts) {
    unique(do.call(c, lapply(unname(parts), deciding_places, known), quote = TRUE))
  }
  parts <- as.list(code)[-1L]
  subsets <- Filter(function(part) is_call_of(part, "["), parts)
  indices <- places_in(lapply(subsets, `[`, -2L))
  # The array of a subset may be any call.
  arrays <- Filter(is_place, lapply(subsets, `[[`, 2L))
  operands <- places_in(c(arrays, Filter(function(part) !is_call_of(part, "["), parts)))
  is_known <- all(vapply(c(indices, operands), is.language, NA))
  if (length(indices) == 0L || !is_known || is.element("deparse.level", names(code))) {
    return(labelling)
  }
  test <- call("&&", any_object(indices, known), as.call(c(are_all_operands, operands)))
  call("if", test, with_calls_mapped(code, moving_inner, known), labelling)
}

moving_inner <- function(code, known) {
  known$evaluating <- c(known$evaluating, transparent_calls)
  with_device_subscripts(code, known)
}

subset_any <- function(x, ...) {
  moved_for(x, ...)[...]
}

# `x`, for subscripts that come from `...`. A long vector is not uploaded for a few of its elements,
# unless a recording does so once for all its replays.
moved_for <- function(x, ...) {
  size <- if (!is.object(x)) device_length(...) else 0
  if (size < least_kept() || !holds_numbers(x)) {
    return(x)
  }
  if (length(x) <= max(if (is_recording()) 2^22 else small_array, 16 * size)) as_operand(x) else x
}

# The length of the first object in `...` if that is a gpuvec, and otherwise zero. What follows
# another object may have a meaning only for its methods.
device_length <- function(...) {
  for (at in seq_len(...length())) {
    is_missing <- if (at == 1L) missing(..1) else if (at == 2L) missing(..2) else is_missing_at(at)
    if (!is_missing && is.object(...elt(at))) {
      return(if (is_gpu(...elt(at))) length(...elt(at)) else 0)
    }
  }
  0
}

# `rewritten` is `code` with its value rewritten.
assigning_any <- function(code, rewritten, known) {
  target <- code[[2L]]
  if (!is_call_of(target, c("[", "[[")) || !is_place(target[[2L]])) {
    return(rewritten)
  }
  known$arguments <- intersect(known$arguments, bare_subscripts(code))
  sources <- unique(Filter(is.language, deciding_places(target[-2L], known)))
  of_value <- deciding_places(code[[3L]], known, opaque_calls)
  test <- may_meet_device(target[[2L]], c(sources, of_value), known)
  if (!is.null(test)) {
    # Only a traced value makes `[[<-` move its target.
    if (is_call_of(target, "[[")) test <- call("&&", test, as.call(list(is_tracing)))
    value <- rewritten[[3L]]
    move <- as.call(list(code[[1L]], target[[2L]], as.call(list(as_operand, target[[2L]]))))
    moved <- as.call(c(moving, list(value, call("quote", move)), sources))
    rewritten[[3L]] <- call("if", test, moved, value)
  }
  rewritten
}

# Gives `value`. If that is an array on the device, or a subscript comes from one in `...`, it first
# runs `move`, which assigns to the target. R evaluates the value of an assignment before its
# target.
moving <- function(value, move, ...) {
  is_needed <- is.object(value) && device_length(value) >= least_kept() ||
    ...length() > 0L && device_length(...) >= least_kept()
  if (is_needed && (is_operand(value) || is_complex_operand(value))) {
    frame <- parent.frame()
    if (evaluate_in(frame, as.call(list(can_move, move[[2L]])))) evaluate_in(frame, move)
  }
  value
}

can_move <- function(target) {
  holds_numbers(target) || is.complex(target)
}
