# These take from 17 to 53 GB, so nothing else may use the card meanwhile. tools/gpu-check runs them
# only with --large.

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

test_that("so are subscripts, scans, margins and counts", {
  skip_unless_gpu()
  for (n in c(2^31 + 8, 2^32 + 8)) {
    skip_if(gpu_limit() < 12 * n + 1e9, "needs a GPU of 53 GB")
    x <- gpu_seq(1, n)
    expect_same(
      c(x[c(n, 1, 2^31 + 1)], rev(x)[1:2], x[x > n - 2]), c(n, 1, 2^31 + 1, n, n - 1, n - 1, n)
    )
    # Either side of the size up to which positions are worked out in 32 bits.
    for (cols in c(2^29, 2^29 + 1, n / 4)) {
      block <- `dim<-`(x[seq_len(4 * cols)], c(4, cols))[2:3, ]
      expect_identical(c(sum(block %% 4 == g(2:3)), max(block)), c(2 * cols, 4 * cols - 1))
    }
    expect_same(which(x %% 2^31 == 1), seq(1, n, 2^31))
    expect_identical(c(which.max(x), which.min(abs(x - n + 3))), c(n, n - 3))
    expect_identical(c(median(x), tail(cumsum(x %% 2), 1)), c((n + 1) / 2, n / 2))
    expect_same(tabulate(x %/% n + 1), c(n - 1, 1))
    expect_same(rowSums(`dim<-`(x %% 2, c(4, n / 4))), c(n / 4, 0, n / 4, 0))
    expect_same(apply(`dim<-`(x, c(4, n / 4)), 1, max), n - 3:0)
    gpu_gc()
    flags <- gpu_eval(gpu_vector("logical", n))
    flags[c(n, 2^31 + 1, 7)] <- TRUE
    expect_same(which(flags), c(7, 2^31 + 1, n))
    expect_lt(abs(mean(gpu_runif(n)) - 0.5), 5 / sqrt(12 * n))
    rm(flags)
    gpu_gc()
  }
})

test_that("so is a sort", {
  skip_unless_gpu()
  for (n in c(2^31 + 6, 2^32 + 6)) {
    skip_if(gpu_limit() < 12 * n + 1e9, "needs a GPU of 53 GB")
    sorted <- sort(as_gpu((n - gpu_seq(1, n)) %/% 4, "integer"))
    expect_true(all(sorted == (gpu_seq(1, n) - 1) %/% 4))
    rm(sorted)
    gpu_gc()
  }
})

test_that("so are products, transposes and distances", {
  skip_unless_gpu()
  skip_if(gpu_limit() < 53e9, "needs a GPU of 53 GB")
  n <- 46342
  index <- gpu_seq(1, n) + 0
  square <- tcrossprod(index, index + 1)
  expect_identical(square[[n, n]], n * (n + 1))
  expect_same((square %*% (index == n))[c(1, n)], c(1, n) * (n + 1))
  expect_same((t(square) %*% cbind(index == n, index == 1))[n, ], c(n, 1) * (n + 1))
  expect_identical(gpu_eval(t(square))[[n - 1, n]], n^2)
  rm(square)
  gram <- tcrossprod(cbind(index, replace(index * 0, n, NA)))
  expect_same(gram[n - 1:0, n - 2:1], matrix(c((n - 1) * (n - 2), NA, (n - 1)^2, NA), 2))
  rm(gram)
  distances <- dist(gpu_seq(1, 65538)^2)
  expect_identical(tail(c(distances), 2), 65538^2 - c(65536, 65537)^2)
  rm(distances)
  gpu_gc()
})

test_that("both kinds of kernel reach past 2^32 elements", {
  skip_unless_gpu()
  gpu_gc()
  n <- 2^32 + 5
  mark <- gpu_kernel("#include <gpuvec.cuh>
    __global__ void mark(int *x, size_t n) { if (gpuvec::index() == n - 1) x[n - 1] = 7; }")
  x <- mark(gpu_vector("integer", n), n, .donate = TRUE)
  expect_identical(sum(gpu_function(function(x) if (x > 0L) x else 1L)(x)), n + 6)
  error <- expect_error(gpu_function(function(x) if (x > 0L) stop("found") else x)(x), "found")
  expect_identical(error$index, n)
  gpu_free(x)
})

test_that("an LU whose offsets pass 32 bits is right, or refused by a cuSOLVER that cannot do it", {
  skip_unless_gpu()
  n <- 46342
  # Twice the identity, with the first and last rows exchanged.
  order <- as_gpu(c(n, 2:(n - 1), 1), "float")
  a <- gpu_eval(as_gpu(outer(order, as_gpu(seq_len(n), "float"), "=="), "float") * 2)
  parts <- gpu_sitrep()$components
  if (numeric_version(parts$version[parts$name == "cuSOLVER"]) < "12.3.4") {
    expect_error(determinant(a), "5411488", class = "gpuvec_error_unavailable")
  } else {
    expect_equal(unlist(determinant(a)), c(modulus = n * log(2), sign = -1))
  }
  rm(a)
  gpu_gc()
})
