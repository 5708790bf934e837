# The nearest neighbours of normal points, by gpu_knn() and by PyTorch's cdist and topk.
#
#   Rscript inst/bench/neighbours.R [points] [columns] [k] [--alone]
#
# The default is 20 neighbours of 200,000 points in 50 columns. Unless --alone, this needs a python3
# that has PyTorch. Both sides print the sum of their distances and the mean of their row numbers.

library(gpuvec, warn.conflicts = FALSE)
options(gpuvec.fallback = "error")
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
timing <- new.env()
sys.source(file.path(dirname(script), "timing.R"), timing)

arguments <- commandArgs(trailingOnly = TRUE)
given <- as.numeric(setdiff(arguments, "--alone"))
sizes <- replace(c(2e5, 50, 20), seq_along(given), given)

set.seed(1)
x <- gpu_eval(gpu_matrix(gpu_rnorm(prod(sizes[1:2])), sizes[1L], sizes[2L]))
cat(sprintf("%s, %.0f of %.0f x %.0f\n", gpu_devices()$model[1L], sizes[3L], sizes[1L], sizes[2L]))
for (type in c("double", "float")) {
  data <- list(points = gpu_eval(as_gpu(x, type)), k = sizes[3L])
  near <- gpu_knn(data$points, data$k)
  ms <- timing$median_ms(quote(gpu_knn(points, k)$index), data, 3L)
  cat(sprintf(
    "gpuvec  %-6s %8.1f ms; checks %.10g %.10g\n", type, ms, sum(near$distance), mean(near$index)
  ))
}

if (!"--alone" %in% arguments) {
  file <- tempfile()
  writeBin(as.vector(t(x)), file)
  peer <- file.path(dirname(script), "peers", "neighbours.py")
  system2("python3", c(shQuote(c(peer, file)), sprintf("%.0f", sizes[2:3])))
}
