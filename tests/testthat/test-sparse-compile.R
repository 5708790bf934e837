skip_if_not_installed("Matrix")

host <- random_sparse(30, 30)
vectors <- lapply(1:4, function(k) cos(k * 1:30) + 2)

replays_of <- function(f) sum(recording_counts(state_of(compiled_home(f)), "replays"))

test_that("products and margins are replayed, for an argument and for an outer variable", {
  outer <- as_gpu(host)
  f <- function(x, v) {
    Matrix::rowSums(crossprod(x, log1p(abs(outer)) %*% cbind(v, 1))) + Matrix::colMeans(x^2) * v
  }
  compiled <- gpu_compile(f)
  for (x in list(as_gpu(host), as_gpu(host * 2), by_rows(host))) {
    for (v in lapply(vectors, as_gpu)) {
      cost <- cost_of(actual <- compiled(x, v))
      expect_identical(as_host(actual), as_host(f(x, v)))
    }
    expect_identical(cost$waits, 0)
    expect_gte(replays_of(compiled), 2)
  }
})

test_that("sparse results of different replays share no layout", {
  x <- as_gpu(host)
  compiled <- gpu_compile(function(x, v) list(scaled = x * v, turned = t(x)))
  for (v in vectors) {
    result <- compiled(x, as_gpu(v))
    expect_named(result, c("scaled", "turned"))
    expect_equal(as_host(rowSums(result$scaled)), Matrix::rowSums(host * v))
    expect_identical(as_host(result$turned), Matrix::t(host))
  }
  expect_gte(replays_of(compiled), 2)
  # A factor that does not keep zeros is seen, though the recording had none.
  v <- replace(vectors[[1L]], 2:9, Inf)
  expect_equal(as_dense(compiled(x, as_gpu(v))$scaled), as_dense(host * v))
})

test_that("subscripts and sums of matrices, whose sizes follow from the data, are right", {
  x <- as_gpu(host)
  f <- function(x, v) colSums((x + t(x))[v > 2, ] %*% x)
  compiled <- gpu_compile(f)
  for (v in lapply(vectors[c(1, 1, 1, 2, 3)], as_gpu)) {
    expect_identical(as_host(compiled(x, v)), as_host(f(x, v)))
  }
})
