# Arithmetic on complex numbers, as real operations on their parts.

# Both parts of a row of the engine's table of complex functions.
complex_row <- function(name, operands) {
  lapply(0:1, function(part) do.call(operate, c(paste("complex", name), operands, part)))
}

complex_binary <- function(name, x, y) {
  if (!name %in% c("+", "-", "*", "/", "^", "==", "!=")) {
    # Most of these are errors, for which a few elements will do.
    base_rules(get(name)(complex(min(length(x), 1L)), complex(min(length(y), 1L))))
    return(call_on_host(name, x, y))
  }
  if (!is.null(attr(x, "tsp")) || !is.null(attr(y, "tsp"))) {
    return(call_on_host(name, x, y))
  }
  native(.Call(wrap__op_binary_attributes, name, x, y, complex_operator(name, x, y)))
}

complex_operator <- function(name, x, y) {
  left <- parts_of(x, y)
  right <- parts_of(y, x)
  if (name %in% c("*", "/", "^")) {
    return(joined(complex_row(name, c(left, right))))
  }
  parts <- Map(function(a, b) operate(name, a, b), left, right)
  # A sum, so that a missing part makes the comparison NA.
  switch(name,
    "==" = parts[[1L]] + parts[[2L]] == 2L,
    "!=" = parts[[1L]] + parts[[2L]] > 0L,
    joined(parts)
  )
}

Complex.gpuvec <- function(z) {
  name <- .Generic
  if (!is_gpu(z)) {
    return(call_on_host(name, z))
  }
  with_attributes(complex_component(name, z), own_attributes(z))
}

complex_component <- function(name, z) {
  if (!is.complex(z)) {
    x <- as_device_vector(z, real_type(z))
    return(switch(name,
      Im = filled(0, type_of(x), length(x), x),
      Mod = abs(x),
      Arg = select(is.na(x), x, as_device_vector(x < 0, type_of(x)) * pi),
      x
    ))
  }
  parts <- parts_of(z)
  switch(name,
    Re = parts[[1L]],
    Im = parts[[2L]],
    Mod = operate("Mod", parts[[1L]], parts[[2L]]),
    Arg = operate("atan2", parts[[2L]], parts[[1L]]),
    Conj = joined(list(parts[[1L]], -parts[[2L]]))
  )
}

complex_math <- function(name, z, ...) {
  if (...length() > 0L || !name %in% c("abs", "sqrt", "exp", "log", "cumsum")) {
    return(call_on_host(name, z, ...))
  }
  switch(name,
    abs = with_attributes(complex_component("Mod", z), own_attributes(z)),
    cumsum = on_parts(z, cumsum),
    joined(complex_row(name, parts_of(z)), own_attributes(z))
  )
}

complex_test <- function(name, z) {
  parts <- lapply(parts_of(z), function(part) operate(name, part))
  with_attributes(
    operate(if (name == "is.finite") "&" else "|", parts[[1L]], parts[[2L]]), shape_attributes(z)
  )
}

# An element is missing if either part is. This makes both parts NA there.
with_whole_gaps <- function(z) {
  absent <- as_device_vector(complex_test("is.na", z))
  joined(lapply(parts_of(z), function(part) select(absent, NA, part)), own_attributes(z))
}

# The statistic `name`, which is a sum or a mean.
complex_total <- function(name, z, na.rm) {
  parts <- parts_of(if (na.rm) with_whole_gaps(z) else z)
  if (is_tracing()) {
    return(joined(lapply(parts, reduce_all, name, na.rm)))
  }
  totals <- native(.Call(wrap__summary_of_both, parts[[1L]], parts[[2L]], name, na.rm))
  complex(real = totals[1L], imaginary = totals[2L])
}

# rowSums() and its kin. Older versions of R take each part on its own, and then add them up.
complex_margin <- function(statistic, z, na.rm, ...) {
  if (margins_see_both_parts) {
    na.rm <- leading_flag(na.rm, "na.rm")
    return(on_parts(if (na.rm) with_whole_gaps(z) else z, function(x) statistic(x, na.rm, ...)))
  }
  statistic(Re(z), na.rm, ...) + 1i * statistic(Im(z), na.rm, ...)
}

margins_see_both_parts <- base::colSums(matrix(complex(real = 1, imaginary = NA)), TRUE) == 0

complex_product <- function(name, x, y) {
  parts <- split_operands(list(x, y))
  term <- function(left, right) product(name, parts[[left]][[1L]], parts[[right]][[2L]])
  real <- term(1L, 1L) - term(2L, 2L)
  sums <- if (length(real) > 0L && (any(is.infinite(x)) || any(is.infinite(y)))) {
    summed_terms(name, x, y, real)
  } else {
    list(real, term(1L, 2L) + term(2L, 1L))
  }
  joined(sums, own_attributes(real))
}

# The parts of a product that is shaped like `result`, from each complex term. Four real products
# would give NaN for an infinity that the term has.
summed_terms <- function(name, x, y, result) {
  rows <- nrow(result)
  depth <- length(x) / rows
  extents <- c(rows, depth, ncol(result))
  spread <- function(z, steps) {
    lapply(parts_of(z, result), function(part) {
      view(as_device_vector(part, like = result), 0, extents, steps)
    })
  }
  terms <- complex_row("*", c(
    spread(x, if (name == "crossprod") c(depth, 1, 0) else c(1, rows, 0)),
    spread(y, if (name == "tcrossprod") c(0, ncol(result), 1) else c(0, 1, depth))
  ))
  lapply(terms, reduce_lines, extents, "sum")
}
