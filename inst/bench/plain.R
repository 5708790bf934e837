# What attaching gpuvec adds to a call on plain R objects, in microseconds.
#
#   Rscript inst/bench/plain.R

library(gpuvec, warn.conflicts = FALSE)

inputs <- list(x = c(3, 1, 2), m = diag(3))
calls <- alist(
  x %in% 1, match(1, x), order(x), pmin(x, 2), ifelse(x > 1, x, 0), pnorm(x), dgamma(x, 2),
  which(x > 1), which.max(x), sd(x), rank(x), rowSums(m), diag(m), apply(m, 1, sum), m %*% m
)

microseconds <- function(call, home, runs = 20000L) {
  loop <- as.function(
    list(bquote(for (run in seq_len(.(runs))) .(call))), list2env(inputs, NULL, home)
  )
  loop <- compiler::cmpfun(loop)
  1e6 / runs * median(replicate(5L, system.time(loop(), gcFirst = FALSE)[["elapsed"]]))
}

original <- vapply(calls, microseconds, 0, asNamespace("stats"))
attached <- vapply(calls, microseconds, 0, globalenv())
times <- data.frame(original, added = attached - original, row.names = vapply(calls, deparse1, ""))
print(round(times, 1L))
