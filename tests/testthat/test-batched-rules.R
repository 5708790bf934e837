# Each is the body of a function of one line, `r`.
summaries <- alist(
  sum((r - median(r))^2), max(r) - min(r), sqrt(sum(r^2)) / length(r), mean(r > 1), max(0, r),
  mean(r[!is.na(r)]), sum(r[r > mean(r)]), r[1] - r[length(r)], r[[2]], r[which.max(r)], r[20],
  log(sum(exp(r - max(r)))), length(unique(r)), sum(duplicated(r)), sum(r %in% c(1, 2)), anyNA(r),
  mean(r, trim = 0.25), mean(r, 0.2, TRUE), IQR(r, na.rm = TRUE), mad(r, mean(r)), diff(range(r)),
  sum(abs(diff(r))), sum(diff(r, 2, 2)), sum(head(sort(r), 2)), sum(tail(r, -1)), tail(r, 1),
  max(cumsum(r)), sum(r * seq_along(r)), sum(rank(r) * r), order(r, -seq_along(r))[1],
  sum(r[-1] * r[-length(r)]), sum(r[2:length(r)]), sum(r[c(TRUE, FALSE)]), sum(r[order(r)[1:2]]),
  sum(pnorm(r, mean(r), 2, log.p = TRUE)), sum(pmax(r, 1L, na.rm = TRUE)), sum(ifelse(r > 1, r, 0)),
  cov(r, r^2), var(r, rev(r)), weighted.mean(r, abs(r) + 1), sum(as.integer(r)), 7L,
  sum(r[seq_len(sum(!is.na(r)))]), sum(rep(r, 2)), isTRUE(r[1] > 1), sum(xor(r > 0, r > 2)),
  median(r[r > 1], na.rm = TRUE), sum(round(r / 3, 1)), stats::sd(r), sum(c(r, 1, r[r > 1])),
  which(r > 1)[1]
)

transforms <- alist(
  r - mean(r), r / sum(r), cumsum(r), cummax(rev(r)), rank(r), rank(r, "keep", "first"), rev(r),
  sort(r, TRUE, TRUE), order(r), r - sort(r, na.last = TRUE), c(NA, diff(r)), c(0L, head(r, -1)),
  replace(r, is.na(r), mean(r, na.rm = TRUE)), replace(r, 1, 0L), seq_along(r), scale(r),
  replace(r, which(r > 1), r[which(r > 1)] * 2L), r > quantile(r, 0.5, TRUE), rep(r[1], length(r))
)

several <- alist(
  c(low = min(r), high = max(r)), c(mean(r), sd(r), length(r)), quantile(r, 1:2 / 3, TRUE) * 2,
  range(r), r[1:2], c(a = r[1], b = 2), sapply(1:3, function(k) mean(r^k)), unname(r[2:1]),
  stats::setNames(range(r), c("from", "to"))
)

numbers <- c(2.5, -1, 4, 2.5, 0.5, 3, 8, 1, 1, -2, 6, 2, 0, 7.25, 2, 5, -3, 1.5, 9, 2)
samples <- list(numbers, replace(numbers, c(3, 14, 15), NA), as.integer(numbers))
uneven <- factor(c(1, 2, 4, 1, 4, 4, 2, 1, 4, 4, 1, NA, 4, 2, 1, 4, 4, 1, 4, 4))

test_that("functions of rows and columns are R's", {
  calls <- with_functions(quote(apply(x, margin, f)), c(summaries, transforms, several))
  x <- lapply(samples, matrix, 4L)
  expect_like_base(calls, x = x[2:3], margin = list(1), tolerance = 1e-13)
  dimnames(x[[1L]]) <- list(row = letters[1:4], col = LETTERS[1:5])
  expect_like_base(calls, x = x[1L], margin = list(2), tolerance = 1e-13)
})

test_that("so are functions of groups", {
  calls <- c(
    with_functions(quote(tapply(x, group, f)), summaries),
    with_functions(quote(ave(x, group, FUN = f)), c(transforms, summaries[1:4]))
  )
  expect_like_base(calls, x = samples, group = list(uneven), tolerance = 1e-13)
})

test_that("tapply() gives a list where a group has several results", {
  calls <- c(
    with_functions(quote(tapply(x, group, f)), c(several, transforms[1:7], quote(r[r > 2]))),
    quote(tapply(x, list(group, x > 1), sum, simplify = FALSE))
  )
  alike <- function(actual, expected) isTRUE(all.equal(all_on_host(actual), expected, 1e-13))
  expect_like_base(calls, x = samples[1:2], group = list(uneven), alike = alike)
})

test_that("names follow the elements", {
  bodies <- alist(
    r["B"] - r, r[c("C", "A")], c(which.max(r), 1), sort(r), r[r > -9], diff(r), 1:5 + r,
    c(first = r[1], r[2]), pmin(0, r), ifelse(r > 0, 1, r), as.numeric(r), rep(r, 2), r[order(r)]
  )
  x <- lapply(list(numbers, 1:20), matrix, 4L, dimnames = list(NULL, LETTERS[1:5]))
  expect_like_base(with_functions(quote(apply(x, 1, f)), bodies), x = x)
})

test_that("lines in the middle of an array, and lines that are matrices, are R's", {
  x <- list(array(c(numbers, 1:4), 2:4))
  calls <- with_functions(quote(apply(x, margin, f)), c(summaries[1:10], several, transforms[1:4]))
  expect_like_base(calls, x = x, margin = list(c(1, 3), 2), tolerance = 1e-13)
})

test_that("groups of very different sizes are scanned and sorted", {
  withr::local_seed(1L)
  group <- sample(c(rep(1L, 3000), rep(2:40, 2:40), 41:300))
  bodies <- alist(cumsum(r), rank(r), median(r), rev(r))
  calls <- with_functions(quote(ave(x, group, FUN = f)), bodies)
  x <- list(random_values(length(group), "integer", 0.001))
  expect_like_base(calls, x = x, group = list(group), device = c("x", "group"))
})

test_that("correlations are R's", {
  w <- c(1, 5, 2, 2, 7)
  expect_like_base(
    quote(apply(x, 1, cor, w)), x = lapply(samples, matrix, 4L), w = list(w), tolerance = 1e-14,
    device = c("x", "w")
  )
})

test_that("what a rule cannot honour falls back, with R's answer", {
  bodies <- alist(
    r + 1:3, cor(r, 0 * r + 1), max(r[r > 8]), r[r > 2], r[c(0, 1)] + r[-(1:9)], paste(r), c(),
    list(r), r[[9]], sum(r, na.rm = r[1] > 0), `[<-`(r, 7, 1), r * diag(4), is.integer(r),
    ifelse(r[1] > 3, 0.5, .Machine$integer.max) + as.integer(r[1]), r[c(-1, 1)], r[, 1],
    typeof(r), c(diff(r > 0, 9), TRUE)
  )
  expect_falls_back(with_functions(quote(apply(x, 1, f)), bodies), matrix(numbers, 4L))
})
