# Densities, probabilities and quantiles, and the other functions of several numbers in R's
# mathematical library. Each is a row of the engine's table under R's name.

# The numeric arguments of each; the rest are flags.
distribution_operands <- list(
  dnorm = 3L, pnorm = 3L, qnorm = 3L, dlogis = 3L, plogis = 3L, qlogis = 3L, dexp = 2L, pexp = 2L,
  qexp = 2L, dunif = 3L, punif = 3L, qunif = 3L, dpois = 2L, dbinom = 3L, atan2 = 2L, lbeta = 2L,
  lchoose = 2L
)

# `...` are all the arguments, in order.
distribution <- function(..., name, count) {
  arguments <- list(...)
  operands <- arguments[seq_len(count)]
  for (operand in operands) {
    if (!is_operand(operand)) {
      return(call_on_host(name, ...))
    }
  }
  for (at in count + seq_len(length(arguments) - count)) {
    arguments[[at]] <- as_flag(arguments[[at]], names(arguments)[at])
  }
  values <- native(.Call(wrap__op_apply, name, arguments))
  size <- length(values)
  # An empty result takes only the first operand's attributes.
  for (operand in if (size > 0L) operands else operands[1L]) {
    if (length(operand) == size) {
      return(dress(values, own_attributes(operand)))
    }
  }
  values
}

# This one is written out, since it must tell the original which of `rate` and `scale` was given.
dgamma <- function(x, shape, rate = 1, scale = 1 / rate, log = FALSE) {
  if (any_gpu(x, shape, rate, scale)) {
    if (!missing(rate) && !missing(scale)) check_rate_and_scale(rate, scale)
    distribution(x = x, shape = shape, scale = scale, log = log, name = "dgamma", count = 3L)
  } else if (missing(scale)) {
    stats::dgamma(x, shape, rate, log = log)
  } else if (missing(rate)) {
    stats::dgamma(x, shape, scale = scale, log = log)
  } else {
    stats::dgamma(x, shape, rate, scale, log)
  }
}

check_rate_and_scale <- function(rate, scale) {
  text <- "specify 'rate' or 'scale' but not both"
  if (isTRUE(all(abs(rate * scale - 1) < 1e-15))) warn_shape(text) else stop_argument(text)
}
