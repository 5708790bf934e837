test_that("one element is a plain value, and costs only itself", {
  values <- array(as.double(1:24000), c(20, 30, 40), list(letters[1:20], NULL, NULL))
  subscripts <- alist(
    x[7], x[[24000]], x[2, 3, 4], x[["b", 3, 4]], x[2, 3, 4, drop = FALSE], x[cbind(1, 2, 3)]
  )
  for (x in list(g(values), g(values - 1) + 1)) {
    for (index in subscripts) {
      expect_identical(cost_of(result <- eval(index))$bytes_to_host, 8)
      expect_identical(result, eval(index, list(x = values)))
    }
  }
  expect_identical(g(c(a = 1L, b = 2L))["b"], c(b = 2L))
  expect_identical(g(integer())[1], NA_integer_)
  expect_error(g(1:3)[[4]], "subscript out of bounds")
})

test_that("other subscripts are fallbacks with base R's answers", {
  expect_error(g(1:3)[1:2], "`[`", fixed = TRUE, class = "gpuvec_error_fallback")
  allow_fallbacks()
  values <- matrix(c(1:9999, NA), 100, dimnames = list(NULL, paste0("c", 1:100)))
  subscripts <- alist(
    x[-1], x[, ], x[c(9000, 2, NA, 0, 20000)], x[x > 9990],
    x[, "c3"], x[3:1, ], x[c(TRUE, FALSE), 1:2], x[0, ]
  )
  for (index in subscripts) {
    expect_identical(
      eval(index, list(x = g(values))), eval(index, list(x = values)), label = deparse(index)
    )
  }
})

test_that("a few elements do not fetch the whole array", {
  allow_fallbacks()
  x <- g(runif(1e6))
  expect_lte(cost_of(x[5001:6000])$bytes_to_host, 4096 * 8)
})

test_that("head() and tail() are base R's and fetch only what they return", {
  inputs <- list(
    runif(1e5), setNames(1:26, letters), matrix(1:30000, 1e4, dimnames = list(NULL, 1:3)),
    array(1:6000, c(10, 20, 30)), logical()
  )
  for (values in inputs) {
    for (x in list(g(values), g(values) * 1L)) {
      expected <- as_host(x)
      for (call in alist(head(x), tail(x), head(x, -3), tail(x, 1), tail(x, n = 0))) {
        cost <- cost_of(result <- eval(call))
        expect_identical(result, eval(call, list(x = expected)))
        expect_identical(cost$bytes_to_host, length(result) * if (is.double(result)) 8 else 4)
      }
    }
  }
  expect_identical(head(g(volcano), c(2, 3)), head(volcano, c(2, 3)))
})

test_that("a subscript may be missing in the caller", {
  allow_fallbacks()
  rows_of <- function(x, rows) x[rows, ]
  expect_identical(rows_of(g(diag(2))), diag(2))
  expect_identical(rows_of(g(diag(2)), 2), c(0, 1))
  expect_same((function(x, i) x[i])(g(layouts$tagged)), layouts$tagged)
})

test_that("scattered reads move little, and repeated ones move the array once", {
  allow_fallbacks()
  x <- g(as.double(seq_len(4e6)))
  expect_identical(cost_of(x[seq(1, 4e6, length.out = 100)])$bytes_to_host, 800)
  expect_lte(cost_of(for (i in 1:50) g(x[sample(4e6, 100)]))$bytes_to_host, 32e6 + 50 * 800)
  expect_identical(cost_of(rev(x + 1))$bytes_to_host, 32e6)
})

test_that("reading an element does not make the next assignment copy the vector", {
  allow_fallbacks()
  skip_if_not(capabilities("profmem"))
  x <- g(as.double(1:1e5))
  x[1] <- 0
  log <- withr::local_tempfile()
  Rprofmem(log, threshold = 4e5)
  for (i in 2:50) x[i] <- x[i - 1] + x[[i]]
  Rprofmem(NULL)
  expect_lte(sum(grepl("^[0-9]", readLines(log))), 1L)
  expect_identical(x[50], sum(2:50) + 0)
})
