# The derivative of `f` at `x` in a `direction`, by a central difference of order four.
difference <- function(f, x, direction, step = 1e-3) {
  across <- function(by) f(x + by * step * direction) - f(x - by * step * direction)
  (8 * across(1) - across(2)) / (12 * step)
}

differences <- function(f, x, ...) {
  unit <- function(at) replace(numeric(length(x)), at, 1)
  vapply(seq_along(x), function(at) c(difference(f, x, unit(at), ...)), 0)
}

# Fixed numbers without a pattern, between `low` and `high`.
assorted <- function(count, low = -1, high = 1) {
  low + (high - low) * ((seq_len(count) * 0.618034)^2 %% 1)
}

# One number that depends on each element of `x` in another way, and is not linear in any.
mixed <- function(x) {
  sum(sin(x / 2 + assorted(length(x))))
}

expect_agreement <- function(actual, expected, label, tolerance = 1e-7) {
  error <- max(abs(c(as_host(actual)) - c(expected)), 0) / max(abs(expected), 1)
  testthat::expect(
    length(actual) == length(expected) && isTRUE(error < tolerance),
    sprintf("%s is off by %g.", label, error)
  )
}

# Holds the gradient of `f` to differences of what plain R gives, and its Hessian to differences of
# that gradient.
expect_derivatives <- function(f, x, label = deparse1(body(f)), reference = f, ...) {
  both <- gpu_gradient(f, value = TRUE)
  found <- both(x)
  expect_agreement(found$value, reference(x), paste("The value of", label))
  expect_agreement(found$gradient, differences(reference, x, ...), paste("The gradient of", label))
  direction <- assorted(length(x))
  hessian <- matrix(as_host(hessian_of(environment(both)$.f, x)), length(x))
  expected <- difference(function(x) both(x)$gradient, x, direction, ...)
  expect_agreement(c(direction %*% hessian), expected, paste("The Hessian of", label))
}

# The same for each of some expressions in `x`.
expect_each_derivative <- function(x, ...) {
  frame <- parent.frame()
  for (code in as.list(substitute(list(...)))[-1L]) {
    f <- as.function(c(formals(function(x) NULL), call("mixed", code)), frame)
    tryCatch(expect_derivatives(f, x, deparse1(code)), error = function(error) {
      testthat::fail(paste(deparse1(code), "fails in", deparse1(error$call), error$message))
    })
  }
}
