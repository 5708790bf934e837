# Overwrites one variable with a kernel's result in a loop. The old results are released.

library(gpuvec, warn.conflicts = FALSE)

gpu_limit(min(gpu_limit(), 1e9))
x <- as_gpu(numeric(gpu_limit() / 8 / 10))
for (i in 1:1000) {
  x <- gpu_eval(x + 1)
}
print(gpu_memory())
