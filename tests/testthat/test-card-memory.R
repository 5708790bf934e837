# These take the whole card, so nothing else may use it meanwhile.

# The result of an assignment has no recipe, and so keeps its memory.
adding <- quote(function(x, i) `[<-`(x + i, 1L, value = x[[1L]] + i))

test_that("the main job runs, and gives its memory back to the driver", {
  skip_unless_gpu()
  for (limit in c("", "4GB")) {
    result <- in_new_process(GPUVEC_MEMORY_LIMIT = limit, {
      free <- function() subset(gpu_devices(), device == name)$free
      name <- gpu_device()
      before <- free()
      x <- as_gpu(runif(1e8))
      for (i in 1:2000) {
        y <- gpu_eval(sqrt(x * x + i) * exp(-x))
        s <- sum((y - x)^2)
      }
      during <- gpu_memory()
      host <- as_host(x)
      rm(x, y)
      gpu_gc()
      expected <- sum((sqrt(host * host + 2000) * exp(-host) - host)^2)
      list(
        s = s, expected = expected, during = during, after = gpu_memory(), lost = before - free()
      )
    })$value
    expect_equal(result$s, result$expected, tolerance = 1e-14)
    expect_lte(result$during$peak, 4e9)
    expect_identical(result$after[c("outstanding", "cached")], list(outstanding = 0, cached = 0))
    expect_lt(result$lost, 64e6)
  }
})

test_that("when the driver refuses, arrays, kernels and the libraries all make room", {
  skip_unless_gpu()
  result <- in_new_process(data = list(adding = adding), {
    options(gpuvec.spill = FALSE)
    plus <- eval(adding)
    small <- as_gpu(matrix(c(1, 2, 3, 4), 2))
    # Large enough to need cuSOLVER.
    large <- as_gpu(diag(100) + 1)
    # Fills the card to the last megabyte with arrays, which are garbage once this returns.
    fill <- function() {
      held <- list()
      for (n in c(1e8, 4e6, 1e5)) {
        x <- tryCatch(as_gpu(seq_len(n)), gpuvec_error_oom = function(error) NULL)
        while (!is.null(x)) {
          held <- c(held, list(x))
          x <- tryCatch(plus(x, 1L), gpuvec_error_oom = function(error) NULL)
        }
      }
      gpu_memory()$outstanding / gpu_limit()
    }
    list(
      fill(), as_host(small %*% small), fill(), sum(gamma(small)), fill(),
      max(as_gpu(seq_len(1e8))), fill(), as_host(solve(large)), fill(), as_host(fft(small))
    )
  })
  expect_gt(min(unlist(result$value[c(1L, 3L, 5L, 7L, 9L)])), 0.9)
  expect_identical(result$value[c(2L, 4L, 6L)], list(matrix(c(7, 10, 15, 22), 2), 10, 100000000L))
  expect_equal(result$value[c(8L, 10L)], list(solve(diag(100) + 1), fft(matrix(1:4, 2))))
  expect_identical(result$stderr, character())
})

test_that("reloading does not drift, and another library keeps its memory and settings", {
  skip_unless_gpu()
  data <- list(
    neighbour = local_shared_library(test_path("fixtures", "neighbour.c"), "neighbour.so"),
    script = system.file("examples", "leak-4-reload.R", package = "gpuvec")
  )
  result <- in_new_process(data = data, attach = FALSE, {
    dyn.load(neighbour)
    failed <- .C("neighbour_start", 1L)[[1L]]
    source(script)
    list(failed, .C("neighbour_check", 1L)[[1L]], diff(range(free)))
  })
  expect_identical(result$value, list(0L, 0L, 0))
})

test_that("with another process holding 90% of the card, the loop runs and leaves it room", {
  skip_unless_gpu()
  other <- callr::r_session$new()
  withr::defer(other$close())
  other$run(function(name, adding) {
    gpuvec::gpu_device(name)
    x <- gpuvec::as_gpu(seq_len(gpuvec::gpu_limit() / 400))
    assign("held", lapply(1:89, eval(adding), x = x), globalenv())
    NULL
  }, list(gpu_device(), adding))
  result <- in_new_process({
    name <- gpu_device()
    free <- subset(gpu_devices(), device == name)$free
    x <- as_gpu(rep(1, free / 8 / 20))
    for (i in 1:500) y <- gpu_eval(x * i)
    c(free = free, share = free / gpu_limit(), last = max(y), peak = gpu_memory()$peak)
  })$value
  expect_lt(result[["share"]], 0.1)
  expect_identical(result[["last"]], 500)
  expect_lt(result[["peak"]], 0.7 * result[["free"]])
})

test_that("when the driver refuses, arrays spill and come back", {
  skip_unless_gpu()
  result <- in_new_process(data = list(adding = adding), {
    x <- as_gpu(seq_len(2.5e8))
    count <- ceiling(gpu_limit() / 1e9) + 3
    held <- lapply(seq_len(count), eval(adding), x = x)
    list(gpu_memory()$spilled, vapply(held[c(1:3, count)], min, 0L) - c(1:3, count))
  })$value
  expect_gte(result[[1L]], 4e9)
  expect_identical(result[[2L]], c(1, 1, 1, 1))
})
