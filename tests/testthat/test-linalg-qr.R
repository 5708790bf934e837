full_rank <- list(
  noise(9, 4), noise(4), noise(3, 6), with_names(noise(6, 3)), noise(300, 70), diag(3), -diag(3),
  matrix(c(2L, 0L, 0L, 1L, 3L, 0L), 3), 1e200 * noise(4, 2), 1e-200 * noise(4, 2), noise(70, 130)
)

base <- noise(12, 4)
groups <- diag(3)[rep(1:3, 4), ]
deficient <- list(
  with_names(cbind(base[, 1:2], base[, 1] - base[, 2], base[, 3:4])), cbind(0, base),
  cbind(base, base), cbind(1, groups, base[, 1]), matrix(0, 3, 2),
  cbind(base[, 1], 2 * base[, 1], base)[1:3, ], cbind(0, diag(4)[, 1:3]), cbind(0, 0, diag(3)),
  cbind(base[, 1], base[, 1] + 1e-9 * base[, 2], base[, 2]), outer(1:5, 1:8)
)

test_that("qr() gives base R's numbers, in its layout", {
  expect_near_base(quote(qr(x)), x = c(full_rank, odd_shapes, not_finite))
  expect_near_base(quote(qr(x)), x = full_rank[1:5], precision = "float", tolerance = 1e-4)
  expect_identical(gpu_type(qr(g(base, "float"))$qr), "float")
})

test_that("it finds base R's rank and pivots", {
  calls <- alist(
    qr(x)[c("rank", "pivot")], qr(x, tol = 1e-11)[c("rank", "pivot")], list(colnames(qr(x)$qr))
  )
  expect_like_base(calls, x = c(deficient, list(hilbert(7))))
  expect_like_base(calls[[1L]], x = lapply(deficient[1:8], to_float), precision = "float")
})

test_that("that holds for random patterns of dependence", {
  withr::local_seed(3L)
  matrices <- replicate(40L, simplify = FALSE, {
    rows <- sample(2:9, 1L)
    columns <- cbind(diag(rows), 0, 1, matrix(sample(-2:2, 2L * rows, TRUE), rows))
    columns[, sample(ncol(columns), sample(2:12, 1L), TRUE)]
  })
  expect_like_base(quote(qr(x)[c("rank", "pivot")]), x = matrices)
  # The device judges a matrix with more columns.
  widened <- function(x) cbind(x, matrix(0, nrow(x), most_host_columns), x[, 1L])
  expect_like_base(quote(qr(x)[c("rank", "pivot")]), x = lapply(c(matrices, deficient), widened))
})

test_that("a narrow matrix takes three waits", {
  x <- g(base)
  expect_identical(cost_of(qr(x))$waits, 3)
})

test_that("Q and R are base R's", {
  calls <- alist(
    qr.Q(qr(x)), qr.Q(qr(x), TRUE), qr.R(qr(x)), qr.R(qr(x), complete = TRUE),
    qr.Q(qr(x), Dvec = 2), qr.Q(qr(x), TRUE, seq_len(min(NROW(x), NCOL(x))))
  )
  expect_near_base(calls, x = c(full_rank, odd_shapes[4:10]))
  for (x in deficient[-9L]) {
    decomposition <- qr(g(x))
    expect_near(
      qr.Q(decomposition) %*% unname(qr.R(decomposition)), unname(x)[, decomposition$pivot]
    )
  }
})

test_that("the functions of a decomposition are base R's, aliased columns included", {
  calls <- alist(
    qr.coef(qr(x), y), qr.fitted(qr(x), y), qr.resid(qr(x), y), qr.qty(qr(x), y), qr.qy(qr(x), y)
  )
  sides <- list(
    c(noise(12, 1)), with_names(noise(12, 2)), setNames(1:12, letters[1:12]), 1:3, c(1:11, NA)
  )
  matrices <- c(deficient[1:3], list(base, noise(12), noise(12, 15)))
  for (device in list("x", "y")) {
    expect_near_base(calls, x = matrices, y = sides, device = device, floor = 1, tolerance = 1e-11)
  }
  expect_near_base(calls[-2L], x = list(base[, 0], 0 * base), y = sides[1:2])
  expect_same(qr.fitted(qr(g(0 * base)), 1:12), double(12))
  expect_near_base(
    alist(qr.fitted(qr(x), y, 2), qr.fitted(qr(x), y, 5)), x = list(base), y = sides[1:2]
  )
  expect_near_base(
    calls, x = list(base), y = sides[1:2], device = c("x", "y"), precision = "float",
    tolerance = 1e-5
  )
})

test_that("qr.solve() and solve() of a decomposition are base R's", {
  calls <- alist(qr.solve(x), qr.solve(x, y), qr.solve(qr(x), y), solve(qr(x), y), solve(qr(x)))
  matrices <- list(base, with_names(well_conditioned(12)), noise(12, 15), deficient[[1L]])
  expect_near_base(calls, x = matrices, y = list(1:12, noise(12, 2)), tolerance = 1e-11)
  expect_near_base(calls[2:4], x = matrices, y = list(1:12), device = "y", tolerance = 1e-11)
  expect_base_error(quote(qr.solve(x, 1:12)), "singular matrix 'a' in solve", x = deficient[[1L]])
})

test_that("base code reads our decomposition rightly", {
  allow_fallbacks()
  for (x in list(base, deficient[[1L]], noise(12))) {
    ours <- qr(g(x))
    expect_near(base::qr.coef(ours, 1:12), qr.coef(qr(x), 1:12))
    expect_near(base::qr.resid(ours, 1:12), qr.resid(qr(x), 1:12), floor = 10)
    expect_near(unname(as_host(qr.X(ours))), unname(x))
    expect_near(hat(ours), hat(qr(x)))
  }
})

test_that("LAPACK's own pivoting falls back, and is not misread either", {
  allow_fallbacks()
  expect_identical(qr(g(base), LAPACK = TRUE), qr(base, LAPACK = TRUE))
  expect_identical(
    qr.coef(qr(base, LAPACK = TRUE), g(1:12)), qr.coef(qr(base, LAPACK = TRUE), 1:12)
  )
})
