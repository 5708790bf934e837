# Variables that have the names of functions.

x <- as_gpu(c(4, 5, 6))

test_that("a function is accelerated although a variable has its name", {
  c <- 2
  f <- gpu_accelerate(function(x) matrix(c(c, x), 2L))
  expect_same(f(x), matrix(c(2, 4, 5, 6), 2L))
  # This one comes after the copy was made.
  matrix <- "a name"
  c <- 3
  expect_same(f(x), base::matrix(c(3, 4, 5, 6), 2L))
})

test_that("such a variable is read and assigned as before", {
  c <- list(1)
  f <- gpu_accelerate(function(x) {
    c[[2L]] <<- c(1, x)
    list(get("c"), environment(sys.function()))
  })
  result <- f(x)
  expect_same(c[[2L]], c(1, 4, 5, 6))
  expect_identical(as_compared(result[[1L]]), as_compared(c))
  expect_identical(result[[2L]], environment())
  c <- function(...) "mine"
  expect_identical(gpu_accelerate(function(x) c(1, x))(x), "mine")
})

test_that("such a variable may be a gpuvec, which is neither read nor kept", {
  f <- gpu_accelerate(function() c(1, c))
  for (c in list(x, x + 1)) expect_same(f(), base::c(1, as_host(c)))
  gpu_gc()
  before <- gpu_memory()$outstanding
  c <- gpu_eval(x * 2)
  f()
  rm(c)
  gpu_gc()
  expect_lte(gpu_memory()$outstanding, before)
})

test_that("a block's own variable may have such a name", {
  for (run in 1:2) {
    with_gpu(for (c in 1:2) joined <- c(c, x))
    expect_same(joined, c(2, 4, 5, 6))
    expect_identical(c, 2L)
  }
})

test_that("a function that an enclosing one was given is accelerated when it is called", {
  wrapping <- function(f, unused) function(x) if (length(x) > 3L) unused(x) else f(x)
  wrapped <- wrapping(function(x) c(1, x), stop("never evaluated"))
  expect_same(gpu_accelerate(wrapped)(x), c(1, 4, 5, 6))
})
