# A seeded dgCMatrix with about `count` entries. Some rows and columns are empty.
random_sparse <- function(rows, cols, count = rows * cols / 4, seed = 1L, named = FALSE) {
  withr::local_seed(seed)
  pick <- function(extent) sample(extent, count, TRUE, prob = seq_len(extent) %% 5 != 2)
  Matrix::sparseMatrix(
    pick(rows), pick(cols), x = round(rnorm(count), 2), dims = c(rows, cols),
    dimnames = if (named) list(paste0("r", seq_len(rows)), paste0("c", seq_len(cols)))
  )
}

# The same matrix on the device, stored by rows.
by_rows <- function(x) {
  t(as_gpu(Matrix::t(x)))
}

# As a plain array or vector. Matrix's objects do not tell no dimnames from two NULLs.
as_dense <- function(x) {
  x <- as_host(x)
  if (isS4(x)) {
    stopifnot(methods::validObject(x))
    x <- as.matrix(x)
  }
  if (is.matrix(x) && identical(dimnames(x), list(NULL, NULL))) unname(x) else x
}

# Runs `calls` with Matrix, and with its sparse `inputs` on the device in either layout. The dense
# inputs named in `moved` go there too. `sparse` says whether each result must be sparse.
expect_like_matrix <- function(calls, inputs, sparse = NA, moved = NULL, tolerance = 1e-13) {
  is_moved <- vapply(inputs, methods::is, NA, "sparseMatrix") & !startsWith(names(inputs), "host")
  sides <- lapply(list(as_gpu, by_rows), function(upload) {
    inputs[is_moved] <- lapply(inputs[is_moved], upload)
    replace(inputs, moved, lapply(inputs[moved], as_gpu))
  })
  for (call in calls) {
    expected <- suppressMessages(suppressWarnings(eval(call, inputs, asNamespace("Matrix"))))
    expected <- as_dense(expected)
    for (side in sides) {
      actual <- eval(call, side, topenv())
      label <- deparse1(call)
      if (!is.na(sparse)) expect_identical(is_sparse(actual), sparse, label = label)
      actual <- as_dense(actual)
      expect_equal(actual, expected, tolerance = tolerance, label = label)
      expect_identical(is.logical(actual), is.logical(expected), label = label)
    }
  }
}

matrix_data <- function(name) {
  place <- new.env()
  utils::data(list = name, package = "Matrix", envir = place)
  place[[name]]
}
