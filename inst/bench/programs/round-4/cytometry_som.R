# Unmixes flow cytometry events, fits a batch self-organising map and compares two groups on it.
on_device <- c("raw", "donor")

make <- function(scale) {
  set.seed(404)
  n <- round(3000 * scale)
  markers <- 16
  profiles <- matrix(runif(12 * markers, 0, 4), 12)
  donor <- sample.int(20, n, replace = TRUE)
  type <- sample.int(12, n, replace = TRUE)
  type[donor > 10 & runif(n) < 0.15] <- 3L
  signal <- 150 * sinh(profiles[type, ] + rnorm(n * markers, sd = 0.35))
  spill <- 0.2^abs(outer(1:markers, 1:markers, "-"))
  grid <- unname(as.matrix(expand.grid(1:10, 1:10)))
  list(
    raw = signal %*% spill, donor = donor, spill = spill,
    apart = unname(as.matrix(dist(grid))), radii = seq(4, 1.2, length.out = 8),
    start = (grid - 5.5) %*% matrix(rnorm(2 * markers, sd = 0.15), 2), donors = 20L
  )
}

nearest <- function(cells, codes) {
  max.col(tcrossprod(cbind(cells, 1), cbind(codes, -rowSums(codes^2) / 2)), ties.method = "first")
}

job <- function(inputs) {
  cells <- scale(asinh(inputs$raw %*% solve(inputs$spill) / 150))
  codes <- inputs$start
  nodes <- nrow(codes)
  for (radius in inputs$radii) {
    node <- nearest(cells, codes)
    sums <- rowsum(cells, node)
    used <- as.integer(rownames(sums))
    pull <- exp(-inputs$apart[, used]^2 / (2 * radius^2))
    codes <- pull %*% sums / drop(pull %*% tabulate(node, nodes)[used])
  }
  node <- nearest(cells, codes)
  counts <- matrix(tabulate(node + nodes * (inputs$donor - 1L), nodes * inputs$donors), nodes)
  share <- prop.table(counts, 2)
  controls <- seq_len(inputs$donors / 2)
  list(
    codes = codes, error = mean(sqrt(rowSums((cells - codes[node, ])^2))),
    controls = rowMeans(share[, controls]), cases = rowMeans(share[, -controls])
  )
}
