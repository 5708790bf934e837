# Fits a hidden Markov model of resting, foraging and travelling to the hourly step lengths of
# tracked animals by the Baum-Welch algorithm, and gives their time budget through the day.

make <- function(scale) {
  set.seed(509)
  tracks <- 60 * scale
  state <- matrix(sample.int(3, tracks, replace = TRUE), tracks, 168)
  for (hour in 2:168) {
    urge <- exp(c(-1, 0, 1) * sin(2 * pi * hour / 24))
    fresh <- sample.int(3, tracks, replace = TRUE, prob = urge)
    state[, hour] <- ifelse(runif(tracks) < 0.25, fresh, state[, hour - 1])
  }
  metres <- rlnorm(length(state), c(2.5, 4.5, 6.3)[state], c(0.8, 0.7, 0.5)[state])
  list(metres = matrix(metres, tracks), iterations = 15L)
}

on_device <- "metres"

smooth_states <- function(x, model) {
  hours <- ncol(x)
  emission <- lapply(seq_len(hours), function(hour) {
    sapply(1:3, function(k) dnorm(x[, hour], model$centre[k], model$spread[k]))
  })
  forward <- vector("list", hours)
  predicted <- matrix(1 / 3, nrow(x), 3)
  log_lik <- 0
  for (hour in seq_len(hours)) {
    joint <- predicted * emission[[hour]]
    evidence <- rowSums(joint)
    log_lik <- log_lik + sum(log(evidence))
    forward[[hour]] <- joint / evidence
    predicted <- forward[[hour]] %*% model$transition
  }
  posterior <- array(0, c(dim(x), 3))
  posterior[, hours, ] <- forward[[hours]]
  switches <- matrix(0, 3, 3)
  for (hour in rev(seq_len(hours - 1))) {
    ratio <- posterior[, hour + 1, ] / (forward[[hour]] %*% model$transition)
    switches <- switches + crossprod(forward[[hour]], ratio) * model$transition
    posterior[, hour, ] <- forward[[hour]] * tcrossprod(ratio, model$transition)
  }
  list(posterior = posterior, switches = switches, log_lik = log_lik)
}

job <- function(inputs) {
  x <- log(inputs$metres)
  model <- list(centre = c(2, 4, 7), spread = c(1, 1, 1), transition = 0.7 * diag(3) + 0.1)
  for (i in seq_len(inputs$iterations)) {
    fit <- smooth_states(x, model)
    occupancy <- colSums(fit$posterior, dims = 2)
    centre <- colSums(fit$posterior * c(x), dims = 2) / occupancy
    spread <- sqrt(colSums(fit$posterior * c(x^2), dims = 2) / occupancy - centre^2)
    model <- list(centre = centre, spread = spread, transition = prop.table(fit$switches, 1))
  }
  budget <- apply(array(colMeans(fit$posterior), c(24, ncol(x) / 24, 3)), c(1, 3), mean)
  c(model, list(budget = budget, log_lik = fit$log_lik))
}
