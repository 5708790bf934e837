test_that("values, type and attributes survive serialize(), which is no fallback", {
  for (type in types) {
    x <- g(structure(matrix(edge_values[[type]]), unit = "m"), type)
    for (saved in list(x, x + x)) {
      restored <- unserialize(serialize(saved, NULL))
      expect_identical(gpu_type(restored), gpu_type(saved))
      expect_identical(as_host(restored), as_host(saved))
      expect_identical(as_host(-restored), as_host(-saved))
    }
  }
})

test_that("a restored array is uploaded once", {
  x <- unserialize(serialize(g(c(1, 2)), NULL))
  expect_identical(cost_of(c(sum(x), sum(x)))$bytes_to_device, 16)
})

test_that("a restored array gives up its host copy when it is uploaded or freed", {
  saved <- serialize(g(numeric(2e6)), NULL)
  heap <- function() gc()["Vcells", "used"] * 8
  for (use in list(sum, gpu_free)) {
    x <- unserialize(saved)
    before <- heap()
    use(x)
    expect_gt(before - heap(), 15e6)
  }
})

test_that("a new process reads a file without starting a device", {
  file <- withr::local_tempfile()
  saveRDS(g(c(a = 1, b = NA), "float") * 2, file)
  result <- in_new_process(
    list(class(x <- readRDS(file)), gpuvec::as_host(x)),
    GPUVEC_DEVICE = "none such", data = list(file = file), attach = FALSE
  )
  expect_identical(result$value, list(c("gpuvec", "double", "numeric"), c(a = 2, b = NA)))
})

test_that("a workspace of stored, pending, spilled and freed arrays opens with or without a GPU", {
  file <- withr::local_tempfile()
  in_new_process(data = list(file = file), {
    evalq(envir = globalenv(), {
      gpu_limit(1000)
      spilled <- as_gpu(matrix(1:200, 2), "float")
      stored <- as_gpu(c(a = TRUE, b = NA, rep(FALSE, 198)))
      pending <- !stored
      freed <- as_gpu(1)
      gpu_free(freed)
    })
    stopifnot(gpu_memory()$spilled == 800)
    save.image(file)
  })
  for (visible in c(Sys.getenv("CUDA_VISIBLE_DEVICES", "0"), "-1")) {
    withr::local_envvar(CUDA_VISIBLE_DEVICES = visible)
    result <- in_new_process(data = list(file = file), GPUVEC_DEVICE = "auto", {
      load(file)
      list(
        gpu_type(spilled), as_host(spilled + 1), as_host(stored), as_host(pending),
        tryCatch(freed + 1, gpuvec_error_freed = function(error) "freed")
      )
    })
    flags <- c(a = TRUE, b = NA, rep(FALSE, 198))
    expect_identical(result$value, list("float", matrix(1:200, 2) + 1, flags, !flags, "freed"))
  }
})

test_that("without the package, a reader gets a warning and an empty vector", {
  text <- gsub("gpuvec\n", "absent\n", rawToChar(serialize(g(c(7, 8)), NULL, ascii = TRUE)))
  result <- outcome(unserialize(charToRaw(text)))
  expect_identical(list(result$warned, length(result$value)), list(TRUE, 0L))
})

test_that("arrays pass to and from callr", {
  result <- in_new_process(x * 2, data = list(x = g(c(a = 1, b = NA), "float") + 1))
  expect_identical(
    list(gpu_type(result$value), as_host(result$value)), list("float", c(a = 4, b = NA))
  )
})

test_that("a freed array saves as one that is an error to use", {
  x <- g(1:3)
  gpu_free(x)
  restored <- unserialize(serialize(x, NULL))
  expect_length(restored, 3L)
  expect_error(sum(restored), class = "gpuvec_error_freed")
})

test_that("a file of format 1 opens whole", {
  saved <- readRDS(test_path("fixtures", "format-1.rds"))
  expect_identical(
    vapply(saved, gpu_type, ""),
    c(a = "double", b = "float", c = "integer", d = "logical", e = "double")
  )
  expect_same(saved$a, c(x = 1.5, y = NA, z = NaN))
  expect_same(saved$b, to_float(matrix(c(0.1, NA, Inf, 4), 2, dimnames = list(NULL, c("u", "v")))))
  expect_same(saved$c, c(1L, NA))
  expect_same(saved$d, c(TRUE, NA, FALSE))
  expect_error(as_host(saved$e), class = "gpuvec_error_freed")
})

test_that("a newer or damaged state is a clear error", {
  text <- rawToChar(serialize(g(c(7, 8)), NULL, ascii = TRUE))
  read_with <- function(from, to) unserialize(charToRaw(sub(from, to, text, fixed = TRUE)))
  expect_error(
    read_with("\n19\n4\n13\n1\n1\n", "\n19\n4\n13\n1\n2\n"), "format 2", class = "gpuvec_error"
  )
  expect_error(
    read_with("double\n14\n1\n2\n", "double\n14\n1\n3\n"), "damaged", class = "gpuvec_error"
  )
  expect_error(read_with("double\n14", "triple\n14"), "damaged", class = "gpuvec_error")
})

test_that("arrays pass to and from a cluster", {
  cluster <- parallel::makeCluster(1L)
  withr::defer(parallel::stopCluster(cluster))
  parallel::clusterCall(cluster, eval, bquote(.libPaths(.(.libPaths()))))
  work <- function(i) gpuvec::as_gpu(1:3) * i
  environment(work) <- globalenv()
  expect_identical(parallel::parLapply(cluster, list(g(1:3) * 2L), sum), list(12L))
  expect_identical(
    lapply(parallel::parLapply(cluster, 1:2, work), as_host), list(1:3, c(2L, 4L, 6L))
  )
})
