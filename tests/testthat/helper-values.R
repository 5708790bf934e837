g <- function(x, type = NULL) as_gpu(x, type)

types <- c("logical", "integer", "float", "double")

edge_doubles <- c(
  NA, NaN, Inf, -Inf, 0, -0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 1.5, -1.5, 2.5, -2.5, 0.25, -0.75, 0.1,
  -0.3, 0.999, 1.001, 7, 10, -10, 22, 100, 170.5, 172, -170.5, 709, 710, -745, 1000, 12345.678, pi,
  2^31 - 1, 2^31, -2^31, 1e-5, -1e-5, 1e-20, 1e15, 2^53, 1e100, -1e100, 1e-100, 1e300, 1e-300,
  .Machine$double.xmax, -.Machine$double.xmax, 5e-324
)

edge_values <- list(
  logical = c(NA, TRUE, FALSE),
  integer = c(
    NA, 0L, 1L, -1L, 2L, -2L, 3L, -7L, 10L, 100L, 46340L, 46341L, -46341L, 2147483647L, -2147483647L
  ),
  float = unique(c(to_float(edge_doubles), to_float(c(3e38, 1e-38, 1e-45)))),
  double = edge_doubles
)
# unique() takes -0 for 0.
edge_values$float <- c(edge_values$float, -0)

# Lengths on either side of a pack, a warp, a block, a CPU task and a full grid.
boundary_lengths <- c(1:5, 31:33, 511:513, 1023:1025, 2047:2049, 4097, 32767:32769, 100003)

# Operands of every layout, for the rules on attributes.
layouts <- list(
  empty = numeric(),
  one = 2,
  named_one = c(k = 2),
  two = c(1, 2),
  four = c(1, 2, 3, 4),
  six = c(6, 5, 4, 3, 2, 1),
  twelve = as.double(1:12),
  named = c(a = 1, b = 2, c = 3, d = 4, e = 5, f = 6),
  other_names = c(u = 1, v = 2, w = 3, x = 4, y = 5, z = 6),
  named_two = c(p = 1, q = 2),
  named_empty = c(a = 1)[0],
  tagged = structure(as.double(1:6), unit = "m", source = "left"),
  other_tag = structure(as.double(6:1), unit = "kg"),
  tagged_one = structure(2, unit = "s"),
  matrix = matrix(as.double(1:6), 2),
  labelled = matrix(as.double(1:6), 2, dimnames = list(row = c("a", "b"), col = c("x", "y", "z"))),
  half_labelled = matrix(as.double(6:1), 2, dimnames = list(NULL, c("X", "Y", "Z"))),
  tall = structure(matrix(as.double(1:6), 3), unit = "m"),
  one_by_one = matrix(3, dimnames = list("r", "c")),
  no_rows = matrix(numeric(), 0, 3),
  line = array(as.double(1:6), 6, list(side = letters[1:6])),
  cube = array(as.double(1:6), c(1, 2, 3))
)

vector_subscripts <- list(
  NULL, integer(), 0, 1, 2.9, 9, c(3, 1), c(2, 2, 1), 1:3, 3:1, c(1, 3, 5), c(0, 2, 0), c(1, NA),
  NA_integer_, c(2, 8), c(2, Inf), -1, -(1:2), -c(1, 3), c(-2, 0), -9, -(2:9), c(-1, 1), c(-1, NA),
  TRUE, FALSE, NA, logical(), c(TRUE, FALSE), c(FALSE, NA, TRUE), c(FALSE, TRUE, NA, TRUE, FALSE),
  rep(c(TRUE, FALSE), 4), "b", c("c", "new", "a", "new"), c("", NA, ""), character(),
  factor(c("z", "y")), matrix(c(1, 2, 2), 1), list(1)
)

margin_subscripts <- list(
  NULL, 0, 2, 4, 5, 2:3, 3:1, c(3, 1, 3), c(1, NA), c(0, 2), -1, -2, -(1:3), c(-1, 2), TRUE, NA,
  c(TRUE, FALSE), c(NA, TRUE, FALSE), rep(TRUE, 5), "b", c("c", "a"), "nowhere"
)

labelled_matrix <- matrix(1:12, 3, dimnames = list(row = c("a", "b", "c"), col = LETTERS[1:4]))

matrix_subscripts <- list(
  cbind(1:3, c(4, 1, 2)), cbind(c(1, 1), 2), cbind(c(2, NA), 3), cbind(c(0, 2, 3), c(9, 0, 1)),
  cbind(c(NA, 1), c(-1, 2)), cbind(4, 1), cbind(c(1, -1), 1), matrix(0L, 0, 2),
  cbind(c("a", "c"), "B"), cbind("z", "A"), labelled_matrix > 5L
)
