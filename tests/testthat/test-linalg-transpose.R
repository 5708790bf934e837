test_that("t() gives base R's attributes for all layouts", {
  for (layout in names(layouts)) {
    expect_same_outcome(t(g(layouts[[layout]])), t(layouts[[layout]]), layout)
  }
})

test_that("t() moves every element, of every type", {
  for (shape in list(c(10, 31), c(1, 50), c(50, 1), c(32, 32), c(33, 65), c(2, 70001), c(517, 3))) {
    values <- matrix(c(NA, seq_len(prod(shape) - 1)), shape[1L])
    for (type in types) {
      x <- g(values, type)
      expect_same(t(x), t(as_host(x)), paste(type, toString(shape)))
    }
    expect_same(t(g(values) + 1L), t(values + 1L))
  }
})
