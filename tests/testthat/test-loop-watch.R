x <- as_gpu(seq(0.1, 2, length.out = 12L))

test_that("each effect of a loop happens once", {
  local_short_loops()
  withr::local_options(gpuvec.fallback = "allow")
  file <- withr::local_tempfile()
  logger <- list(write = function() cat("line\n", file = file, append = TRUE))
  effects <- alist(
    count <<- count + 1, counter$count <- counter$count + 1, bump(), cat("a"), message("a"),
    runif(1L), cat("line\n", file = file, append = TRUE), logger$write(), ticking,
    assign("count", count + 1, home), on.exit(cat("a"), add = TRUE), counted[1L] <- 0,
    decorated(), get("write_line")(), by_frame(), do.call(on.exit, list(quote(cat("a")), TRUE)),
    length(structure(0, class = "counted")), toString(1)
  )
  `[<-.counted` <- function(x, i, value) {
    logger$write()
    x
  }
  write_line <- logger$write
  length.counted <- function(x) nchar(format(write_line()))
  toString.numeric <- function(x, ...) write_line()
  decorate <- function(f) {
    force(f)
    function() f()
  }
  decorated <- decorate(write_line)
  observe <- function(effect, accelerate, x) {
    home <- environment()
    count <- 0
    counter <- list2env(list(count = 0))
    bump <- function() count <<- count + 1
    by_frame <- function() {
      caller <- parent.env(environment())
      caller$count <- caller$count + 1
    }
    makeActiveBinding("ticking", bump, home)
    counted <- structure(0, class = "counted")
    f <- eval(bquote(function(x) {
      for (step in 1:10) {
        x <- sqrt(x + step)
        .(effect)
      }
    }))
    writeLines("", file)
    messages <- capture.output(type = "message", output <- capture.output({
      drawn <- withr::with_seed(1L, c(accelerate(f)(x), runif(1L)))
    }))
    list(count, counter$count, readLines(file), output, messages, drawn)
  }
  for (effect in effects) {
    expected <- observe(effect, identity, as_host(x))
    expect_identical(observe(effect, gpu_accelerate, x), expected, label = deparse1(effect))
  }
})

test_that("no argument is evaluated before R would", {
  expect_loop(function(x, largest = max(x)) {
    for (step in 1:20) {
      x <- x + 1
      if (step == 20) x <- x / largest
    }
    x
  }, x, reason = "may evaluate `largest`")
  passing <- function(x, ...) {
    for (step in 1:10) x <- if (step > 10) sum(...) else x + 1
    x
  }
  expect_loop(function(x) passing(x, stop("too soon")), x, reason = "may evaluate `...`")
  expect_loop(function(x, tolerance = 1e-3) {
    for (step in 1:20) x <- if (step > 20) x * tolerance else x + 1
    x
  }, x, replayed = 16)
})

test_that("an argument stays an argument", {
  inner <- function(x, rate = 0.5) {
    for (step in 1:20) {
      x <- x * rate + 1
      if (step > 20) rate <- 0
    }
    list(x, missing(rate), substitute(rate))
  }
  expect_loop(function(x) list(inner(x), inner(x, 1 / 3)), x, replayed = 32)
})

test_that("objects and methods that a loop does not use do not stop it", {
  fit <- stats::lm(dist ~ speed, datasets::cars)
  model <- structure(list(rate = 0.5, started = Sys.time()), class = "model")
  print.model <- function(x, ...) if (methods::is(fit, "lm")) cat("a model\n")
  expect_loop(function(x) {
    for (step in 1:20) x <- x * model$rate + fit$coefficients[[2L]]
    x
  }, x, replayed = 16)
})

test_that("a name with its package is followed, and loads nothing", {
  expect_loop(function(x) {
    for (step in 1:20) x <- if (step > 20) stats4::mle(x) else base::`+`(x / stats::sd(x), step)
    x
  }, x, replayed = 16)
  expect_false(isNamespaceLoaded("stats4"))
  expect_loop(function(x) {
    for (step in 1:20) x <- sqrt(x + step) * (gpuvec::gpu_stats()$launches >= 0)
    x
  }, x, reason = "calls gpu_stats")
})

test_that("the search is bounded", {
  settings <- list(rate = 0.5, rows = rep(list(list(1)), 3000L))
  expect_loop(function(x) {
    for (step in 1:20) x <- x * settings$rate + 1
    x
  }, x, reason = "reads too much in `settings`")
})

test_that("a jump out of the recorded iteration takes plain values", {
  expect_loop(function(x) {
    withRestarts(done = identity, for (step in 1:20) {
      x <- x + 1
      if (step == 3) invokeRestart("done", sum(x))
    })
  }, x, reason = "uses `invokeRestart`")
})

test_that("a time limit that a trial meets is an error", {
  reached <- simpleError(gettext("reached elapsed time limit", domain = "R"))
  expect_error(unless_abandoned(stop(reached)), class = "simpleError")
})

test_that("the loops of other packages are replayed", {
  skip_if_not_installed("MASS")
  local_short_loops()
  skewed <- c(x^4, 50)
  run <- explained(with_gpu(MASS::huber(skewed, k = 1, tol = 1e-10)))
  expect_equal(run$value, MASS::huber(as_host(skewed), k = 1, tol = 1e-10))
  expect_gt(run$replayed, 10)
})
