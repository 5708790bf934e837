# Launches every kind of kernel, at lengths that leave a partial pack and a partial block, for
# compute-sanitizer or the emulator to watch. Name parts to run only those.
#
#   Rscript tools/kernel-sample.R [--no-libraries] [elementwise] [tours] [libraries] [algorithms]
#     [lines]

library(gpuvec, warn.conflicts = FALSE)
options(gpuvec.fallback = "error")
invisible(gpu_device("cuda"))
invisible(.Call(gpuvec:::wrap__set_interpreting, "never"))
arguments <- commandArgs(trailingOnly = TRUE)
with_libraries <- !"--no-libraries" %in% arguments
parts <- setdiff(arguments, "--no-libraries")
all_parts <- c("elementwise", "tours", "libraries", "algorithms", "lines")
parts <- if (length(parts) == 0L) all_parts else vapply(parts, match.arg, "", all_parts)
source("tests/testthat/fixtures/tour.R")

if ("elementwise" %in% parts) {
  for (type in c("integer", "float", "double")) {
    for (n in c(1, 1027, 70001)) {
      x <- as_gpu(c(seq_len(n - 1), NA), type)
      short <- as_gpu(seq_len(min(n, 3)))
      chain <- function() suppressWarnings(x * x + short - as_gpu(2L))
      gpu_sync(chain(), is.na(x), as_gpu(x, "logical"))
      # Streamed, whole and from an unaligned start.
      stopifnot(identical(tail(chain(), 2), tail(as_host(chain()), 2)))
      stopifnot(is.na(c(sum(chain()), prod(x), max(x), var(x))))
    }
    for (shape in list(c(33, 65), c(2, 1001))) {
      m <- as_gpu(matrix(c(NA, seq_len(prod(shape) - 1)), shape[1L]), type)
      gpu_sync(t(m), dist(t(m)))
      if (with_libraries) gpu_sync(crossprod(m), m %*% t(m), tcrossprod(m, m + 1L))
    }
    gpu_sync(gamma(x) + round(x / 7, 2)^x %% 3)
    if (with_libraries) gpu_sync(as_gpu(matrix(0, 5, 0), type) %*% matrix(TRUE, 0, 7))
  }
  # Floats summed from doubles, where a pack of the input is 32 bytes.
  stopifnot(sum(as_gpu(as_gpu(c(1, 2, 3, 4, 5)), "float")) == 15)
}

if ("tours" %in% parts) {
  # Indexing, assignment, margins, scans, sorts and groups: within a warp, and over several pieces.
  for (n in c(5, 20011)) take_tour(n)
}

if ("libraries" %in% parts && with_libraries) {
  invisible(take_tour(70, library_tour))
  # Too large for the one kernel of small factorisations.
  s <- as_gpu(diag(77) + 1)
  gpu_sync(solve(s, 1:77), chol(s), chol2inv(s), det(s))
}

if ("algorithms" %in% parts) {
  for (type in c("integer", "float", "double")) {
    x <- as_gpu(gpu_rnorm(70001, sd = 100), type)
    gpu_sync(sort(x), order(x), cumsum(x), median(x), tabulate(x, 5000))
  }
  gpu_sync(
    gpu_rexp(99), gpu_rgamma(99, 2), gpu_rpois(99, 30), gpu_rbinom(99, 50, 0.3), gpu_sample(99),
    gpu_rt(99, 4), gpu_rbeta(99, 2, 3), gpu_rnbinom(99, 2, 0.3), gpu_rhyper(99, 9, 7, 6)
  )
  # Small factorisations: within one slot of a warp, and at the largest order, with several blocks.
  for (n in c(3, 76)) {
    s <- as_gpu(diag(n)[n:1, ] + 1 / (n + 1))
    p <- as_gpu(diag(n) + 1, "float")
    gpu_sync(solve(s, s[, 1:2]), chol(p), chol2inv(p), backsolve(p, matrix(1L, n, 9)))
    corner <- p[seq_len(min(n, 47)), seq_len(min(n, 47))]
    gpu_sync(eigen(corner, TRUE)$vectors, corner %*% corner)
    stopifnot(det(s) != 0, rcond(s, "I") > 0, rcond(p, triangular = TRUE) > 0)
  }
  # Routines: with a loop and a type that varies, and a short one that fails.
  halvings <- gpu_function(function(x) {
    for (k in 0:9) if (x < 2^k) return(k)
    x
  })
  gpu_sync(halvings(gpu_seq(0.5, 1027)))
  stopifnot(inherits(try(gpu_function(function(x) if (x) 1)(1027:0), silent = TRUE), "try-error"))
  # Neighbours: two tiles on each side and two slabs of terms; and ties that overflow their lists.
  for (type in c("float", "double")) {
    points <- `dim<-`(as_gpu(gpu_rnorm(150 * 17), type), c(150, 17))
    gpu_sync(gpu_knn(points, 3)$index, gpu_knn(points, 40, points[1:3, ])$index)
  }
  stopifnot(as_host(gpu_knn(gpu_vector("double", 600), 2, 1)$index) == 1:2)
  # Sorts that settle short runs, and that meet a long one; many groups, and a hot counter.
  x <- gpu_runif(20011)
  gpu_sync(order(x), order(c(x, 1e9 + x)), rowsum(x, round(x * 5000)), tabulate(x^50 * 5000 + 1))
  invisible(.Call(gpuvec:::wrap__set_interpreting, "always"))
  invisible(take_tour(300))
  # The operand of this sum is too large for the interpreter's own memory.
  stopifnot(sum(gpu_rnorm(400001)^2) > 0)
  invisible(.Call(gpuvec:::wrap__set_interpreting, "never"))
}

