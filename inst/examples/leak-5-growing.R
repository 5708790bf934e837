# Swaps two buffers of growing size, up to 40% of the limit each. No block that is freed fits the
# next request, and yet nothing fails for fragmentation.

library(gpuvec, warn.conflicts = FALSE)

# Spilling would hide a failure.
options(gpuvec.spill = FALSE)
gpu_limit(min(gpu_limit(), 4e9))
front <- back <- NULL
for (n in round(seq(0.01, 0.4, length.out = 40) * gpu_limit() / 4)) {
  back <- front
  front <- NULL
  front <- as_gpu(seq_len(n))
}
print(gpu_memory())
