# Makes the largest loading of each component positive, since its sign is arbitrary.
aligned <- function(result) {
  result <- on_host(result)
  signs <- apply(result$rotation, 2L, function(column) sign(column[which.max(abs(column))]))
  for (name in intersect(c("rotation", "x"), names(result))) {
    result[[name]] <- sweep(result[[name]], 2L, signs, "*")
  }
  result
}

arrests <- as.matrix(USArrests)

test_that("prcomp() is base R's", {
  calls <- alist(
    prcomp(x), prcomp(x, scale. = TRUE), prcomp(x, FALSE, FALSE), prcomp(x, rank. = 2),
    prcomp(x, tol = 0.3), prcomp(x, center = seq_len(NCOL(x)), scale. = rep(2, NCOL(x)))
  )
  near <- function(tolerance) {
    function(actual, expected) is_near(aligned(actual), aligned(expected), tolerance)
  }
  expect_like_base(
    calls, x = c(list(arrests, noise(300, 20), c(1, 4, 2)), not_finite), alike = near(1e-10)
  )
  expect_like_base(calls[3:4], x = list(noise(5, 9)), alike = near(1e-10))
  expect_like_base(calls[1:2], x = list(to_float(arrests)), precision = "float", alike = near(1e-4))
  expect_base_error(quote(prcomp(x, scale. = TRUE)), "cannot rescale", x = cbind(1:3, 2))
})

test_that("the scores stay on the device, and R's methods work", {
  ours <- prcomp(g(arrests), scale. = TRUE)
  theirs <- prcomp(arrests, scale. = TRUE)
  expect_true(is_gpu(ours$x))
  expect_equal(summary(ours)$importance, summary(theirs)$importance)
  expect_near(abs(predict(ours, arrests[1:3, ])), abs(predict(theirs, arrests[1:3, ])))
})
