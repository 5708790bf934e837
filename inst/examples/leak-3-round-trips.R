# Uploads, computes and downloads 100,000 times. The host's memory stays flat too.

library(gpuvec, warn.conflicts = FALSE)

resident_bytes <- function() {
  # R finalizes an object in one collection and frees it in the next, and it gives emptied pages
  # back later still. Fewer would measure how much garbage the loop happened to end with.
  for (collection in 1:3) gpu_gc()
  line <- grep("^VmRSS", readLines("/proc/self/status"), value = TRUE)
  1024 * as.numeric(gsub("[^0-9]", "", line))
}

host <- runif(1000)
resident <- numeric(5)
for (batch in 1:5) {
  for (i in 1:20000) {
    result <- as_host(gpu_eval(as_gpu(host) * i + 1))
  }
  resident[batch] <- resident_bytes()
}
cat("Resident MB after each 20,000:", round(resident / 1e6, 1), "\n")
print(gpu_memory())
