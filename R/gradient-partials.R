# The partial derivatives of the engine's elementwise operations.
#
# A formula has the operands `a` to `f`, as in the engine's tables, and the result `y`. Each may be
# a plain number, an array, or the tree of a gpu_function(). So a formula uses only the operators,
# the Math group, row_of() and when().

# A row of the engine's tables.
row_of <- function(name, ...) {
  operands <- list(...)
  if (any(vapply(operands, is_tree, NA))) {
    return(applied_tree(name, operands))
  }
  if (!any(vapply(operands, is_gpu, NA))) {
    operands[[1L]] <- traced(operands[[1L]])
  }
  native(.Call(wrap__op_apply, name, operands))
}

# As select(). For a plain test, only the branch that is taken is evaluated.
when <- function(test, yes, no) {
  if (is.object(test) || is.na(test)) row_of("ifelse", test, yes, no) else if (test) yes else no
}

# The derivative of the row `name` in its operand `at`.
partial_derivative <- function(name, at, operands, y) {
  values <- c(`names<-`(operands, letters[seq_along(operands)]), list(y = y))
  formulas <- partials_of(name, length(operands))
  slope <- if (at <= length(formulas)) eval(formulas[[at]], values, topenv())
  slope %or% stop_no_derivative(name, at)
}

# A formula for each operand, which is NULL or left out where there is no derivative.
partials_of <- function(name, arity) {
  partials[[paste(name, arity)]] %or% partials[[name]] %or% distribution_partials(name)
}

# Operands that tie share the derivative.
chosen_operand <- alist(
  when(row_of("identical", y, b), when(row_of("identical", y, a), 0.5, 0), 1),
  when(row_of("identical", y, b), when(row_of("identical", y, a), 0.5, 1), 0)
)

# The derivative of the `part` of a function of a complex number, in the part `side` of that number.
# `slope` has the parts of the complex derivative.
holomorphic <- function(slope, side, part) {
  if (side == 0) when(part, slope[[2L]], slope[[1L]]) else when(part, slope[[1L]], -slope[[2L]])
}

complex_of <- function(name, ...) {
  lapply(0:1, function(part) do.call(row_of, c(paste("complex", name), c(...), part)))
}

# For a row whose last operand chooses the `part`. Each of `...` gives the parts of one derivative.
complex_partials <- function(part, ...) {
  formulas <- lapply(as.list(substitute(list(...)))[-1L], function(slope) {
    lapply(0:1, function(side) call("holomorphic", slope, side, as.name(part)))
  })
  do.call(c, formulas)
}

# By the name of the row, and where that is not enough by its number of operands too.
partials <- list(
  `+` = alist(1, 1),
  `-` = alist(1, -1),
  `- 1` = alist(-1),
  `*` = alist(b, a),
  `/` = alist(1 / b, -y / b),
  `^` = alist(chain(b, a^(b - 1)), chain(y, log(a))),
  `%%` = alist(1, -(a %/% b)),
  abs = alist(sign(a)),
  sqrt = alist(0.5 / y),
  exp = alist(y),
  expm1 = alist(exp(a)),
  log = alist(1 / a),
  `log 2` = alist(1 / (a * log(b)), -y / (b * log(b))),
  log2 = alist(1 / (a * log(2))),
  log10 = alist(1 / (a * log(10))),
  log1p = alist(1 / (1 + a)),
  cos = alist(-sin(a)),
  sin = alist(cos(a)),
  tan = alist(1 + y^2),
  cospi = alist(-pi * sinpi(a)),
  sinpi = alist(pi * cospi(a)),
  tanpi = alist(pi * (1 + y^2)),
  acos = alist(-1 / sqrt((1 - a) * (1 + a))),
  asin = alist(1 / sqrt((1 - a) * (1 + a))),
  atan = alist(1 / (1 + a^2)),
  cosh = alist(sinh(a)),
  sinh = alist(cosh(a)),
  tanh = alist(1 - y^2),
  acosh = alist(1 / sqrt(a - 1) / sqrt(a + 1)),
  asinh = alist(1 / sqrt(1 + a^2)),
  atanh = alist(1 / ((1 - a) * (1 + a))),
  gamma = alist(y * digamma(a)),
  lgamma = alist(digamma(a)),
  digamma = alist(trigamma(a)),
  trigamma = alist(row_of("psigamma", a, 2)),
  psigamma = alist(row_of("psigamma", a, b + 1)),
  atan2 = alist(b / (a^2 + b^2), -a / (a^2 + b^2)),
  beta = alist(y * (digamma(a) - digamma(a + b)), y * (digamma(b) - digamma(a + b))),
  lbeta = alist(digamma(a) - digamma(a + b), digamma(b) - digamma(a + b)),
  choose = alist(y * (digamma(a + 1) - digamma(a - round(b) + 1))),
  lchoose = alist(digamma(a + 1) - digamma(a - round(b) + 1)),
  square = alist(2 * a),
  term = alist(b, a),
  chain = alist(b, a),

  ifelse = alist(0, when(a, 1, 0), when(a, 0, 1)),
  pmin = chosen_operand, pmax = chosen_operand, min = chosen_operand, max = chosen_operand,

  # A draw has a derivative where it is a smooth function of a standard one.
  scale_uniform = alist(c - b, 1 - a, a),
  scale_normal = alist(c, 1, a),
  as_exponential = alist(-1 / (a * b), -y / b),
  as_weibull = alist(y / (b * a * log(a)), -y * log(-log(a)) / b^2, y / c),
  as_cauchy = alist(pi * (c + (y - b)^2 / c), 1, (y - b) / c),
  rgamma = alist(NULL, NULL, NULL, NULL, y / e),
  as_geometric = list(), as_hypergeometric = list(), runif = list(), rnorm = list(),
  rbinom = list(), rpois = list(), sample.int = list(), rchisq = list(), rt = list(), rf = list(),
  rbeta = list(), rnbinom = list(), rnbinom_mu = list(),

  Mod = alist(chain(a, 1 / y), chain(b, 1 / y)),
  `complex *` = complex_partials("e", list(c, d), list(a, b)),
  `complex /` = complex_partials(
    "e", complex_of("/", list(1, 0, c, d)),
    complex_of("/", complex_of("/", list(-a, -b, c, d)), list(c, d))
  ),
  `complex ^` = complex_partials(
    "e", complex_of("*", list(c, d), complex_of("^", list(a, b, c - 1, d))),
    complex_of("*", complex_of("^", list(a, b, c, d)), complex_of("log", list(a, b)))
  ),
  `complex sqrt` = complex_partials(
    "c", complex_of("/", list(0.5, 0), complex_of("sqrt", list(a, b)))
  ),
  `complex exp` = complex_partials("c", complex_of("exp", list(a, b))),
  `complex log` = complex_partials("c", complex_of("/", list(1, 0, a, b)))
)
