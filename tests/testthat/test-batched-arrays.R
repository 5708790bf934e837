numbers <- c(2.5, -1, 4, 2.5, 0.5, 3, 8, 1, 1, -2, 6, 2, 0, 7.25, 2, 5, -3, 1.5)
plain <- matrix(numbers, 3L)
named <- matrix(as.integer(numbers), 6L, dimnames = list(letters[1:6], NULL))
table <- matrix(1:18 / 2, 6L, dimnames = list(LETTERS[1:6], c("u", "v", "w")))

test_that("each line may make a matrix and move its elements", {
  bodies <- alist(
    t(matrix(r, 2)), matrix(r, ncol = 2, byrow = TRUE)[2, ], cbind(1, r, twice = 2L * r)[3, ],
    rbind(r, NULL, rev(r))[, 2], cbind(table, r)[2, ], cbind(r, r, deparse.level = 0)[1, ],
    diag(r), diag(matrix(r, 2)), diag(r[1], 2), drop(t(r)), as.matrix(r)[-1, 1],
    matrix(r, 2, dimnames = list(NULL, c("p", "q", "s")))[1, c("s", "p")],
    c(dim(t(r)), nrow(r), NROW(r), NCOL(matrix(r, 2))), `[<-`(matrix(0, 2, 6), 2, , r),
    (table * r)[, 2], pmax(0, cbind(r)), drop(pmax(cbind(r), 0)), drop(dnorm(1, cbind(r))),
    drop(unname(cbind(r))), aperm(array(data = r, c(1, 2, 3)))[, 2, 1], `dim<-`(r, 2:3)[2, ],
    rep(r, each = 2), `diag<-`(diag(6), r), matrix(r, 2)[upper.tri(matrix(r, 2), TRUE)],
    c(is.matrix(r), is.matrix(t(r))),
    (pnorm(cbind(r, 1, deparse.level = 0))[order(r), 1:2] + table[, 1:2])[, 1]
  )
  calls <- with_functions(quote(apply(x, margin, f)), bodies)
  expect_like_base(calls, x = list(plain), margin = list(1), table = list(table), tolerance = 1e-14)
  expect_like_base(calls, x = list(named), margin = list(2), table = list(table), tolerance = 1e-14)
})

test_that("each line may choose its own rows and columns", {
  bodies <- alist(
    table[r, ], table[r, "v"], table[r[1], ], table[r[1:2], r[3], drop = FALSE], table[-r[1], 2],
    cbind(r, -r)[order(r), ][1, ], table[r[1], r[3]]
  )
  picks <- list(matrix(c(6, 1, 2, 5, 5, 3, 2, 4, 1), 3L), matrix(c(4L, 1L, 2L), 3L, 2L))
  expect_like_base(
    with_functions(quote(apply(x, 2, f)), bodies), x = picks, table = list(table),
    device = c("x", "table")
  )
})

test_that("the lines of an array keep their dimensions and their names", {
  x <- array(numbers, c(2, 3, 3), list(c("a", "b"), NULL, c("p", "q", "s")))
  calls <- with_functions(quote(apply(x, margin, f)), alist(r[1, ], t(r), r[, 2] * nrow(r)))
  expect_like_base(c(calls, quote(apply(x, margin, diag))), x = list(x), margin = list(2, 3))
})

test_that("a vector that all lines read is not repeated for each", {
  long <- g(seq_len(2e5) / 2)
  picks <- g(matrix(1:400, 4L))
  before <- gpu_limit(gpu_memory()$outstanding + 2^24)
  withr::defer(gpu_limit(before))
  cost <- cost_of(sums <- as_host(apply(picks, 2, function(i) sum(long[i]))))
  expect_identical(sums, colSums(matrix(1:400, 4L)) / 2)
  expect_lt(cost$launches, 6)
})

test_that("what the rules cannot honour falls back, with R's answer", {
  bodies <- alist(
    matrix(r, 4), cbind(r, 1:4), diag(abs(r[1]) + 1), t(r) + cbind(r), matrix(r, 2)[3, ],
    diag(6)[r + 9, ], matrix(r, 2)[order(r)[1], drop = FALSE], matrix(r, r[1] > 0), cbind(r, "a"),
    cbind(r)[r > 2, ], cbind(r + 1, deparse.level = 2)[1, ],
    matrix(r, 2)[j = which.max(r[1:2]), i = 2], `[<-`(matrix(r, 2), j = 1, i = 2, 0),
    sort(`names<-`(r, letters[1:6]))[cbind("a", "b")], dim(`dim<-`(r, c(rows = 2, columns = 3)))
  )
  passed_on <- quote(apply(x, 1, function(r, ...) colSums(cbind(r, ...)), pi))
  expect_falls_back(c(with_functions(quote(apply(x, 1, f)), bodies), passed_on), plain)
})

test_that("a method of the user's for plain numbers is not passed over", {
  assign("t.double", function(x) x * 2, globalenv())
  withr::defer(rm("t.double", envir = globalenv()))
  allow_fallbacks()
  twice <- function(r) t(r)
  environment(twice) <- globalenv()
  expect_identical(apply(g(plain), 2, twice), plain * 2)
})

test_that("a long loop over the elements of few matrices is left to R", {
  filling <- function(r) {
    m <- matrix(r, 2)
    for (step in 1:300) m[1, 2] <- m[2, 1] + step
    m
  }
  expect_falls_back(list(bquote(apply(x, 1, .(filling)))), plain)
})

test_that("names pass through a long loop", {
  doubling <- function(r) {
    for (step in 1:200) r <- (r + rev(r)) / 2
    r
  }
  expect_same(apply(g(named), 2, doubling), apply(named, 2, doubling))
})
