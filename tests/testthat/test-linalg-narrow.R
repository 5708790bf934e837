# Tall, narrow matrices, whose QR decomposition comes from products.

tall <- withr::with_seed(1L, {
  rows <- 20000L
  group <- factor(sample(12L, rows, TRUE))
  age <- runif(rows, 18, 80)
  list(
    noise = matrix(rnorm(rows * 30L), rows) * rep(10^(-14:15), each = rows),
    design = unname(model.matrix(~ group * age + matrix(rnorm(rows * 6L), rows)))[, ],
    disjoint = 1 * outer(rep_len(30:1, rows), 1:30, "==")
  )
})

test_that("the decomposition is base R's", {
  for (x in tall) {
    expect_false(is.null(narrow_householder(g(x))))
    ours <- qr(g(x))
    theirs <- qr(x)
    expect_identical(unclass(ours)[c("rank", "pivot")], unclass(theirs)[c("rank", "pivot")])
    expect_equal(ours$qraux, theirs$qraux, tolerance = 1e-12)
    sizes <- ifelse(row(x) > col(x), 1, rep(sqrt(colSums(x^2)), each = nrow(x)))
    expect_lt(max(abs(as_host(ours$qr) - theirs$qr) / sizes), 1e-12)
  }
})

test_that("a fit is base R's", {
  y <- sin(seq_len(nrow(tall$design)))
  ours <- lm.fit(g(tall$design), y)
  theirs <- lm.fit(tall$design, y)
  for (field in c("coefficients", "residuals", "effects")) {
    expect_equal(as_host(ours[[field]]), theirs[[field]], tolerance = 1e-11, label = field)
  }
})

test_that("columns that are nearly dependent, huge or tiny are left to the libraries", {
  x <- tall$design
  for (last in list(x[, 2L], x[, 13L] + 1e-4 * x[, 30L], 0, x[, 30L] * 1e160, x[, 30L] * 1e-160)) {
    changed <- cbind(x[, -30L], last)
    expect_null(narrow_householder(g(changed)))
    expect_identical(qr(g(changed))$rank, qr(changed)$rank)
  }
})
