# What automatic collection costs. Each scenario runs in an R process of its own.
#
#   Rscript inst/bench/collection.R
#
# Needs an idle GPU of at least 16 GB, and Matrix.

library(gpuvec, warn.conflicts = FALSE)

# Runs `step` and reports on the time, the collections and the most memory held.
measure <- function(steps, step) {
  counts <- function() unlist(gpu_memory()[c("gc_minor", "gc_full", "gc_forced")])
  seconds <- function() unlist(gpu_memory()[c("gc_seconds", "gc_forced_seconds")])
  before <- c(counts(), seconds())
  elapsed <- system.time(gcFirst = FALSE, {
    for (i in seq_len(steps)) step(i)
    gpu_sync()
  })[["elapsed"]]
  spent <- as.list(c(counts(), seconds()) - before)
  data.frame(
    seconds = round(elapsed, 3),
    early = spent$gc_minor + spent$gc_full - spent$gc_forced,
    early_percent = round(100 * (spent$gc_seconds - spent$gc_forced_seconds) / elapsed, 1),
    forced = spent$gc_forced,
    forced_percent = round(100 * spent$gc_forced_seconds / elapsed, 1),
    peak_gb = round(gpu_memory()$peak / 1e9, 1)
  )
}

# An input of `bytes`, with the kernels of the steps below compiled.
input <- function(bytes) {
  x <- as_gpu(runif(bytes / 8))
  sum(gpu_sync(x * 0.5))
  x
}

make_and_drop <- function(by_hand) {
  loadNamespace("Matrix")
  x <- input(8e8)
  y <- gpu_eval(x * 0.5)
  measure(2000, function(i) {
    if (by_hand) gpu_free(y)
    y <<- gpu_eval(x * as.double(i))
  })
}

# Each step waits for its sum, so no collection can hide behind the device's work.
churn <- function(bytes, steps) {
  x <- input(bytes)
  measure(steps, function(i) sum(gpu_eval(x * as.double(i))))
}

scenarios <- list(
  "800 MB a step, gpu_free()" = function() make_and_drop(by_hand = TRUE),
  "800 MB a step, collected" = function() make_and_drop(by_hand = FALSE),
  "2 MB a step" = function() churn(2e6, 1e5),
  "20 MB a step" = function() churn(2e7, 1e5),
  "20 MB a step, and 1 ms of other work" = function() {
    x <- input(2e7)
    measure(5000, function(i) c(sum(gpu_eval(x * as.double(i))), Sys.sleep(0.001)))
  },
  "20 MB a step, 3 million strings" = function() {
    assign("strings", paste0("s", seq_len(3e6)), globalenv())
    churn(2e7, 1e5)
  },
  "20 MB a step, 90% of the limit live" = function() {
    x <- input(gpu_limit() / 100)
    assign("live", lapply(1:90, function(i) gpu_sync(x * as.double(i))), globalenv())
    gpu_free(x)
    churn(2e7, 1e5)
  },
  "0.1 MB a step, all kept" = function() {
    x <- input(1e5)
    kept <- vector("list", 1e5)
    measure(1e5, function(i) sum(kept[[i]] <<- gpu_eval(x * as.double(i))))
  }
)

chosen <- as.integer(commandArgs(trailingOnly = TRUE))
if (length(chosen) == 1L) {
  gpu_device("cuda")
  write.csv(scenarios[[chosen]](), row.names = FALSE)
} else {
  script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
  run <- function(index) {
    read.csv(text = system2(file.path(R.home("bin"), "Rscript"), c(shQuote(script), index), TRUE))
  }
  # The first two are compared closely, so each is the median of three runs, taken in turn.
  pairs <- lapply(rep(1:2, 3), run)
  medians <- lapply(split(pairs, rep(1:2, 3)), function(runs) {
    runs[[order(vapply(runs, `[[`, 0, "seconds"))[2L]]]
  })
  results <- do.call(rbind, c(medians, lapply(seq_along(scenarios)[-(1:2)], run)))
  cat(gpu_devices()$model[1L], "\n")
  options(width = 120)
  print(`rownames<-`(results, names(scenarios)))
}
