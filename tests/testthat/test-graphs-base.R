# Only operations that round as base R does, since an error in the last place can grow.
inexact <- c(names(allowed_ulps), "%%", "%/%", "signif", "round", "is.nan")
exact_rows <- operations()[!operations()$name %in% inexact, ]

for (seed in 101:130) {
  test_that(sprintf("random graph %d is base R's", seed), {
    withr::local_seed(seed)
    graph <- random_graph(exact_rows, setdiff(types, "float"), steps = sample(c(4L, 12L, 70L), 1L))
    actual <- run_graph(graph, device_leaves(graph))
    expected <- run_graph(graph, graph$leaves)
    for (index in c(length(actual), sample(length(actual), 3L))) {
      # NA and NaN meet in these graphs, and R leaves that to the platform.
      expect_same(actual[[index]], expected[[index]], paste("value", index), either = TRUE)
    }
  })
}
