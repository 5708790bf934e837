# Matrices with known singular values, and a check of a truncated decomposition.

orthonormal <- function(rows, cols, seed = rows) {
  base::qr.Q(base::qr(noise(rows, cols, seed)))
}

with_singular_values <- function(d, rows, cols) {
  orthonormal(rows, length(d), 1) %*% (d * t(orthonormal(cols, length(d), 2)))
}

# `parts` are the leading triplets of the plain matrix `x`: each to within `tol` of its own value,
# or `floor` of the largest.
expect_triplets <- function(parts, x, tol = 1e-10, floor = 1e-13, label = "x") {
  parts <- on_host(parts)
  k <- length(parts$d)
  expected <- base::svd(x, 0, 0)$d[seq_len(k)]
  unit <- max(expected[1L], .Machine$double.xmin)
  allowed <- tol * expected / unit + floor
  lengths_of <- function(errors) sqrt(colSums((errors / unit)^2))
  excess <- c(
    values = max(abs(parts$d - expected) / unit / allowed),
    left = max(lengths_of(x %*% parts$v - t(parts$d * t(parts$u))) / allowed),
    right = max(lengths_of(t(x) %*% parts$u - t(parts$d * t(parts$v))) / allowed),
    u = max(abs(crossprod(parts$u) - diag(k))) / floor,
    v = max(abs(crossprod(parts$v) - diag(k))) / floor
  )
  expect(all(excess <= 1), paste(
    label, "exceeds its tolerances by factors of", toString(paste(names(excess), signif(excess, 2)))
  ))
}

expect_svds <- function(x, k, center = FALSE, scale = FALSE, ...) {
  label <- deparse1(substitute(x))
  expect_warning(parts <- gpu_svds(as_gpu(x), k, center, scale), NA)
  expect_length(parts$d, k)
  # R's means may differ from the device's in the last place, which shows if they are large.
  if (isTRUE(center)) center <- as_host(colMeans(as_gpu(x)))
  expect_triplets(parts, base::scale(as.matrix(x), center, scale), ..., label = label)
}
