# The partial derivatives of densities, probabilities and quantiles, as formulas for
# gradient-partials.R. `a` is the point, and the parameters follow.
#
# Each family has
#   scores  the derivatives of the logarithm of the density, in the point and in each parameter
#   drifts  for each parameter, the derivative of the lower probability divided by the density.
#           It is NULL where there is none, and NA where it has no closed form.
family_of <- function(scores, drifts, is_discrete = FALSE) {
  list(scores = scores, drifts = drifts, is_discrete = is_discrete)
}

# `slope` is that of the logarithm of the standard density at `z`, negated.
location_family <- function(slope) {
  z <- quote((a - b) / c)
  slope <- do.call(substitute, list(substitute(slope), list(z = z)))
  family_of(
    list(bquote(-.(slope) / c), bquote(.(slope) / c), bquote((.(z) * .(slope) - 1) / c)),
    list(-1, bquote(-.(z)))
  )
}

families <- list(
  norm = location_family(z),
  logis = location_family(tanh(z / 2)),
  cauchy = location_family(2 * z / (1 + z^2)),
  exp = family_of(alist(-b, 1 / b - a), alist(a / b)),
  unif = family_of(alist(0, 1 / (c - b), 1 / (b - c)), alist((a - c) / (c - b), (b - a) / (c - b))),
  lnorm = family_of(
    alist(-(1 + (log(a) - b) / c^2) / a, (log(a) - b) / c^2, (((log(a) - b) / c)^2 - 1) / c),
    alist(-a, -a * (log(a) - b) / c)
  ),
  weibull = family_of(
    alist(
      chain(b - 1, 1 / a) - b / c * (a / c)^(b - 1), 1 / b + log(a / c) * (1 - (a / c)^b),
      b * ((a / c)^b - 1) / c
    ),
    alist(chain(a, log(a / c)) / b, -a / c)
  ),
  gamma = family_of(
    alist(chain(b - 1, 1 / a) - 1 / c, log(a / c) - digamma(b), (a / c - b) / c), alist(NA, -a / c)
  ),
  chisq = family_of(
    alist(chain(b / 2 - 1, 1 / a) - 0.5, (log(a / 2) - digamma(b / 2)) / 2), alist(NA)
  ),
  beta = family_of(
    alist(
      chain(b - 1, 1 / a) - chain(c - 1, 1 / (1 - a)), log(a) + (digamma(b + c) - digamma(b)),
      log1p(-a) + (digamma(b + c) - digamma(c))
    ),
    alist(NA, NA)
  ),
  t = family_of(
    alist(
      -(1 + 1 / b) * a / (1 + a^2 / b),
      (digamma((b + 1) / 2) - digamma(b / 2) - log1p(a^2 / b) + (a^2 - 1) / (b + a^2)) / 2
    ),
    alist(NA)
  ),
  f = family_of(
    alist(
      chain(b / 2 - 1, 1 / a) - b / 2 * (1 + b / c) / (1 + b * a / c),
      (digamma((b + c) / 2) - digamma(b / 2) - log1p(c / (b * a)) + c * (1 - a) / (b * a + c)) / 2,
      (digamma((b + c) / 2) - digamma(c / 2) - log1p(b * a / c) + b * (a - 1) / (b * a + c)) / 2
    ),
    alist(NA, NA)
  ),
  pois = family_of(alist(NULL, chain(a, 1 / b) - 1), alist(-1), TRUE),
  binom = family_of(
    alist(NULL, NULL, chain(a, 1 / c) - chain(b - a, 1 / (1 - c))),
    alist(NULL, chain(a - b, 1 / (1 - c))), TRUE
  ),
  nbinom = family_of(
    alist(NULL, digamma(a + b) - digamma(b) + log(c), b / c - chain(a, 1 / (1 - c))),
    alist(NA, (a + b) / c), TRUE
  ),
  nbinom_mu = family_of(
    alist(
      NULL, digamma(a + b) - digamma(b) - log1p(c / b) + (c - a) / (b + c),
      chain(a, 1 / c) - (1 + a / b) / (1 + c / b)
    ),
    alist(NA, -(1 + a / b) / (1 + c / b)), TRUE
  ),
  geom = family_of(alist(NULL, 1 / b - chain(a, 1 / (1 - b))), alist((a + 1) / b), TRUE),
  hyper = family_of(alist(NULL, NULL, NULL, NULL), alist(NULL, NULL, NULL), TRUE)
)

