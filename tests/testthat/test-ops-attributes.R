for (name in c("+", ">", "&")) {
  test_that(sprintf("`%s` gives base R's attributes, errors and warnings for all layouts", name), {
    operator <- get(name)
    for (left in names(layouts)) {
      for (right in names(layouts)) {
        x <- layouts[[left]]
        y <- layouts[[right]]
        label <- paste(left, name, right)
        expect_same_outcome(operator(g(x), g(y)), operator(x, y), label)
        if (name == "+") {
          expect_same_outcome(x + g(y), x + y, paste("host", label))
        }
      }
    }
  })
}

test_that("functions of one operand keep what base R keeps", {
  for (layout in names(layouts)) {
    for (x in list(layouts[[layout]], `storage.mode<-`(layouts[[layout]], "logical"))) {
      for (name in c("-", "+", "!", "abs", "floor", "is.na", "is.finite")) {
        expected <- do.call(name, list(x))
        # Some of these repeat the dimnames of a one-dimensional array in a second attribute.
        if (layout == "line") attributes(expected) <- attributes(x)
        expect_same(do.call(name, list(g(x))), expected, paste(name, layout, typeof(x)))
      }
    }
  }
})

test_that("round() takes its attributes from either operand, as in base R", {
  for (left in names(layouts)) {
    for (right in c("empty", "named_one", "named", "labelled", "twelve")) {
      x <- layouts[[left]]
      y <- layouts[[right]]
      expect_same_outcome(round(g(x), y), round(x, y), paste("round", left, right))
    }
  }
})

test_that("a class of the user's own survives arithmetic", {
  x <- g(c(1, 2))
  class(x) <- c("metres", class(x))
  expect_identical(class(x * 2), c("metres", "gpuvec", "double", "numeric"))
  expect_identical(as_host(x * 2), structure(c(2, 4), class = "metres"))
  expect_identical(as_host(x > 1), c(FALSE, TRUE))
})

test_that("an attribute is kept even if its value is a gpuvec's own class", {
  x <- g(c(1, 2))
  attr(x, "was") <- class(x)
  expect_identical(attr(x + 1, "was"), class(x))
  expect_null(attr(x > 1, "was"))
})

test_that("operators follow base R where names, dimensions and other attributes meet", {
  square <- matrix(c(1, 0, 3, 4), 2)
  operands <- list(
    2, c(k = 0), c(a = 1, b = 2, c = 0, d = 4), structure(c(TRUE, NA), unit = "m"), matrix(2),
    structure(square, unit = "s"), `dimnames<-`(square, list(c("p", "q"), NULL)),
    `dim<-`(square, c(rows = 2, cols = 2)), array(1:4, 4), structure(square > 1, note = "n")
  )
  calls <- alist(x * y, x %/% y, x == y, x | y)
  expect_like_base(calls, x = operands, y = operands, device = c("x", "y"))
  expect_like_base(c(calls, alist(y - x, y < x)), x = operands, y = operands)
  expect_like_base(alist(-x, +x, !x, sqrt(x), cumsum(x)), x = operands)
})

test_that("a result's class follows its own type and shape", {
  x <- g(matrix(1:4, 2))
  expect_identical(class(x / 2L), c("gpuvec", "matrix", "array", "double", "numeric"))
  expect_identical(class(-(x > 1L)), c("gpuvec", "matrix", "array", "integer", "numeric"))
  attr(x, "dim") <- NULL
  expect_identical(class(x + 1L), c("gpuvec", "integer", "numeric"))
})

test_that("changing the attributes of a result leaves its operand alone", {
  x <- g(structure(c(a = 1, b = 2), unit = "m"))
  y <- x + 1
  names(y)[1L] <- "z"
  attr(y, "unit")[1L] <- "s"
  expect_same(x, structure(c(a = 1, b = 2), unit = "m"))
})
