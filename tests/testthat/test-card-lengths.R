# This takes most of the card, so nothing else may use it meanwhile.

test_that("lengths beyond 32 bits are exact", {
  skip_unless_gpu()
  for (n in c(2^31 + 5, 2^32 + 5)) {
    skip_if(gpu_limit() < 12 * n + 1e9, "needs a GPU of 53 GB")
    x <- g(seq_len(n))
    expect_identical(length(x), n)
    expect_identical(
      c(sum(x > 0), max(x), mean(x), x[n], x[[2^31 + 1]]), c(n, n, (n + 1) / 2, n, 2^31 + 1)
    )
    expect_identical(tail(x + 1, 2), c(n, n + 1))
    expect_identical(sum(suppressWarnings(x %% 7 != g(c(1:6, 0)))), 0L)
    last <- gpu_eval(x > n - 2)
    expect_identical(c(sum(last), tail(last, 3)), c(2L, 0L, 1L, 1L))
    expect_same(last %*% x, matrix(2 * n - 1))
    rm(x, last)
    gpu_gc()
  }
})
