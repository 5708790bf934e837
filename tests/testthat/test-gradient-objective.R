set.seed(1)
design <- cbind(1, rnorm(400), runif(400))
eta <- c(design %*% c(0.5, 0.4, -0.7))
on_device <- g(design)

# The estimates, and their standard errors.
fitted_by <- function(objective) {
  fit <- nlminb(objective$par, objective$fn, objective$gr, objective$he)
  expect_identical(fit$convergence, 0L)
  unname(cbind(fit$par, sqrt(diag(solve(objective$he(fit$par))))))
}

test_that("a logistic and a Poisson regression agree with glm()", {
  tight <- glm.control(1e-14)
  y <- rbinom(400, 1, plogis(eta))
  nll <- function(beta, y) -sum(dbinom(y, 1, plogis(on_device %*% beta), log = TRUE))
  expected <- coef(summary(glm(y ~ design - 1, binomial, control = tight)))[, 1:2]
  expect_equal(fitted_by(gpu_objective(nll, numeric(3), g(y))), unname(expected), tolerance = 1e-6)

  # Plain data serve too.
  y <- rpois(400, exp(eta))
  nll <- function(beta) -sum(dpois(y, exp(design %*% beta), log = TRUE))
  expected <- coef(summary(glm(y ~ design - 1, poisson, control = tight)))[, 1:2]
  expect_equal(fitted_by(gpu_objective(nll, numeric(3))), unname(expected), tolerance = 1e-6)
})

test_that("a negative binomial regression agrees with glm.nb()", {
  skip_if_not_installed("MASS")
  counts <- rnbinom(400, mu = exp(eta + 1), size = 2)
  y <- g(counts)
  nll <- function(p) {
    -sum(dnbinom(y, mu = exp(on_device %*% p$beta), size = exp(p$size), log = TRUE))
  }
  objective <- gpu_objective(nll, list(beta = numeric(3), size = 0))
  found <- fitted_by(objective)
  reference <- MASS::glm.nb(counts ~ design - 1, control = glm.control(1e-12, 100))
  expect_equal(found[, 1], unname(c(coef(reference), log(reference$theta))), tolerance = 1e-6)
  expect_equal(objective$fn(found[, 1]), -reference$twologlik / 2)
  # glm.nb() holds the coefficients fixed for the error of the size.
  hessian <- objective$he(found[, 1])
  means <- fitted(reference)
  size <- MASS::theta.ml(counts, means, limit = 50, eps = 1e-10)
  expect_equal(1 / sqrt(hessian[4, 4]), attr(size, "SE") / c(size), tolerance = 1e-6)
  # For the others it uses the expected information, which is the Hessian for fitted counts.
  expected_nll <- function(beta) {
    mu <- exp(on_device %*% beta)
    -sum(means * log(mu) - (means + reference$theta) * log(mu + reference$theta))
  }
  errors <- sqrt(diag(solve(gpu_objective(expected_nll, found[1:3, 1])$he())))
  expect_equal(errors, unname(sqrt(diag(vcov(reference)))), tolerance = 1e-6)
  expect_equal(found[1:3, 2], errors, tolerance = 0.05)
})

test_that("models for censored times agree with survreg()", {
  skip_if_not_installed("survival")
  times <- rweibull(400, 1.5, exp(eta))
  died <- times < 2
  times <- pmin(times, 2)
  likelihoods <- list(
    weibull = function(mu, s) {
      ifelse(
        died, dweibull(times, 1 / s, exp(mu), TRUE), pweibull(times, 1 / s, exp(mu), FALSE, TRUE)
      )
    },
    lognormal = function(mu, s) {
      ifelse(died, dlnorm(times, mu, s, TRUE), plnorm(times, mu, s, FALSE, TRUE))
    },
    logistic = function(mu, s) {
      ifelse(died, dlogis(times, mu, s, TRUE), plogis(times, mu, s, FALSE, TRUE))
    },
    t = function(mu, s) {
      z <- (times - mu) / s
      ifelse(died, dt(z, 4, log = TRUE) - log(s), pt(z, 4, lower.tail = FALSE, log.p = TRUE))
    }
  )
  for (name in names(likelihoods)) {
    nll <- function(p, terms) -sum(terms(c(on_device %*% p$beta), exp(p$scale)))
    objective <- gpu_objective(nll, list(beta = numeric(3), scale = 0), likelihoods[[name]])
    reference <- survival::survreg(
      survival::Surv(times, died) ~ design - 1, dist = name, rel.tolerance = 1e-13
    )
    expected <- unname(summary(reference)$table[, 1:2])
    expect_equal(fitted_by(objective), expected, tolerance = 1e-6, label = name)
  }
})

