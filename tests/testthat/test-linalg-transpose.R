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

test_that("a transpose keeps its values when its source is assigned to or freed", {
  x <- g(noise(40, 30))
  flipped <- t(x)
  x[1L, ] <- 0
  expect_near(flipped %*% diag(40), t(noise(40, 30)))
  again <- t(flipped <- t(x))
  gpu_free(x)
  expect_same(again, replace(noise(40, 30), row(noise(40, 30)) == 1L, 0))
  expect_same(flipped[, 2:3], t(noise(40, 30))[, 2:3])
})

test_that("t() drops the names of the extents", {
  expect_like_base(quote(t(x)), x = list(array(1:6, c(a = 2L, b = 3L))))
})
