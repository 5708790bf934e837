test_that("every type and layout comes back as it went", {
  for (type in types) {
    x <- g(edge_values[[type]], type)
    expect_identical(gpu_type(x), type)
    expect_same(x, edge_values[[type]])
  }
  for (x in layouts) {
    expect_identical(as_host(g(x)), x)
  }
  expect_identical(1 / as_host(g(c(0, -0), "float")), c(Inf, -Inf))
})

test_that("a gpuvec is an R vector", {
  x <- g(layouts$labelled, "float")
  expect_identical(
    list(typeof(x), length(x), dim(x), dimnames(x), is.numeric(x), is.matrix(x)),
    list("double", 6L, 2:3, dimnames(layouts$labelled), TRUE, TRUE)
  )
  expect_identical(class(x), c("gpuvec", "matrix", "array", "double", "numeric"))
  expect_identical(class(x > 1), c("gpuvec", "matrix", "array", "logical"))
  expect_identical(class(g(1:2)), c("gpuvec", "integer", "numeric"))
  expect_identical(if (g(2) > 1) "yes" else "no", "yes")
  expect_true(is_gpu(x))
  expect_false(is_gpu(1))
})

test_that("conversions follow as.integer() and its kin, on upload and on the device", {
  convert <- list(logical = as.logical, integer = as.integer, double = as.double)
  convert$float <- function(x) to_float(as.double(x))
  for (from in types) {
    for (to in types) {
      values <- edge_values[[from]]
      expected <- suppressWarnings(convert[[to]](values))
      expect_same(g(values, to), expected, paste("upload of", from, "as", to))
      x <- g(values, from)
      expect_identical(cost_of(converted <- gpu_eval(g(x, to)))$bytes_to_host, 0)
      expect_same(converted, expected, paste(from, "to", to))
    }
  }
})

test_that("an upload moves its bytes once, and a float moves half as many", {
  values <- runif(3e5)
  expect_identical(cost_of(x <- g(values))$bytes_to_device, 24e5)
  expect_identical(cost_of(g(x))$bytes_to_device, 0)
  expect_identical(cost_of(y <- g(values, "float"))$bytes_to_device, 12e5)
  expect_same(y, to_float(values))
})

test_that("a numeric data frame becomes a matrix", {
  expect_identical(as_host(g(mtcars)), as.matrix(mtcars))
  frame <- data.frame(a = 1:2, b = c(TRUE, NA), c = I(c(0.5, 1)))
  expect_identical(as_host(g(frame)), as.matrix(frame))
  expect_error(g(iris), "these are not: Species", class = "gpuvec_error_argument")
})

test_that("input that makes no sense gets an error that says what to pass", {
  refused <- list(
    "as.numeric" = "1", "unlist" = list(1), "model.matrix" = factor("a"),
    "unclass" = Sys.Date(), "unclass" = ts(1:3), "numeric\\(\\)" = NULL, "Pass numbers" = sum,
    "Pass numbers" = as.raw(1)
  )
  for (index in seq_along(refused)) {
    expect_error(g(refused[[index]]), names(refused)[index], class = "gpuvec_error_argument")
  }
  for (type in list("half", "", NA, 1, c("float", "double"), "%s%n\xff")) {
    expect_error(g(1, type), "`type`", class = "gpuvec_error_argument")
  }
  expect_error(gpu_type(1), "must be a gpuvec", class = "gpuvec_error_argument")
})
