# Runs one of the example scripts under a limit, and returns the variables that it leaves.
run_example <- function(name, limit) {
  script <- system.file("examples", name, package = "gpuvec", mustWork = TRUE)
  data <- list(script = script)
  result <- in_new_process(GPUVEC_MEMORY_LIMIT = limit, data = data, attach = FALSE, {
    options(gpuvec.spill = FALSE)
    left <- new.env()
    left$output <- capture.output(source(script, left))
    left$final <- gpuvec::gpu_memory()
    eapply(left, function(value) if (gpuvec::is_gpu(value)) range(value) else value)
  })
  expect_identical(result$stderr, character())
  expect_match(result$value$output, "^outstanding", all = FALSE)
  result$value
}

test_that("uploads that are dropped never fill the device", {
  left <- run_example("leak-1-uploads.R", "50MB")
  expect_equal(left$total, sum(left$host))
  expect_lte(left$final$peak, 50e6)
})

test_that("a variable that is overwritten releases its old values", {
  left <- run_example("leak-2-overwrite.R", "20MB")
  expect_identical(left$x, c(1000, 1000))
  expect_lte(left$final$peak, 20e6)
})

test_that("100,000 round trips leave the host's memory flat", {
  left <- run_example("leak-3-round-trips.R", "")
  expect_identical(left$result, left$host * 20000L + 1)
  # Losing 100 bytes a trip would exceed this.
  expect_lt(left$resident[5L] - left$resident[2L], 6e6)
  expect_identical(left$final$outstanding, 0)
})

test_that("loading and unloading 20 times leaks nothing, and old arrays live on", {
  left <- run_example("leak-4-reload.R", "")
  expect_identical(list(left$total, left$survivor), list(6e6, c(1, 3)))
  expect_identical(left$final$outstanding, 24)
})

test_that("buffers of growing size do not fragment the device", {
  left <- run_example("leak-5-growing.R", "200MB")
  expect_identical(left$front, c(1L, 20000000L))
  expect_lte(left$final$outstanding + left$final$cached, 200e6 + 2^26)
})

test_that("arrays that outlive the library itself crash nothing, at a collection or at exit", {
  result <- in_new_process({
    kept <<- as_gpu(1:3) + 1L
    dropped <- gpu_eval(kept * 2L)
    path <- system.file(package = "gpuvec")
    unloadNamespace("gpuvec")
    library.dynam.unload("gpuvec", path)
    rm(dropped)
    gc()
    library(gpuvec, warn.conflicts = FALSE)
    alive <<- gpu_eval(as_gpu(4:6) * 2L)
    list(sum(alive), tryCatch(sum(kept), error = function(error) "error"))
  })
  expect_identical(result$value[[1L]], 30L)
  # Whether R still knows the old array's class depends on its version.
  expect_true(list(result$value[[2L]]) %in% list(9L, "error"))
  expect_identical(result$stderr, character())
})
