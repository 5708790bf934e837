# Each of `bodies` as that of a function of one line, `r`, in the place of `f` in `call`.
with_functions <- function(call, bodies) {
  lapply(bodies, function(body) {
    f <- call("function", formals(function(r) NULL), body, NULL)
    do.call(substitute, list(call, list(f = f)))
  })
}

# Each call falls back if `x` is on the device, and then has R's value, warning or error.
expect_falls_back <- function(calls, x) {
  for (call in calls) {
    label <- deparse1(call)
    expect_error(eval(call, list(x = g(x))), class = "gpuvec_error_fallback", label = label)
    withr::with_options(list(gpuvec.fallback = "allow"), {
      actual <- outcome(eval(call, list(x = g(x))))
    })
    expected <- outcome(eval(call, list(x = x), plain_r))
    expect_identical(actual[-1L], expected[-1L], label = label)
    if (!expected$failed) expect_identical(actual$value, expected$value, label = label)
  }
}
