# Each call must give what it gives untraced, and wait only where its type depends on a value.
expect_traces <- function(calls, inputs, waits = 0) {
  for (call in as.list(calls)[-1L]) {
    f <- gpu_accelerate(as.function(list(call), list2env(inputs, parent = globalenv())))
    before <- gpu_stats()$waits
    result <- with_tracing(f())
    expect_identical(gpu_stats()$waits - before, waits, label = deparse1(call))
    result <- untraced(result)
    expected <- f()
    expect_identical(is_gpu(result), is_gpu(expected), label = deparse1(call))
    if (is_gpu(expected)) expect_identical(gpu_type(result), gpu_type(expected))
    expect_same(as_host(result), as_host(expected), deparse1(call), ulps = 4)
  }
}

traced_inputs <- function() {
  list(
    x = g(c(a = 1.5, b = -2, c = 4, d = 0.25)), f = g(c(1.5, 2, 3), "float"), i = g(c(3L, 1L, 2L)),
    gaps = g(c(1, NA, Inf, 3)), big = g(c(.Machine$integer.max, 5L))
  )
}

test_that("summaries and elements stay on the device, and come back plain", {
  expect_traces(quote(list(
    sum(x), sum(x, 2, f), sum(x > 0), prod(i), max(0, x), min(i), max(i, 2.5), range(x),
    range(gaps, finite = TRUE), sum(gaps), sum(gaps, NA, na.rm = TRUE), any(x > 3), all(x > 0, NA),
    mean(x), sd(x), var(x, x^2), var(gaps, x), anyNA(gaps), x[2], x["c"], x[[3]], f[1], x[9],
    as_host(f), as.numeric(sum(x)), head(x, 2)
  )), traced_inputs())
})

test_that("what is made of plain values alone is plain, and leaves a float a float", {
  expect_traces(quote(list(
    exp(sum(x)) + 1:3, c(sum(x), 2), sapply(1:3, function(k) sum(x^k)), matrix(max(x), 2, 2),
    f / sum(f), pmax(f, mean(f)), pmin(mean(f), f), x - mean(x), sum(x) + gpu_vector("double", 2),
    sum(x) * gpu_seq(1, 3), as_gpu(sum(x)), `[<-`(f, 2, sum(x)),
    local({
      out <- numeric(3)
      out[2] <- sum(x)
      out
    }),
    local({
      out <- c(a = 1, b = 2)
      out[["b"]] <- x[[1]]
      out
    })
  )), traced_inputs())
})

test_that("a summary of integers waits to learn its type", {
  expect_traces(quote(list(sum(i), sum(big), max(i, na.rm = TRUE))), traced_inputs(), waits = 1)
})

test_that("an error ends the trace", {
  expect_error(with_tracing(stop("no")), "no")
  expect_false(is_gpu(sum(g(1:3))))
})
