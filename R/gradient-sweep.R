# The backward sweep over the tape.
#
# An array's *cotangent* is the derivative of the objective in it. A sweep may carry those of
# `count` objectives at once, one after the other, as the rows of a Hessian need. Every rule is
# linear in the cotangent, and recycling spreads a derivative over all of them.
#
# A cotangent is held as a sum of terms, each a `base` times a `factor` that is no longer than the
# array. Elementwise steps change only the factors, so a chain of them costs the same for any
# `count`. Terms with the same base have the same name.

most_cotangent_terms <- 4L

# A product in which zero wins, so that a branch that is not taken leaves no NaN.
chain <- function(a, b) {
  if (identical(b, 1)) a else if (identical(a, 1)) b else row_of("chain", a, b)
}

as_terms <- function(base, name) {
  `names<-`(list(list(base = base, factor = 1)), name)
}

summed_cotangent <- function(terms) {
  Reduce(`+`, lapply(terms, function(term) chain(term$base, term$factor)))
}

# `name` is one that no base has yet.
added_terms <- function(terms, more, name) {
  for (base in names(more)) {
    if (is.null(terms[[base]])) {
      terms[[base]] <- more[[base]]
    } else {
      terms[[base]]$factor <- terms[[base]]$factor + more[[base]]$factor
    }
  }
  if (length(terms) > most_cotangent_terms) as_terms(summed_cotangent(terms), name) else terms
}

# The cotangents of a list of `parameters`, given those of a list of `results` as their `seeds`.
swept <- function(results, seeds, parameters, count = 1) {
  native(.Call(wrap__tape_finish))
  starts <- vapply(results, tape_place, 0)
  ends <- vapply(parameters, tape_place, 0)
  cotangents <- vector("list", max(starts, ends, 0))
  # Whether the objective may ignore some elements of an array.
  is_partial <- logical(length(cotangents))
  add <- function(place, terms, name) {
    cotangents[[place]] <<- added_terms(cotangents[[place]] %or% list(), terms, paste(name, "sum"))
  }
  for (at in which(starts > 0)) {
    add(starts[at], as_terms(seeds[[at]], paste("seed", at)), paste("seed", at))
  }
  for (place in rev(setdiff(seq_along(cotangents), ends))) {
    if (is.null(cotangents[[place]])) next
    entry <- c(
      native(.Call(wrap__tape_entry, as.double(place))),
      place = place, count = count, is_partial = is_partial[place]
    )
    own <- taping$rules[[as.character(place)]]$places %or% place
    own <- replace(own, own == 0 | own > length(cotangents), NA)
    pulled <- pulled_back(entry, cotangents[own])
    cotangents[own[!is.na(own)]] <- list(NULL)
    for (at in which(lengths(pulled) > 0L)) {
      add(entry$sources[at], pulled[[at]], paste(place, at))
    }
    if (entry$is_partial || drops_elements(entry)) is_partial[entry$sources] <- TRUE
  }
  Map(function(x, place) finished_cotangent(if (place > 0) cotangents[[place]], x, count),
      parameters, ends)
}

finished_cotangent <- function(terms, x, count) {
  if (is.null(terms)) {
    return(filled(0, type_of(x), length(x) * count, x))
  }
  as_device_vector(summed_cotangent(terms), type_of(x))
}

drops_elements <- function(entry) {
  !entry$is_derived && (
    is.element(entry$kind, c("take", "filter", "assign", "groups", "sort")) ||
      is.element(entry$name, c("ifelse", "pmin", "pmax", "min", "max", "cummin", "cummax")) ||
      isTRUE(entry$shape$skips) || entry$kind == "view" && length(entry$result) < entry$lengths
  )
}

# The terms for each operand, or NULL. `cotangents` has those for each result of the entry.
pulled_back <- function(entry, cotangents) {
  pull <- switch(entry$kind,
    custom = custom_puller(entry, cotangents),
    map = ,
    cast = elementwise_puller(entry, cotangents[[1L]]),
    {
      g <- finished_cotangent(cotangents[[1L]], entry$result, entry$count)
      function(at) step_rules[[entry$kind]](g, entry, at)
    }
  )
  lapply(seq_along(entry$sources), function(at) {
    own <- if (entry$sources[at] > 0) pull(at)
    if (is.null(own) || is.list(own)) {
      return(own)
    }
    stopifnot(length(own) == entry$lengths[at] * entry$count)
    # The operands of a binding are left out, and have the type of its result.
    operand <- c(entry$operands, list(entry$result))[[min(at, length(entry$operands) + 1L)]]
    as_terms(as_device_vector(own, type_of(operand), operand), paste(entry$place, at))
  })
}

# Each puller is a function of an operand's position. It gives its terms, or its cotangent.
elementwise_puller <- function(entry, terms) {
  y <- entry$result
  type <- type_of(y)
  # A formula combines the operands in another order, so only scalars are left to recycling.
  conformed <- function(x) {
    if (!is_gpu(x)) {
      return(x)
    }
    x <- as_device_vector(x, type)
    if (length(x) == 1L) x else recycled(x, length(y))
  }
  operands <- if (entry$kind == "map") lapply(entry$operands, conformed)
  function(at) {
    slope <- if (entry$kind == "map") partial_derivative(entry$name, at, operands, y) else 1
    if (identical(slope, 0)) {
      return(NULL)
    }
    if (is_gpu(slope)) slope <- as_device_vector(slope, type)
    own <- lapply(terms, function(term) list(base = term$base, factor = chain(term$factor, slope)))
    if (entry$lengths[at] == length(y) && type_of(entry$operands[[at]]) == type) {
      return(own)
    }
    folded(summed_cotangent(own), entry$lengths[at], entry$count)
  }
}

custom_puller <- function(entry, cotangents) {
  custom <- taping$rules[[as.character(entry$place)]]
  count <- entry$count
  wanted <- entry$sources > 0
  g <- Map(function(y, terms) finished_cotangent(terms, y, count), custom$values, cotangents)
  apply_rule <- function(g) {
    y <- custom$values
    if (custom$is_list) custom$rule(g, y, wanted) else custom$rule(g[[1L]], y[[1L]], wanted)
  }
  if (custom$batched) {
    derivatives <- apply_rule(g)
    return(function(at) as_device_vector(derivatives[[at]]))
  }
  each <- lapply(seq_len(count), function(direction) {
    own <- function(g, y) with_attributes(direction_of(g, direction, count), shape_attributes(y))
    apply_rule(Map(own, g, custom$values))
  })
  function(at) stacked(lapply(each, function(own) as_device_vector(own[[at]])))
}

direction_of <- function(g, direction, count) {
  size <- length(g) / count
  view(g, (direction - 1) * size, size, 1)
}
