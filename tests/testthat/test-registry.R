source(test_path("fixtures", "tour.R"), local = TRUE)

test_that("NAMESPACE has the registry's exports and S3 methods, and no others", {
  exports <- getNamespaceExports("gpuvec")
  expect_setequal(exports[!grepl("^[.]__|gpu|^(as_host|Diagonal|drop0)$", exports)], attached_names)
  declared <- getNamespaceInfo("gpuvec", "S3methods")
  others <- "^vec_|^(chooseOpsMethod|eigs_sym|svds)$"
  is_own <- declared[, 2L] == "gpuvec" & !grepl(others, declared[, 1L])
  rows <- Filter(function(row) row$way == "S3", registry)
  methods <- lapply(rows, function(row) paste(row$group %or% row$name, row$method))
  # Code that does not see the mask still reaches the methods of solve() and cbind().
  expect_setequal(
    c(unlist(methods), "solve solve.gpuvec", "cbind cbind.gpuvec"),
    paste(declared[is_own, 1L], declared[is_own, 3L])
  )
})

test_that("each row names a function of its home, that function's arguments, and a method", {
  expect_identical(anyDuplicated(names(registry)), 0L)
  for (row in registry[!names(registry) %in% c("Ops", "Math")]) {
    expect_true(exists(row$name, asNamespace(row$home), inherits = FALSE), label = row$name)
    expect_false(is.null(own_call(row)), label = paste("the call in the example of", row$name))
    arguments <- sub("^[.][.][0-9]$", "...", c(row$operands, row$evaluates))
    expect_length(setdiff(arguments, original_arguments(row)), 0L)
    expect_identical(is.function(device_methods[[row$name]]), row$way != "own code")
  }
})

test_that("the rows that are not on the tour give R's answers too", {
  host <- tour_inputs(8)
  for (row in registry[!names(registry) %in% c(names(tour), names(library_tour), "print", "str")]) {
    code <- if (row$topic == "accelerated") call("with_gpu", row$example) else row$example
    run <- function() eval(code, lapply(host, g), globalenv())
    if (row$topic == "on the host") {
      expect_error(run(), class = "gpuvec_error_fallback", label = row$name)
    }
    value <- withr::with_options(list(gpuvec.fallback = "allow"), run())
    expect_equal(as_host(value), eval(row$example, host, asNamespace("utils")), label = row$name)
  }
})

test_that("a device method takes an argument that its caller lacks wherever R does", {
  allow_fallbacks()
  host <- tour_inputs(8)
  rows <- registry[!names(registry) %in% c("print", "str", "Ops", "Math")]
  rows <- Filter(function(row) row$topic != "accelerated", rows)
  calls <- unlist(lapply(rows, function(row) with_each_missing(row, own_call(row))))
  calls <- c(calls, lapply(alist(
    rep(x, lacking, 3), rep(x, k, times = lacking), rep(x, 2, length.out = lacking),
    rep(x, each = 2, times = lacking), rep(z, 2, lacking), diag(k[3], lacking),
    diag(z, lacking), m[lacking, 2], m[, lacking], m[2, lacking, drop = FALSE], x[lacking],
    `[<-`(m, lacking, 1, value = 0), log(p, lacking), round(x, lacking), signif(x, lacking),
    solve(qr(s), lacking), sum(x, na.rm = lacking), rep(x, lacking, lacking, lacking)
  ), function(call) bquote((function(lacking) .(call))())))
  compared <- 0L
  for (call in calls) {
    expected <- withr::with_seed(1L, outcome(eval(call, host, asNamespace("utils"))))
    if (expected$failed || is.null(expected$value)) next
    actual <- outcome(eval(call, lapply(host, g), globalenv()))$value
    # The signs of singular vectors and eigenvectors are arbitrary.
    plain <- function(x) if (is.list(x) && !is.data.frame(x)) x[[1L]] else x
    expect_equal(as_host(plain(actual)), plain(expected$value), label = deparse1(call))
    compared <- compared + 1L
  }
  expect_gt(compared, 40L)
})

test_that("diag() counts an empty argument, and dist() records the user's call", {
  expect_like_base(alist(diag(x, ), diag(x)), x = list(3, 1:2))
  points <- g(diag(2))
  forward <- function(...) dist(...)
  expect_identical(attr(dist(points, "max"), "call"), quote(dist(x = points, method = "max")))
  expect_identical(attr(forward(points), "call"), quote(dist(x = ..1)))
})

test_that("a function given by name is sought where the user's call is", {
  twice <- function(a, b = 0) 2 * a + b
  total <- sum
  m <- matrix(1:4, 2)
  expect_same(outer(g(1:2), 1:2, "twice"), outer(1:2, 1:2, twice))
  expect_same(sweep(g(m), 1, 1:2, "twice"), sweep(m, 1, 1:2, twice))
  expect_same(kronecker(g(m), m, "twice"), kronecker(m, m, twice))
  expect_same(apply(g(m), 1, "total"), apply(m, 1, total))
  expect_same(tapply(g(1:2), 1:2, "total"), tapply(1:2, 1:2, total))
})

test_that("an error of a device method has the user's call", {
  x <- g(1:3)
  for (home in list(globalenv(), topenv())) {
    for (call in alist(rowSums(x), order(x, 1:2), x %*% 1:2, pnorm(x, log.p = NA))) {
      error <- tryCatch(eval(call, list(x = x), home), gpuvec_error = identity)
      expect_identical(conditionCall(error), call)
    }
  }
})

test_that("a row that is not attached gives a mask on request", {
  mask <- mask_of(replace(registry$sd, "attached", FALSE), stats::sd)
  expect_identical(c(mask(1:3), mask(g(1:3))), c(1, 1))
})

test_that("every export is in the namespace itself, and R's own generics have their methods", {
  exports <- mget(getNamespaceExports("gpuvec"), asNamespace("gpuvec"), ifnotfound = list(NULL))
  expect_identical(names(Filter(is.null, exports)), character())
  expect_true(is_gpu(eval(quote(solve(x)), list(x = g(diag(2))), baseenv())))
})
