# Fits a self-exciting point process to the times and places of burglaries by EM, to estimate what
# share are near repeats of an earlier burglary, and over what distance and delay.

make <- function(scale) {
  set.seed(504)
  n <- round(125 * sqrt(scale))
  events <- latest <- cbind(runif(n, 0, 730), rnorm(n, sd = 2.5), rnorm(n, sd = 1.8))
  for (generation in 1:4) {
    parents <- latest[rep(seq_len(nrow(latest)), rpois(nrow(latest), 0.4)), , drop = FALSE]
    m <- nrow(parents)
    latest <- parents + cbind(rexp(m, 1 / 7), rnorm(m, sd = 0.15), rnorm(m, sd = 0.15))
    events <- rbind(events, latest)
  }
  events <- events[events[, 1] < 730, ]
  events <- events[order(events[, 1]), ]
  list(
    day = events[, 1], east = events[, 2], north = events[, 3],
    period = 730, bandwidth = 0.8, iterations = 20L
  )
}

on_device <- c("day", "east", "north")

job <- function(inputs) {
  n <- length(inputs$day)
  delay <- outer(inputs$day, inputs$day, "-")
  earlier <- delay > 0
  delay[!earlier] <- 0
  distance2 <- outer(inputs$east, inputs$east, "-")^2 + outer(inputs$north, inputs$north, "-")^2
  smoother <- exp(-distance2 / (2 * inputs$bandwidth^2)) / (2 * pi * inputs$bandwidth^2)
  diag(smoother) <- 0
  spontaneous <- rep(0.5, n)
  offspring <- 0.5
  decay <- 1 / 20
  spread2 <- 0.4^2
  log_lik <- numeric(inputs$iterations)
  for (i in seq_len(inputs$iterations)) {
    background <- drop(smoother %*% spontaneous) / inputs$period + 1e-6
    height <- offspring * decay / (2 * pi * spread2)
    trigger <- height * earlier * exp(-decay * delay - distance2 / (2 * spread2))
    intensity <- background + rowSums(trigger)
    exposure <- sum(pexp(inputs$period - inputs$day, decay))
    log_lik[i] <- sum(log(intensity)) - sum(spontaneous) - offspring * exposure
    parentage <- trigger / intensity
    spontaneous <- background / intensity
    repeats <- sum(parentage)
    offspring <- repeats / exposure
    decay <- repeats / sum(parentage * delay)
    spread2 <- sum(parentage * distance2) / (2 * repeats)
  }
  list(
    offspring = offspring, mean_delay = 1 / decay, spread_km = sqrt(spread2),
    repeat_share = 1 - mean(spontaneous), most_offspring = max(colSums(parentage)),
    log_lik = log_lik
  )
}
