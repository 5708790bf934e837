# Multiplication factor and power shape of a reactor core by two-group diffusion in three axes.
on_device <- c("material", "burnup")

make <- function(scale) {
  set.seed(406)
  n <- round(15 * scale^(1 / 3))
  axis <- (seq_len(n) - 0.5) / n - 0.5
  block <- ceiling(seq_len(n) * 15 / n)
  plan <- matrix(sample(1:3, 225, replace = TRUE, prob = c(4, 4, 1)), 15)[block, block]
  plan[outer(axis^2, axis^2, "+") > 0.43^2] <- 4L
  material <- array(plan, c(n, n, n))
  material[, , abs(axis) > 0.43] <- 4L
  # Columns: fast and thermal diffusion, fast and thermal absorption, scattering, two yields.
  constants <- rbind(
    c(1.5, 0.4, 0.010, 0.080, 0.02, 0.005, 0.120), c(1.5, 0.4, 0.010, 0.085, 0.02, 0.005, 0.115),
    c(1.5, 0.4, 0.011, 0.130, 0.02, 0.005, 0.115), c(2.0, 0.3, 0.001, 0.015, 0.04, 0, 0)
  )
  list(
    material = material, burnup = array(runif(n^3, 0, 0.1), c(n, n, n)), constants = constants,
    width = 300 / n, outer = 60L, inner = 2L
  )
}

# The six neighbours of each cell, wrapping round through the reflector.
neighbours <- function(a) {
  up <- c(2:nrow(a), 1)
  down <- order(up)
  list(a[up, , ], a[down, , ], a[, up, ], a[, down, ], a[, , up], a[, , down])
}

smoother <- function(diffusion, removal, width, sweeps) {
  links <- lapply(neighbours(diffusion), function(d) 2 * d * diffusion / (d + diffusion) / width^2)
  diagonal <- removal + Reduce(`+`, links)
  function(flux, source) {
    for (i in 1:sweeps) flux <- Reduce(`+`, Map(`*`, links, neighbours(flux)), source) / diagonal
    flux
  }
}

job <- function(inputs) {
  field <- function(j) array(inputs$constants[, j][inputs$material], dim(inputs$material))
  scatter <- field(5)
  yield_fast <- field(6) * (1 - inputs$burnup)
  yield_slow <- field(7) * (1 - inputs$burnup)
  relax_fast <- smoother(field(1), field(3) + scatter, inputs$width, inputs$inner)
  relax_slow <- smoother(field(2), field(4), inputs$width, inputs$inner)
  fast <- array(1, dim(scatter))
  slow <- fast / 4
  fission <- yield_fast * fast + yield_slow * slow
  k <- rep(1, inputs$outer + 1)
  for (i in seq_len(inputs$outer)) {
    fast <- relax_fast(fast, fission / k[i])
    slow <- relax_slow(slow, scatter * fast)
    born <- yield_fast * fast + yield_slow * slow
    k[i + 1] <- k[i] * sum(born) / sum(fission)
    fission <- born
  }
  power <- fission / mean(fission[inputs$material < 4])
  list(k = k[-1], peaking = max(power), radial = rowMeans(power, dims = 2))
}
