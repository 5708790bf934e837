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
  f <- gpu_accelerate(f)
  first <- gpu_compile(function(x) packed_gradient(with_others(f, others), shaped_like(x, par)))
  second <- gpu_compile(function(x) hessian_of(with_others(f, others), shaped_like(x, par)))
  objective_functions(start, first, second)
}

# `f` as a function of its first argument.
with_others <- function(f, others) {
  call <- call_by_reference("f", others, quote(others))
  call <- as.call(append(as.list(call), quote(par), 1L))
  function(par) eval(call)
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

objective_functions <- function(start, first, second) {
  as_point <- function(x) {
    if (!is_operand(x) || length(x) != length(start)) {
      stop_argument("the parameters must be ", length(start), " numbers, as `par` is.")
    }
    as.double(as_host(x))
  }
  # An optimiser asks for the gradient where it has just asked for the value.
  last <- NULL
  fn <- function(x = start) {
    x <- as_point(x)
    last <<- list(x = x, found = untraced(first(x)))
    last$found[[1L]]
  }
  gr <- function(x = start) {
    if (!identical(as_point(x), last$x)) fn(x)
    on.exit(last <<- NULL)
    `names<-`(last$found[-1L], names(start))
  }
  he <- function(x = start) {
    hessian <- matrix(untraced(second(as_point(x))), length(start))
    `dimnames<-`((hessian + t(hessian)) / 2, both_names(names(start), names(start)))
  }
  list(par = start, fn = fn, gr = gr, he = he)
}