test_that("the gradient finds the optimum of floats, which nlminb's own differences miss", {
  y <- rpois(400, exp(eta))
  floats <- list(x = g(design, "float"), y = g(y, "float"))
  nll <- function(beta) -sum(dpois(floats$y, exp(floats$x %*% as_gpu(beta, "float")), log = TRUE))
  expected <- unname(coef(glm(y ~ design - 1, poisson)))
  expect_gt(max(abs(nlminb(c(1, 1, 1), nll)$par - expected)), 0.01)
  objective <- gpu_objective(nll, g(c(1, 1, 1), "float"))
  fit <- nlminb(objective$par, objective$fn, objective$gr, objective$he)
  expect_equal(fit$par, expected, tolerance = 1e-3)
})

test_that("the parameters keep their form, and the results are plain and named", {
  start <- list(m = matrix(c(1, 2, 3, 4), 2), b = g(c(u = 2), "float"))
  f <- function(p, power) {
    stopifnot(is.matrix(p$m), gpu_type(p$b) == "float")
    sum(p$m[, 1]^power) * p$b
  }
  objective <- gpu_objective(f, start, power = 2)
  names <- c("m1", "m2", "m3", "m4", "b.u")
  expect_identical(objective$par, setNames(c(1, 2, 3, 4, 2), names))
  expect_identical(objective$fn(), 10)
  expect_identical(objective$gr(c(1, 1, 1, 1, 3)), setNames(c(6, 6, 0, 0, 2), names))
  expected <- matrix(0, 5, 5, dimnames = list(names, names))
  expected[cbind(c(1, 2, 1, 2, 5, 5), c(1, 2, 5, 5, 1, 2))] <- c(4, 4, 2, 4, 2, 4)
  expect_identical(objective$he(), expected)
})

test_that("the value and the gradient come from one pass, and outer variables are seen", {
  centre <- 1
  objective <- gpu_objective(function(x) sum((x - centre)^2), c(0, 0))
  expect_identical(objective$fn(c(2, 3)), 5)
  expect_identical(cost_of(slope <- objective$gr(c(2, 3)))[["launches"]], 0)
  expect_identical(slope, c(2, 4))
  centre <- 2
  expect_identical(objective$gr(c(2, 3)), c(0, 2))
  expect_identical(objective$fn(c(2, 3)), 1)
  # By now the variable is an input of the recording.
  for (value in c(3, 4)) {
    objective$fn(c(2, 3))
    centre <- value
    expect_identical(objective$gr(c(2, 3)), 2 * (c(2, 3) - value))
  }
})

test_that("a Hessian takes no more launches for more parameters", {
  launches <- function(count) {
    data <- gpu_eval(gpu_matrix(assorted(5000 * count), 5000))
    objective <- gpu_objective(function(beta) sum(exp(data %*% beta)), numeric(count))
    cost_of(objective$he())[["launches"]]
  }
  expect_identical(launches(20), launches(4))
})

test_that("a Hessian is taken in groups of directions where memory is short", {
  data <- matrix(assorted(7 * 20000), ncol = 7)
  objective <- gpu_objective(function(beta, x) sum(exp(x %*% beta)), numeric(7), g(data))
  before <- gpu_limit("8MB")
  withr::defer(gpu_limit(before))
  expect_equal(objective$he(), crossprod(data))
})

test_that("bad input is a classed error", {
  refuses <- function(code, text) expect_error(code, text, class = "gpuvec_error_argument")
  refuses(gpu_objective("sum", 1), "must be a function")
  refuses(gpu_objective(sum, list()), "at least one number")
  refuses(gpu_objective(sum, list(a = "1")), "real arrays")
  objective <- gpu_objective(sum, c(1, 2))
  for (part in objective[-1L]) refuses(part(1), "must be 2 numbers")
})
