# Launches every kind of kernel, at lengths that leave a partial pack and a partial block, for
# compute-sanitizer to watch.

library(gpuvec, warn.conflicts = FALSE)
options(gpuvec.fallback = "error")
invisible(gpu_device("cuda"))

for (type in c("integer", "float", "double")) {
  for (n in c(1, 1027, 70001)) {
    x <- as_gpu(c(seq_len(n - 1), NA), type)
    short <- as_gpu(seq_len(min(n, 3)))
    chain <- function() suppressWarnings(x * x + short - as_gpu(2L))
    gpu_sync(chain(), is.na(x), as_gpu(x, "logical"))
    # Streamed, whole and from an unaligned start.
    stopifnot(identical(tail(chain(), 2), tail(as_host(chain()), 2)))
    stopifnot(is.na(c(sum(chain()), prod(x), max(x), var(x))))
  }
  for (shape in list(c(33, 65), c(2, 1001))) {
    m <- as_gpu(matrix(c(NA, seq_len(prod(shape) - 1)), shape[1L]), type)
    gpu_sync(t(m), crossprod(m), m %*% t(m), tcrossprod(m, m + 1L))
  }
  gpu_sync(gamma(x) + round(x / 7, 2)^x %% 3, as_gpu(matrix(0, 5, 0), type) %*% matrix(TRUE, 0, 7))
}
# Floats summed from doubles, where a pack of the input is 32 bytes.
stopifnot(sum(as_gpu(as_gpu(c(1, 2, 3, 4, 5)), "float")) == 15)
cat(gpu_stats()$launches, "launches\n")
