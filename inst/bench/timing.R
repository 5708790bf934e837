# What the benchmarks share: how an expression is timed, and how a Python peer is asked.

# Median wall time of one evaluation with a synchronise, after as many warm-up runs.
median_ms <- function(code, data, runs) {
  run <- as.function(list(bquote(gpuvec::gpu_sync(.(code)))), list2env(data))
  times <- vapply(seq_len(2L * runs), function(index) {
    start <- unclass(Sys.time())
    run()
    unclass(Sys.time()) - start
  }, 0)
  1000 * median(tail(times, runs))
}

# Runs a script of this folder, which prints CSV.
peer_times <- function(name, ...) {
  script <- system.file("bench", name, package = "gpuvec", mustWork = TRUE)
  output <- system2("python3", c(shQuote(script), sprintf("%.0f", c(...))), stdout = TRUE)
  stopifnot("the Python peer did not run" = is.null(attr(output, "status")))
  read.csv(text = output)
}
