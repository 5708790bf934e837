# Calibrates radiocarbon dates and sums their probabilities by region, one vote per site phase.
on_device <- c("age", "error", "phase", "region")

make <- function(scale) {
  set.seed(401)
  n <- round(120 * scale)
  years <- seq(500, by = 5, length.out = 2000)
  curve <- 0.9 * years + 60 * sin(years / 170) + 25 * sin(years / 37) + cumsum(rnorm(2000))
  curve_sd <- 12 + years / 600
  phases <- as.integer(n %/% 4)
  phase <- sample.int(phases, n, replace = TRUE)
  at <- round(100 + 1800 * rbeta(phases, 1.6, 2.4)[phase] + runif(n, -20, 20))
  error <- round(20 + rgamma(n, 2, scale = 20))
  list(
    age = round(rnorm(n, curve[at], error)), error = error, phase = phase,
    region = rep_len(1:6, phases)[phase], years = years, curve = curve, curve_sd = curve_sd,
    phases = phases, regions = 6L
  )
}

calibrate <- function(age, error, curve, curve_sd) {
  spread <- sqrt(outer(error^2, curve_sd^2, "+"))
  density <- dnorm(outer(age, curve, "-"), sd = spread)
  density / rowSums(density)
}

job <- function(inputs) {
  years <- inputs$years
  prob <- calibrate(inputs$age, inputs$error, inputs$curve, inputs$curve_sd)
  weight <- 1 / tabulate(inputs$phase, inputs$phases)[inputs$phase]
  summed <- rowsum(prob * weight, inputs$region)
  # Older sites are more often lost, so they count for more.
  corrected <- colSums(summed) * (years + 2176.4)^1.3925
  corrected <- corrected / sum(corrected)
  cdf <- apply(prob, 1, cumsum)
  year_at <- function(p) years[colSums(cdf < p) + 1]
  middle <- year_at(0.5)
  width <- year_at(0.975) - year_at(0.025)
  by_region <- rowsum(cbind(middle, width) * weight, inputs$region) / rowSums(summed)
  list(
    summed = summed, corrected = corrected,
    mean_median = by_region[, 1], mean_width = by_region[, 2]
  )
}
