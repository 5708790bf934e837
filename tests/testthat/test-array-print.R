test_that("a small array prints as base R prints it, under a heading", {
  for (x in layouts[c("empty", "named", "labelled", "cube", "no_rows", "line")]) {
    shown <- capture.output(print(g(x)))
    expect_match(shown[1L], paste0("^<gpuvec: double \\[[0-9 x]+\\], on ", gpu_device(), ">$"))
    expect_identical(shown[-1L], capture.output(print(x)))
  }
  expect_output(print(g(pi), digits = 3), "3.14$")
})

test_that("print() and str() fetch only what they show, and evaluate no more", {
  x <- g(matrix(as.double(1:1e6), 1000)) + 1
  cost <- cost_of(shown <- capture.output(print(x)))
  expect_identical(cost$bytes_to_host, 800)
  expect_match(shown[length(shown)], "999,900 more values")
  expect_identical(cost_of(capture.output(print(x, n = 4)))$bytes_to_host, 32)
  cost <- cost_of(shown <- capture.output(str(list(a = x))))
  expect_identical(cost$bytes_to_host, 40)
  expect_identical(
    shown[2L], sprintf(" $ a: gpuvec double [1:1000, 1:1000] (on %s) 2 3 4 5 6 ...", gpu_device())
  )
  expect_identical(array_info(x)$state, "pending")
  expect_error(print(x, n = 0), "`n`", class = "gpuvec_error_argument")
})

test_that("format() is base R's, and no fallback", {
  expect_identical(
    format(g(layouts$labelled / 7), nsmall = 2), format(layouts$labelled / 7, nsmall = 2)
  )
})

test_that("a freed array says so", {
  x <- g(1:3)
  gpu_free(x)
  expect_output(print(x), "<gpuvec: integer [3], freed>", fixed = TRUE)
  expect_output(str(x), "(freed)", fixed = TRUE)
})
