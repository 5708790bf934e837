test_that("changing attributes moves nothing, and the class follows the shape", {
  for (n in c(6L, 600L)) {
    x <- original <- g(seq_len(n))
    cost <- cost_of({
      names(x) <- paste0("n", seq_len(n))
      dim(x) <- c(n / 2L, 2L)
      colnames(x) <- c("a", "b")
      attr(x, "unit") <- "m"
      doubled <- gpu_eval(x * 2L)
      bare <- gpu_eval(unclass(x) + original)
    })
    expect_identical(cost$bytes_to_host + cost$bytes_to_device, 0)
    expected <- structure(
      matrix(2L * seq_len(n), ncol = 2L, dimnames = list(NULL, c("a", "b"))), unit = "m"
    )
    expect_same(doubled, expected)
    expect_same(bare, expected)
    expect_s3_class(x, "matrix")
    dim(x) <- NULL
    expect_identical(class(x), class(original))
    expect_same(original, seq_len(n))
  }
})

test_that("R's own wrapper around an array of any type costs no transfer", {
  # inspect() reads the first values.
  allow_fallbacks()
  for (type in types) {
    x <- g(rep(1, 1000), type)
    wrapped <- `attributes<-`(x, list(class = class(x), unit = "m"))
    expect_output(.Internal(inspect(wrapped)), "wrapper")
    expect_identical(array_info(wrapped)$state, "stored")
    expect_identical(cost_of(sum(wrapped))$bytes_to_device, 0)
  }
})

test_that("a bad attribute is base R's error, and changes nothing", {
  x <- g(1:6)
  expect_error(dim(x) <- c(4, 4), "do not match")
  expect_same(x, 1:6)
})

test_that("an array stays on the device after new dimnames and a read on the host", {
  allow_fallbacks()
  x <- g(matrix(runif(200), 100))
  colnames(x) <- c("a", "b")
  colSums(x)
  expect_identical(cost_of(sum(x))$bytes_to_device, 0)
})

test_that("as.matrix() and drop() stay on the device", {
  for (layout in names(layouts)) {
    x <- layouts[[layout]]
    expect_true(is_gpu(as.matrix(g(x))))
    expect_same(as.matrix(g(x)), as.matrix(x), paste("as.matrix", layout))
    expect_same(drop(g(x)), drop(x), paste("drop", layout))
  }
  expect_identical(class(drop(g(matrix(1:3)))), c("gpuvec", "integer", "numeric"))
})
