for (seed in 1:30) {
  test_that(sprintf("random graph %d gives the same bits fused and unfused", seed), {
    withr::local_seed(seed)
    graph <- random_graph(
      operations(), types, steps = sample(c(4L, 12L, 70L), 1L, prob = c(2, 3, 1))
    )
    fused <- run_graph(graph, device_leaves(graph))
    unfused <- run_graph(graph, device_leaves(graph), gpu_eval)
    last <- length(fused)
    expect_same(sum(fused[[last]], na.rm = TRUE), sum(unfused[[last]], na.rm = TRUE))
    for (index in c(last, sample(last, 2L))) {
      expect_identical(gpu_type(fused[[index]]), gpu_type(unfused[[index]]))
      expect_same(fused[[index]], as_host(unfused[[index]]), paste("value", index))
    }
  })
}
