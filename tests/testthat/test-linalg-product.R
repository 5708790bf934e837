# Vectors by their length, and arrays by their dimensions.
shapes <- list(
  0, 1, 2, 3, c(1, 1), c(1, 2), c(2, 1), c(1, 3), c(3, 1), c(2, 2), c(2, 3), c(3, 2), c(0, 2),
  c(2, 0), c(0, 1), c(1, 0), c(0, 0), c(1, 2, 1)
)
shaped <- lapply(setNames(shapes, vapply(shapes, deparse, "")), function(shape) {
  values <- seq_len(prod(shape)) + shape[1L]
  if (length(shape) == 1L) values else array(values, shape)
})

labelled <- list(
  plain = diag(2), named = c(a = 1, b = 2),
  both = matrix(1:4, 2, dimnames = list(r = c("a", "b"), c = c("x", "y"))),
  rows = matrix(1:4, 2, dimnames = list(c("p", "q"), NULL)),
  titles = matrix(1:4, 2, dimnames = list(u = NULL, v = c("s", "t"))),
  column = matrix(1:2, 2, dimnames = list(c("a", "b"), "k")),
  row = matrix(1:2, 1, dimnames = list("k", c("a", "b"))),
  line = array(1:2, 2, list(side = c("l", "m")))
)

expect_same_products <- function(name, operands) {
  multiply <- get(name)
  for (left in names(operands)) {
    x <- operands[[left]]
    for (right in names(operands)) {
      y <- operands[[right]]
      # Beside a matrix with no terms to sum, R takes a vector of any length as empty.
      if (is.matrix(x) != is.matrix(y) && xor(length(x) == 0L, length(y) == 0L)) next
      expect_same_outcome(multiply(g(x), g(y)), multiply(x, y), paste(left, name, right))
    }
    if (name != "%*%") {
      expect_same_outcome(multiply(g(x)), multiply(x), paste(name, left))
    }
  }
}

for (name in c("%*%", "crossprod", "tcrossprod")) {
  test_that(sprintf("`%s` takes every pair of shapes as base R does", name), {
    expect_same_products(name, shaped)
  })

  test_that(sprintf("`%s` keeps base R's dimnames", name), {
    expect_same_products(name, labelled)
  })
}

test_that("a vector must conform even to an empty matrix", {
  expect_error(g(1:3) %*% matrix(0, 0, 2), "non-conformable", class = "gpuvec_error_argument")
  expect_same(g(1:2) %*% matrix(0, 2, 0), matrix(0, 1, 0))
  expect_same(g(matrix(0, 0, 2)) %*% 1:2, matrix(0, 0, 1))
})

test_that("a matrix times a host vector is a column", {
  expect_same(g(matrix(1:6, 3)) %*% c(1, 2), matrix(c(9, 12, 15)))
  expect_same(c(1, 2) %*% g(matrix(1:6, 2)), matrix(c(5, 11, 17), 1))
  expect_same(crossprod(matrix(1:6, 2), g(c(1, 2))), matrix(c(5, 11, 17)))
})

test_that("larger products are right in both precisions", {
  withr::local_seed(5L)
  # Small whole numbers, so that every order of summing is exact.
  x <- matrix(sample(-8:8, 130 * 257, TRUE), 130)
  y <- matrix(sample(-8:8, 257 * 67, TRUE), 257)
  for (type in c("integer", "float", "double")) {
    expect_same(g(x, type) %*% g(y, type), x %*% y)
    expect_same(crossprod(g(t(x), type), g(y, type)), x %*% y)
    expect_same(tcrossprod(g(x, type) * 2L, g(t(y), type)), 2 * x %*% y)
    expect_same(crossprod(g(x, type)), crossprod(x))
    expect_identical(
      gpu_type(g(x, type) %*% g(y, type)), if (type == "float") "float" else "double"
    )
  }
  expect_identical(gpu_type(g(x, "float") %*% g(y, "double")), "double")
})

test_that("float products keep all 24 bits", {
  x <- matrix(1 + seq_len(256^2) * 2^-23, 256)
  expect_same(g(x, "float") %*% g(diag(256), "float"), x)
})

test_that("crossprod() of one matrix is symmetric to the bit", {
  x <- withr::with_seed(6L, matrix(rnorm(3001 * 150), 3001))
  result <- as_host(crossprod(g(x)))
  expect_identical(result, t(result))
  expect_equal(result, crossprod(x), tolerance = 1e-13)
})

