# A compiled gradient gives what the plain one does at new points, and makes only one recording.
expect_replayed <- function(f, x, breaks = 0) {
  label <- deparse1(body(f))
  plain <- gpu_gradient(f, value = TRUE)
  compiled <- gpu_compile(plain)
  for (shift in c(0, 0.01, 0.03)) {
    point <- as_gpu(x + shift * assorted(length(x), 0, 1))
    expect_identical(lapply(compiled(point), as_host), lapply(plain(point), as_host), label = label)
  }
  state <- state_of(compiled_home(compiled))
  expect_identical(recording_counts(state, "replays"), 2, label = paste(label, state$reason))
  checks <- native(.Call(wrap__recording_commands, state$pointers[[1L]]))$check
  expect_lte(sum(!is.na(checks)), breaks, label = label)
}

x <- c(0.3, -1.2, 0.8, 1.9, -0.4, 1.1)
group <- c(2L, 1L, 2L, 3L, 1L, 2L)

test_that("the rules read no values, so a gradient replays without a break", {
  data <- gpu_eval(g(matrix(assorted(60), 10)))
  branching <- gpu_function(function(a) if (a > 0) sqrt(a) else a^2)
  expect_replayed(function(x) sum(dnbinom(1:10, mu = exp(data %*% x), size = x[1], log = TRUE)), x)
  expect_replayed(function(x) mixed(ifelse(x > 0, x[c(1, 1, 4)], cumprod(x)) + cummax(x)), x)
  expect_replayed(function(x) prod(x) + max(x) + sd(x) + mixed(rowsum(x, group)), x)
  expect_replayed(function(x) mixed(`[<-`(x, 2:3, value = x[1])) + mixed(Mod(fft(x))), x)
  expect_replayed(function(x) mixed(branching(x)), x, 2)
})

test_that("statistics and factorisations read only what decides their path", {
  definite <- function(x) tcrossprod(x) + diag(6)
  expect_replayed(function(x) median(x) + mixed(quantile(x, 0.3)) + mixed(sort(x)), x, 3)
  expect_replayed(function(x) cor(x, x^2) + mixed(cov2cor(definite(x))), x, 5)
  expect_replayed(function(x) mixed(solve(definite(x), x)), x, 3)
  expect_replayed(function(x) mixed(solve(tcrossprod(rep(x, 13)) + diag(99, 78), 1:78)), x, 7)
  expect_replayed(function(x) mixed(backsolve(chol(definite(x)), x)), x, 2)
  expect_replayed(function(x) determinant(definite(x))$modulus + norm(definite(x), "F"), x, 6)
  expect_replayed(function(x) max(eigen(definite(x), TRUE)$values), x, 2)
})

test_that("a compiled gradient sees the variables that its function reads", {
  weight <- 2
  helper <- function(x) weight * x^2
  slope <- gpu_compile(gpu_gradient(function(x) sum(helper(x))))
  objective <- gpu_objective(function(x) sum(helper(x)), 1)
  slopes <- function() c(slope(1), slope(1), objective$gr(), objective$gr(), objective$he())
  expect_identical(slopes(), rep(4, 5))
  weight <- 3
  expect_identical(slopes(), rep(6, 5))
  helper <- function(x) 4 * x^2
  expect_identical(slopes(), rep(8, 5))
})

test_that("a compiled function can be differentiated, and can hold a gradient", {
  cubed <- gpu_compile(function(x) sum(x^3))
  expect_identical(c(cubed(2), cubed(2), gpu_gradient(cubed)(2)), c(8, 8, 12))
  slope <- gpu_gradient(function(x, centre) sum((x - centre)^2))
  descend <- gpu_compile(function(x, centre) {
    for (step in 1:3) x <- x - slope(x, centre) / 4
    x
  })
  for (centre in c(0, 8, 16)) {
    expect_identical(as_host(descend(g(c(8, 0)), centre)), c(1, 0) + 7 * centre / 8)
  }
  expect_identical(recording_counts(state_of(compiled_home(descend)), "replays"), 2)
})

test_that("an objective replays its gradient and its Hessian", {
  data <- gpu_eval(g(matrix(assorted(60), 20)))
  f <- function(p, x) sum(exp(x %*% p$beta)) * weighted.mean(1:3, p$beta^2) * p$b
  objective <- gpu_objective(f, list(beta = x[1:3], b = 1), data)
  for (shift in 0:2) for (part in objective[c("fn", "he")]) part(objective$par + shift)
  for (compiled in mget(c("gradient", "hessian"), environment(objective$fn))) {
    expect_identical(recording_counts(state_of(compiled_home(compiled)), "replays"), 2)
  }
})

test_that("an objective can be differentiated and compiled, and shows its breaks", {
  f <- function(p) if (sum(p) > 0) sum(p^3) else 0
  objective <- gpu_objective(f, c(1, 2))
  expect_identical(gpu_gradient(objective$fn)(c(1, 2)), c(3, 12))
  step <- gpu_compile(function(p) p - objective$gr(p))
  for (k in c(1, 2, 3)) {
    objective$fn(c(1, k))
    expect_identical(step(c(1, k)), c(1, k) - 3 * c(1, k)^2)
  }
  expect_identical(recording_counts(state_of(compiled_home(step)), "replays"), 2)
  slope <- gpu_compile(gpu_gradient(f))
  slope(1)
  for (x in list(objective, slope)) expect_output(print(x), "break .*if \\(sum\\(p\\) > 0")
})

test_that("an error is that of the plain gradient", {
  slope <- gpu_compile(gpu_gradient(function(x) sum(dpois(x, 1))))
  expect_error(slope(1), "dpois", class = "gpuvec_error_gradient")
})
