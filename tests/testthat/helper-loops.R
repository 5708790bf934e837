# Lets short loops on small arrays be replayed.
local_short_loops <- function(frame = parent.frame()) {
  before <- as.list(loop_thresholds)
  list2env(list(iterations = 3, work = 1, work_each = 1), loop_thresholds)
  withr::defer(list2env(before, loop_thresholds), frame)
}

# The `value` of `code`, how many iterations were `replayed`, and the `reasons` for the others.
explained <- function(code) {
  withr::local_options(gpuvec.replay = "explain")
  texts <- character()
  value <- withCallingHandlers(code, gpuvec_message_replay = function(message) {
    texts <<- c(texts, conditionMessage(message))
    invokeRestart("muffleMessage")
  })
  ranges <- utils::strcapture("replayed iterations ([0-9]+) to ([0-9]+)", texts, list(a = 0, b = 0))
  list(
    value = value, replayed = sum(ranges$b - ranges$a + 1, na.rm = TRUE),
    reasons = texts[is.na(ranges$a)]
  )
}

# Accelerated, `f` gives base R's values, and has each where it would be with no replay. `replayed`
# is the least number of iterations that must be replayed. With a `reason`, none may be.
expect_loop <- function(f, ..., replayed = 1, reason = NULL, tolerance = 1e-12) {
  local_short_loops()
  plain <- lapply(list(...), as_host)
  run <- explained(gpu_accelerate(f)(...))
  label <- paste(c(deparse(body(f)), run$reasons), collapse = "\n")
  expect_equal(as_compared(run$value), do.call(f, plain), tolerance = tolerance, label = label)
  unreplayed <- withr::with_options(list(gpuvec.replay = FALSE), gpu_accelerate(f)(...))
  expect_equal(laid_bare(run$value), laid_bare(unreplayed), tolerance = tolerance, label = label)
  if (is.null(reason)) {
    expect_gte(run$replayed, replayed, label = label)
  } else {
    expect_identical(run$replayed, 0, label = label)
    expect_match(run$reasons[1L], reason)
  }
  invisible(run)
}
