# Test files run in forks of one process, which would all listen on the same port.
parallel:::setDefaultClusterOptions(port = 11000L + Sys.getpid() %% 1000L)

# Workers inherit these variables, and find the package where this process did.
local_worker_environment <- function(..., frame = parent.frame()) {
  variables <- c(
    GPUVEC_DEVICE = "cpu", GPUVEC_MEMORY_LIMIT = "", R_TESTS = "",
    R_LIBS = paste(.libPaths(), collapse = ":")
  )
  variables[...names()] <- c(...)
  withr::local_envvar(variables, .local_envir = frame)
}

# `...` are environment variables.
local_cluster <- function(workers = 2L, ..., make = parallel::makeCluster, frame = parent.frame()) {
  local_worker_environment(...)
  cl <- make(workers)
  withr::defer(parallel::stopCluster(cl), frame)
  cl
}

# What each worker says of itself.
expect_workers <- function(cl, device, limit) {
  states <- parallel::clusterEvalQ(cl, list(gpuvec::gpu_device(), gpuvec::gpu_limit()))
  expect_identical(states, Map(list, rep_len(device, length(cl)), limit, USE.NAMES = FALSE))
}

# Runs the example, which compares itself with glm().
expect_shards_stay <- function(cl) {
  example <- new.env(parent = globalenv())
  script <- system.file("examples", "sharded-regression.R", package = "gpuvec", mustWork = TRUE)
  source(script, example)
  # As in a script, so that they reach the workers without the rest.
  for (name in c("keep_shard", "shard_sums")) environment(example[[name]]) <- globalenv()
  withr::local_seed(1L)
  expect_output(result <- example$demonstrate(cl, rows = 2001L, columns = 4L), "agree with glm")
  expect_gt(result$steps, 3L)
  # Four doubles and an integer in a row, and then only the four coefficients at each step.
  expect_setequal(result$bytes[, "shard"], c(1000, 1001) * (4 * 8 + 4))
  expect_identical(result$bytes[, "steps"], rep(result$steps * 4 * 8, 2L))
  expect_identical(parallel::clusterEvalQ(cl, gpuvec::gpu_stats()$fallbacks), list(0, 0))
}
