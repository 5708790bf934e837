x <- as_gpu(seq(0.1, 2, length.out = 12L))

halving <- function(x, steps) {
  for (step in seq_len(steps)) x <- x / 2 + cos(x) * sqrt(step) / (step + 1)
  x
}

test_that("a long loop is replayed, and a short one is not", {
  expect_identical(explained(gpu_accelerate(halving)(x, 40))$replayed, 0)
  run <- explained(gpu_accelerate(halving)(x, 3000))
  expect_identical(run$replayed, 2996)
  expect_equal(as_host(run$value), halving(as_host(x), 3000), tolerance = 1e-13)
})

test_that("replayed iterations call nothing from R, and repeat to the bit", {
  accelerated <- gpu_accelerate(halving)
  calls_for <- function(steps) {
    before <- host_work()
    accelerated(x, steps)
    (host_work() - before)[["calls"]]
  }
  expect_identical(calls_for(1000), calls_for(600))
  expect_identical(as_host(accelerated(x, 600)), as_host(accelerated(x, 600)))
})

test_that("the option and a profile turn replays off", {
  local_short_loops()
  launches <- function(code) {
    before <- host_work()
    force(code)
    (host_work() - before)[["calls"]]
  }
  withr::with_options(list(gpuvec.replay = FALSE), {
    expect_gt(launches(gpu_accelerate(halving)(x, 200)), 800)
  })
  expect_identical(explained(gpu_profile(gpu_accelerate(halving)(x, 20)))$replayed, 0)
  withr::local_options(gpuvec.replay = "yes")
  expect_error(gpu_accelerate(halving)(x, 20), "gpuvec.replay", class = "gpuvec_error_argument")
})

test_that("each kind of loop ends where R's does", {
  expect_loop(function(x) {
    steps <- 0L
    while (max(abs(x - cos(x))) > 1e-9) {
      x <- cos(x)
      steps <- steps + 1L
    }
    list(x, steps)
  }, x, replayed = 40)
  expect_loop(function(x) {
    repeat {
      old <- x
      x <- 1 / (x + 0.5)
      change <- sum(abs(x - old))
      if (change < 1e-7) break
      after <- 2 * change
    }
    list(x, old, change, after)
  }, x, replayed = 25)
  expect_loop(function(x) {
    for (step in 1:100) {
      x <- x * 1.1
      if (sum(x) > 500) {
        return(list(step, x))
      }
    }
  }, x, replayed = 30)
  expect_loop(function(x) {
    for (rate in seq(0.5, 0.1, length.out = 30L)) x <- x * rate + 1
    list(x, rate)
  }, x, replayed = 26)
})

test_that("a failed check at any iteration gives R's values", {
  f <- function(x, at) {
    seen <- numeric(40L)
    for (step in 1:40) {
      x <- x + 1
      seen[step] <- sum(x)
      if (step == at) next
      x <- x * 0.9
    }
    list(x, seen, step)
  }
  for (at in c(3:7, 10:12, 18:20, 38:40)) expect_loop(f, x, at, replayed = 20)
})

test_that("R runs the iterations that take a rare branch", {
  f <- function(x) {
    for (step in 1:60) {
      x <- sqrt(x + step)
      if (step %% 20 == 0) cat(step, round(sum(x), 3L), "\n")
    }
  }
  local_short_loops()
  output <- capture.output(run <- explained(gpu_accelerate(f)(x)))
  expect_identical(output, capture.output(f(as_host(x))))
  expect_gte(run$replayed, 50)
})

test_that("a loop is recorded again when it changes for good", {
  expect_loop(function(x) {
    for (step in 1:80) x <- if (step < 30) x / 2 + 1 else sqrt(x) + step
    x
  }, x, replayed = 65)
  expect_loop(function(x) {
    holder <- new.env()
    holder$rate <- 0.5
    for (step in 1:80) {
      x <- x * holder$rate + 1
      if (step == 30) holder$rate <- 0.9
    }
    x
  }, x, replayed = 60)
})

test_that("an error comes at its iteration, with the variables that R would have", {
  expect_loop(function(x) {
    try(silent = TRUE, for (step in 1:50) {
      x <- x + 1
      stopifnot(sum(x) < 300)
      latest <- x * 2
    })
    list(step, x, latest)
  }, x, replayed = 15)
  expect_loop(function(m) {
    total <- 0
    failure <- tryCatch(error = conditionMessage, for (k in 1:30) total <- total + m[, k])
    list(failure, k, total)
  }, as_gpu(matrix(1:60 / 7, 3L)), replayed = 15)
})

