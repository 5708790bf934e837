# Products and margins of sparse matrices, beside CuPy and PyTorch.
#
#   Rscript inst/bench/sparse.R [ROWS] [--alone]
#
# "even" has ROWS rows (500,000 by default) of 400 entries in 20,000 columns. "uneven" is square, of
# ten times that order. Ten of its rows are full, and the others have ten entries. Unless --alone,
# this needs a python3 that has CuPy and PyTorch.

library(gpuvec, warn.conflicts = FALSE)
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
timing <- new.env()
sys.source(file.path(dirname(script), "timing.R"), timing)

arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.numeric(c(setdiff(arguments, "--alone"), 5e5)[1L])

# peers/sparse.py has the same formulas. An entry lies somewhere in its own stretch of the row.
make <- gpu_accelerate(function(lengths, cols) {
  bounds <- c(0, cumsum(as_gpu(lengths)))
  entry <- gpu_seq(0, sum(lengths) - 1) + 0
  row <- findInterval(entry, bounds)
  stretch <- (cols %/% as_gpu(lengths))[row]
  offset <- ((entry %% 46337)^2 * 31 + row * 7919) %% 1000003 %% stretch
  col <- (entry - bounds[row]) * stretch + offset
  dim <- c(cols, length(lengths))
  t(Matrix::sparseMatrix(col, p = bounds, x = sin(entry) + 2, dims = dim, index1 = FALSE))
})

dense <- function(...) gpu_eval(`dim<-`(cos(gpu_seq(1, prod(...))) + 2, c(...)))

work <- alist(
  times_vector = x %*% v, transposed_times_vector = crossprod(x, w),
  times_50_columns = x %*% m, transposed_times_50_columns = crossprod(x, n),
  row_sums = rowSums(x), column_sums = colSums(x)
)

measure <- function(name, lengths, cols, work) {
  x <- make(lengths, cols)
  data <- list(x = x, v = dense(cols), w = dense(nrow(x)))
  if (name == "even") data <- c(data, list(m = dense(cols, 50), n = dense(nrow(x), 50)))
  # The first compiles the kernels.
  other_layout <- function() timing$elapsed_ms(gpu_sync(colSums(gpu_sync(as_gpu(x)))))
  first <- replicate(2L, other_layout())[2L]
  cat(sprintf("%s: the first column sums, with the second layout, take %.1f ms\n", name, first))
  for (task in names(work)) {
    checks[[paste(name, task)]] <- sum(eval(work[[task]], data)^2)
    report("gpuvec", name, task, timing$median_ms(work[[task]], data, 5L))
  }
}

report <- function(library, matrix, task, ms, note = "") {
  cat(sprintf("%-8s %-7s %-28s %8.2f ms%s\n", library, matrix, task, as.double(ms), note))
}

cat(gpu_devices()$model[1L], "\n")
checks <- new.env()
order <- 10 * rows
measure("even", rep(400, rows), 20000, work)
measure("uneven", rep(c(order, 10), c(10, order - 10)), order, work[-(3:4)])
gpu_gc()

if (!"--alone" %in% arguments) {
  peer <- file.path(dirname(script), "peers", "sparse.py")
  output <- pipe(sprintf("python3 %s %.0f", shQuote(peer), rows), "r")
  while (length(line <- readLines(output, 1L)) > 0L) {
    fields <- strsplit(line, ",")[[1L]]
    agrees <- abs(as.double(fields[5L]) / checks[[paste(fields[2L], fields[3L])]] - 1) < 1e-9
    report(fields[1L], fields[2L], fields[3L], fields[4L], if (agrees) "" else ", ANOTHER RESULT")
  }
  close(output)
}
