skip_if_not_installed("Matrix")

test_that("a general matrix by columns comes back identical", {
  x <- random_sparse(9, 7, named = TRUE)
  x@x[2:5] <- c(NA, NaN, 0, -Inf)
  names(dimnames(x)) <- c("gene", "cell")
  empty <- function(...) Matrix::sparseMatrix(integer(), integer(), x = double(), dims = c(...))
  cases <- list(
    x, x > 0, methods::as(x, "nMatrix"), empty(3, 4), empty(0, 4), empty(3, 0), empty(0, 0),
    matrix_data("KNex")$mm
  )
  for (case in cases) {
    expect_true(is_gpu(as_gpu(case)))
    expect_identical(as_host(as_gpu(case)), case)
    expect_identical(as_host(by_rows(case)), case)
    expect_identical(as_dense(as.matrix(as_gpu(case))), as_dense(case))
  }
  expect_identical(is.nan(as_host(as_gpu(x))@x), is.nan(x@x))
})

test_that("every storage, kind and structure goes to the device", {
  x <- random_sparse(6, 6, named = TRUE)
  unit <- Matrix::diagN2U(Matrix::triu(random_sparse(6, 6), 1) + Matrix::Diagonal(6))
  cases <- list(x, Matrix::forceSymmetric(x), Matrix::forceSymmetric(x, "L"), Matrix::tril(x), unit)
  for (kind in c("lMatrix", "nMatrix")) cases <- c(cases, lapply(cases[1:5], methods::as, kind))
  for (form in c("RsparseMatrix", "TsparseMatrix")) {
    cases <- c(cases, lapply(cases[1:15], methods::as, form))
  }
  cases <- c(cases, list(
    Matrix::Diagonal(3), Matrix::Diagonal(x = c(2, 0, NA)), Matrix::Diagonal(x = c(TRUE, FALSE)),
    methods::as(c(2L, 3L, 1L), "pMatrix"), Matrix::spMatrix(2, 2, c(1, 1), c(2, 2), c(3, 4))
  ))
  for (case in cases) {
    expect_equal(as_dense(as_gpu(case)) + 0, as_dense(case) + 0, label = class(case))
  }
})

test_that("the values may be floats", {
  x <- random_sparse(9, 7)
  floats <- as_gpu(x, "float")
  expect_identical(as_host(floats)@x, to_float(x@x))
  results <- list(floats * 2, floats %*% as_gpu(diag(7), "float"), rowSums(floats), sqrt(floats))
  expect_identical(vapply(results, gpu_type, ""), rep("float", 4L))
  expect_identical(gpu_type(as_gpu(floats, "double")), "double")
  expect_equal(as_dense(results[[2L]]), as_dense(x), tolerance = 1e-7)
  expect_error(as_gpu(x, "integer"), class = "gpuvec_error_argument")
})

test_that("an invalid matrix is refused before any kernel runs", {
  x <- random_sparse(9, 7, 40)
  damaged <- function(name, change) `attr<-`(x, name, change(attr(x, name)))
  cases <- list(
    damaged("i", function(i) replace(i, 3, 9L)), damaged("i", function(i) replace(i, 1, -1L)),
    damaged("i", function(i) replace(i, 2, NA)), damaged("i", rev), damaged("p", rev),
    damaged("p", function(p) p * 2L), damaged("p", function(p) p[-1]), damaged("i", as.double),
    damaged("x", function(x) x[-1]), damaged("Dim", function(dim) dim - 2L),
    `attr<-`(methods::as(x, "TsparseMatrix"), "j", rep(7L, length(x@x)))
  )
  cost <- cost_of(for (case in cases) expect_error(as_gpu(case), class = "gpuvec_error_argument"))
  expect_identical(c(cost$launches, cost$bytes_to_device), c(0, 0))
})

test_that("dimensions and their names are read and set as in Matrix", {
  x <- random_sparse(6, 4, named = TRUE)
  calls <- alist(
    dim(x), length(x), nrow(x), dimnames(x), colnames(t(x)), `dim<-`(x, c(3L, 8L)),
    `rownames<-`(x, letters[1:6]), `dimnames<-`(x, list(NULL, 1:4)), as.vector(x), as.numeric(x),
    as.logical(x), head(x, 2), tail(x, 3)
  )
  expect_like_matrix(calls, list(x = x))
  x <- as_gpu(x)
  bad <- alist(`dim<-`(x, c(5, 5)), `dim<-`(x, 24), `rownames<-`(x, "a"), `dimnames<-`(x, 1))
  for (call in bad) {
    expect_error(eval(call), class = "gpuvec_error_argument")
  }
})

test_that("printing shows a corner, with dots for zeros", {
  x <- as_gpu(Matrix::sparseMatrix(c(1, 2, 1e6), c(2, 1, 3), x = c(1.5, NA, 7)))
  cost <- cost_of(lines <- capture.output(print(x, n = 4)))
  expect_match(lines[1L], "<gpuvec: sparse double [1000000 x 3], 3 entries, on ", fixed = TRUE)
  expect_identical(lines[2:4], c("     [,1] [,2]", "[1,]    .  1.5", "[2,]   NA    ."))
  expect_lt(cost$bytes_to_host, 1000)
  expect_identical(capture.output(x)[1L], lines[1L])
  expect_output(str(x > 0), "gpuvec sparse logical")
  gpu_free(x)
  expect_output(print(x), "freed")
})

test_that("files of the first format still open", {
  saved <- readRDS(test_path("fixtures", "format-1-sparse.rds"))
  expected <- rbind(a = c(0, 0, NA), b = c(1.5, 0, -2))
  expect_identical(as_dense(saved$both_layouts), expected)
  expect_identical(as_host(rowSums(saved$both_layouts)), c(a = NA, b = -0.5))
  expect_identical(as_dense(saved$by_rows), t(expected != 0))
})
