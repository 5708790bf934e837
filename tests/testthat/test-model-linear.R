design <- with_names(cbind(1, noise(30, 3)))
aliased <- with_names(cbind(design[, 1:2], design[, 2] * 2 + 1, design[, 3:4]))
response <- c(noise(30, 1))
responses <- list(
  response, setNames(1:30, 31:60), cbind(response), with_names(noise(30, 2)), 1:3,
  replace(response, 2, NA)
)

# Past the rank, a decomposition holds only rounding errors.
expect_fits <- function(ours, theirs, tolerance = 1e-11) {
  ours <- outcome(ours)
  theirs <- outcome(theirs)
  expect_identical(inherits(ours$value, "gpuvec_error_argument"), theirs$failed)
  trimmed <- function(fit) {
    fit <- on_host(fit)
    if (!is.null(fit$qr)) {
      fit$qr$qr[, seq_len(ncol(fit$qr$qr)) > fit$rank] <- 0
      fit$qr$qraux[-seq_len(fit$rank)] <- 0
    }
    fit
  }
  if (!theirs$failed) expect_near(trimmed(ours$value), trimmed(theirs$value), tolerance, floor = 1)
}

test_that("gpu_lm_fit() gives the fields of lm.fit()", {
  designs <- list(
    design, unname(design), aliased, noise(30), noise(30, 40), replace(design, 5, Inf), 1:30
  )
  for (x in designs) {
    for (y in responses) {
      expect_fits(gpu_lm_fit(g(x), y), lm.fit(x, y))
    }
    expect_fits(gpu_lm_fit(x, response, offset = 1:30), lm.fit(x, response, offset = 1:30))
    expect_fits(
      gpu_lm_fit(x, response, singular.ok = FALSE), lm.fit(x, response, singular.ok = FALSE)
    )
  }
  expect_fits(gpu_lm_fit(design[, 0], response), lm.fit(design[, 0], response))
  expect_fits(gpu_lm_fit(design[0, ], numeric()), lm.fit(design[0, ], numeric()))
  expect_fits(gpu_lm_fit(g(design, "float"), g(response, "float")), lm.fit(design, response))
})

test_that("with weights, those of lm.wfit()", {
  for (w in list(1:30 / 7, rep(c(1, 0, 2), 10), c(-1, 2:30), c(NA, 2:30))) {
    for (x in list(design, aliased)) {
      for (y in responses[c(1L, 2L, 4L)]) {
        expect_fits(gpu_lm_fit(g(x), g(y), weights = w), lm.wfit(x, y, w))
      }
      expect_fits(
        gpu_lm_fit(x, response, w = g(w), offset = 30:1), lm.wfit(x, response, w, offset = 30:1)
      )
    }
  }
})

test_that("it matches lm.fit() on longley to nine digits in every coefficient", {
  x <- model.matrix(Employed ~ ., longley)
  ours <- gpu_lm_fit(x, longley$Employed)
  theirs <- lm.fit(x, longley$Employed)
  expect_lt(max(abs(ours$coefficients / theirs$coefficients - 1)), 1e-9)
  expect_fits(ours, theirs, 1e-9)
})

test_that("plain data give a plain fit, and a design on the device keeps the long fields there", {
  long <- function(fit) {
    vapply(c(fit[c("residuals", "fitted.values", "effects")], fit$qr[1L]), is_gpu, NA)
  }
  expect_false(any(long(gpu_lm_fit(design, response))))
  fit <- gpu_lm_fit(g(design), response)
  expect_true(all(long(fit)) && !is_gpu(fit$coefficients))
  expect_near(qr.coef(fit$qr, response), fit$coefficients)
})
