# A single-cell pipeline: normalise, choose 2,000 variable genes, 50 components, 20 neighbours, and
# k-means. The counts are simulated, with 20,000 genes and 400 entries to a cell.
#
#   Rscript inst/bench/cells.R [CELLS] [HOST_CELLS]
#
# The device takes CELLS (500,000 by default). Both it and the host then take HOST_CELLS (20,000);
# the host uses Matrix, irlba and FNN, and is left out without them.

library(gpuvec, warn.conflicts = FALSE)
library(Matrix, warn.conflicts = FALSE)
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
timing <- new.env()
sys.source(file.path(dirname(script), "timing.R"), timing)

given <- as.numeric(commandArgs(trailingOnly = TRUE))
sizes <- replace(c(5e5, 2e4), seq_along(given), given)
types <- 30

# A cell has one gene from each set of 50, mostly of the first few. In a quarter of the sets, its
# type favours others.
simulate <- gpu_accelerate(function(cells) {
  set.seed(1L)
  shifts <- as_gpu(10 * sample(4, 400 * types, TRUE) * (runif(400 * types) < 0.25))
  entry <- gpu_seq(0, 400 * cells - 1) + 0
  genes <- entry %% 400 * 50 + 1 +
    (floor(50 * gpu_runif(400 * cells)^3) + shifts[entry %% (400 * types) + 1]) %% 50
  counts <- 1 + gpu_rgeom(400 * cells, 0.5)
  gpu_sync(sparseMatrix(genes, p = 400 * 0:cells, x = counts, dims = c(20000, cells)))
})

# Each step assigns its result. Both sides stop the decomposition at irlba's usual tolerance.
on_device <- alist(
  normalise = x <- log1p(counts %*% Diagonal(x = 1e4 / colSums(counts))),
  variable_genes = {
    spread <- rowMeans(x^2) - rowMeans(x)^2
    chosen <- t(x[sort(order(spread, decreasing = TRUE)[1:2000]), ])
  },
  components = {
    parts <- gpu_svds(chosen, 50, center = TRUE, tol = 1e-5)
    scores <- sweep(parts$u, 2, parts$d, "*")
  },
  neighbours = near <- gpu_knn(scores, 20)$index,
  k_means = clusters <- kmeans(scores, scores[seq_len(types), ], 100, algorithm = "Lloyd")$cluster
)

on_host <- replace(on_device, c("components", "neighbours"), alist(
  {
    parts <- irlba::irlba(chosen, 50, center = colMeans(chosen), tol = 1e-5)
    scores <- sweep(parts$u, 2, parts$d, "*")
  },
  near <- FNN::get.knn(scores, 20, "brute")$nn.index
))

# The seconds of each step, and figures that both sides should agree on.
run <- function(steps, counts) {
  data <- list2env(list(counts = counts), parent = globalenv())
  seconds <- vapply(steps, function(step) {
    code <- if (is_gpu(counts)) bquote(gpu_sync(with_gpu(.(step)))) else step
    timing$elapsed_ms(eval(code, data)) / 1000
  }, 0)
  clusters <- as_host(data$clusters)
  agreement <- mean(clusters[as_host(data$near)] == clusters)
  c(seconds, total = sum(seconds), last_value = as_host(data$parts$d)[50L], agreement = agreement)
}

# The first run compiles the kernels, and the second starts from a matrix with one layout again.
run_device <- function(counts) {
  run(on_device, as_gpu(counts))
  run(on_device, as_gpu(counts))
}

report <- function(side, cells, figures) {
  cat(sprintf("%s, %.0f cells\n", side, cells))
  cat(sprintf("  %-15s %9.3f\n", names(figures), figures), sep = "")
}

cat(gpu_devices()$model[1L], "\n")
report("gpuvec", sizes[1L], run_device(simulate(sizes[1L])))
if (all(vapply(c("irlba", "FNN"), requireNamespace, NA, quietly = TRUE))) {
  counts <- simulate(sizes[2L])
  report("gpuvec", sizes[2L], run_device(counts))
  report("host", sizes[2L], run(on_host, as_host(counts)))
}
