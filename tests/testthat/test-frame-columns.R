has_device_columns <- function(frame, names) all(vapply(frame[names], is_gpu, NA))

test_that("a data frame keeps its gpuvec columns, and has R's names", {
  calls <- alist(
    data.frame(x, b = letters[1:4]), data.frame(x, x * 2L, one = 1), as.data.frame(x),
    as.data.frame(list(a = x, b = factor(1:4))), as.data.frame(x, row.names = LETTERS[1:4]),
    cbind(data.frame(k = 4:1), x), transform(data.frame(k = 4:1), z = x), data.frame(m = x)
  )
  x <- list(
    c(2.5, NA, 1, 7), c(a = 1L, b = 2L, c = 3L, d = 4L), c(a = TRUE, a = NA, b = TRUE, c = TRUE),
    matrix(1:8, 4), with_names(noise(4, 2)), matrix(1:4, dimnames = list(c(1, 1, 2, 3), ""))
  )
  expect_like_base(calls, x = x, alike = function(actual, expected) {
    identical(actual, expected) && .row_names_info(actual) == .row_names_info(expected)
  })
  frame <- data.frame(a = g(1:4), g(cbind(b = 1:4, c = 0.5), "float"), d = letters[1:4])
  expect_true(has_device_columns(frame, c("a", "b", "c")))
  expect_identical(gpu_type(frame$c), "float")
  expect_identical(capture.output(frame), capture.output(as_host(frame)))
})

test_that("rows are chosen on the device, and only a subscript that is there is fetched", {
  plain <- data.frame(name = letters[1:6], x = c(3, NA, 1, 8, 2, 5), k = 6:1)
  frame <- data.frame(name = plain$name, x = g(plain$x), k = g(plain$k))
  chosen <- function(call, fallbacks) {
    cost <- cost_of(value <- eval(call, list(d = frame)))
    expect_true(has_device_columns(value, "x"), label = deparse1(call))
    expect_identical(as_host(value), eval(call, list(d = plain)), label = deparse1(call))
    expect_identical(cost$fallbacks, fallbacks, label = deparse1(call))
  }
  calls <- alist(
    d[c(2, 2, 5), ], d[-1, c("k", "x")], head(d, 3), d["x"], d[d$name > "b", ], within(d, x <- -x),
    split(d, gl(2, 3))[[2L]], rbind(d, d), `[<-`(d, 2:3, "x", value = 0)
  )
  for (call in calls) chosen(call, 0)
  allow_fallbacks()
  calls <- alist(d[order(d$x), ], d[d$x > 2, ], subset(d, x > 2 & name != "d"), d[which(d$k > 3), ])
  for (call in calls) chosen(call, 1)
})

test_that("a column that must be recycled, and one for another package, is plain", {
  packaged <- `environment<-`(function(x) data.frame(x), asNamespace("tools"))
  calls <- alist(
    data.frame(x, k = 1:4), data.frame(list(x = x), k = 1:4), data.frame(x, table(1:2, 1:2)),
    cbind(data.frame(k = 1:4), x), as.data.frame(x * 1i), as.data.frame(`dim<-`(x, 2L))
  )
  expect_base_by_fallback(c(calls, bquote(.(packaged)(x))), x = c(1, 2))
  expect_identical(data.frame(x = g(1), k = 1:2), data.frame(x = 1, k = 1:2))
})

test_that("R's other functions of data frames give their own answers", {
  calls <- alist(
    unique(d[c("id", "hit")]), duplicated(d$k), complete.cases(d), na.omit(d), colMeans(d), d[3, ],
    data.matrix(d), t(d), d * 2, is.na(d), cor(d[1:2]), apply(d, 1, max), sapply(d, mean),
    merge(d, data.frame(id = 2:5, z = 1:4), all = TRUE), merge(d[1:3, 1:2], d[1:2, 3:4]), scale(d),
    unsplit(split(d, d$id), d$id), rbind(data.frame(x = 0, k = 1L), d[c("x", "k")]), summary(d),
    by(d$x, d$id, mean)[1:4], table(d[c("id", "hit")]), xtabs(x ~ id, d)[1:4], stack(d[1:2]),
    coef(lm(x ~ k + factor(id), d)), `[<-`(d, is.na(d), value = 0), rowsum(d[1:2], d$id), unlist(d),
    expand.grid(a = v, b = 1:2), do.call(order, d), cbind(d[1, ], z = 1:3), round(d[1:2], 1),
    `[<-`(d, 41, , value = d[1, ]), as_host(as_gpu(d)), d[0, ], drawing(plot(d[1:2])), range(d[-5]),
    d[[2, 1]], as.data.frame(d$x * 2),
    reshape(d[1:3, 1:2], direction = "long", varying = list(1:2), v.names = "value")$value
  )
  calls <- lapply(calls, function(call) {
    bquote((function(d) .(call))(data.frame(x, k, id, hit, gaps)))
  })
  expect_like_plain(interop_inputs(), calls)
})

test_that("a column can be added to a column of dates", {
  allow_fallbacks()
  frame <- data.frame(day = as.Date("2020-01-01") + 0:2, lag = g(1:3))
  expect_identical(expect_silent(frame$day + frame$lag), frame$day + 1:3)
})

test_that("a data frame is recycled, and meets dates, as a plain one does", {
  calls <- alist(
    cbind(d, z), cbind(z * 2, d), cbind(d, data.frame(w = 1:4)), do.call(cbind, list(d, k = z)),
    data.frame(d, z, row.names = letters[1:4]), data.frame(a = d, `b c` = z, check.names = FALSE),
    cbind(d, f = letters[1:4], stringsAsFactors = TRUE), cbind(d, 1:6),
    with(cbind(d, day = as.Date("2020-01-01")), x + day), gpuvec::cbind(d, z)
  )
  calls <- lapply(calls, function(call) bquote((function(d) .(call))(data.frame(x, id = 1:2))))
  expect_like_plain(list(x = c(1, 2), z = c(5, 6, 7, 8)), calls)
  frame <- data.frame(x = g(c(1, 2)))
  expect_true(has_device_columns(cbind(frame, k = 1:2, one = 1), "x"))
  allow_fallbacks()
  expect_identical(as_host(with_gpu(cbind(frame, k = 1:4))), cbind(as_host(frame), k = 1:4))
})