test_that("NA, NaN and Inf spread as in base R", {
  x <- matrix(as.double(seq_len(40 * 70) %% 5), 40)
  x[2, 69] <- NA
  x[5, 1] <- NaN
  x[39, 3] <- Inf
  y <- matrix(as.double(seq_len(70 * 3) %% 3), 70)
  z <- y
  z[40, 2] <- NA
  for (type in c("double", "float")) {
    expect_same(g(x, type) %*% g(y, type), x %*% y)
    expect_same(crossprod(g(t(x), type), g(y, type)), x %*% y)
    expect_same(tcrossprod(g(t(y), type), g(x, type)), t(x %*% y))
    expect_same(crossprod(g(z, type)), crossprod(z))
  }
  expect_same(g(matrix(c(1L, NA))) %*% 2L, matrix(c(2, NA)))
})

test_that("the inputs of a product do not change", {
  x <- g(matrix(c(1, NA, 3, 4), 2))
  gpu_sync(crossprod(x), x %*% x)
  expect_same(x, matrix(c(1, NA, 3, 4), 2))
})

test_that("text is an error, and other operands fall back", {
  expect_error(g(1:2) %*% c("a", "b"), "requires numeric", class = "gpuvec_error_argument")
  allow_fallbacks()
  expect_identical(g(1:2) %*% ts(3:4), 1:2 %*% ts(3:4))
})

test_that("a product reads the source of a transpose, and makes no copy", {
  a <- noise(300, 40)
  x <- g(a)
  y <- g(a[, 1:3])
  flipped <- t(x)
  calls <- alist(
    flipped %*% y, t(y) %*% x, crossprod(flipped, t(x)), tcrossprod(flipped, t(y)), y %*% t(y)
  )
  expected <- list(
    crossprod(a, a[, 1:3]), crossprod(a[, 1:3], a), tcrossprod(a), crossprod(a, a[, 1:3]),
    tcrossprod(a[, 1:3])
  )
  for (at in seq_along(calls)) {
    expect_identical(cost_of(result <- eval(calls[[at]]))$launches, 1)
    expect_near(result, expected[[at]])
  }
  expect_identical(array_info(flipped)$state, "pending")
  expect_near(`dim<-`(flipped, dim(a)) %*% 1:40, `dim<-`(t(a), dim(a)) %*% 1:40)
})

test_that("a large cross product is symmetric, and keeps NA and NaN in their lines", {
  a <- replace(round(noise(5, 1030)), c(1, 7, 5000), c(Inf, NA, NaN))
  meeting <- tcrossprod(seq_len(1030) %in% c(1, 2, 1000)) > 0
  for (type in c("double", "float")) {
    expect_same(crossprod(g(a, type)), crossprod(a), either = c(meeting))
    expect_same(tcrossprod(g(t(a), type))[2L, ], rep(NA_real_, 1030))
  }
})

test_that("TF32 is used only when it is asked for", {
  skip_unless_gpu()
  x <- g(matrix(1 + seq_len(512^2) * 2^-23, 512), "float")
  error <- function() max(abs(x %*% g(diag(512), "float") - x))
  expect_gt(withr::with_options(list(gpuvec.tf32 = TRUE), error()), 1e-5)
  expect_identical(error(), 0)
})

test_that("a large product readies the cache for the next, but only with room to spare", {
  cached_under <- function(limit) {
    local_limit(limit)
    gpu_sync(result <- tcrossprod(g(seq_len(4000))))
    expect_identical(result[[4000, 4000]], 16e6)
    gpu_memory()$cached
  }
  expect_gte(cached_under("1GB"), 128e6)
  expect_lt(cached_under("300MB"), 128e6)
})

test_that("a product takes no attributes but dimnames, and drop() keeps all others", {
  x <- list(structure(matrix(1:6, 2), unit = "m"), `dim<-`(1:6, c(rows = 2, cols = 3)))
  y <- list(structure(1:3, unit = "s"), c(a = 1, b = 2, c = 3), array(1:3, 3), 1:2)
  calls <- alist(x %*% y, y %*% x, crossprod(x, y), tcrossprod(y, x), drop(x %*% y))
  expect_like_base(calls, x = x, y = y, device = c("x", "y"))
  expect_like_base(
    quote(drop(x)), x = list(structure(matrix(1:3), unit = "m"), array(1:6, c(2, 1, 3)), 1:2)
  )
})

test_that("the option for TF32 is checked, and may be unset", {
  x <- g(diag(2))
  withr::local_options(gpuvec.tf32 = NA)
  expect_error(x %*% x, "gpuvec.tf32", class = "gpuvec_error_argument")
  withr::local_options(gpuvec.tf32 = NULL)
  expect_same(x %*% x, diag(2))
})
