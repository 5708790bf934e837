test_that("a chain builds nothing until it is read, and is then one launch", {
  x <- g(runif(1000))
  y <- g(runif(1000))
  gpu_gc()
  before <- gpu_memory()$outstanding
  expect_identical(cost_of(z <- sqrt(x * x + y * y) * exp(-x) + 1)$launches, 0)
  expect_identical(cost_of(sum((z - y)^2))$launches, 1)
  expect_identical(gpu_memory()$outstanding, before)
  expect_identical(cost_of(gpu_eval(z))$launches, 1)
  expect_identical(gpu_memory()$outstanding, before + 8000)
  expect_identical(cost_of(gpu_eval(z))$launches, 0)
})

test_that("a loop stops compiling, whatever its scalars and lengths", {
  step <- function(i) sum(gpu_eval(g(runif(100 + i)) * i + 0.5 / i)^2)
  step(1)
  expect_identical(cost_of(for (i in 2:20) step(i))$compiles, 0)
})

test_that("a long loop is cut into kernels without repeating work", {
  expected <- seq(0.1, 3, length.out = 50)
  x <- g(expected)
  cost <- cost_of(for (i in 1:3000) x <- x + 0.01 * sin(x))
  for (i in 1:3000) expected <- expected + 0.01 * sin(expected)
  expect_same(x, expected, ulps = 64)
  # 9000 operations, at 48 to a kernel, less the step that each cut leaves over.
  expect_lte(cost$launches, 9000 / 45)
  expect_lte(cost$compiles, 3)
})

test_that("an expression with many inputs is cut too", {
  total <- Reduce(`+`, lapply(1:100, function(i) g(c(i, -i))))
  expect_same(total, c(5050L, -5050L))
})

test_that("a deeply shared expression does not explode", {
  x <- g(c(1, -1))
  for (i in 1:200) x <- x + x
  expect_same(x, c(1, -1) * 2^200)
})

test_that("a costly expression gets a buffer when it is read again, and a cheap one does not", {
  x <- g(runif(1000))
  costly <- exp(sin(x))
  cheap <- x + 1
  first <- c(sum(costly), sum(cheap))
  expect_identical(array_info(costly)$state, "pending")
  expect_identical(c(sum(costly), sum(cheap)), first)
  expect_identical(array_info(costly)$state, "stored")
  expect_identical(array_info(cheap)$state, "pending")
})

test_that("a pending result larger than the streaming buffer comes back whole", {
  n <- 2.5e6 + 3
  expect_same(g(seq_len(n)) * 0.5 + 1, seq_len(n) * 0.5 + 1)
  expect_same(suppressWarnings(g(seq_len(n)) - g(1:7)), suppressWarnings(seq_len(n) - 1:7))
})

test_that("a sum does not depend on what was fused into it", {
  withr::local_seed(7L)
  x <- rnorm(3e5) * 10^runif(3e5, -20, 20)
  for (type in c("float", "double")) {
    terms <- function() g(c(x, -x), type) * g(rep(3L, 6e5))
    expect_identical(sum(terms()), sum(gpu_eval(terms())))
    expect_identical(sum(terms()), sum(terms()))
  }
})
