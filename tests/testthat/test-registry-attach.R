source(test_path("fixtures", "tour.R"), local = TRUE)

# Attaches `functions` behind gpuvec, or in front of it, until the test ends.
local_rival <- function(functions, behind = TRUE, frame = parent.frame()) {
  pos <- base::match("package:gpuvec", search()) + behind
  attach(functions, pos, "rival", warn.conflicts = FALSE)
  withr::defer(detach("rival"), frame)
}

for_every_name <- function(make) {
  lapply(registry[hideable_names], function(row) `environment<-`(make(row), globalenv()))
}

# All that a function can learn about its call.
report <- quote(invisible(list(
  sys.call(), match.call(), parent.frame(), nargs(), ls(all.names = TRUE), formals(),
  lapply(lapply(setdiff(names(formals()), "..."), call, name = "missing"), eval, environment())
)))

# Each gives the arguments of another package's function from the original's.
signatures <- list(
  same = identity, dots = function(names) "...", extra = function(names) c(names, "extra"),
  renamed = function(names) union(c("first", if (names[1L] == "...") "...", names[-1L]), "...")
)

reporter <- function(names, body = report) {
  as.function(c(`names<-`(rep(alist(, )[1L], length(names)), names), body))
}

test_that("a plain call reaches the hidden function just as it would without gpuvec", {
  inputs <- list2env(tour_inputs(5), parent = globalenv())
  calls <- unlist(lapply(registry[hideable_names], function(row) {
    name <- row$name
    list(
      own_call(row), call(name), call(name, quote(stop("unused"))), call(name, quote(x), extra = 1),
      call(name, first = quote(x + 1)), as.call(list(as.name(name), quote(lacking)))
    )
  }))
  run <- function() {
    frame <- (function(lacking) environment())()
    parent.env(frame) <- inputs
    lapply(calls, function(call) {
      value <- tryCatch(withVisible(eval(call, frame)), error = identity)
      if (!inherits(value, "error")) value$value[[3L]] <- identical(value$value[[3L]], frame)
      value
    })
  }
  for (signature in signatures) {
    functions <- for_every_name(function(row) reporter(signature(original_arguments(row))))
    expect_identical(
      local({
        local_rival(functions)
        run()
      }),
      local({
        local_rival(functions, behind = FALSE)
        run()
      })
    )
  }
})

test_that("a gpuvec reaches the device whatever arguments the hidden function has", {
  calls <- c(tour, library_tour)
  calls <- calls[names(calls) %in% hideable_names]
  # Its example applies var(), which is now another function.
  calls$apply <- quote(apply(m, 1, max))
  inputs <- lapply(tour_inputs(8), g)
  # dist() records its call, as matched to the hidden function's arguments.
  run <- function(call, home) `attr<-`(as_host(eval(call, inputs, home)), "call", NULL)
  expected <- lapply(calls, run, topenv())
  for (signature in signatures) {
    local({
      local_rival(for_every_name(function(row) {
        names <- signature(original_arguments(row))
        reporter(names, as.call(c(quote(stop), lapply(names, as.name))))
      }))
      expect_identical(lapply(calls, run, globalenv()), expected)
    })
  }
})

test_that("an argument or a class that only the hidden function knows takes host copies to it", {
  local_rival(list(
    sd = function(x, ..., trim = 0) list(x, trim, ...),
    match = function(x, table) list(x, table)
  ))
  run <- function(call) eval(call, list(x = g(1:2)), globalenv())
  error <- expect_error(run(quote(sd(x, trim = 0.1))), class = "gpuvec_error_fallback")
  expect_identical(conditionCall(error), quote(sd(x, trim = 0.1)))
  expect_false(grepl("call gpuvec::", conditionMessage(error), fixed = TRUE))
  allow_fallbacks()
  expect_identical(run(quote(sd(x, trim = 0.1))), list(1:2, 0.1))
  expect_identical(run(quote(sd(x, weights = x))), list(1:2, 0, weights = 1:2))
  expect_identical(run(quote(match(x, I(1)))), list(1:2, I(1)))
  expect_identical(run(quote(sd(x, na.rm = TRUE))), sqrt(0.5))
})

