# Estimates spherical harmonic coefficients of the gravity field from satellite observations by
# weighted least squares with a Kaula prior, and gives the signal and error spectra by degree.

make <- function(scale) {
  set.seed(510)
  n <- 420 * scale
  lat <- asin(sin(1.5) * sin(runif(n, 0, 2 * pi)))
  lon <- runif(n, -pi, pi)
  radius <- 1.045 + 0.006 * sin(lat)^2 + runif(n, 0, 0.004)
  noise_sd <- runif(n, 1, 3)
  masses <- matrix(rnorm(3 * 60), 3)
  masses <- sweep(masses, 2, sqrt(colSums(masses^2)), "/")
  cosine <- cbind(cos(lat) * cos(lon), cos(lat) * sin(lon), sin(lat)) %*% masses
  potential <- drop((radius^2 + 0.8^2 - 2 * 0.8 * radius * cosine)^-0.5 %*% rnorm(60, sd = 4))
  list(
    lat = lat, lon = lon, radius = radius, noise_sd = noise_sd,
    observed = potential + rnorm(n, sd = noise_sd), max_degree = 20L, prior_scale = 30
  )
}

on_device <- c("lat", "lon", "radius", "noise_sd", "observed")

# Fully normalised harmonics, built degree by degree from the Legendre recurrence.
harmonics <- function(lat, lon, radius, max_degree) {
  angle <- outer(lon, 0:max_degree)
  cosines <- cos(angle)
  sines <- sin(angle)
  current <- matrix(1, length(lat), 1)
  before <- matrix(0, length(lat), 0)
  blocks <- list(current / radius)
  for (l in seq_len(max_degree)) {
    m <- 0:(l - 1)
    up <- sqrt((4 * l^2 - 1) / (l^2 - m^2))
    down <- up * sqrt(((l - 1)^2 - m^2) / abs(4 * (l - 1)^2 - 1))
    lower <- outer(sin(lat), up) * current - sweep(cbind(before, 0), 2, down, "*")
    sectoral <- sqrt((2 * l + 1) / (2 * l) * (1 + (l == 1))) * cos(lat) * current[, l]
    before <- current
    current <- cbind(lower, sectoral, deparse.level = 0)
    waves <- cbind(current * cosines[, 1:(l + 1)], current[, -1] * sines[, 2:(l + 1)])
    blocks[[l + 1]] <- waves / radius^(l + 1)
  }
  do.call(cbind, blocks)
}

job <- function(inputs) {
  design <- harmonics(inputs$lat, inputs$lon, inputs$radius, inputs$max_degree) / inputs$noise_sd
  response <- inputs$observed / inputs$noise_sd
  degree <- rep(0:inputs$max_degree, 2 * (0:inputs$max_degree) + 1)
  precision <- ((degree + 1)^2 / inputs$prior_scale)^2
  covariance <- chol2inv(chol(crossprod(design) + diag(precision)))
  coefficients <- covariance %*% crossprod(design, response)
  effective <- sum(1 - precision * diag(covariance))
  misfit <- sum((response - design %*% coefficients)^2)
  list(
    signal_by_degree = sqrt(as.vector(rowsum(coefficients^2, degree))),
    error_by_degree = sqrt(as.vector(rowsum(diag(covariance), degree))),
    effective_parameters = effective, variance_factor = misfit / (nrow(design) - effective)
  )
}
