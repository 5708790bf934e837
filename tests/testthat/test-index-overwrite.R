test_that("filling a matrix column by column costs the columns", {
  local_limit("100MB")
  withr::local_options(gpuvec.spill = FALSE)
  # There is no room for a second copy.
  m <- gpu_eval(gpu_matrix(0, 10000, 750))
  for (j in seq_len(ncol(m))) {
    m[, j] <- if (j == 1L) gpu_seq(10000) else m[, j - 1L] + 1
  }
  expect_same(colSums(m), 10000 * (10001 / 2 + 0:749))
})

test_that("a slice that is still needed does not bring the old matrix back", {
  local_limit("100MB")
  withr::local_options(gpuvec.spill = FALSE)
  m <- gpu_eval(gpu_matrix(gpu_seq(750) + 0, 10000, 750, byrow = TRUE))
  for (j in 1:20) {
    kept <- m[, j]
    m[, j] <- m[, 751L - j]
    m[, 751L - j] <- kept
  }
  expect_same(colMeans(m), as.double(c(750:731, 21:730, 20:1)))
})

test_that("every older version keeps its values, whenever it is read", {
  withr::local_seed(2L)
  host <- list(runif(50000))
  device <- list(g(host[[1L]]))
  doubled <- device[[1L]] * 2
  for (step in 1:30) {
    i <- sample(50000L, 20L, TRUE)
    host[[step + 1L]] <- replace(host[[step]], i, step)
    device[[step + 1L]] <- replace(device[[step]], i, step)
  }
  expect_identical(array_info(device[[30L]])$state, "overwritten")
  expect_identical(unserialize(serialize(device[[7L]], NULL))[[9L]], host[[7L]][[9L]])
  for (version in sample(31L)) {
    expect_same(device[[version]] + 0, host[[version]])
  }
  expect_same(doubled, host[[1L]] * 2)
})

test_that("an old version can be read when there is no room to rebuild it", {
  local_limit("12MB")
  withr::local_options(gpuvec.spill = FALSE)
  old <- new <- block(1)
  new[5:6] <- 2
  new[c(9, 2)] <- 3
  expect_identical(c(sum(new), sum(as_host(old))), c(1e6 + 6, 1e6))
  expect_error(sum(old), class = "gpuvec_error_oom")
  expect_identical(head(old, 9L), rep(1, 9))
})

test_that("freeing either version leaves the other", {
  old <- new <- block(1)
  new[1] <- 5
  gpu_free(new)
  expect_identical(sum(old), 1e6)
  new <- old
  new[2] <- 3
  gpu_free(old)
  expect_identical(sum(new), 1e6 + 2)
})

test_that("holding the first version bounds what the later ones keep", {
  local_limit("100MB")
  first <- x <- g(numeric(1e5))
  for (i in 1:1500) x[1000 + i + 0:499] <- i
  gpu_gc()
  expect_lte(gpu_memory()$outstanding, 3 * 8e5)
  expect_identical(c(sum(first), max(x)), c(0, 1500))
})

test_that("a long chain of versions is dropped without recursion, and leaves nothing", {
  local_limit("900MB")
  first <- x <- gpu_eval(gpu_vector("integer", 5e7))
  for (i in 1:30000) x[[i]] <- 1L
  expect_identical(sum(x), 30000L)
  gc()
  rm(first, x)
  gpu_gc()
  expect_identical(gpu_memory()$outstanding, 0)
})

test_that("a table is never overwritten by the expression that reads it", {
  local_limit("20MB")
  withr::local_options(gpuvec.spill = FALSE)
  backwards <- rev(g(as.double(1:1e6)))
  other <- block(2)
  expect_error(block(3), class = "gpuvec_error_oom")
  expect_same(backwards, as.double(1e6:1))
})

test_that("slices and lookups are read in pieces when their inputs cannot fit", {
  local_limit("100MB")
  host <- runif(1e6)
  x <- g(host)
  y <- g(-host)
  mixed <- rev(x) + y[c(5, 1, NA, 9)] * gpu_seq(1e6) + y
  gpu_limit("10MB")
  gpu_sync(g(numeric(1e6)))
  expect_same(mixed, rev(host) - host[c(5, 1, NA, 9)] * 1:1e6 - host)
})

test_that("reading the versions in turn is not quadratic", {
  local_limit("900MB")
  x <- g(numeric(3e5))
  versions <- lapply(1:400, function(step) x <<- replace(x, step, 1))
  sums <- numeric(400)
  cost <- cost_of(for (step in 1:400) {
    sums[step] <- sum(versions[[step]])
    versions[step] <- list(NULL)
  })
  expect_identical(sums, as.double(1:400))
  expect_lt(cost$launches, 20 * 400)
})