test_that("the defaults of the hidden function hold on the device, unless it is a generic", {
  local_rival(list(
    sd = function(x, na.rm = TRUE) stats::sd(x, na.rm),
    mad = function(x, center = NULL, constant = 2) stats::mad(x, constant = constant),
    var = function(x, na.rm = TRUE) if (is.object(x)) UseMethod("var") else stats::var(x)
  ))
  run <- function(x) eval(quote(c(sd(x), mad(x[-2L]), var(x))), list(x = x), globalenv())
  expect_equal(run(g(c(1, NA, 3))), c(sqrt(2), 2, NA))
})

test_that("trace() and untrace() leave every function working", {
  calls <- c(tour, library_tour)
  calls <- c(calls[names(calls) %in% hideable_names], PP.test = quote(PP.test(x)$statistic))
  result <- in_new_process(data = list(calls = calls, inputs = tour_inputs(8)), {
    run <- function(call) {
      list(eval(call, inputs), as_host(eval(call, lapply(inputs, as_gpu))))
    }
    before <- lapply(calls, run)
    suppressMessages(for (name in names(calls)) trace(name, quote(NULL), print = FALSE))
    traced <- lapply(calls, run)
    suppressMessages(for (name in names(calls)) untrace(name))
    list(before, traced, lapply(calls, run), is.primitive(base::`storage.mode<-`))
  })$value
  expect_equal(result[2:4], list(result[[1L]], result[[1L]], TRUE))
})

test_that("the hidden function is found at each call, and may be a primitive or no function", {
  run <- function(call) eval(call, globalenv())
  expect_identical(run(quote(sd(1:3))), 1)
  local({
    local_rival(list(sd = sum, dist = 1:2, order = function(data, by) eval(substitute(by), data)))
    expect_identical(run(quote(c(sd(1:3), sd(as_gpu(1:3)), gpuvec::sd(1:3)))), c(6, 1, 1))
    error <- tryCatch(run(quote(sd("a"))), error = identity)
    expect_identical(conditionCall(error), quote(sd("a")))
    expect_identical(run(quote(dist)), 1:2)
    expect_identical(run(quote(order(list(column = 7), column))), 7)
  })
  expect_identical(run(quote(sd(1:3))), 1)
})

test_that("behind another function the answer is right, counted and reported", {
  calls <- c(tour, library_tour)
  calls <- calls[names(calls) %in% hideable_names]
  expect_identical(nrow(hidden_names()), 0L)
  local_rival(lapply(registry[hideable_names], original_of), behind = FALSE)
  allow_fallbacks()
  expect_identical(take_tour(8, calls, globalenv()), length(calls))
  x <- g(1:3 / 2)
  expect_gt(cost_of(eval(quote(sd(x)), list(x = x), globalenv()))$fallbacks, 0)
  report <- suppressMessages(gpu_sitrep())
  expect_identical(report$hidden, data.frame(name = hideable_names, by = "rival"))
  expect_match(report$problems, "^rival hides gpuvec's .*`sd`.*gpuvec::", all = FALSE)
})

test_that("gpuvec stays in front of stats when .Rprofile attaches it", {
  profile <- withr::local_tempfile(lines = "suppressMessages(library(gpuvec))")
  script <- withr::local_tempfile(lines = c(
    'options(gpuvec.fallback = "error")', "x <- as_gpu(c(1, 2, 3))",
    "cat(sd(x), cor(x, x), is_gpu(pnorm(x)), is_gpu(kronecker(x, x)), nrow(gpu_sitrep()$hidden))"
  ))
  withr::local_envvar(
    R_PROFILE_USER = profile, GPUVEC_DEVICE = gpu_device(), R_TESTS = "",
    R_LIBS = paste(.libPaths(), collapse = ":")
  )
  output <- system2(file.path(R.home("bin"), "Rscript"), script, stdout = TRUE, timeout = 120)
  expect_identical(output, "1 1 TRUE TRUE 0")
})

test_that("unloading leaves no hook, and a mask that was kept still works", {
  result <- in_new_process({
    kept <- list(sd, order)
    unloadNamespace("gpuvec")
    values <- c(kept[[1L]](1:3), kept[[2L]](2:1))
    list(values, getHook(packageEvent("testthat", "onLoad")), isNamespaceLoaded("gpuvec"))
  })
  expect_identical(result$value, list(c(1, 2, 1), list(), FALSE))
})
