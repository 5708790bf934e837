# Matrix work beside CuPy and PyTorch, and the times of what they do not have.
#
#   Rscript inst/bench/linalg.R [order]
#
# Needs a GPU, and a python3 that has CuPy and PyTorch.

library(gpuvec, warn.conflicts = FALSE)
invisible(gpu_device("cuda"))
options(gpuvec.fallback = "error")
source(system.file("bench", "timing.R", package = "gpuvec", mustWork = TRUE))

arguments <- commandArgs(trailingOnly = TRUE)
n <- if (length(arguments) > 0L) as.numeric(arguments[1L]) else 4096
# The warm-up is long enough for the pool to stop growing and for the card's clock to settle.
runs <- c(400L, 200L, 40L)

set.seed(1)
random <- function(...) gpu_eval(`dim<-`(gpu_runif(prod(...)), c(...)))
data <- list(a = random(n, n), b = gpu_eval(gpu_runif(n)))
data$s <- gpu_eval(tcrossprod(data$a) + diag(as_gpu(n), n))
with(data, stopifnot(
  "a result is wrong" = max(abs(crossprod(chol(s)) / s - 1), abs(s %*% solve(s, b) - b)) < 1e-10
))

shared <- expression(gemm = a %*% a, chol = chol(s), solve = solve(s, b, tol = 0))
own <- unlist(Map(function(code, count) median_ms(code, data, count), shared, runs))
peers <- peer_times("linalg_peers.py", n, runs)
cat(sprintf("%s, order %.0f, in ms\n", gpu_devices()$model[1L], n))
print(round(
  data.frame(gpuvec = own, peers, of_the_faster = own / pmin(peers$cupy, peers$torch)), 3L
))

data <- c(data, list(
  tall = random(1e6, 200), y = random(1e6), small = gpu_eval(data$s[1:1000, 1:1000]),
  points = random(2e4, 100), z = fft(gpu_runif(2^24)), batch = random(16, 16, 1e5)
))
others <- expression(
  solve(s, b), solve(s), svd(small), eigen(small), crossprod(tall), cor(tall), qr(tall),
  prcomp(tall)$x, gpu_lm_fit(tall, y), dist(points), fft(z), gpu_batch_matmul(batch, batch),
  gpu_batch_solve(batch)
)
for (code in others) {
  cat(sprintf("%9.2f ms  %s\n", median_ms(code, data, 3L), deparse1(code)))
}

cat("How many times as long base R takes, by order\n")
orders <- c(30, 100, 300, 1000)
small <- expression(product = a %*% a, solve = solve(a, b), det = det(a), chol = chol(s))
ratios <- vapply(setNames(orders, orders), function(order) {
  host <- list(a = matrix(runif(order^2), order), b = runif(order))
  host$s <- crossprod(host$a) + diag(order)
  device <- lapply(host, as_gpu)
  vapply(small, function(code) median_ms(code, host, 10L) / median_ms(code, device, 10L), 0)
}, double(length(small)))
print(signif(ratios, 2L))
