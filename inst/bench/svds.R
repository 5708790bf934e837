# The largest singular triplets of a sparse matrix, by gpu_svds() and by CuPy's svds. The entries
# are uniform, so all values but the first lie close together, which is the hard case.
#
#   Rscript inst/bench/svds.R [rows] [columns] [entries] [k] [--alone]
#
# The default is 50 triplets of 500,000 x 20,000 with 2e8 entries. Unless --alone, this needs a
# python3 that has CuPy. Both sides print their largest residual, as a share of its value.

library(gpuvec, warn.conflicts = FALSE)
options(gpuvec.fallback = "error")
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
timing <- new.env()
sys.source(file.path(dirname(script), "timing.R"), timing)

arguments <- commandArgs(trailingOnly = TRUE)
given <- as.numeric(setdiff(arguments, "--alone"))
sizes <- replace(c(5e5, 2e4, 2e8, 50), seq_along(given), given)
in_row <- round(sizes[3L] / sizes[1L])

# peers/svds.py has the same formulas. Each row has one entry in each band of columns.
scrambled <- function(x) {
  for (prime in c(67108859, 67108837, 67108819)) x <- (x %% prime)^2 %% prime + x %/% 8191
  (x %% 65536 + 0.5) / 65536
}
at <- gpu_seq(0, sizes[1L] * in_row - 1) + 0
band <- sizes[2L] %/% in_row
columns <- at %% in_row * band + floor(band * scrambled(2 * at + 1e6)) + 1
x <- gpuvec:::new_sparse(dim = sizes[1:2], list(
  margin = 1L, bounds = gpu_eval(gpu_seq(0, sizes[1L]) * in_row),
  indices = gpu_eval(as_gpu(columns, "integer")), values = gpu_eval(scrambled(2 * at + 1e6 + 1))
))

cat(sprintf(
  "%s, %.0f of %.0f x %.0f with %.0f entries\n", gpu_devices()$model[1L], sizes[4L], nrow(x),
  ncol(x), length(at)
))
report <- function(label, tol) {
  seconds <- timing$elapsed_ms(parts <- gpu_svds(x, sizes[4L], tol = tol)) / 1000
  errors <- list(
    crossprod(x, parts$u) - sweep(parts$v, 2L, parts$d, "*"),
    x %*% parts$v - sweep(parts$u, 2L, parts$d, "*")
  )
  residual <- max(vapply(errors, function(error) max(sqrt(colSums(error^2)) / parts$d), 0))
  cat(sprintf(
    "gpuvec %7.3f s; residual %.1e; sum of values %.15g; %s\n",
    seconds, residual, sum(parts$d), label
  ))
}
report("the first run", NULL)
report("the default tolerance", NULL)
report("tol = 0, as in CuPy", 0)

if (!"--alone" %in% arguments) {
  rm(x)
  gpu_gc()
  peer <- file.path(dirname(script), "peers", "svds.py")
  system2("python3", c(shQuote(peer), sprintf("%.0f", c(sizes[1:2], in_row, sizes[4L]))))
}