test_that("nested and recursive loops keep their places", {
  expect_loop(function(x) {
    for (outer in 1:12) for (inner in 1:8) x <- sqrt(x + inner / outer)
    list(x, outer, inner)
  }, x)
  descend <- function(x, depth) {
    for (step in 1:12) {
      x <- sqrt(x + step)
      if (depth > 0 && step %% 5 == 0) x <- descend(x, depth - 1)
    }
    x
  }
  expect_loop(descend, x, 2)
})

test_that("a block replays on its caller's variables", {
  local_short_loops()
  block <- quote({
    sums <- numeric(20L)
    for (step in 1:20) {
      shifted <- y + step
      y <- sqrt(shifted)
      sums[step] <- total()
    }
  })
  frames <- lapply(list(x, as_host(x)), function(y) {
    total <- function() sum(y)
    environment()
  })
  expect_identical(explained(eval(call("with_gpu", block), frames[[1L]]))$replayed, 16)
  eval(block, frames[[2L]])
  names <- c("y", "sums", "shifted", "step")
  values <- lapply(frames, function(frame) as_compared(mget(names, frame)))
  expect_equal(values[[1L]], values[[2L]], tolerance = 1e-13)
})

test_that("other readers of accelerated code do not see the hooks", {
  local_short_loops()
  halvings <- function(value) {
    count <- 0
    while (value > 0.01) {
      value <- value / 2
      count <- count + 1
    }
    count
  }
  definition <- call("function", formals(halvings), body(halvings))
  kernel <- eval(bquote(with_gpu(gpu_function(.(definition)))))
  expect_equal(as_host(kernel(x)), vapply(as_host(x), halvings, 0))
  saved <- unserialize(serialize(gpu_accelerate(`environment<-`(halving, globalenv())), NULL))
  expect_identical(explained(saved(x, 20))$replayed, 16)
  expect_compiles(halving, list(x, 20), list(x + 1, 20), list(x + 2, 20))
})

test_that("a loop is replayed once its plain first iterations are over", {
  expect_loop(function(x) {
    for (step in 1:100) if (step > 10) x <- sqrt(x + step)
    x
  }, x, replayed = 80)
})

test_that("a hook is off for a plain inner loop, until the accelerated call returns", {
  inner <- function(x) {
    for (step in 1:600) x <- sqrt(x + step) / 2
    x
  }
  f <- gpu_accelerate(function(x, plain_runs) {
    for (run in seq_len(plain_runs)) inner(1)
    inner(x)
  })
  expect_identical(explained(f(x, 20))$replayed, 0)
  expect_identical(explained(f(x, 1))$replayed, 596)
})

test_that("a function keeps nothing of a loop that it has left", {
  f <- function(x, values) {
    for (value in values) {
      x <- sqrt(x + value) / 2
      if (value > 500) {
        return(x)
      }
    }
  }
  f <- gpu_accelerate(`environment<-`(f, globalenv()))
  expect_gt(explained(f(x, as.double(1:1e6) + 0))$replayed, 100)
  expect_lt(length(serialize(f, NULL)), 2e6)
})

test_that("a function that is saved during its loop works when it is read", {
  local_short_loops()
  f <- function(x) {
    for (step in 1:40) {
      x <- sqrt(x + step)
      if (step == 20) saved <- serialize(sys.function(), NULL)
    }
    list(x = x, saved = saved)
  }
  first <- explained(gpu_accelerate(`environment<-`(f, globalenv()))(x))
  # Iterations 4 to 18, so the loop has its recording when it is saved.
  expect_identical(first$replayed, 15)
  expect_identical(as_host(unserialize(first$value$saved)(x)$x), as_host(first$value$x))
})

test_that("a replay leaves no memory behind", {
  local_short_loops()
  outstanding <- function() {
    gpu_gc()
    gpu_gc()
    gpu_memory()$outstanding
  }
  f <- gpu_accelerate(function(x) {
    for (step in 1:50) if (sum(x <- x + 1) > 300) break
    step
  })
  gpu_eval(x)
  before <- outstanding()
  expect_gt(explained(f(x + 0))$replayed, 10)
  expect_identical(outstanding(), before)
})

test_that("a loop that changes its branch early in each run is replayed in every run", {
  f <- function(x) {
    sapply(rep(5:8, 2L), function(start) {
      for (day in 1:400) {
        if (day < start) x <- x / 2
        x <- sqrt(abs(sin(x) + cos(x) * 2) + day) / 3 + exp(-x^2) * tanh(x - 1) / (1 + x^2)
      }
      sum(x)
    })
  }
  run <- explained(gpu_accelerate(f)(g(1:9 / 4)))
  expect_equal(run$value, f(1:9 / 4))
  expect_gt(run$replayed, 8 * 360)
})
