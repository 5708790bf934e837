# Simulates the daily growth and soil water of rain-fed wheat over many seasons of weather, and
# compares sowing dates and cultivars by mean yield, poor-year yield and how often each is best.

make <- function(scale) {
  set.seed(502)
  seasons <- 180 * scale
  days <- 200
  cycle <- rep(sin(pi * seq_len(days) / 290), each = seasons)
  weather <- function(values) matrix(values, seasons, days)
  wet <- runif(seasons * days) < 0.34 - 0.18 * cycle
  list(
    temperature = weather(2 + 19 * cycle + rnorm(seasons) + rnorm(seasons * days, sd = 3.5)),
    radiation = weather((7 + 16 * cycle) * (1 - 0.4 * wet) * runif(seasons * days, 0.8, 1.2)),
    rain = weather(wet * rexp(seasons * days, 1 / 7)),
    capacity = runif(seasons, 80, 200),
    sowing_days = seq(5, 65, by = 12), maturities = c(1500, 1750, 2000)
  )
}

on_device <- c("temperature", "radiation", "rain", "capacity")

grow_wheat <- function(sowing_day, maturity, inputs) {
  water <- 0.7 * inputs$capacity
  stage <- biomass <- damage <- numeric(length(water))
  for (day in seq_len(ncol(inputs$rain))) {
    temperature <- inputs$temperature[, day]
    radiation <- inputs$radiation[, day]
    if (day >= sowing_day) stage <- stage + pmax(temperature, 0) / maturity
    cover <- 0.95 * plogis(22 * (stage - 0.28)) * pmin(pmax(5 * (1 - stage), 0), 1)
    demand <- 0.0055 * radiation * pmax(temperature + 17.8, 0)
    supply <- pmin(water / (0.5 * inputs$capacity), 1)
    water <- water + inputs$rain[, day] - demand * supply * (0.25 + 0.85 * cover)
    water <- pmin(water, inputs$capacity)
    biomass <- biomass + 0.0125 * radiation * cover * supply
    stress <- ifelse(temperature > 22, temperature - 22, pmax(6 - temperature, 0))
    damage <- damage + stress * exp(-((stage - 0.6) / 0.08)^2)
  }
  0.48 * biomass * exp(-0.02 * damage)
}

job <- function(inputs) {
  plans <- expand.grid(sowing_day = inputs$sowing_days, maturity = inputs$maturities)
  yield <- mapply(grow_wheat, plans$sowing_day, plans$maturity, MoreArgs = list(inputs = inputs))
  best <- max.col(yield, ties.method = "first")
  list(
    mean_yield = colMeans(yield),
    poor_year_yield = apply(yield, 2, quantile, probs = 0.1, names = FALSE),
    share_best = tabulate(best, nrow(plans)) / nrow(yield),
    gain_from_soil = drop(cov(inputs$capacity, yield)) / var(inputs$capacity)
  )
}
