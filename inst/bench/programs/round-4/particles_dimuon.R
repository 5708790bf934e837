# Mass spectrum and forward-backward asymmetry of muon pairs under varied momentum calibrations.
on_device <- c("pt", "eta", "phi", "isolation", "charge", "weight")

make <- function(scale) {
  set.seed(402)
  n <- round(25000 * scale)
  mass <- ifelse(runif(n) < 0.85, 91.19 + 1.25 * tan(runif(n, -1.54, 1.54)), runif(n, 50, 130))
  boost <- rnorm(n, 0, 1.1)
  decay <- atanh(1.98 * runif(n)^0.9 - 0.99) * sign(boost)
  angle <- runif(n, -pi, pi)
  list(
    pt = mass / (2 * cosh(decay)) * matrix(runif(2 * n, 0.97, 1.03), n),
    eta = cbind(boost + decay, boost - decay),
    phi = cbind(angle, (angle + runif(n, -0.2, 0.2)) %% (2 * pi) - pi, deparse.level = 0),
    isolation = matrix(0.2 * runif(2 * n)^3, n),
    charge = cbind(-1L, 2L * (runif(n) < 0.97) - 1L),
    weight = runif(n, 0.7, 1.3), calibration = matrix(rnorm(192 * 8, 1, 0.004), 192)
  )
}

job <- function(inputs) {
  good <- abs(inputs$eta) < 2.4 & inputs$isolation < 0.15
  keep <- good[, 1] & good[, 2] & rowSums(inputs$charge) == 0
  eta <- inputs$eta[keep, ]
  phi <- inputs$phi[keep, ]
  raw_pt <- inputs$pt[keep, ]
  weight <- inputs$weight[keep]
  sector <- floor((eta + 2.4) / 0.4) + 12 * pmin(floor((phi + pi) * 8 / pi), 15) + 1
  cos_gap <- cos(phi[, 1] - phi[, 2])
  opening <- cosh(eta[, 1] - eta[, 2]) - cos_gap
  lean <- -inputs$charge[keep, 1] * sinh(eta[, 1] - eta[, 2])
  along <- sinh(eta)
  energy <- cosh(eta)
  sums <- vapply(seq_len(ncol(inputs$calibration)), function(k) {
    pt <- raw_pt * inputs$calibration[, k][sector]
    pair <- 2 * pt[, 1] * pt[, 2]
    mass <- sqrt(pair * opening)
    pz <- rowSums(pt * along)
    rapidity <- abs(atanh(pz / rowSums(pt * energy)))
    # The decay angle in the Collins-Soper frame.
    cosine <- sign(pz) * pair * lean / (mass * sqrt(mass^2 + rowSums(pt^2) + pair * cos_gap))
    shape <- 1 + cosine^2
    pass <- pmin(pt[, 1], pt[, 2]) > 20 & mass >= 60 & mass < 120
    bin <- as.integer(floor((mass - 60) / 2) + 30 * pmin(floor(rapidity / 0.5), 3) + 1)
    terms <- weight * cbind(1, cosine / shape^2, cosine^2 / shape^3)
    found <- rowsum(terms[pass, ], bin[pass])
    filled <- matrix(0, 120, 3)
    filled[as.integer(rownames(found)), ] <- found
    filled
  }, matrix(0, 120, 3))
  band <- rep(1:4, each = 30)
  list(
    spectrum = sums[, 1, ], yield = colSums(sums[, 1, ]),
    asymmetry = 0.375 * rowsum(sums[, 2, ], band) / rowsum(sums[, 3, ], band)
  )
}
