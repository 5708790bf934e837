# A winter week of heat pump demand in a housing stock, each home a network of three heat stores.
on_device <- c("loss", "mass", "window", "rating", "comfort", "routine", "feeder")

make <- function(scale) {
  set.seed(407)
  n <- round(800 * scale)
  hour <- seq_len(672) / 4
  clock <- hour %% 24
  wake <- runif(24, 5, 9)
  sleep <- runif(24, 20, 24)
  loss <- rlnorm(n, log(0.2), 0.3)
  feeders <- as.integer(n %/% 80)
  list(
    loss = loss, mass = runif(n, 8, 25), window = runif(n, 1, 6),
    rating = loss * runif(n, 18, 32), comfort = rnorm(n, 20.5, 1),
    routine = sample.int(24, n, replace = TRUE), feeder = sample(rep_len(seq_len(feeders), n)),
    awake = 1 * (outer(clock, wake, ">") & outer(clock, sleep, "<")),
    outside = 3 - 4 * cos(2 * pi * (clock - 3) / 24) - 8 * exp(-((hour - 100) / 25)^2),
    sun = 0.3 * pmax(cos(2 * pi * (clock - 12) / 24) - 0.4, 0),
    probs = 1:9 / 10, feeders = feeders, dt = 0.25
  )
}

job <- function(inputs) {
  dt <- inputs$dt
  loss <- inputs$loss
  air <- inputs$comfort - 1
  wall <- air - 2
  water <- air + 12
  energy <- cold <- numeric(length(air))
  peak <- numeric(inputs$feeders)
  demand <- numeric(length(inputs$outside))
  for (t in seq_along(demand)) {
    outside <- inputs$outside[t]
    awake <- inputs$awake[t, ][inputs$routine]
    target <- inputs$comfort - 3 * (1 - awake)
    heat <- inputs$rating * plogis(2 * (target - air))
    efficiency <- 0.45 * (water + 278) / pmax(water + 5 - outside, 15)
    power <- heat / efficiency
    emitted <- 0.45 * loss * pmax(water - air, 0)^1.3
    stored <- 6 * loss * (air - wall)
    gains <- inputs$window * inputs$sun[t] + 0.15 + 0.3 * awake
    water <- water + dt * (heat - emitted) / 0.6
    air <- air + dt * (emitted + gains - stored - 0.4 * loss * (air - outside)) / 1.8
    wall <- wall + dt * (stored - 0.65 * loss * (wall - outside)) / inputs$mass
    energy <- energy + dt * power
    cold <- cold + dt * awake * pmax(target - 1 - air, 0)
    peak <- pmax(peak, rowsum(power, inputs$feeder)[, 1])
    demand[t] <- sum(power)
  }
  list(
    demand = demand, feeder_peak = peak, energy = quantile(energy, inputs$probs, names = FALSE),
    degree_hours = mean(cold), diversity = sum(peak) / max(demand)
  )
}
