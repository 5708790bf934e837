# order() is stable, so it breaks ties by position.
by_all_distances <- function(x, k, query = NULL) {
  x <- as.matrix(x)
  all <- unname(as.matrix(stats::dist(rbind(x, query))))
  queries <- if (is.null(query)) seq_len(nrow(x)) else nrow(x) + seq_len(nrow(query))
  nearest <- function(at) setdiff(order(all[at, seq_len(nrow(x))]), at)[seq_len(k)]
  index <- matrix(unlist(lapply(queries, nearest)), ncol = k, byrow = TRUE)
  list(index = index, distance = matrix(all[cbind(queries, c(index))], ncol = k))
}

expect_neighbours <- function(x, k, query = NULL) {
  found <- gpu_knn(g(x), k, if (!is.null(query)) g(query))
  expect_identical(on_host(found), by_all_distances(x, k, query))
}

test_that("the neighbours and their distances are those of dist(), to the bit", {
  # Around the sizes of a warp, a tile and a slab of terms.
  for (shape in list(c(2, 1), c(33, 2), c(128, 13), c(129, 14), c(300, 50), c(700, 3))) {
    x <- noise(shape[1L], shape[2L]) / 3
    expect_neighbours(x, min(7, nrow(x) - 1))
    expect_neighbours(x, 1, noise(5, ncol(x), seed = 1))
  }
  x <- noise(140, 4)
  for (k in c(31, 32, 33, 139)) expect_neighbours(x, k)
  expect_neighbours(x, 140, noise(130, 4))
  expect_neighbours(x, 2, x)
})

test_that("ties go to the earlier row, and a copy of a point is its neighbour", {
  expect_neighbours(as.matrix(unname(expand.grid(1:7, 1:7, 1:6))), 10)
  expect_neighbours(noise(40, 3)[rep(1:40, 5), ], 6)
  # More ties than a query can list.
  expect_neighbours(matrix(0, 600, 2), 3, noise(2))
  expect_neighbours(noise(900, 1) > 0, 4, matrix(c(TRUE, FALSE)))
  # The squares of these distances differ, but not their roots.
  x <- rbind(c(1, 2^-26), c(1, 0))
  expect_neighbours(x, 2, matrix(0, 1, 2))
})

test_that("points far from the origin, or from each other, keep their neighbours", {
  x <- noise(300, 5)
  expect_neighbours(1e9 + 1e-3 * x, 5)
  expect_neighbours(x + c(-1e12, 1e12), 5)
  expect_neighbours(x + c(0, 0, 3000), 5)
  expect_neighbours(replace(x, 7, 1e150), 5)
  expect_neighbours(x, 5, 1e7 * noise(9, 5))
  expect_neighbours(x %*% diag(10^c(-30, -8, 0, 8, 30)), 5)
  expect_neighbours(matrix(sort(noise(500, 1))), 5)
})

test_that("the screen rules out no neighbour that floats cannot tell from the next", {
  withr::local_seed(1)
  for (cols in c(2, 40, 300)) {
    # A shell about a query that is far from the middle of the points.
    directions <- noise(400, cols)
    shell <- directions / sqrt(rowSums(directions^2)) * (1 + 1e-9 * runif(400))
    expect_neighbours(rbind(shell + 9, noise(450, cols)), 8, matrix(9, 1, cols))
  }
})

test_that("squares that would overflow or vanish do not", {
  x <- noise(200, 3)
  expected <- by_all_distances(x, 4)
  for (scale in 2^c(-1000, -600, 600, 1000)) {
    found <- on_host(gpu_knn(g(x * scale), 4))
    expect_identical(found, list(index = expected$index, distance = expected$distance * scale))
  }
  found <- gpu_knn(c(0, 1e308, -1e308), 2)
  expect_identical(found$index, rbind(2:3, c(1L, 3L), 1:2))
  expect_identical(found$distance[, 2L], c(1e308, Inf, Inf))
})

test_that("floats are ordered by their exact distances", {
  x <- to_float(1000 + noise(260, 6))
  found <- gpu_knn(g(x, "float"), 9)
  expected <- by_all_distances(x, 9)
  expect_identical(gpu_type(found$distance), "float")
  expect_identical(as_host(found$index), expected$index)
  expect_identical(c(as_host(found$distance)), c(to_float(expected$distance)))
  query <- 1000 + noise(3, 6) / 3
  expect_identical(on_host(gpu_knn(g(x, "float"), 2, query)), by_all_distances(x, 2, query))
})

test_that("results are where the data are, with the names of the queries", {
  x <- with_names(noise(9, 2))
  expected <- lapply(by_all_distances(x, 3), `rownames<-`, rownames(x))
  expect_identical(gpu_knn(x, 3), expected)
  expect_identical(gpu_knn(as.data.frame(x), 3), expected)
  expect_true(all(vapply(c(gpu_knn(g(x), 3), gpu_knn(x, 3, g(x))), is_gpu, NA)))
  expect_identical(gpu_knn(c(a = 1, b = 5, c = 2), 1)$index, rbind(a = 3L, b = 3L, c = 1L))
  expect_identical(
    gpu_knn(x, 2, matrix(0, 0, 2)), list(index = matrix(0L, 0, 2), distance = matrix(0, 0, 2))
  )
})

test_that("bad arguments are errors", {
  x <- g(noise(5, 2))
  refused <- function(code, text) expect_error(code, text, class = "gpuvec_error_argument")
  refused(gpu_knn(x, 5), "only 4 possible neighbours")
  refused(gpu_knn(x, 6, x), "only 5 possible neighbours")
  refused(gpu_knn(x[0, ], 1), "only 0 possible neighbours")
  for (k in list(0, -1, 1.5, NA, 1:2, "1")) refused(gpu_knn(x, k), "`k` must be")
  refused(gpu_knn(x, 1, noise(2, 3)), "3 columns")
  refused(gpu_knn(x, 1, x[1, ]), "drop = FALSE")
  refused(gpu_knn(iris[1:2], 1, iris[2:3]), "column names")
  refused(gpu_knn(dist(x), 1), "distances")
  refused(gpu_knn(dist(as_gpu(x)), 1), "distances")
  refused(gpu_knn(matrix(1i, 2, 2), 1), "type \"complex\"")
  refused(gpu_knn(x[, 0], 1), "no columns")
  for (value in c(NA, NaN, Inf)) {
    refused(gpu_knn(c(1, 2, value), 1), "values in 'x'")
    refused(gpu_knn(x, 1, cbind(1, value)), "values in 'query'")
  }
  refused(gpu_knn(iris, 1), "these are not: Species")
  for (other in list(letters, 1i, array(0, c(2, 2, 2)), list(1), NULL, factor(1:3))) {
    refused(gpu_knn(other, 1), "must be a numeric matrix")
  }
})

test_that("points that do not fit are searched in parts", {
  x <- round(noise(1000, 40))
  local_limit(3e5)
  expect_neighbours(x[1:250, 1:20], 3)
  expect_neighbours(x, 130, x[c(1, 1000), ])
})

test_that("a search is replayed on other points", {
  make <- function() list(g(matrix(rnorm(300), 100)))
  expect_replays(function(x) gpu_knn(x, 3), make, breaks = 1L, tolerance = 0)
})

test_that("columns are matched by name", {
  expect_identical(gpu_knn(iris[1:4], 2, iris[1:2, 4:1]), gpu_knn(iris[1:4], 2, iris[1:2, 1:4]))
})
