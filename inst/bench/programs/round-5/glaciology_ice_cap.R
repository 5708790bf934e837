# Evolves mountain ice caps under a warming climate with the shallow-ice approximation, using an
# explicit scheme with an adaptive time step, and reports the ice that is left.

make <- function(scale) {
  set.seed(501)
  n <- round(52 * sqrt(scale))
  km <- 0.5 * seq_len(n)
  relief <- outer(sin(km / 4), cos(km / 5)) + 0.3 * outer(cos(km / 1.7), sin(km / 2.3))
  bed <- 1800 + 400 * relief + rnorm(n * n, sd = 3)
  list(
    bed = bed, thickness = 260 * sqrt(pmax(relief + 0.1, 0) / 1.4),
    spacing = 500, years = 20, snowline = 2150, snowline_rise = 6
  )
}

on_device <- c("bed", "thickness")

corner_mean <- function(z) {
  n <- nrow(z)
  (z[-1, -1] + z[-n, -1] + z[-1, -n] + z[-n, -n]) / 4
}

job <- function(inputs) {
  softness <- 2 * 1e-16 * (910 * 9.81)^3 / 5
  dx <- inputs$spacing
  ice <- inputs$thickness
  n <- nrow(ice)
  inner <- 2:(n - 1)
  year <- 0
  while (year < inputs$years - 1e-4) {
    surface <- inputs$bed + ice
    slope_x <- diff(surface) / dx
    slope_y <- (surface[, -1] - surface[, -n]) / dx
    steepness <- ((slope_x[, -1] + slope_x[, -n])^2 + (slope_y[-1, ] + slope_y[-n, ])^2) / 4
    diffusivity <- softness * corner_mean(ice)^5 * steepness
    dt <- min(0.25, dx^2 / (8 * max(diffusivity)), inputs$years - year)
    flux_x <- (diffusivity[, -1] + diffusivity[, -(n - 1)]) / 2 * slope_x[, inner]
    flux_y <- (diffusivity[-1, ] + diffusivity[-(n - 1), ]) / 2 * slope_y[inner, ]
    inflow <- (diff(flux_x) + flux_y[, -1] - flux_y[, -(n - 1)]) / dx
    snowline <- inputs$snowline + inputs$snowline_rise * year
    balance <- pmin(0.007 * (surface[inner, inner] - snowline), 1.2)
    ice[inner, inner] <- pmax(ice[inner, inner] + dt * (inflow + balance), 0)
    year <- year + dt
  }
  list(
    volume_km3 = sum(ice) * dx^2 / 1e9,
    area_km2 = sum(ice > 10) * dx^2 / 1e6,
    thickest = max(ice),
    thinning_by_row = rowMeans(inputs$thickness - ice)
  )
}
