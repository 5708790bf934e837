# Sorts ocean density profiles into stable order to find turbulent overturns, and estimates the
# dissipation of energy from their Thorpe scales, by depth and by cast.

make <- function(scale) {
  set.seed(506)
  levels <- 2000
  casts <- 25 * scale
  depth <- 0.5 * seq_len(levels)
  eddies <- as.vector(stats::filter(rnorm(levels * casts), 0.9, method = "recursive"))
  patches <- exp(1.3 * sin(outer(depth / 25, runif(casts, 0, 2 * pi), "+")) - depth / 900)
  origin <- depth + 0.45 * patches * eddies * rep(runif(casts, 0.5, 1.5), each = levels)
  list(
    temperature = 3 + 15 * exp(-origin / 450) + rep(rnorm(casts, sd = 0.4), each = levels),
    salinity = 34.4 + 0.5 * tanh(origin / 700),
    spacing = 0.5, layers = 20L
  )
}

on_device <- c("temperature", "salinity")

density_anomaly <- function(temperature, salinity) {
  thermal <- temperature * (0.0735 + temperature * (0.00469 - 3.5e-5 * temperature))
  28.14 - thermal + (0.802 - 0.002 * temperature) * (salinity - 35)
}

job <- function(inputs) {
  sigma <- density_anomaly(inputs$temperature, inputs$salinity)
  origin <- apply(sigma, 2, order)
  stable <- sigma[cbind(as.vector(origin), as.vector(col(sigma)))]
  shift <- as.vector(origin - row(sigma))
  # An overturn ends where the displacements above it cancel.
  last <- which(cumsum(shift) == 0)
  first <- c(1, head(last, -1) + 1)
  samples <- last - first + 1
  overturn <- rep(seq_along(samples), samples)
  thorpe <- inputs$spacing * sqrt(rowsum(shift^2, overturn)[, 1] / samples)
  contrast <- stable[last] - stable[first]
  buoyancy2 <- 9.81 / 1027 * contrast / (inputs$spacing * pmax(samples - 1, 1))
  resolved <- samples >= 5 & contrast > 0.002
  rate <- unname(ifelse(resolved, 0.64 * thorpe^2 * buoyancy2^1.5, 0))
  dissipation <- matrix(rate[overturn], nrow(sigma))
  by_depth <- colMeans(matrix(rowMeans(dissipation), ncol = inputs$layers))
  by_cast <- 1027 * inputs$spacing * colSums(dissipation)
  list(
    overturns_per_cast = sum(resolved) / ncol(sigma),
    overturning_share = sum(samples[resolved]) / length(sigma),
    mean_thorpe_scale = mean(thorpe[resolved]),
    microwatts_per_kg = 1e6 * by_depth,
    watts_per_m2 = quantile(by_cast, c(0.05, 0.25, 0.5, 0.75, 0.95), names = FALSE)
  )
}