if ("lines" %in% parts) {
  uniform <- function(rows, cols) gpu_eval(`dim<-`(gpu_runif(rows * cols), c(rows, cols)))
  # A softmax of rows, and one of columns.
  m <- uniform(70, 45)
  e <- exp(m - apply(m, 1L, max))
  gpu_sync(e / rowSums(e))
  e <- exp(sweep(m, 2L, apply(m, 2L, max)))
  gpu_sync(sweep(e, 2L, colSums(e), "/"))
  # Lines that are split among blocks, with several reductions.
  tall <- uniform(9001, 3)
  wide <- uniform(3, 9001)
  gpu_sync(scale(tall))
  gpu_sync(exp(wide) %*% tall[, 1L])
  gpu_sync(crossprod(exp(tall), tall[, 1L]))
  gpu_sync(exp(tall) %*% c(1, 2, 3))
  gpu_sync(t(uniform(300, 270)))
  # Scans and sorts of short and long rows and columns.
  for (x in list(m, tall, wide)) {
    for (margin in 1:2) {
      for (fun in c(cumsum, cummax, sort, order, rank)) gpu_sync(apply(x, margin, fun))
    }
  }
  # Sparse columns that are empty, short, and long enough to be cut into pieces.
  sparse <- gpuvec:::dense_to_sparse(sweep(uniform(2100, 5), 2L, c(0, 0.005, 0.1, 1, 0.5), "<"))
  for (width in c(1, 3, 70)) gpu_sync(crossprod(sparse, uniform(2100, width)))
  gpu_sync(apply(sparse, 2L, var))
  # The longest lines that a block sorts, and lines of an array, in the narrow types.
  gpu_sync(apply(uniform(4096, 2), 2L, median))
  for (type in c("integer", "float")) {
    gpu_sync(apply(`dim<-`(as_gpu(m * 9, type), c(7, 10, 45)), c(1L, 3L), quantile))
  }
}

if ("lines" %in% parts) {
  # A recording: its copies, a merged kernel with draws, and a graph.
  walk <- gpu_compile(function(x, y) {
    for (step in 1:8) x <- ifelse(gpu_runif(length(x)) < 0.5, x + gpu_rnorm(length(x)), x)
    list(x / sum(x), cumsum(sort(y)))
  })
  for (call in 1:3) gpu_sync(walk(uniform(9001, 1), as_gpu(c(3L, call, 2L)))[[1L]])
  # Merged reductions, several assignments in one kernel, and a list that outgrows its room.
  summarise <- gpu_compile(function(x) list(c(mean(x), max(x), 0, x[3:1]), which(x > 0.9)))
  for (scale in c(1, 1, 2)) gpu_sync(summarise(uniform(9001, 1) * scale)[[1L]])
  # A replayed loop that fills an array in place, runs on past a failed check, and has more results
  # than one launch of the interpreter stores.
  spread <- gpu_accelerate(function(x) {
    parts <- lapply(1:6, `*`, x)
    paths <- gpu_matrix(0, length(x), 100)
    try(silent = TRUE, for (step in 1:120) {
      parts <- lapply(parts, function(part) sqrt(part + step))
      paths[, step] <- parts[[1L]]
    })
    as_host(paths[1:9, ] + parts[[6L]][1:9])
  })
  results <- lapply(c("always", "never"), function(when) {
    .Call(gpuvec:::wrap__set_interpreting, when)
    spread(gpu_seq(1, 301))
  })
  stopifnot(identical(results[[1L]], results[[2L]]))
}

cat(gpu_stats()$launches, "launches\n")
