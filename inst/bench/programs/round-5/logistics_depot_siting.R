# Opens depots one at a time, each at the candidate site that most shortens the demand-weighted
# great-circle distance to customers, and reports the service that the network gives.

make <- function(scale) {
  set.seed(508)
  customers <- 240 * scale
  towns <- cbind(lat = runif(80, 44, 54), lon = runif(80, -2, 20))
  home <- sample.int(80, customers, replace = TRUE, prob = 1 / sqrt(1:80))
  list(
    lat = towns[home, "lat"] + rnorm(customers, sd = 0.35),
    lon = towns[home, "lon"] + rnorm(customers, sd = 0.5),
    demand = rlnorm(customers, 2, 0.8),
    site_lat = runif(400, 44, 54), site_lon = runif(400, -2, 20),
    depots = 24L, radii_km = c(50, 100, 150, 200)
  )
}

on_device <- c("lat", "lon", "demand", "site_lat", "site_lon")

great_circle <- function(lat1, lon1, lat2, lon2) {
  radian <- pi / 180
  haversine <- function(a, b) sin((a - b) * radian / 2)^2
  chord2 <- outer(lat1, lat2, haversine) +
    outer(cos(lat1 * radian), cos(lat2 * radian)) * outer(lon1, lon2, haversine)
  2 * 6371 * asin(sqrt(chord2))
}

job <- function(inputs) {
  km <- great_circle(inputs$lat, inputs$lon, inputs$site_lat, inputs$site_lon)
  share <- inputs$demand / sum(inputs$demand)
  nearest <- rep(Inf, nrow(km))
  served_by <- integer(nrow(km))
  mean_km <- NULL
  for (depot in seq_len(inputs$depots)) {
    cost <- colSums(pmin(km, nearest) * share)
    site <- which.min(cost)
    closer <- km[, site] < nearest
    nearest[closer] <- km[closer, site]
    served_by[closer] <- depot
    mean_km <- c(mean_km, cost[site])
  }
  load <- vapply(split(share, factor(served_by, seq_len(inputs$depots))), sum, numeric(1))
  list(
    mean_km = mean_km,
    covered = sapply(inputs$radii_km, function(radius) sum(share[nearest <= radius])),
    depot_loads = sort(unname(load), decreasing = TRUE),
    longest_km = max(nearest)
  )
}
