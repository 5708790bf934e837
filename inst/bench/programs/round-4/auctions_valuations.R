# Recovers bidders' values from first-price bids and traces revenue against the reserve price.
on_device <- c("bid", "auction", "bidders", "traits")

make <- function(scale) {
  set.seed(403)
  lots <- round(12000 * scale)
  bidders <- sample(2:8, lots, replace = TRUE)
  traits <- matrix(rnorm(lots * 4), lots)
  auction <- sample(rep(seq_len(lots), bidders))
  worth <- exp(drop(traits %*% c(0.4, -0.2, 0.1, 0.25)))
  shaded <- 1 + 3 * runif(length(auction)) * (1 - 1 / bidders[auction])
  list(
    bid = shaded * worth[auction], auction = auction, bidders = bidders, traits = traits,
    reserves = seq(1, 3.5, length.out = 50), probs = 1:19 / 20
  )
}

# A binned kernel density for each class, read off at the observations.
density_at <- function(x, class, size, points = 512L) {
  step <- diff(range(x)) / (points - 1)
  position <- (x - min(x)) / step
  left <- pmin(floor(position), points - 2)
  part <- position - left
  cell <- as.integer(left) + 1L + points * (class - 1L)
  shares <- rowsum(cbind(1 - part, part), cell)
  used <- as.integer(rownames(shares))
  mass <- matrix(0, points, length(size))
  mass[used] <- shares[, 1]
  mass[used + 1] <- mass[used + 1] + shares[, 2]
  grid <- step * seq_len(points)
  kernel <- dnorm(outer(grid, grid, "-"), sd = 1.06 * sd(x) * length(x)^-0.2)
  smooth <- kernel %*% mass
  ((1 - part) * smooth[cell] + part * smooth[cell + 1L]) / size[class]
}

job <- function(inputs) {
  class <- inputs$bidders[inputs$auction] - 1L
  traits <- inputs$traits[inputs$auction, ]
  design <- cbind(traits, diag(7)[class, ])
  beta <- drop(solve(crossprod(design), crossprod(design, log(inputs$bid))))
  bid <- inputs$bid * exp(-drop(traits %*% beta[1:4]))
  by_bid <- order(class, bid)
  bid <- bid[by_bid]
  class <- class[by_bid]
  size <- tabulate(class, 7)
  cdf <- (seq_along(bid) - (cumsum(size) - size)[class]) / size[class]
  value <- bid + cdf / (class * density_at(bid, class, size))
  ranked <- value[order(inputs$auction[by_bid], value)]
  last <- cumsum(inputs$bidders)
  best <- ranked[last]
  second <- ranked[last - 1L]
  list(
    beta = beta, shading = drop(rowsum(1 - bid / value, class)) / size,
    revenue = vapply(inputs$reserves, function(r) mean((best >= r) * pmax(second, r)), 0),
    quantiles = quantile(value, inputs$probs, names = FALSE)
  )
}
