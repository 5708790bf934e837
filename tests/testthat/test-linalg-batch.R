slice <- function(x, index) if (is.matrix(x)) x else matrix(x[, , index], nrow(x), ncol(x))

slice_by_slice <- function(fun, x, y, count) {
  results <- lapply(seq_len(count), function(index) fun(slice(x, index), slice(y, index)))
  array(unlist(results), c(dim(results[[1L]]), count))
}

batch <- function(rows, cols, count) array(noise(rows * cols, count), c(rows, cols, count))

systems <- function(n, count) to_float(batch(n, n, count) + c(diag(3 * sqrt(n) + 2, n)[n:1, ]))

test_that("a batched product is the product of each slice", {
  shapes <- list(c(3, 4, 5, 6), c(1, 7, 1, 300), c(5, 1, 2, 1), c(2, 0, 3, 2), c(2, 2, 2, 70001))
  for (shape in shapes) {
    x <- batch(shape[1L], shape[2L], shape[4L])
    y <- batch(shape[2L], shape[3L], shape[4L])
    expected <- slice_by_slice(`%*%`, x, y, shape[4L])
    expect_near(gpu_batch_matmul(g(x), y), expected)
    expect_near(gpu_batch_matmul(g(x, "float"), g(y, "float")), expected, 1e-6)
  }
  expect_same(gpu_batch_matmul(g(batch(2, 3, 0)), batch(3, 4, 0)), array(0, c(2, 4, 0)))
})

test_that("a matrix stands for itself in every slice, and NA stays in its own", {
  x <- replace(batch(3, 4, 5), 30, NA)
  for (type in c("double", "float")) {
    expect_near(
      gpu_batch_matmul(g(x, type), t(g(noise(2, 4), type))),
      slice_by_slice(`%*%`, x, t(noise(2, 4)), 5), 1e-6
    )
    expect_near(
      gpu_batch_matmul(g(noise(2, 3), type), g(x, type)), slice_by_slice(`%*%`, noise(2, 3), x, 5),
      1e-6
    )
  }
})

test_that("a batched solve is the solution of each slice", {
  for (shape in list(c(1, 1, 4), c(3, 2, 500), c(40, 3, 7), c(513, 1, 2))) {
    a <- systems(shape[1L], shape[3L])
    b <- batch(shape[1L], shape[2L], shape[3L])
    expected <- slice_by_slice(solve, a, b, shape[3L])
    expect_near(gpu_batch_solve(g(a), b), expected)
    expect_near(gpu_batch_solve(a, g(b), tol = 0), expected)
    expect_near(gpu_batch_solve(g(a, "float"), g(b, "float")), expected, 1e-4)
  }
  a <- systems(4, 3)
  expect_near(gpu_batch_solve(g(a)), slice_by_slice(solve, a, diag(4), 3))
  expect_near(gpu_batch_solve(g(a[, , 1]), a), slice_by_slice(solve, a[, , 1], a, 3))
  expect_same(gpu_batch_solve(g(batch(2, 2, 0))), array(0, c(2, 2, 0)))
})

test_that("names are kept", {
  x <- array(systems(2, 2), c(2, 2, 2), list(c("a", "b"), c("c", "d"), c("one", "two")))
  expect_identical(dimnames(gpu_batch_matmul(g(x), x)), dimnames(x))
  expect_identical(dimnames(gpu_batch_solve(g(x))), dimnames(x)[c(2L, 1L, 3L)])
})

test_that("a singular slice is named, and bad shapes are errors", {
  with_slice <- function(values) g(`[<-`(systems(2, 5), , , 4, values))
  fails <- function(code, pattern) expect_error(code, pattern, class = "gpuvec_error_argument")
  fails(gpu_batch_solve(with_slice(c(1, 2, 2, 4)), tol = 0), "U\\[2,2\\] = 0, in matrix 4")
  fails(gpu_batch_solve(with_slice(c(1, 0, 0, 1e-20)), diag(2)), "number = 1e-20, in matrix 4")
  fails(gpu_batch_solve(with_slice(c(1, NA, 0, 1))), "singular.*in matrix 4")
  fails(gpu_batch_solve(g(batch(2, 3, 2))), "must be square")
  fails(gpu_batch_solve(g(systems(2, 2)), batch(3, 1, 2)), "compatible")
  fails(gpu_batch_matmul(g(batch(2, 3, 2)), batch(2, 3, 2)), "non-conformable")
  fails(gpu_batch_matmul(g(batch(2, 2, 2)), batch(2, 2, 3)), "different numbers")
  fails(gpu_batch_matmul(g(1:4), diag(2)), "three dimensions")
})
