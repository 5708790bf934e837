# Aligns wing outlines, removes the effect of size and tells species apart by principal shapes.
on_device <- c("x", "y", "species")

make <- function(scale) {
  set.seed(408)
  n <- round(2200 * scale)
  angle <- 2 * pi * (1:50) / 50
  species <- sample(rep_len(1:8, n))
  size <- rlnorm(n, 1, 0.25)
  modes <- t(cbind(cos(outer(angle, 2:7)), sin(outer(angle, 2:7)))) * 0.04 * 0.9^(1:12)
  scores <- matrix(rnorm(96, sd = 0.8), 8)[species, ] + rnorm(n * 12) + log(size)
  radius <- 1 + scores %*% modes
  u <- radius * rep(1.6 * cos(angle), each = n) + runif(n * 50, -0.02, 0.02)
  v <- radius * rep(sin(angle), each = n) + runif(n * 50, -0.02, 0.02)
  turn <- runif(n, -pi, pi)
  list(
    x = size * (u * cos(turn) - v * sin(turn)) + rnorm(n, sd = 5),
    y = size * (u * sin(turn) + v * cos(turn)) + rnorm(n, sd = 5),
    species = species, groups = 8L, rounds = 6L, kept = 12L
  )
}

job <- function(inputs) {
  x <- inputs$x - rowMeans(inputs$x)
  y <- inputs$y - rowMeans(inputs$y)
  size <- sqrt(rowSums(x^2 + y^2))
  x <- x / size
  y <- y / size
  target <- cbind(x[1, ], y[1, ])
  for (i in seq_len(inputs$rounds)) {
    on_x <- x %*% target
    on_y <- y %*% target
    turn <- atan2(on_x[, 2] - on_y[, 1], on_x[, 1] + on_y[, 2])
    turned <- x * cos(turn) - y * sin(turn)
    y <- x * sin(turn) + y * cos(turn)
    x <- turned
    target <- cbind(colMeans(x), colMeans(y))
    target <- target / sqrt(sum(target^2))
  }
  shape <- cbind(x, y)
  tangent <- scale(shape - tcrossprod(shape %*% c(target), c(target)), scale = FALSE)
  log_size <- log(size) - mean(log(size))
  allometry <- drop(crossprod(tangent, log_size)) / sum(log_size^2)
  residual <- tangent - outer(log_size, allometry)
  pca <- eigen(crossprod(residual) / (nrow(x) - 1), symmetric = TRUE)
  scores <- residual %*% pca$vectors[, seq_len(inputs$kept)]
  centres <- rowsum(scores, inputs$species) / tabulate(inputs$species)
  within <- crossprod(scores - centres[inputs$species, ]) / (nrow(x) - inputs$groups)
  weights <- solve(within, t(centres))
  gram <- centres %*% weights
  guess <- max.col(sweep(scores %*% weights, 2, diag(gram) / 2), ties.method = "first")
  list(
    consensus = target, allometry = allometry, variances = pca$values[seq_len(inputs$kept)],
    separation = outer(diag(gram), diag(gram), "+") - 2 * gram,
    confusion = tabulate(inputs$species + inputs$groups * (guess - 1L), inputs$groups^2)
  )
}
