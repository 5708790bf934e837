# A logistic regression of plain R data, by gpu_glm_fit() and by glm.fit().
#
#   Rscript inst/bench/glm.R [rows] [--alone]
#
# The times of gpu_glm_fit() include the upload, and the download of its results. The first also
# loads the libraries and the kernels. With --alone, glm.fit() is left out.

library(gpuvec, warn.conflicts = FALSE)

arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.numeric(c(setdiff(arguments, "--alone"), 1e6)[1L])
cols <- 200

set.seed(1)
x <- as_host(gpu_matrix(gpu_rnorm(rows * cols), rows, cols))
y <- rbinom(rows, 1, plogis(x %*% rnorm(cols, sd = 0.1)))

seconds <- function(code) system.time(code)[["elapsed"]]
times <- double(6L)
for (run in seq_along(times)) {
  times[run] <- seconds(ours <- gpu_glm_fit(x, y, family = binomial()))
}
own <- median(times[-1L])
cat(sprintf("%s, %.0f x %.0f, %d iterations\n", gpu_devices()$model[1L], rows, cols, ours$iter))
cat(sprintf(
  "gpu_glm_fit: %.3f s, of which the upload is %.3f; %.2f s at first\n",
  own, seconds(gpu_sync(as_gpu(x))), times[1L]
))

if (!"--alone" %in% arguments) {
  base <- seconds(theirs <- glm.fit(x, y, family = binomial()))
  stopifnot("the fits differ" = max(abs(ours$coefficients - theirs$coefficients)) < 1e-10)
  cat(sprintf(
    "glm.fit: %.1f s, %.0f times as long, with %s\n", base, base / own, extSoftVersion()[["BLAS"]]
  ))
}
