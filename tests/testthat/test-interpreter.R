# The kernel that runs small programs on a GPU without compiling them.

source(test_path("fixtures", "tour.R"), local = TRUE)

# The bytes of the result of `code`, interpreted and compiled.
expect_same_bits <- function(code, label) {
  bits <- function(allowed) {
    local_interpreter(allowed)
    serialize(as_host(code()), NULL)
  }
  expect_identical(bits(TRUE), bits(FALSE), label = label)
}

test_that("each operation on each type gives the bits that its compiled kernel does", {
  skip_unless_gpu()
  for (op in c(table_rows(1L), table_rows(2L))) {
    for (type in types) {
      operands <- lapply(unname(expand.grid(rep(edge_values[type], op$arity))), g, type)
      expect_same_bits(function() do.call(op$name, operands), paste(op$name, type))
    }
  }
})

test_that("random graphs and their sums do too", {
  skip_unless_gpu()
  withr::local_seed(1L)
  for (index in 1:10) {
    graph <- random_graph(operations(), types, steps = sample(c(12L, 70L), 1L))
    last <- function() tail(run_graph(graph, device_leaves(graph)), 1L)[[1L]]
    expect_same_bits(last, paste("graph", index))
    expect_same_bits(function() sum(last(), na.rm = TRUE), paste("sum", index))
  }
})

test_that("every function gives base R's answer with it", {
  local_interpreter(TRUE)
  for (n in c(5, 300)) expect_identical(take_tour(n), length(tour))
  a <- array(1:720, 1:6 + 0)
  expect_same(aperm(g(a)) * 2L, aperm(a) * 2L)
})

test_that("a new expression is compiled only if it is large or has run often", {
  skip_unless_gpu()
  result <- in_new_process(R_USER_CACHE_DIR = withr::local_tempdir(), {
    compiles <- function(code) {
      before <- gpu_stats()$compiles
      code
      gpu_stats()$compiles - before
    }
    x <- as_gpu(c(1, 2, 3))
    large <- as_gpu(double(2e5))
    sum(x + 1)
    start <- gpu_stats()$compiles
    c(
      compiles(c(sum(sin(x) * 2), as_host(x %% 2 > 0))), compiles(gpu_eval(cos(large))),
      compiles(for (i in 1:150) gpu_eval(x / 3)),
      # Another thread compiles this one, while the loop goes on.
      compiles(for (i in 1:6000) {
        stopifnot(identical(as_host(x / i), c(1, 2, 3) / i))
        if (i > 50) Sys.sleep(0.01)
        if (gpu_stats()$compiles > start + 1) break
      }),
      compiles(for (i in 1:300) stopifnot(identical(as_host(x / i), c(1, 2, 3) / i)))
    )
  })
  expect_identical(result$value, c(0, 1, 0, 1, 0))
})

test_that("R can end while a kernel is being compiled", {
  skip_unless_gpu()
  result <- in_new_process(R_USER_CACHE_DIR = withr::local_tempdir(), {
    x <- as_gpu(c(1, 2, 3))
    for (i in 1:202) total <- sum(x * i)
    total
  })
  expect_identical(result$value, 6 * 202)
})
