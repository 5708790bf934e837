# A negative binomial likelihood with its gradient and Hessian, beside JAX.
#
#   Rscript inst/bench/gradients.R [rows] [columns]
#
# Needs a GPU, and a python3 that has JAX. gpuvec's times include moving the parameters from R and
# the results back. JAX's stay on the device.

library(gpuvec, warn.conflicts = FALSE)
invisible(gpu_device("cuda"))
options(gpuvec.fallback = "error")
bench_file <- function(...) system.file("bench", ..., package = "gpuvec", mustWork = TRUE)
source(bench_file("timing.R"))

arguments <- as.numeric(commandArgs(trailingOnly = TRUE))
rows <- if (length(arguments) > 0L) arguments[1L] else 1e6
cols <- if (length(arguments) > 1L) arguments[2L] else 50
runs <- 30L

set.seed(1)
x <- gpu_eval(gpu_matrix(gpu_rnorm(rows * cols), rows))
y <- gpu_eval(as_gpu(gpu_rnbinom(rows, 2, mu = exp(x %*% rnorm(cols, sd = 0.1))), "double"))
nll <- function(p) -sum(dnbinom(y, mu = exp(x %*% p$beta), size = exp(p$size), log = TRUE))
start <- list(beta = rep(0.01, cols), size = 0.5)
objective <- gpu_objective(nll, start)

data <- c(objective, list(value = gpu_compile(nll), start = start))
calls <- expression(value = value(start), gradient = gr(par), hessian = he(par))
ours <- data.frame(
  ms = vapply(calls, median_ms, 0, data, runs),
  check = vapply(calls, function(call) sum(eval(call, data)^2), 0)
)
fit_ms <- elapsed_ms(fit <- nlminb(objective$par, objective$fn, objective$gr, objective$he))

file <- tempfile()
connection <- file(file, "wb")
for (values in list(objective$par, y, x)) writeBin(as.double(values), connection)
close(connection)
output <- system2(
  "python3", c(shQuote(c(bench_file("peers", "gradients.py"), file)), sprintf("%.0f", cols), runs),
  stdout = TRUE, env = "XLA_PYTHON_CLIENT_PREALLOCATE=false"
)
unlink(file)
stopifnot("the peer failed" = is.null(attr(output, "status")))
theirs <- read.csv(text = output, row.names = 1L)[names(calls), ]
stopifnot("the results differ" = isTRUE(all.equal(ours$check, theirs$check)))

cat(sprintf("%s, %.0f x %.0f, milliseconds\n", gpu_devices()$model[1L], rows, cols))
print(data.frame(gpuvec = ours$ms, jax = theirs$ms, row.names = names(calls)), digits = 3L)
cat(sprintf("nlminb: %d iterations in %.1f ms\n", fit$iterations, fit_ms))
