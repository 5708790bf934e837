# Fits a von Bertalanffy growth curve to the ages and lengths of sampled fish, and bootstraps it
# for intervals on the growth parameters, natural mortality and the best length at first capture.

make <- function(scale) {
  set.seed(507)
  fish <- 3000
  replicates <- 32 * scale
  age <- 0.8 + rgamma(fish, shape = 2.2, rate = 0.5)
  list(
    age = age,
    length_cm = 92 * (1 - exp(-0.21 * (age + 0.4))) * rlnorm(fish, sdlog = 0.1),
    resamples = matrix(sample.int(fish, fish * replicates, replace = TRUE), fish),
    iterations = 8L
  )
}

on_device <- c("age", "length_cm", "resamples")

# Gauss-Newton on log length, with parameters log asymptote, growth rate and age at length zero.
fit_growth <- function(age, log_length, theta, iterations) {
  for (i in seq_len(iterations)) {
    elapsed <- age - theta[3]
    remaining <- exp(-theta[2] * elapsed)
    residual <- log_length - theta[1] - log1p(-remaining)
    odds <- remaining / (1 - remaining)
    jacobian <- cbind(1, elapsed * odds, -theta[2] * odds)
    theta <- theta + drop(solve(crossprod(jacobian), crossprod(jacobian, residual)))
  }
  theta
}

life_history <- function(theta) {
  asymptote <- exp(theta[1])
  mortality <- 4.118 * theta[2]^0.73 * asymptote^-0.33
  c(asymptote, theta[2], theta[3], mortality, 3 * asymptote / (3 + mortality / theta[2]))
}

job <- function(inputs) {
  log_length <- log(inputs$length_cm)
  theta <- fit_growth(inputs$age, log_length, c(4.5, 0.25, -0.5), inputs$iterations)
  estimate <- life_history(theta)
  draws <- t(apply(inputs$resamples, 2, function(chosen) {
    life_history(fit_growth(inputs$age[chosen], log_length[chosen], theta, inputs$iterations))
  }))
  relative <- sweep(draws, 2, estimate, "/")
  list(
    estimate = estimate,
    relative_error = apply(relative, 2, sd),
    relative_interval = apply(relative, 2, quantile, probs = c(0.025, 0.975), names = FALSE),
    correlation = cor(draws)
  )
}
