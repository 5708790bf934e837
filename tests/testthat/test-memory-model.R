# Random sequences of actions on a few variables, each of which holds a gpuvec and the plain value
# that it must have. A freed variable has the value NULL.

size <- 1000L

model_actions <- list(
  make = function(a, b) {
    values <- switch(sample(3L, 1L), rnorm(size), sample(9L, size, TRUE), runif(size) < 0.5)
    values[sample(size, 3L)] <- NA
    list(device = g(values), host = values)
  },
  compute = function(a, b) {
    operation <- sample(list(
      function(x, y) (x + y) / 2, function(x, y) 1 - x, function(x, y) x > y,
      function(x, y) sqrt(abs(x * y) + 1) / 3, function(x, y) x - y + x / 4
    ), 1L)[[1L]]
    list(device = operation(a$device, b$device), host = operation(a$host, b$host))
  },
  evaluate = function(a, b) list(device = gpu_eval(a$device * 1L), host = a$host * 1L),
  save = function(a, b) list(device = unserialize(serialize(a$device, NULL)), host = a$host),
  drop = function(a, b) NULL
)

expect_variable <- function(variable) {
  if (is.null(variable$host)) {
    return(expect_error(sum(variable$device), class = "gpuvec_error_freed"))
  }
  if (runif(1L) < 0.5) {
    expect_identical(sum(variable$device > 0, na.rm = TRUE), sum(variable$host > 0, na.rm = TRUE))
  } else {
    expect_same(variable$device, variable$host)
  }
}

model_step <- function(variables) {
  slot <- sample(length(variables), 1L)
  usable <- Filter(function(variable) !is.null(variable$host), variables)
  action <- sample(
    c(names(model_actions), "free", "collect", "limit", "check"), 1L,
    prob = c(5, 10, 3, 1, 1, 1, 0.5, 0.5, 6)
  )
  if (length(usable) == 0L || is.null(variables[[slot]])) {
    variables[[slot]] <- model_actions$make()
  } else if (action %in% names(model_actions)) {
    variables[slot] <- list(do.call(model_actions[[action]], sample(usable, 2L, TRUE)))
  } else {
    switch(action,
      free = {
        gpu_free(variables[[slot]]$device)
        variables[[slot]]$host <- NULL
      },
      collect = gpu_gc(),
      # Three arrays are all that any one operation needs.
      limit = gpu_limit(8 * size * sample(c(3, 4, 8, 16, 100), 1L)),
      check = expect_variable(variables[[slot]])
    )
  }
  variables
}

for (seed in 1:4) {
  test_that(sprintf("random sequence %d keeps every value and ends with an empty ledger", seed), {
    withr::local_seed(seed)
    local_limit(8 * size * 6)
    variables <- vector("list", 10L)
    for (step in 1:300) variables <- model_step(variables)
    lapply(Filter(Negate(is.null), variables), expect_variable)
    rm(variables)
    gpu_gc()
    expect_identical(sum(unlist(gpu_memory()[c("outstanding", "spilled", "buffers")])), 0)
  })
}
