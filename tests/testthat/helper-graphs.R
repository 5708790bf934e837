# Seeded random expression graphs. A graph is a list of calls, each on earlier values v1, v2, ...

random_leaf <- function(type, length) {
  values <- switch(type,
    logical = sample(c(TRUE, FALSE), length, TRUE),
    integer = sample(-9:9, length, TRUE),
    round(rnorm(length, sd = 3), 2)
  )
  special <- runif(length) < 0.05
  values[special] <- sample(edge_values[[type]], sum(special), TRUE)
  values
}

# `rows` are the operations to draw from, and `leaf_types` the types of the inputs.
random_graph <- function(rows, leaf_types, steps) {
  size <- sample(c(6L, 60L, 1026L, 40002L), 1L)
  sizes <- c(size, sample(c(size, size, size, 1L, 2L, 3L), 3L, TRUE))
  leaf_types <- sample(leaf_types, 4L, TRUE)
  calls <- lapply(4L + seq_len(steps), function(index) {
    op <- rows[sample(nrow(rows), 1L, prob = rows$arity^2), ]
    earlier <- function(from) as.name(paste0("v", from))
    operands <- list(earlier(max(1L, index - sample(2L, 1L))))
    if (op$arity == 2L) {
      scalar <- sample(list(2, -1.5, 3L, TRUE), 1L)[[1L]]
      other <- if (runif(1L) < 0.3) scalar else earlier(sample(index - 1L, 1L))
      operands <- c(operands, other)
      if (op$rule != "real" || op$name %in% c("/", "^")) operands <- sample(operands)
    }
    as.call(c(as.name(op$name), operands))
  })
  list(types = leaf_types, leaves = Map(random_leaf, leaf_types, sizes), calls = calls)
}

# Returns every value. `after` is applied to each new one.
run_graph <- function(graph, leaves, after = identity) {
  values <- unname(leaves)
  for (call in graph$calls) {
    names(values) <- paste0("v", seq_along(values))
    values <- c(values, list(after(suppressWarnings(eval(call, values)))))
  }
  unname(values)
}

device_leaves <- function(graph) {
  Map(g, graph$leaves, graph$types)
}
