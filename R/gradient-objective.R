# A function with its gradient and Hessian, for optim() and nlminb().

# The cotangents of one array in a sweep for the Hessian take at most this share of the memory
# limit, and this many bytes.
hessian_share <- 1 / 16
hessian_bytes <- 2^30

gpu_objective <- function(f, par, ...) {
  parameter_arguments(f)
  parameter_arrays(par)
  start <- unlist(rapply(list(par), function(x) c(as_host(x)) + 0, how = "replace"))
  if (length(start) == 0L) {
    stop_argument("`par` must hold at least one number.")
  }
  # A compiled function follows the names in its code, and so sees what `f` reads.
  others <- list(...)
  runnable <- differentiable(f)
  compiled <- function(code) {
    gpu_compile(as.function(c(formals(function(x) NULL), as_derivative(code)), frame))
  }
  frame <- list2env(list(f = f, runnable = runnable, others = others, par = par), parent = topenv())
  objective_functions(
    start,
    gradient = compiled(quote(derivatives(packed_gradient, x, par, f, runnable, others))),
    hessian = compiled(quote(derivatives(hessian_of, x, par, f, runnable, others)))
  )
}

# What `pass` finds at the point `x`. `runnable` is the differentiable copy of `f`.
derivatives <- function(pass, x, par, f, runnable, others) {
  references <- as.list(call_by_reference("f", others, quote(others)))[-1L]
  objective <- with_others(runnable, references, environment())
  with_plain_variables(f, pass(objective, shaped_like(x, par)))
}

# The numbers `x` in the form of `par`.
shaped_like <- function(x, par) {
  sizes <- as.double(lengths(parameter_arrays(par)))
  x <- traced(x)
  parts <- Map(function(before, size) view(x, before, size, 1), cumsum(sizes) - sizes, sizes)
  with_parameter_arrays(par, parts)
}

# The value and then the gradient, so that one download brings both.
packed_gradient <- function(objective, parameters) {
  with_tracing({
    found <- value_and_gradient(objective, parameters)
    traced(stacked(c(list(found$value), parameter_arrays(found$gradient)), type = "double"))
  })
}

# The gradient is differentiated in many directions at once. So a product with a vector becomes one
# with a matrix, and the data are read twice rather than twice for each parameter.
hessian_of <- function(objective, parameters) {
  gradient_of <- function(p) parameter_arrays(value_and_gradient(objective, p)$gradient)
  differentiated(gradient_of, parameters, function(gradient, arrays) {
    sizes <- as.double(lengths(arrays))
    total <- sum(sizes)
    room <- min(gpu_limit() * hessian_share, hessian_bytes) / 8
    most <- max(1, min(total, room %/% native(.Call(wrap__tape_longest))))
    blocks <- lapply(seq(0, total - 1, by = most), function(first) {
      count <- min(most, total - first)
      seeds <- Map(function(x, before) {
        rows <- grid(total + before - first, c(length(x), count), c(1, -1), x)
        as_device_vector(rows == total, type_of(x))
      }, arrays, cumsum(sizes) - sizes)
      stacked(swept(gradient, seeds, arrays, count), sizes, count, "double")
    })
    traced(stacked(blocks))
  })
}

objective_functions <- function(start, gradient, hessian) {
  as_point <- function(x) {
    if (!is_operand(x) || length(x) != length(start)) {
      stop_argument("the parameters must be ", length(start), " numbers, as `par` is.")
    }
    if (is_tracing() && is_gpu(x)) traced(as_device_vector(x, "double")) else as.double(as_host(x))
  }
  fn <- function(x = start) {
    x <- as_point(x)
    found <- untraced(gradient(x))
    if (!is_tracing()) keep_result(gradient, x, found)
    found[1L]
  }
  gr <- function(x = start) {
    x <- as_point(x)
    found <- if (!is_tracing()) kept_result(gradient, x)
    `names<-`((found %or% untraced(gradient(x)))[-1L], names(start))
  }
  he <- function(x = start) {
    found <- `dim<-`(untraced(hessian(as_point(x))), rep(length(start), 2L))
    `dimnames<-`((found + t(found)) / 2, both_names(names(start), names(start)))
  }
  structure(list(par = start, fn = fn, gr = gr, he = he), class = c("gpuvec_objective", "list"))
}

# An optimiser asks for the gradient where it has just asked for the value. So the result `found`
# at `x` is kept with the recordings, beside the values of the outer variables that they read.
keep_result <- function(compiled, x, found) {
  state <- state_of(compiled_home(compiled))
  if (!is_current(state$outer, state)) state$outer <- outer_values(state)
  state$last <- list(x = x, found = found)
}

# NULL unless it is still right. It serves once, since the function may draw random numbers.
kept_result <- function(compiled, x) {
  state <- state_of(compiled_home(compiled))
  last <- state$last
  state$last <- NULL
  if (identical(x, last$x) && is_current(state$outer, state)) last$found
}

# NULL if no recording says which variables the function now reads.
outer_values <- function(state) {
  is_valid <- function(own) length(changed_places(own$places, own$forms)) == 0L
  places <- do.call(c, lapply(Filter(is_valid, state$recordings), `[[`, "places"))
  if (length(places) > 0L) {
    form <- form_of(native(.Call(wrap__places_read, places)), outer_kind)
    list(places = places, form = form$pointer, made = state$made)
  }
}

is_current <- function(outer, state) {
  !is.null(outer) && outer$made == state$made &&
    native(.Call(wrap__form_matches, outer$form, native(.Call(wrap__places_read, outer$places))))
}

print.gpuvec_objective <- function(x, n = 10, ...) {
  cat("<gpu_objective: ", counted(length(x$par), "parameter"), ">\n", sep = "")
  # The user may have put other functions in the list.
  parts <- list(`fn and gr` = environment(x$gr)$gradient, he = environment(x$he)$hessian)
  for (name in names(Filter(function(part) inherits(part, "gpuvec_compiled"), parts))) {
    cat("\n", name, ": ", sep = "")
    print(parts[[name]], n = n)
  }
  invisible(x)
}
