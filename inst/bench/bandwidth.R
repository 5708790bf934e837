# How close fused kernels come to the card's copy bandwidth, with CuPy timed beside them.
#
#   Rscript inst/bench/bandwidth.R [elements]
#
# Needs a GPU, and a python3 that has CuPy. Each time is the median wall time of one evaluation with
# a synchronise, after as many warm-up runs. Results are left to the collector, as a user would.

library(gpuvec, warn.conflicts = FALSE)
invisible(gpu_device("cuda"))
source(system.file("bench", "timing.R", package = "gpuvec", mustWork = TRUE))

arguments <- commandArgs(trailingOnly = TRUE)
n <- if (length(arguments) > 0L) as.numeric(arguments[1L]) else 1e8
runs <- 200L

# `arrays` is the fewest arrays that a workload must read or write.
workloads <- list(
  axpy = list(arrays = 3, code = quote(2.5 * x + y)),
  chain = list(arrays = 4, code = quote(sqrt(x * x + y * y) * exp(-z) + 1)),
  sum = list(arrays = 1, code = quote(sum(x))),
  sqdist = list(arrays = 2, code = quote(sum((x - y)^2)))
)

host <- list(x = runif(n), y = runif(n), z = runif(n))
device <- lapply(host, as_gpu)
own <- vapply(workloads, function(workload) {
  error <- max(abs(as_host(eval(workload$code, device)) / eval(workload$code, host) - 1))
  stopifnot("the result differs from base R's" = error < 1e-14)
  median_ms(workload$code, device, runs)
}, 0)
rm(device)
gpu_gc()

peer <- unlist(peer_times("bandwidth_cupy.py", n, runs))

terabytes_per_second <- function(arrays, ms) arrays * 8 * n / ms / 1e9
copy <- terabytes_per_second(2, peer[["copy"]])
reached <- terabytes_per_second(vapply(workloads, `[[`, 0, "arrays"), own)

cat(
  sprintf(
    "%s, %.0f doubles; a device-to-device copy moves %.2f TB/s\n", gpu_devices()$model[1L], n, copy
  )
)
print(data.frame(
  gpuvec_ms = round(own, 3L),
  tb_per_s = round(reached, 2L),
  percent_of_copy = round(100 * reached / copy),
  cupy_ms = round(peer[names(workloads)], 3L)
))
