m <- as_gpu(matrix(sin(1:240), 12L))

test_that("sapply() and vapply() give R's values, types and names", {
  values <- alist(
    sum(m[, k]), c(total = sum(m[, k])), range(m[, k]), c(low = min(m[, k]), high = max(m[, k])),
    m[, k] * k, m[, k] > 0, sum(m[, k] > 0), crossprod(m[, k]), outer(m[1:2, k], m[1:3, k]),
    cbind(m[, k], k), stats::setNames(m[1:2, k], c("a", "b"))
  )
  for (value in values) {
    like <- as.vector(eval(value, list(m = as_host(m), k = 1L)))
    expect_loop(eval(bquote(function(m) {
      each <- function(k) .(value)
      wider <- stats::setNames(as.double(.(like)), seq_along(.(like)))
      list(
        sapply(1:20, each), vapply(1:20, each, .(like)), vapply(20:1, each, wider),
        vapply(1:20, each, wider, USE.NAMES = FALSE)
      )
    })), m, replayed = 56)
  }
})

test_that("further arguments reach the function", {
  expect_loop(function(m) {
    moment <- function(power, data, shift) mean(abs(data + shift)^power)
    sapply(seq(0.1, 2, 0.1), moment, m, shift = 2)
  }, m, replayed = 14)
})

test_that("replicate() is replayed, with its draws", {
  local_short_loops()
  f <- gpu_accelerate(function() replicate(30L, range(gpu_rnorm(9L) * 2)))
  run <- withr::with_seed(1L, explained(f()))
  expect_identical(run$replayed, 24)
  withr::local_options(gpuvec.replay = FALSE)
  expect_identical(run$value, withr::with_seed(1L, f()))
})

test_that("the function gets lapply()'s call and frame", {
  local_short_loops()
  f <- function(m) {
    sapply(20:1, function(k) sum(m[, k] * 2) + parent.frame()$i + nchar(deparse(substitute(k))))
  }
  expect_equal(gpu_accelerate(f)(m), f(as_host(m)))
})

test_that("values that differ in form are simplified as R does", {
  values <- alist(
    if (k < 15) sum(m[, k]) else range(m[, k]), if (k < 15) sum(m[, k] > 0) else sum(m[, k]),
    if (k == 20) c(last = 1) else sum(m[, k]), if (k != 15) m[, k] * 2
  )
  for (value in values) {
    expect_loop(eval(bquote(function(m) sapply(1:20, function(k) .(value)))), m, replayed = 8)
  }
})

test_that("vapply() refuses what R's does", {
  local_short_loops()
  for (like in list(0L, c(0, 0))) {
    f <- function(m) vapply(1:20, function(k) sum(m[, k] * 2), like)
    message <- tryCatch(f(as_host(m)), error = conditionMessage)
    expect_error(gpu_accelerate(f)(m), message, fixed = TRUE)
  }
})

test_that("vapply() stacks arrays on the device, with R's dimensions and names", {
  named <- matrix(0, 2L, 3L, dimnames = list(c("a", "b"), NULL))
  templates <- list(matrix(0, 2L, 3L), named, array(0, c(1L, 2L, 3L)), numeric(6L))
  for (template in templates) {
    labels <- if (length(dim(template)) < 3L) list(NULL, c("x", "y", "z"))
    for (use_names in c(TRUE, FALSE)) {
      f <- function(m, columns) {
        each <- function(k) matrix(m[1:6, k], 2L, dimnames = labels)
        vapply(columns, each, template, USE.NAMES = use_names)
      }
      for (columns in list(1:2, c(one = 1L, two = 2L))) {
        expect_same(gpu_accelerate(f)(m, columns), f(as_host(m), columns))
      }
    }
  }
})

test_that("vapply() does not fetch a template that is on the device", {
  before <- gpu_stats()$bytes_to_host
  result <- with_gpu(vapply(1:3, function(k) m[, k] * 2, m[, 1L]))
  expect_identical(gpu_stats()$bytes_to_host, before)
  expect_identical(as_host(result), as_host(m)[, 1:3] * 2)
})

test_that("apply() is replayed over long lines that no batch takes", {
  x <- matrix(sin(seq_len(2048 * 12)), 2048, dimnames = list(row = 1:2048, col = letters[1:12]))
  values <- alist(
    sum(outer(line[1:2], line)), c(low = min(outer(1:2, line)), high = max(line)),
    outer(line[1:2], 1:3), outer(line[1:2], 1)[, 1], if (line[2] > 0.9) outer(line[1:2], 1) else 0
  )
  for (value in values) {
    expect_loop(eval(bquote(function(x) {
      each <- function(line) .(value)
      list(apply(x, 2, each), apply(t(x), 1, each))
    })), as_gpu(x), replayed = if (is_call_of(value, "if")) 0 else 12)
  }
})
