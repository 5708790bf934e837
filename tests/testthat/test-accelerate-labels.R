test_that("a plain vector takes a subscript from the device inside other calls", {
  inputs <- c(accelerated_inputs(), twice = function(v) 2 * v)
  calls <- alist(
    pmin(x / plain[k], 1), rowsum(x * plain[k], f), twice(plain[k]), x[whole[k]], plain[k][2:3],
    m[cbind(whole[k] %% 4L + 1L, 2L)], plain[whole[k]], sapply(1:2, function(j) mean(plain[k]) * x),
    (function(own = 1) {
      half <- function(v) v / 2
      half(plain[k])
    })()
  )
  prepared <- function(call) {
    bquote({
      plain <- sqrt(1:12)
      whole <- 12:1
      .(call)
    })
  }
  expect_accelerated(lapply(calls, prepared), inputs)
})

test_that("an argument that may become a label stays as it is written", {
  label <- function(v) deparse(substitute(v))
  f <- function(plain, i, mean = label) {
    pmin <- function(v) deparse(substitute(v))
    list(label(plain[i]), pmin(plain[i]), mean(plain[i]), names(data.frame(abs(plain[i]))))
  }
  expect_identical(gpu_accelerate(f)(1:3, 2:3), f(1:3, 2:3))
})

test_that("an argument that lapply() passes on keeps its label", {
  w <- 1:6 * 2
  k <- g(6:1)
  label <- function(i, u) deparse(substitute(u))
  expect_identical(with_gpu(sapply(1, label, w[k])), "w[k]")
})

test_that("cbind() and rbind() move a plain array for a subscript, and keep their labels", {
  f <- function(x, k, frame) {
    plain <- c(10, 20, 30)
    list(
      cbind(x, diag(3)[k, ], plain[k]), rbind(x, twice = 2 * plain[k], plain[4L - k]),
      names(cbind(frame, plain[k])), colnames(cbind(x, plain[k], deparse.level = 2))
    )
  }
  inputs <- list(c(0.5, 1.5, 2.5, 3.5), c(3L, 1L, 1L, 2L), data.frame(a = 1:4))
  allow_fallbacks()
  result <- gpu_accelerate(f)(g(inputs[[1L]]), g(inputs[[2L]]), inputs[[3L]])
  expect_identical(as_compared(result), do.call(f, inputs))
  # Only the last two need the subscript on the host.
  body(f)[[3L]] <- body(f)[[3L]][1:3]
  withr::local_options(gpuvec.fallback = "error")
  result <- gpu_accelerate(f)(g(inputs[[1L]]), g(inputs[[2L]]), NULL)
  expect_identical(as_compared(result), do.call(f, inputs))
})
