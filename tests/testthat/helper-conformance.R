# Checks rows of the table of elementwise operations against base R.

# Allowed error, in units in the last place. An operation that is not listed must be exact. Each
# figure is the sum of the bounds of CUDA's function and of the one that R calls.
allowed_ulps <- c(
  "^" = 3, exp = 3, expm1 = 2, log = 3, log2 = 2, log10 = 3, log1p = 2, cos = 3, sin = 3, tan = 5,
  cospi = 3, sinpi = 3, tanpi = 4, acos = 3, asin = 3, atan = 3, cosh = 3, sinh = 4, tanh = 3,
  acosh = 5, asinh = 5, atanh = 5, gamma = 16, lgamma = 16, digamma = 16, trigamma = 16
)

result_type <- function(rule, operand_types) {
  common <- types[max(match(operand_types, types))]
  switch(rule,
    arithmetic = if (common == "logical") "integer" else common,
    real = if (common == "float") "float" else "double",
    "logical"
  )
}

# Where base R loses accuracy, the comparison allows for that loss and no more.
reference_error <- function(name, a, expected) {
  error <- switch(name,
    # R forms a - floor(a / b) * b in 64 bits.
    "%%" = abs(a) * 2^-63,
    # Above 10, R takes the exponential of a logarithm.
    gamma = (abs(a) > 10) * 2^-51 * abs(expected) * abs(lgamma(a)),
    # It has zeros, where its terms cancel.
    lgamma = (abs(a) < 200) * 2^-49,
    # It has zeros too; and below zero R rounds pi * a before it takes the cotangent.
    digamma = 2^-49 + pmax(-a, 0) * 2^-52 * (pi / sinpi(a))^2,
    # The same rounding, and R's series goes through exp(-log(a)).
    trigamma = 2^-51 * expected * (abs(log(abs(a))) + ifelse(a < 0, abs(pi * a / sinpi(a)), 0)),
    0
  )
  ifelse(is.finite(error), error, 0)
}

# Inputs at which base R gives up, or says that it has lost all accuracy. test-ops-math.R and
# test-ops-operators.R pin the right values there.
has_reference <- function(name, a, b) {
  beyond <- switch(name,
    # For a tiny `a` of the other sign R gives 0 or `b`, as its long doubles happen to round.
    "%%" = is.finite(a) & b != 0 & abs(a / b) > 2^52 |
      sign(a) == -sign(b) & is.finite(b) & (a / b == 0 | abs(log2(abs(a / b)) + 64.5) < 1),
    gamma = a < -170.5 & a != floor(a),
    digamma = , trigamma = a != 0 & abs(a) < 1e-150,
    signif = abs(a) > 1e300 | abs(a) < 1e-290 | is.finite(b) & abs(b) >= 2^31 - 1,
    FALSE
  )
  !rep_len(beyond %in% TRUE, length(a))
}

# `operands` are host vectors of one length with the types `operand_types`. `run` computes the same
# on the device, from the operands that have a reference.
expect_conforms <- function(op, operands, operand_types, run) {
  label <- sprintf("`%s` on %s", op$name, toString(operand_types))
  in_float <- op$rule != "logic" && result_type("real", operand_types) == "float"
  seen <- if (in_float) lapply(operands, function(x) to_float(as.double(x))) else operands
  kept <- has_reference(op$name, seen[[1L]], seen[[length(seen)]])
  seen <- lapply(seen, `[`, kept)
  a <- seen[[1L]]
  b <- seen[[length(seen)]]

  actual <- run(lapply(operands, `[`, kept))
  type <- result_type(op$rule, operand_types)
  expect_identical(gpu_type(actual), type, label = paste("the type of", label))
  expected <- suppressWarnings(do.call(op$name, seen))
  expect_same(
    actual, if (type == "float") to_float(expected) else expected, label,
    ulps = sum(allowed_ulps[op$name], na.rm = TRUE),
    absolute = is.double(expected) * suppressWarnings(reference_error(op$name, a, expected)),
    float = type == "float",
    # R leaves the mix of NA and NaN to the platform.
    either = is.na(a) & is.na(b) & is.nan(a) != is.nan(b),
    inputs = list(a = a, b = b)
  )
}

table_rows <- function(arity) {
  table <- operations()
  split(table[table$arity == arity, ], seq_len(sum(table$arity == arity)))
}

on_device <- function(name, operand_types) {
  function(operands) do.call(name, unname(Map(g, operands, operand_types)))
}

test_unary_operations <- function(type) {
  for (op in table_rows(1L)) {
    test_that(sprintf("`%s` of %s is base R's", op$name, type), {
      values <- edge_values[[type]]
      if (is.double(values)) {
        more <- withr::with_seed(
          1L, c(runif(300, -1, 1), runif(300, -30, 30), exp(runif(100, -40, 40)))
        )
        values <- c(values, if (type == "float") to_float(more) else more)
      }
      expect_conforms(op, list(values), type, on_device(op$name, type))
    })
  }
}

# Every pair of edge values, with each type on the right.
test_binary_operations <- function(type) {
  for (op in table_rows(2L)) {
    test_that(sprintf("`%s` of %s and each type is base R's", op$name, type), {
      for (other in types) {
        pairs <- unname(as.list(expand.grid(edge_values[[type]], edge_values[[other]])))
        expect_conforms(op, pairs, c(type, other), on_device(op$name, c(type, other)))
      }
    })
  }
}
