# Functions that keep R's own code when accelerated, behind a test that leads to other code.

shortcut <- function(test, code) {
  list(test = substitute(test), code = substitute(code))
}

# A shortcut runs in the frame of R's function, so it holds the package's functions themselves.
with_shortcut <- function(fun, shortcut) {
  own <- c(
    "accelerated_argument", "bind_given_name", "constant_pattern", "identity_pattern",
    "is_long_constant", "sequence_pattern", "call_with_copies", "differentiable_det",
    "formats_active", "is_active", "is_long_range", "prints_active", "is_long_mapping",
    "mapped_columns", "simplified_columns"
  )
  qualified <- function(code) do.call(substitute, list(code, mget(own, topenv())))
  with_test(fun, qualified(shortcut$test), qualified(shortcut$code))
}

zeros_shortcut <- function(zero) {
  eval(bquote(shortcut(is_long_constant(.(zero), length), constant_pattern(.(zero), length))))
}

pattern_shortcuts <- list(
  numeric = zeros_shortcut(0), double = zeros_shortcut(0), integer = zeros_shortcut(0L),
  logical = zeros_shortcut(FALSE),
  rep.int = shortcut(is_long_constant(x, times), constant_pattern(x, times)),
  rep_len = shortcut(is_long_constant(x, length.out), constant_pattern(x, length.out)),
  matrix = shortcut(
    length(nrow) == 1L && is_long_constant(data, c(nrow, ncol), 2L) && is.null(dimnames),
    constant_pattern(data, prod(nrow, ncol), c(nrow, ncol))
  ),
  array = shortcut(
    is_long_constant(data, dim, length(dim)) && is.null(dimnames),
    constant_pattern(data, prod(dim), dim)
  ),
  diag = shortcut(
    all(!missing(x), missing(ncol), nargs() == 1L + !missing(nrow)) &&
      !is.null(.pattern <- identity_pattern(x, if (!missing(nrow)) nrow)),
    .pattern
  ),
  rev.default = shortcut(is_long_range(x), x[[length(x)]]:x[[1L]]),
  seq.default = shortcut(
    all(nargs() == 3L, !missing(from), !missing(to), missing(along.with)) &&
      !is.null(.pattern <- sequence_pattern(from, to, if (!missing(by)) by, length.out)),
    .pattern
  )
)

# For a function that is being differentiated.
gradient_shortcuts <- c(
  sapply(c("cat", "message", "writeLines"), simplify = FALSE, function(name) {
    shortcut(prints_active(), invisible(call_with_copies()))
  }),
  sapply(c("format", "formatC", "paste", "paste0", "sprintf"), simplify = FALSE, function(name) {
    shortcut(formats_active(), call_with_copies())
  }),
  list(
    det = shortcut(is_active(x), differentiable_det(x, ...)),
    print = shortcut(prints_active(), {
      call_with_copies()
      invisible(x)
    })
  )
)

# These take a function, or its name.
shortcuts <- c(pattern_shortcuts, gradient_shortcuts, list(
  match.fun = shortcut(
    is.null(bind_given_name(FUN, parent.frame(2L))) && is.function(FUN), accelerated_argument(FUN)
  ),
  sapply = shortcut(is_long_mapping(FUN, X) && (isTRUE(simplify) || identical(simplify, "array")), {
    answer <- mapped_columns(X, FUN, ..., .takes_arrays = isTRUE(simplify))
    if (is.list(answer)) simplify2array(answer, !isTRUE(simplify)) else simplified_columns(answer)
  }),
  do.call = shortcut(
    {
      bind_given_name(what, envir)
      what <- accelerated_argument(what)
      FALSE
    },
    NULL
  )
))
