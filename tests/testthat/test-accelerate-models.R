model_inputs <- function(n = 60) {
  withr::local_seed(2L)
  list(
    y = rnorm(n), x = runif(n), k = sample(9L, n, TRUE), m = matrix(rnorm(2 * n), n),
    b = rbinom(n, 1, 0.5), f = gl(3, n / 3), o = gl(4, 1, n, ordered = TRUE),
    text = sample(c("u", "v"), n, TRUE)
  )
}

test_that("model matrices are made on the device", {
  formulas <- c(
    ~x, y ~ x + k, ~ x * f, ~ f * o + x, ~ 0 + x + f + o, ~ f:x - 1, ~ f / x,
    ~ m * f + log(x), ~ m:x:o, ~ I(x^2) + text, y ~ x + offset(k)
  )
  calls <- lapply(formulas, function(formula) call("model.matrix", `attributes<-`(formula, NULL)))
  expect_accelerated(c(calls, alist(
    model.matrix(~ x + f, contrasts.arg = list(f = "contr.sum")),
    model.matrix(y ~ ., data.frame(y, x, f))
  )), model_inputs())
})

test_that("lm() and glm() fit there, and their methods give R's answers", {
  inputs <- model_inputs()
  expect_accelerated(alist(
    fitted(lm(y ~ x * f)), residuals(lm(y ~ m, weights = k)), fitted(glm(b ~ x + f, binomial)),
    fitted(glm(k ~ x, poisson, data.frame(k, x)))
  ), inputs, tolerance = 1e-9)
  allow_fallbacks()
  expect_accelerated(alist(
    coef(summary(lm(y ~ x + f))), anova(lm(y ~ x + f)), confint(lm(y ~ x, subset = k > 2)),
    predict(lm(y ~ x + f), data.frame(x = 1, f = "2")), AIC(glm(b ~ x, binomial)),
    coef(summary(glm(b ~ x + o, binomial))), model.matrix(~ I(x > 0.5)),
    residuals(lm(y ~ ifelse(k > 2, x, NA), na.action = na.exclude))
  ), inputs, FALSE, 1e-8)
})

test_that("a model frame drops unused levels only if it is asked to, and there are some", {
  allow_fallbacks()
  y <- c(2, 7, 1, 8, NA, 3)
  groups <- list(gl(3, 2), factor(c(1, 1, 2, 2, 3, 1)), factor(c(1, 1, 2, 2, 2, 1), 0:2))
  levels_of <- function(y, group, drops) {
    levels(model.frame(y ~ group, drop.unused.levels = drops)$group)
  }
  for (group in groups) {
    for (drops in c(TRUE, FALSE)) {
      expect_identical(gpu_accelerate(levels_of)(g(y), group, drops), levels_of(y, group, drops))
    }
  }
})
