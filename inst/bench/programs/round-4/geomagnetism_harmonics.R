# Robust fit of Gauss coefficients to satellite readings of the radial magnetic field.
on_device <- c("colatitude", "longitude", "radius", "field")

make <- function(scale) {
  set.seed(409)
  n <- round(400 * scale) + 400
  colatitude <- acos(runif(n, -0.999, 0.999))
  longitude <- runif(n, -pi, pi)
  radius <- 6371.2 + runif(n, 430, 530)
  degree <- rep(1:13, 2 * (1:13) + 1)
  truth <- c(-29400, -1450, 4650, rnorm(192, sd = 6000 * 0.5^degree[-(1:3)]))
  noise <- 8 * rt(n, 3) * (1 + 3 * cos(colatitude)^8)
  list(
    colatitude = colatitude, longitude = longitude, radius = radius,
    field = drop(radial_design(colatitude, longitude, radius, 13) %*% truth) + noise,
    degree = degree, top = 13L, rounds = 7L
  )
}

# Schmidt's Legendre functions by recursion; each degree gives its cosine, then its sine terms.
radial_design <- function(colatitude, longitude, radius, top) {
  z <- cos(colatitude)
  s <- sin(colatitude)
  cosines <- cos(outer(longitude, 0:top))
  sines <- sin(outer(longitude, 0:top))
  older <- matrix(1, length(z), 1)
  legendre <- cbind(z, s, deparse.level = 0)
  blocks <- vector("list", top)
  for (l in seq_len(top)) {
    if (l > 1) {
      m <- 0:(l - 1)
      back <- sweep(cbind(older, 0), 2, sqrt((l - 1)^2 - m^2), "*")
      lower <- sweep((2 * l - 1) * z * legendre - back, 2, sqrt(l^2 - m^2), "/")
      older <- legendre
      legendre <- cbind(lower, sqrt(1 - 0.5 / l) * s * older[, l])
    }
    scaled <- (l + 1) * (6371.2 / radius)^(l + 2) * legendre
    blocks[[l]] <- cbind(scaled * cosines[, 1:(l + 1)], scaled[, -1] * sines[, 2:(l + 1)])
  }
  do.call(cbind, blocks)
}

job <- function(inputs) {
  design <- radial_design(inputs$colatitude, inputs$longitude, inputs$radius, inputs$top)
  gauss <- numeric(ncol(design))
  residual <- inputs$field
  weight <- rep(1, length(residual))
  for (i in seq_len(inputs$rounds)) {
    covariance <- chol2inv(chol(crossprod(design * sqrt(weight))))
    gauss <- gauss + drop(covariance %*% crossprod(design, weight * residual))
    residual <- inputs$field - drop(design %*% gauss)
    sigma <- mad(residual, center = 0)
    weight <- pmin(1, 1.5 * sigma / abs(residual))
  }
  list(
    gauss = gauss, error = sigma * sqrt(diag(covariance)), sigma = sigma, weight = mean(weight),
    log_power = log(drop(rowsum((inputs$degree + 1) * gauss^2, inputs$degree)))
  )
}