# The weights of the central difference of order eight.
central_weights <- c(4 / 5, -1 / 5, 4 / 105, -1 / 280)

# The derivative of the logarithm of a tail, in the shape that is operand `at` of the row `name`.
# That is smooth on the scale of the shape, or of its root if it is large. So a difference of high
# order keeps about twelve digits, and can be differentiated again.
shape_slope <- function(name, operands, at) {
  operands <- lapply(operands, function(x) if (is_gpu(x)) as_device_vector(x, "double") else x)
  shape <- operands[[at]]
  step <- 2^floor(log2(row_of("min", shape, sqrt(shape))) - 6)
  tail_at <- function(by) {
    do.call(row_of, c(name, replace(operands, at, list(shape + by * step)), 1))
  }
  terms <- Map(function(by, weight) weight * (tail_at(by) - tail_at(-by)), 1:4, central_weights)
  Reduce(`+`, terms) / step
}

# The formulas for the row `name`, or NULL if it is no distribution.
distribution_partials <- function(name) {
  stem <- substring(name, 2L)
  family <- families[[stem]]
  if (is.null(family) || is.element(name, flat_operations)) {
    return(NULL)
  }
  operands <- lapply(letters[seq_len(length(family$scores) + 2L)], as.name)
  flags <- operands[-seq_along(family$scores)]
  switch(substring(name, 1L, 1L),
    d = lapply(family$scores, function(score) {
      if (!is.null(score)) bquote(chain(when(.(flags[[1L]]), 1, y), .(score)))
    }),
    p = tail_partials(stem, operands[seq_along(family$scores)], flags[[1L]], flags[[2L]]),
    q = quantile_partials(stem, operands[seq_along(family$scores)], flags[[1L]], flags[[2L]])
  )
}

# `formula` with other code for the point.
at_point <- function(formula, point) {
  do.call(substitute, list(formula, list(a = point)))
}

log_density_code <- function(stem, operands) {
  as.call(c(quote(row_of), paste0("d", stem), operands, 1))
}

shape_slope_code <- function(stem, operands, lower, at) {
  call("shape_slope", paste0("p", stem), as.call(c(quote(list), operands, lower)), at)
}

tail_partials <- function(stem, operands, lower, as_log) {
  family <- families[[stem]]
  point <- if (family$is_discrete) quote(floor(a + 1e-7)) else quote(a)
  density <- at_point(log_density_code(stem, operands), point)
  weight <- bquote(chain(when(.(lower), 1, -1), exp(.(density) - when(.(as_log), y, 0))))
  of_parameters <- Map(function(drift, at) {
    if (identical(drift, NA)) {
      bquote(chain(when(.(as_log), 1, y), .(shape_slope_code(stem, operands, lower, at))))
    } else if (!is.null(drift)) {
      bquote(chain(.(weight), .(at_point(drift, point))))
    }
  }, family$drifts, seq_along(family$drifts) + 1L)
  c(list(if (family$is_discrete) 0 else weight), of_parameters)
}

# A quantile moves so that its probability stays the same.
quantile_partials <- function(stem, operands, lower, as_log) {
  drifts <- families[[stem]]$drifts
  density <- at_point(log_density_code(stem, operands), quote(y))
  per_density <- function(log_mass) bquote(when(.(lower), 1, -1) * exp(.(log_mass) - .(density)))
  of_parameters <- Map(function(drift, at) {
    if (!identical(drift, NA)) {
      return(call("-", at_point(drift, quote(y))))
    }
    slope <- at_point(shape_slope_code(stem, operands, lower, at), quote(y))
    bquote(-chain(.(per_density(bquote(when(.(as_log), a, log(a))))), .(slope)))
  }, drifts, seq_along(drifts) + 1L)
  c(list(per_density(bquote(when(.(as_log), a, 0)))), of_parameters)
}
