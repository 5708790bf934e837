# Densities, probabilities and quantiles, and the other functions of several numbers in R's
# mathematical library. Each is a row of the engine's table under R's name. A negative binomial that
# is given by its mean has rows of its own, and a non-central distribution has none.

# A call may give only one of each pair.
rival_parameters <- list(c("rate", "scale"), c("prob", "mu"))

# The pair that is among the names of some `arguments`, or NULL.
rivals_among <- function(arguments) {
  Find(function(pair) all(is.element(pair, names(arguments))), rival_parameters)
}

is_noncentral <- function(arguments) {
  is.element("ncp", names(arguments))
}

engine_row <- function(name, arguments) {
  if (is.element("mu", names(arguments))) paste0(name, "_mu") else name
}

# The device method of `name`. It has the original's arguments: the operands, and then flags.
distribution_of <- function(name) {
  arguments <- formals(original_of(registry[[name]]))
  passed <- lapply(`names<-`(names(arguments), names(arguments)), as.name)
  without <- function(left_out) {
    kept <- passed[!is.element(names(passed), left_out)]
    count <- sum(!is.element(names(kept), distribution_flags))
    as.call(c(quote(distribution), kept, name = name, count = count, row = engine_row(name, kept)))
  }
  rivals <- rivals_among(arguments)
  body <- if (is_noncentral(arguments)) {
    on_host <- as.call(c(quote(call_on_host), name, passed))
    bquote(if (missing(ncp)) .(without("ncp")) else .(on_host))
  } else if (is.element("rate", rivals)) {
    check <- quote(if (!missing(rate) && !missing(scale)) check_rate_and_scale(rate, scale))
    call("{", check, without("rate"))
  } else if (is.element("mu", rivals)) {
    by_mean <- without("prob")
    bquote(if (is_by_mean(!missing(prob), !missing(mu))) .(by_mean) else .(without("mu")))
  } else {
    without(NULL)
  }
  as.function(c(arguments, body), topenv())
}

# `...` are the arguments of the engine's `row`, in order. The first `count` are operands.
distribution <- function(..., name, count, row) {
  result <- native(.Call(wrap__op_mathematical, row, list(...), count))
  if (!is.null(result)) {
    return(result)
  }
  operands <- list(...)[seq_len(count)]
  if (!all(vapply(operands, is_operand, NA))) {
    return(call_on_host(name, ...))
  }
  flags <- list(...)[-seq_len(count)]
  flags <- Map(leading_flag, flags, names(flags))
  native(.Call(wrap__op_mathematical, row, c(operands, flags), count))
}

check_rate_and_scale <- function(rate, scale) {
  text <- "specify 'rate' or 'scale' but not both"
  if (isTRUE(all(abs(rate * scale - 1) < 1e-15))) warn_shape(text) else stop_argument(text)
}

# Whether a negative binomial distribution is given by its mean.
is_by_mean <- function(has_prob, has_mu) {
  if (has_prob && has_mu) {
    stop_argument("'prob' and 'mu' both specified")
  }
  has_mu
}
