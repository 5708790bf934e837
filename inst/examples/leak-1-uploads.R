# Uploads a large vector again and again, dropping each, until far more has gone than would fit.

library(gpuvec, warn.conflicts = FALSE)

gpu_limit(min(gpu_limit(), 1e9))
host <- runif(gpu_limit() / 8 / 10)
for (i in 1:100) {
  total <- sum(as_gpu(host))
}
print(gpu_memory())
