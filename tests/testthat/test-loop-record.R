x <- as_gpu(seq(0.1, 2, length.out = 12L))
m <- as_gpu(matrix(sin(1:240), 12L))

test_that("the counter indexes arrays on either side", {
  expect_loop(function(x, m) {
    weights <- 20:1 / 7
    paths <- matrix(0, 12L, 20L)
    means <- numeric(20L)
    counts <- matrix(0L, 20L, 2L)
    for (k in 2:20) {
      x <- weights[k] * m[, k] - m[1L, k - 1L] * x / 3
      paths[, k] <- paths[, k - 1L] + x
      means[k] <- mean(x) + means[k - 1L]
      counts[k, ] <- c(sum(x > 0), k)
    }
    list(x, paths, means, counts)
  }, x, m, replayed = 15)
})

test_that("the counter takes single elements, of long vectors too", {
  expect_loop(function(x) {
    series <- c(first = 1, sqrt(1:9999))
    sums <- numeric(12L)
    for (k in 1:12) {
      x <- x / 2 + series[[k]] + series[800 * k] + x[[13 - k]]
      sums[[k]] <- sum(x)
    }
    list(x, sums)
  }, x, replayed = 8)
  expect_loop(function(x) {
    failure <- tryCatch(for (k in 1:20) x <- x / 2 + x[[k]], error = conditionMessage)
    list(x, k, failure)
  }, x, replayed = 7)
})

test_that("merged kernels give the same bits when they are interpreted", {
  local_short_loops()
  f <- gpu_accelerate(function(x) {
    parts <- lapply(1:10, `*`, x)
    for (step in 1:8) {
      parts <- lapply(parts, function(part) sqrt(part + step))
      parts <- lapply(parts, function(part) part / sum(part))
    }
    lapply(parts, as_host)
  })
  runs <- lapply(c("always", "never"), function(when) {
    local_interpreter(when)
    explained(f(x))
  })
  expect_identical(runs[[1L]]$replayed, 4)
  expect_identical(runs[[1L]], runs[[2L]])
})

test_that("a trajectory is filled in place", {
  f <- function(x) {
    paths <- gpu_matrix(0, length(x), 400L)
    for (step in 1:400) paths[, step] <- x <- sqrt(x + step)
    paths
  }
  long <- as_gpu(as.double(1:2000))
  local_short_loops()
  run <- explained(gpu_accelerate(f)(long))
  # Copying it would be slower than R's few calls.
  expect_identical(run$replayed, 396)
  last <- Reduce(function(x, step) sqrt(x + step), 1:400, 1:2000)
  expect_identical(as_host(run$value)[, 400L], last)
})

test_that("all kinds of values are carried", {
  expect_loop(function(x) {
    state <- list(now = x, before = x * 0, score = c(best = -Inf), name = "fit")
    is_rising <- FALSE
    series <- complex(20L)
    z <- x + 1i
    for (step in 1:20) {
      state <- list(
        now = sin(state$now + state$before), before = state$now, name = state$name,
        score = c(best = max(state$score, sum(state$now)))
      )[names(state)]
      is_rising <- xor(is_rising, sum(state$now) > 6)
      z <- z * exp(0.1i * state$now)
      series[step] <- sum(z)
    }
    list(state, is_rising, z, series)
  }, x, replayed = 16)
})

test_that("variables may swap, share or keep their values", {
  expect_loop(function(x) {
    a <- x
    b <- -x
    kept <- same <- x
    for (step in 1:21) {
      swapped <- a
      a <- b
      b <- swapped + same
      same <- a
      if (step > 30) kept <- a
    }
    list(a, b, swapped, same, kept, x)
  }, x, replayed = 17)
})

test_that("a variable that only some iterations assign has its last value", {
  expect_loop(function(x) {
    best <- Inf
    for (step in 1:40) {
      loss <- sum((x - step / 25)^2)
      if (loss < best) {
        best <- loss
        residuals <- x - step / 25
      }
    }
    list(best, residuals)
  }, x, replayed = 25)
})

test_that("functions see the variables of their iteration", {
  expect_loop(function(x) {
    pull <- function(y) y - rate * x
    for (step in 1:20) {
      rate <- 1 / step
      push <- function(y) y + step
      x <- sqrt(abs(push(pull(1))))
    }
    list(x, rate, push(0))
  }, x, replayed = 16)
  expect_loop(function(x) {
    previous <- function() parent.frame()$last
    last <- x
    for (step in 1:20) {
      x <- x + previous() / 2
      last <- sqrt(x)
    }
    x
  }, x, reason = "uses `parent.frame`")
})

test_that("a counter may have the name of a function that the loop calls", {
  c <- 2
  expect_loop(function(m) {
    for (t in 1:12) m <- t(t(m) / t + c(1, c))
    m
  }, m, replayed = 8)
})

test_that("floats stay floats", {
  expect_loop(function(x) {
    for (step in 1:20) x <- x * (1 - 1 / step) + mean(x) / 7 + x[2L]
    x
  }, as_gpu(x, "float"), replayed = 16, tolerance = 1e-5)
})

