# The tape notes each operation on an *active* array: a real one that depends on a parameter which
# is being differentiated. docs/gradients.md describes the whole.

# `depth` counts the differentiations in progress. By the number of a tape entry, `rules` has those
# of with_rule(), and `guarded` marks the products of which some elements were dropped.
# `frame` is that of the outermost differentiation, and `error` the first that it has noted.
taping <- list2env(list(depth = 0L, rules = new.env(), guarded = new.env(), is_printing = FALSE))

# Their derivative is zero wherever they have one, so their results are not active.
flat_operations <- c(
  "sign", "floor", "ceiling", "trunc", "round", "signif", "%/%", "qpois", "qbinom", "qnbinom",
  "qnbinom_mu", "qgeom", "qhyper", "which.min", "which.max", "any", "all", "anyNA"
)

# Evaluates `code` as one differentiation, inside any that are in progress.
with_tape <- function(code) {
  native(.Call(wrap__tape_begin, flat_operations))
  if (taping$depth == 0L) taping$frame <- sys.nframe()
  taping$depth <- taping$depth + 1L
  on.exit(end_tape())
  with_tracing(untaped(code, FALSE))
}

end_tape <- function() {
  native(.Call(wrap__tape_end))
  taping$depth <- taping$depth - 1L
  if (taping$depth == 0L) {
    list2env(list(rules = new.env(), guarded = new.env(), error = NULL), taping)
  }
}

# Evaluates `code` with the tape paused, so that it may read any array and gives constants.
untaped <- function(code, is_paused = TRUE) {
  if (taping$depth > 0L) {
    before <- native(.Call(wrap__tape_set_paused, is_paused))
    on.exit(native(.Call(wrap__tape_set_paused, before)))
  }
  code
}

are_active <- function(operands) {
  if (taping$depth == 0L) FALSE else native(.Call(wrap__tape_are_active, operands))
}

is_active <- function(x) {
  are_active(list(x))
}

# The number of the entry for `x`, or zero unless that depends on the innermost parameters.
tape_place <- function(x) {
  native(.Call(wrap__tape_place, x))
}

# Gives `code`, which computes a real array or a list of them from a list of `operands`, and
# declares its derivative. `rule(g, y, wanted)` gets the derivative `g` of the objective in the
# result `y`, with the attributes of `y`; for a list, both are lists. It gives a list with the
# derivative in each operand that is `wanted`, in any shape of the operand's length.
#
# A rule that is `batched` may get several such `g` at once, one after the other and without
# attributes, and gives as many derivatives.
with_rule <- function(code, operands, rule, batched = FALSE) {
  if (!any(are_active(operands))) {
    return(code)
  }
  value <- untaped(code)
  is_list <- is.list(value)
  noted <- lapply(if (is_list) value else list(value), function(x) {
    native(.Call(wrap__tape_custom, x, operands))
  })
  custom <- list(
    rule = rule, batched = batched, is_list = is_list, values = lapply(noted, `[[`, "value"),
    places = vapply(noted, `[[`, 0, "place")
  )
  for (place in custom$places) {
    taping$rules[[as.character(place)]] <- custom
  }
  if (is_list) `attributes<-`(custom$values, attributes(value)) else custom$values[[1L]]
}
