skip_if_not_installed("Matrix")

inputs <- list(
  x = random_sparse(9, 7, 40, named = TRUE), y = random_sparse(9, 3, seed = 2L),
  host = random_sparse(2, 7, seed = 3L), i = c(4, 1, 4, 9), keep = 1:7 %% 3 != 0, v = c(0, 1:8),
  pairs = cbind(c(1, 9, 3, 3), c(7, 1, 4, 3)), m = matrix(c(0, 0, 3), 9, 2)
)

test_that("blocks are chosen by position, mask and name", {
  calls <- alist(
    x[i, ], x[, keep], x[i, keep], x[-1, -(2:3)], x[2:5, 7:1], x[c(TRUE, FALSE, TRUE), ],
    x[, ], x[], x[c("r3", "r1"), c("c1", "c6")], x[0, ], x[, FALSE], x[3, , drop = FALSE],
    x[c(0, 1, 3), ], x[1, 1, drop = FALSE], (x > 0)[i, keep],
    x[j = 2:3, i = i], x[rowSums(x) > 0, colSums(x != 0) > 3]
  )
  expect_like_matrix(calls, inputs, sparse = TRUE)
  expect_like_matrix(calls[1:3], inputs, sparse = TRUE, moved = c("i", "keep"))
})

test_that("lines and elements are dense", {
  calls <- alist(
    x[3, ], x[, "c4"], x[i, 3], x[4, 3], x[2, 2], x[c(1, 63, 20:30)], x[pairs], x[x > 0],
    x[-(1:50)], x[as.matrix(x) < 0], diag(x), diag(t(x)), diag(crossprod(x)), which(x > 0),
    which(x > 0, arr.ind = TRUE), drop(x[, 3, drop = FALSE])
  )
  expect_like_matrix(calls, inputs, sparse = FALSE)
})

test_that("bad subscripts are errors", {
  x <- as_gpu(inputs$x)
  calls <- alist(
    x[10, ], x[, "none"], x[c(1, NA), ], x[c(-1, 1), ], x[rep(TRUE, 10), ], x[1, 1, 1],
    x[cbind(1, 8)], x[list(1), ], `[<-`(x, 64, value = 1), `[<-`(x, 1:2, 1, value = 1:3),
    `[<-`(x, 1, 1, value = "a"), `diag<-`(x, 1:2), which(x), cbind(x, t(x)), x[j = 2]
  )
  for (call in calls) {
    expect_error(eval(call), class = "gpuvec_error_argument", label = deparse1(call))
  }
})

test_that("assignments give what they give on a dense matrix", {
  statements <- alist(
    x[2, 3] <- 5, x[i, ] <- 0, x[, keep] <- v, x[i, 2:3] <- c(1, 0, 0, NA), x[, 1:3] <- y,
    x[x > 0.5] <- 0.5, x[pairs] <- 1:4, x[c(5, 5, 60)] <- 1:3, x[] <- 0, diag(x) <- 0,
    diag(x) <- 1:7, x[0, ] <- 1, x["r2", ] <- TRUE, x[c(NA, 2), 1] <- 9,
    x[replace(x, 2, NA) > 0.5] <- 1
  )
  for (statement in statements) {
    run <- function(convert) {
      eval(call("{", statement, quote(x)), replace(inputs, 1:2, lapply(inputs[1:2], convert)))
    }
    for (upload in list(as_gpu, by_rows)) {
      expect_true(is_sparse(actual <- run(upload)))
      expect_identical(as_dense(actual), run(as.matrix), label = deparse1(statement))
    }
  }
})

test_that("binding takes sparse matrices, dense ones and vectors", {
  calls <- alist(
    cbind(x, y), rbind(x, x), cbind(y, x, y), rbind(x, host), rbind(host, x), cbind(x, v),
    cbind(1, y), cbind(m, x), rbind(x, total = colSums(x)), cbind(x > 0, y > 0), cbind(x > 0, y),
    cbind(x, NULL), cbind(y[, 0], y), methods::cbind2(x, y), methods::rbind2(host, x),
    do.call(cbind, list(x, y))
  )
  expect_like_matrix(calls, inputs, sparse = TRUE)
  expect_like_matrix(alist(cbind(x, v), cbind(m, x)), inputs, sparse = TRUE, moved = c("v", "m"))
})

test_that("a factor chooses the rows that it does in Matrix", {
  expect_like_matrix(alist(x[factor(c("r3", "r1")), ]), inputs)
})
