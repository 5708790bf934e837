# Matrices for the tests of linear algebra, and a comparison that suits their results.

# With the gpuvecs in a list made plain too.
on_host <- function(x) {
  if (is.list(x)) {
    x[] <- lapply(x, on_host)
    oldClass(x) <- setdiff(oldClass(x), "gpuvec_qr")
  }
  as_host(x)
}

# Equal in structure and in missing and infinite values, and otherwise to within `tolerance` of the
# largest element, or of `floor` if that is more.
is_near <- function(actual, expected, tolerance, floor = 0) {
  actual <- on_host(actual)
  labels <- function(x) as.list(attributes(x))[sort(as.character(names(attributes(x))))]
  if (is.list(expected)) {
    return(
      identical(labels(actual), labels(expected)) &&
        all(unlist(Map(is_near, actual, expected, tolerance, floor)))
    )
  }
  if (!is.double(expected) && !is.complex(expected)) {
    return(identical(actual, expected))
  }
  finite <- is.finite(expected)
  identical(labels(actual), labels(expected)) && identical(typeof(actual), typeof(expected)) &&
    identical(c(unclass(actual))[!finite], c(unclass(expected))[!finite]) &&
    isTRUE(
      all(abs(actual[finite] - expected[finite]) <= tolerance * max(floor, abs(expected[finite])))
    )
}

expect_near <- function(actual, expected, tolerance = 1e-12, floor = 0) {
  label <- deparse1(substitute(actual))
  expect(is_near(actual, expected, tolerance, floor), paste(
    label, "differs:", toString(head(all.equal(on_host(actual), expected, tolerance = 0), 4L))
  ))
}

expect_near_base <- function(calls, ..., tolerance = 1e-12, floor = 0) {
  expect_like_base(
    calls, ..., alike = function(actual, expected) is_near(actual, expected, tolerance, floor)
  )
}

# Both fail with `pattern`, and the device's error is classed.
expect_base_error <- function(call, pattern, ...) {
  inputs <- list(...)
  expect_error(eval(call, inputs, plain_r), pattern)
  expect_error(eval(call, lapply(inputs, g), topenv()), pattern, class = "gpuvec_error_argument")
}

# Floats hold its elements exactly.
noise <- function(rows, cols = rows, seed = rows + 1000 * cols) {
  withr::with_seed(seed, matrix(to_float(rnorm(rows * cols)), rows, cols))
}

well_conditioned <- function(n) {
  to_float(noise(n) + diag(3 * sqrt(n), n)[rev(seq_len(n)), , drop = FALSE])
}

positive_definite <- function(n) {
  to_float(base::crossprod(noise(2 * n + 3, n)))
}

hilbert <- function(n) {
  1 / (base::outer(seq_len(n), seq_len(n), "+") - 1)
}

with_names <- function(x) {
  `dimnames<-`(x, list(paste0("r", seq_len(nrow(x))), paste0("c", seq_len(ncol(x)))))
}

# Matrices of every awkward shape, and with each kind of value that is not finite.
odd_shapes <- list(
  matrix(0, 0, 0), matrix(0, 0, 2), matrix(0, 2, 0), matrix(3), noise(1, 4), noise(4, 1),
  noise(5, 3), noise(3, 5), 4, c(a = 1, b = 2), numeric()
)
not_finite <- lapply(c(NA, NaN, Inf, -Inf), function(value) replace(positive_definite(3), 5, value))
squares <- c(
  lapply(c(1, 2, 3, 33, 130), well_conditioned),
  list(with_names(well_conditioned(3)), matrix(c(2L, 1L, 0L, 5L), 2), diag(3) > 0, diag(3)[3:1, ])
)
