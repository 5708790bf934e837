# Presses a rough surface into an elastic coating and finds load, contact area and gap by depth.
on_device <- "height"

wavenumbers <- function(n) {
  k <- 2 * pi * pmin(0:(n - 1), n:1) / n
  sqrt(outer(k^2, k^2, "+"))
}

filtered <- function(field, response) {
  Re(fft(fft(field) * response, inverse = TRUE)) / length(field)
}

make <- function(scale) {
  set.seed(405)
  n <- nextn(round(48 * sqrt(scale)))
  q <- wavenumbers(n)
  height <- filtered(matrix(rnorm(n * n), n), pmax(q, 0.15)^-1.8 * (q > 0 & q < 1.5))
  list(height = height / sd(height), depths = c(-1, -0.3, 0.4, 1.1), thickness = 4, steps = 55L)
}

# Accelerated projected gradient on the complementary energy; pressure cannot pull.
settle <- function(pressure, overlap, compliance, steps) {
  rate <- 1 / max(compliance)
  ahead <- pressure
  for (i in seq_len(steps)) {
    updated <- pmax(ahead - rate * (filtered(ahead, compliance) - overlap), 0)
    ahead <- updated + (i - 1) / (i + 2) * (updated - pressure)
    pressure <- updated
  }
  pressure
}

job <- function(inputs) {
  q <- pmax(wavenumbers(nrow(inputs$height)), 1e-6)
  compliance <- 2 * tanh(q * inputs$thickness) / q
  pressure <- 0 * inputs$height
  curve <- matrix(0, length(inputs$depths), 5)
  for (k in seq_along(inputs$depths)) {
    overlap <- inputs$height + inputs$depths[k]
    pressure <- settle(pressure, overlap, compliance, inputs$steps)
    sag <- filtered(pressure, compliance)
    curve[k, ] <- c(
      mean(pressure), mean(pressure > 0), mean(pmax(sag - overlap, 0)),
      mean(pressure * sag) / 2, max(pressure)
    )
  }
  list(
    load = curve[, 1], area = curve[, 2], gap = curve[, 3], energy = curve[, 4],
    peak = curve[, 5], line_load = rowMeans(pressure)
  )
}