test_that("draws are those of the loop in R", {
  f <- gpu_accelerate(function(x) {
    for (step in 1:50) {
      x <- x + gpu_rnorm(12L) * gpu_runif(1L)
      if (step == 20) x <- x + runif(1L)
    }
    list(as_host(x), runif(1L))
  })
  local_short_loops()
  run <- withr::with_seed(1L, explained(f(x)))
  expect_gte(run$replayed, 40)
  withr::local_options(gpuvec.replay = FALSE)
  expect_identical(run$value, withr::with_seed(1L, f(x)))
})

test_that("libraries and checks that wait are replayed", {
  expect_loop(function(m) {
    beta <- rep(1, 20L)
    for (step in 1:12) {
      beta <- solve(crossprod(m) + step * diag(20L), sort(beta) + drop(crossprod(m, m[, step])))
    }
    beta
  }, m, replayed = 8, tolerance = 1e-10)
})

test_that("R gives each warning of plain arithmetic, at its iteration", {
  local_short_loops()
  steps <- alist(
    sqrt(30 - k), log(c(1, 30.5 - k))[2L], qnorm(k / 30.5), k * 70000000L, as.integer(k * 7e7)
  )
  for (step in steps) {
    f <- eval(bquote(function(x) {
      seen <- rep(NA_real_, 34L)
      for (k in 1:34) {
        x <- x / 2 + 1 + tryCatch(.(step) > 0, warning = function(warning) 5)
        seen[k] <- .(step)
      }
      list(as_host(x), seen)
    }))
    warnings <- capture_warnings(run <- explained(gpu_accelerate(f)(x)))
    expect_identical(warnings, capture_warnings(expected <- f(as_host(x))))
    expect_length(warnings, 4L)
    expect_equal(run$value, expected, tolerance = 1e-13)
    expect_gte(run$replayed, 25)
  }
})

test_that("ifelse() evaluates a branch with an effect only where R does", {
  sign_of <- function(value) ifelse(value > 0, return(1), return(-1))
  steps <- alist(
    ifelse(k < 20, up <- up + 1, down <- down + 1), up <- up + sign_of(20 - k),
    up <- up + is.logical(ifelse(c(1, NA)[1 + (k > 20)] > 0, 1, 2)),
    up <- up + tryCatch(ifelse(k > 20, stop("late"), 1), error = function(error) 0)
  )
  for (step in steps) {
    expect_loop(eval(bquote(function(x) {
      up <- down <- 0
      for (k in 1:40) {
        x <- sqrt(x + k)
        .(step)
      }
      list(x, up, down)
    })), x, replayed = 15)
  }
  expect_loop(function(x) {
    for (k in 1:40) x <- ifelse(x > 1 + k %% 3, x / 2, x + 1)
    x
  }, x, replayed = 36)
})

test_that("a recording is dropped if its iteration gives other values than R's", {
  expect_loop(function(x) {
    count <- 0
    for (k in 1:20) {
      x <- sqrt(x + k)
      count <- count + is.null(attr(sum(x), "class"))
    }
    count
  }, x, reason = "gives `count` another value")
})

test_that("R runs a loop whose shapes change", {
  expect_loop(function(x) {
    all <- NULL
    for (step in 1:20) all <- c(all, sum(x * step))
    all
  }, x, reason = "size or names of `all`")
  expect_loop(function(x) {
    total <- 0
    for (k in 2:12) total <- total + sum(x[1:k])
    total
  }, x, reason = "needs the value of `k`")
  expect_loop(function(x) {
    parts <- vector("list", 12L)
    for (k in 1:12) parts[[k]] <- x * k
    parts
  }, x, reason = "needs the value of `k`")
  expect_loop(function(m) {
    for (step in 1:12) m <- t(m + 1)
    m
  }, m, reason = "names of `m`")
})

test_that("R runs a loop that is mostly plain", {
  expect_loop(function(x) {
    for (step in 1:12) {
      total <- 0
      for (term in 1:500) total <- total + 1 / (term + step)
      x <- x + total
    }
    x
  }, x, reason = "plain numbers")
})

test_that("a fault at any site is a classed error or has no effect, and leaks nothing", {
  result <- in_new_process({
    inject <- function(site, kind) .Call(gpuvec:::wrap__inject_fault, site, kind)
    list2env(list(iterations = 3, work = 1), gpuvec:::loop_thresholds)
    f <- function(m) {
      sums <- numeric(7L)
      for (k in 1:7) sums[k] <- sum(m <- m * 2 + m[, k])
      sums
    }
    host <- matrix(as.double(1:14), 2L)
    attempt <- function(site, kind) {
      m <- as_gpu(host)
      inject(site, kind)
      value <- tryCatch(gpu_accelerate(f)(m), gpuvec_error = function(error) class(error)[1L])
      if (inject(0, kind)) {
        return("unreached")
      }
      stopifnot(identical(as_host(m), host), is.character(value) || identical(value, f(host)))
      if (is.character(value)) value else "recovered"
    }
    outcomes <- list()
    for (kind in c("error", "refusal")) {
      site <- 0
      while ((outcome <- attempt(site <- site + 2, kind)) != "unreached") {
        outcomes[[kind]] <- union(outcomes[[kind]], outcome)
      }
    }
    gpu_gc()
    gpu_gc()
    list(outcomes, gpu_memory()$outstanding)
  })
  expect_setequal(result$value[[1L]]$error, c("gpuvec_error_device", "recovered"))
  expect_true(all(result$value[[1L]]$refusal %in% c("recovered", "gpuvec_error_oom")))
  expect_identical(result$value[[2L]], 0)
})
