test_that("dist() is base R's to the bit", {
  gaps <- replace(
    noise(6, 3), c(1, 7, 13, 2, 9, 10, 16, 17), c(NA, NA, NA, NaN, Inf, Inf, -Inf, Inf)
  )
  matrices <- list(
    with_names(noise(5, 3)), noise(63, 15), noise(65, 17), noise(200, 33), gaps, matrix(1:6, 3),
    noise(4) > 0, 1e9 + 1e-6 * noise(9, 3)
  )
  calls <- alist(
    dist(x), dist(x, "manhattan", TRUE), dist(x, method = "max", upper = TRUE), dist(x, "euclidian")
  )
  expect_near_base(calls, x = c(matrices, odd_shapes), tolerance = 0)
  expect_near_base(calls, x = matrices[3:5], precision = "float", tolerance = 1e-7)
  expect_identical(gpu_type(dist(g(gaps, "float"))), "float")
})

test_that("its matrix is made on the device, and base code can read it", {
  x <- with_names(noise(70, 3))
  expect_like_base(
    alist(as.matrix(dist(x)), as.matrix(dist(x)^2)), x = list(x, unname(x), noise(2))
  )
  expect_like_base(quote(as.matrix(dist(x))), x = list(noise(1, 2)))
  expect_output(print(dist(g(x))), "<gpuvec: double \\[2415\\]")
  allow_fallbacks()
  expect_identical(hclust(dist(g(x)))$merge, hclust(dist(x))$merge)
  expect_identical(cmdscale(dist(g(x))), cmdscale(dist(x)))
  expect_like_base(
    alist(dist(x, "canberra"), dist(x, "minkowski", p = 3)), x = list(x), stays = FALSE
  )
})
