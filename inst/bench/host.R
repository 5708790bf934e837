# What a call costs on the host, in microseconds of processor time. The arrays are tiny and most
# results are never evaluated, so the device's speed does not count. An argument picks rows by a
# regular expression.
#
#   Rscript inst/bench/host.R [PATTERN]

library(gpuvec, warn.conflicts = FALSE)

set.seed(1L)
x <- as_gpu(runif(64))
y <- as_gpu(runif(64))
m <- as_gpu(matrix(runif(64), 8))
v <- as_gpu(runif(8))
named <- as_gpu(`names<-`(runif(64), seq_len(64)))
labelled <- as_gpu(matrix(runif(64), 8, dimnames = list(letters[1:8], LETTERS[1:8])))
one <- as_gpu(matrix(2))
own <- structure(x, class = c("metres", class(x)))
test <- gpu_eval(x > 0.5)
i <- c(7L, 2L, 5L)
compiled_step <- gpu_compile(function(x, a) a * x + 1)
compiled_loop <- gpu_compile(function(x) {
  for (step in 1:2) x <- drop(m %*% x) / sum(x)
  x
})

calls <- alist(
  x + y, x * 2, x & TRUE, -x, named + x, labelled * m, one * one, own * 2, m - v,
  exp(x), log(x, 2), round(x, 2), is.na(x), is.finite(labelled),
  ifelse(test, x, y), ifelse(x > 0.5, x, 0), pmax(x, 0), pmin(x, y), dnorm(x), pnorm(x, 1, 2),
  gpu_runif(64), gpu_rnorm(64, 1, 2), gpu_rexp(64), gpu_rpois(64, 3),
  rep(v, 8), rep(v, each = 8), rev(x), t(m), drop(m), sweep(m, 2, v), outer(v, v), outer(v, v, "-"),
  x[3], x[2:9], x[i], x[-1], named[i], m[2, ], m[, 2], m[i, ], m[, i], labelled[, "B"],
  `[<-`(x, i, value = 0), `[<-`(m, i, 2, value = 0), `dim<-`(x, c(8, 8)),
  m %*% v, labelled %*% m, crossprod(m), sum(x), rowSums(m), colMeans(m),
  compiled_step(x, 2), compiled_loop(v)
)

# Whole steps of programs. Each gives the function that takes one.

metropolis <- function(chains = 64) {
  log_density <- function(x) -x^2 / 2
  x <- gpu_rnorm(chains)
  current <- log_density(x)
  function() {
    proposal <- x + gpu_rnorm(chains, sd = 2)
    proposed <- log_density(proposal)
    accept <- log(gpu_runif(chains)) < proposed - current
    x <<- ifelse(accept, proposal, x)
    current <<- ifelse(accept, proposed, current)
  }
}

network <- function(batch = 4, inputs = 6, hidden = 5, classes = 3) {
  random <- function(rows, cols) as_gpu(matrix(rnorm(rows * cols, sd = 0.1), rows))
  data <- random(10 * batch, inputs)
  labels <- as_gpu(diag(classes)[sample(classes, 10 * batch, TRUE), ])
  w1 <- random(inputs, hidden)
  w2 <- random(hidden, classes)
  b1 <- gpu_vector("double", hidden)
  b2 <- gpu_vector("double", classes)
  function() {
    rows <- batch + seq_len(batch)
    x <- data[rows, ]
    h <- pmax(sweep(x %*% w1, 2, b1, "+"), 0)
    p <- exp(sweep(h %*% w2, 2, b2, "+"))
    d2 <- (p / rowSums(p) - labels[rows, ]) / batch
    d1 <- (d2 %*% t(w2)) * (h > 0)
    w2 <<- w2 - 0.1 * crossprod(h, d2)
    b2 <<- b2 - 0.1 * colSums(d2)
    w1 <<- w1 - 0.1 * crossprod(x, d1)
    b1 <<- b1 - 0.1 * colSums(d1)
  }
}

power <- function(a = m, vector = v) {
  function() {
    vector <<- a %*% vector
    vector <<- vector / sqrt(sum(vector^2))
  }
}

# The least of three means, each of which includes the collections that it causes.
microseconds <- function(step, times) {
  for (warming in 1:3) step()
  run <- function(turn) sum(system.time(for (count in seq_len(times)) step())[1:2])
  1e6 * min(vapply(1:3, run, 0)) / times
}

report <- function(name, step, times) {
  if (grepl(c(commandArgs(TRUE), "")[1L], name)) {
    before <- gpu_stats()$launches
    time <- microseconds(step, times)
    launches <- (gpu_stats()$launches - before) / (3 * times + 3)
    cat(sprintf("%-28s %7.1f us %5.1f launches\n", name, time, launches))
  }
}

for (call in calls) {
  report(deparse1(call), compiler::cmpfun(as.function(list(call))), 2000L)
}
for (name in c("metropolis", "network", "power")) {
  report(name, get(name)(), 500L)
}
