skip_if_not_installed("Matrix")

test_that("collection and gpu_free() release both layouts", {
  host <- random_sparse(90, 70)
  local_limit("1GB")
  x <- as_gpu(host)
  gpu_eval(rowSums(x))
  rm(x)
  gpu_gc()
  expect_identical(gpu_memory()$outstanding, 0)

  x <- as_gpu(host)
  sums <- as_host(rowSums(x))
  others <- list(t(x), x * 2)
  gpu_free(x)
  expect_error(rowSums(x), class = "gpuvec_error_freed")
  expect_identical(as_host(colSums(others[[1L]])), sums)
  expect_identical(as_host(others[[2L]]), host * 2)
  lapply(others, gpu_free)
  gpu_gc()
  expect_identical(gpu_memory()$outstanding, 0)
})

test_that("a matrix that is larger than the device gives the same bits in tiles", {
  host <- cbind(random_sparse(150, 100, 12000), Matrix::Matrix(0, 150, 500, sparse = TRUE))
  # The worker has no Matrix, which would make each collection slow.
  result <- in_new_process(data = list(x = as_gpu(host)), {
    v <- sin(1:600)
    calls <- alist(
      colSums(x), rowMeans(x^2), x %*% v, crossprod(x, matrix(cos(1:450), 150)), sum(x > 0),
      apply(x, 2, var), colSums(t(t(x) * v)), x[c(5, 2), 1:9],
      x[-1, c(TRUE, FALSE)], cbind(x, x), drop0(x, 1), x[, 1:9] - x[, 9:1],
      crossprod(x[1:9, 1:20]), wide = x %*% matrix(sin(1:3000), 600)
    )
    arrays <- function(x) if (isS4(x)) gpuvec:::own_arrays(x) else list(x)
    run <- function(x) {
      lapply(calls, function(call) lapply(arrays(eval(call, list(x = x))), as_host))
    }
    saved <- serialize(x, NULL)
    expected <- run(x)
    gpu_free(x)
    gpu_limit(8e4)
    list(expected = expected, actual = run(unserialize(saved)))
  })
  expect_gt(12 * length(host@x), 8e4)
  is_wide <- names(result$value$actual) == "wide"
  expect_identical(result$value$actual[!is_wide], result$value$expected[!is_wide])
  # That dense operand is divided too, and a GPU's order of sums follows from its width.
  expected <- as_dense(host %*% matrix(sin(1:3000), 600))
  expect_equal(result$value$actual$wide[[1L]], expected, tolerance = 1e-14)
})

test_that("a fault or an interrupt leaves no half-made layout", {
  host <- random_sparse(9, 7)
  work <- function(x) as_host(x %*% diag(7) + rowSums(x))
  expected <- work(as_gpu(host))
  for (kind in c("error", "interrupt")) {
    for (site in 1:200) {
      x <- as_gpu(host)
      .Call(wrap__inject_fault, site, kind)
      tryCatch(work(x), gpuvec_error = identity, interrupt = identity)
      if (.Call(wrap__inject_fault, 0, kind)) break
      expect_identical(work(x), expected)
    }
    expect_true(site > 10L && site < 200L)
  }
})

test_that("arrays that were damaged on the device make no kernel read out of bounds", {
  x <- as_gpu(random_sparse(90, 70, 3000))
  count <- entry_count(x)
  damaged <- list(
    with_slots(x, indices = x@indices * 100000L), with_slots(x, indices = -x@indices),
    with_slots(x, bounds = rev(x@bounds)), with_slots(x, bounds = x@bounds * 1e9),
    with_slots(x, bounds = x@bounds * NA), with_slots(x, bounds = x@bounds - count / 2)
  )
  for (x in damaged) {
    for (width in c(1, 3)) expect_length(as_host(crossprod(x, matrix(1, 90, width))), 70 * width)
  }
  expect_error(crossprod(with_slots(x, indices = x@indices[-1]), diag(90)), "do not fit together")
})
