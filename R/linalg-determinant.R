determinant.gpuvec <- function(x, logarithm = TRUE, ...) {
  if (!is_operand(x)) {
    return(call_on_host("determinant", x, logarithm, ...))
  }
  if (!is.matrix(x) || nrow(x) != ncol(x)) {
    stop_argument("'x' must be a square matrix")
  }
  logarithm <- leading_flag(logarithm, "logarithm")
  found <- untaped(determinant_of(x, logarithm))
  found$modulus <- with_rule(found$modulus, list(x), determinant_rule(x, logarithm))
  found
}

determinant_of <- function(x, logarithm) {
  small <- small_factorisation("determinant", x)
  if (!isTRUE(small$finite)) {
    general_determinant(x, logarithm)
  } else if (small$breakdown > 0) {
    determinant_from(0, 0, logarithm)
  } else {
    determinant_from(small$pivots, small$exchanges, logarithm)
  }
}

# For a matrix that is large, empty or not finite.
general_determinant <- function(x, logarithm) {
  found <- if (!is_tracing() || !are_finite(x)) extremes(x) else 0
  if (anyNA(found) || nrow(x) == 0L) {
    return(determinant_from(found[is.na(found)], 0, logarithm))
  }
  if (!all(is.finite(found))) {
    return(call_on_host("determinant", x, logarithm))
  }
  lu <- lu_factors(x)
  on.exit(gpu_free(lu$factors))
  if (lu$zero > 0) {
    return(determinant_from(0, 0, logarithm))
  }
  determinant_from(diagonal_summary(lu$factors), lu$exchanges, logarithm)
}

determinant_from <- function(pivots, exchanges, logarithm) {
  modulus <- if (logarithm) sum(log(abs(pivots))) else prod(abs(pivots))
  negative <- (exchanges + sum(pivots < 0, na.rm = TRUE)) %% 2 == 1
  structure(
    list(modulus = structure(modulus, logarithm = logarithm), sign = 1L - 2L * negative),
    class = "det"
  )
}
