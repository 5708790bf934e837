# Loads, uses and unloads the package 20 times. There is one context and one pool throughout, so the
# device's free memory does not drift, and an array from the first round still works in the last.

free <- numeric(20)
for (round in 1:20) {
  library(gpuvec, warn.conflicts = FALSE)
  if (round == 1) {
    survivor <- as_gpu(c(1, 2, 3))
  }
  total <- sum(gpu_eval(as_gpu(rep(1, 3e6)) * survivor))
  gpu_gc()
  devices <- gpu_devices()
  free[round] <- devices$free[devices$device == gpu_device()]
  memory <- capture.output(print(gpu_memory()))
  unloadNamespace("gpuvec")
}
cat("Free MB in the first and last rounds:", round(free[c(1, 20)] / 1e6), "\n")
writeLines(memory)
