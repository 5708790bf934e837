# Sparse matrices to and from Matrix's classes and dense arrays.

is_host_sparse <- function(x) {
  isS4(x) && is(x, "sparseMatrix")
}

# as_gpu() of a sparse matrix on either side. `type` is "" for its own.
sparse_to_device <- function(x, type = "") {
  if (!is.element(type, c("", "double", "float", "logical"))) {
    stop_argument("a sparse matrix must have the type \"double\", \"float\" or \"logical\".")
  }
  upload <- function(values, type = "") native(.Call(wrap__array_new, values, type, NULL))
  if (is_sparse(x)) {
    layout <- list(
      margin = x@margin, bounds = upload(x@bounds), indices = upload(x@indices),
      values = upload(x@values, type)
    )
    return(new_sparse(layout, x@Dim, x@Dimnames, x@is_pattern && is.logical(layout$values)))
  }
  x <- compressed_general(x)
  margin <- if (is(x, "RsparseMatrix")) 1L else 2L
  layout <- list(margin = margin, bounds = upload(x@p, "double"))
  layout$indices <- gpu_eval(upload(if (margin == 1L) x@j else x@i) + 1L)
  has_values <- !is(x, "nMatrix")
  values <- if (has_values) x@x else filled(TRUE, "logical", length(layout$indices))
  layout$values <- upload(values, type)
  new_sparse(layout, x@Dim, x@Dimnames, !has_values && is.logical(layout$values))
}

# With every entry stored, by columns or by rows.
compressed_general <- function(x) {
  problem <- tryCatch(methods::validObject(x, test = TRUE), error = conditionMessage)
  if (is.character(problem)) {
    stop_argument("the sparse matrix is not valid: ", problem[1L])
  }
  if (is(x, "zMatrix")) {
    stop_argument("a sparse matrix on the device cannot be complex.")
  }
  if (!is(x, "RsparseMatrix")) x <- as(x, "CsparseMatrix")
  as(x, "generalMatrix")
}

load_matrix <- function() {
  if (!requireNamespace("Matrix", quietly = TRUE)) {
    stop_argument("a sparse matrix on the host needs the package Matrix. as.matrix() does not.")
  }
  asNamespace("Matrix")
}

sparse_to_host <- function(x) {
  if (entry_count(x) > .Machine$integer.max) {
    stop_argument("Matrix cannot hold 2^31 entries or more. Take some of the rows or columns.")
  }
  kind <- if (x@is_pattern) "n" else if (is.logical(x@values)) "l" else "d"
  layout <- layout_of(x, 2L)
  result <- with_slots(
    methods::new(getClassDef(paste0(kind, "gCMatrix"), load_matrix())),
    i = as_host(layout$indices - 1L), p = as_host(as_device_vector(layout$bounds, "integer")),
    Dim = x@Dim, Dimnames = x@Dimnames
  )
  if (x@is_pattern) result else with_slots(result, x = as_host(layout$values))
}

as.matrix.gpuvec_sparse <- function(x, ...) {
  layout <- layout_of(x)
  positions <- list(positions_in_matrix(layout, x@Dim), TRUE)
  type <- type_of(layout$values)
  zeros <- filled(0, type, prod(x@Dim), x@bounds)
  values <- replaced(zeros, length(zeros), list(positions), layout$values, type)
  with_attributes(values, list(dim = x@Dim, dimnames = dense_dimnames(x@Dimnames)))
}

as.vector.gpuvec_sparse <- function(x, mode = "any") {
  # With Matrix loaded, the generic takes two frames.
  frame <- sys.parent()
  while (frame > 0L && is_call_of(sys.call(frame), "as.vector")) {
    frame <- min(sys.parents()[frame], frame - 1L)
  }
  # Matrix() takes any other class for a vector, and would lose the dimensions.
  if (frame > 0L && isNamespaceLoaded("Matrix") && identical(sys.function(frame), Matrix::Matrix)) {
    stop_argument("Matrix() cannot convert a sparse matrix on the device. Use as_host().")
  }
  as.vector(converted(as.matrix(x), "as.vector", sys.frame(frame)), mode)
}

# The method of as.double() and its kin.
sparse_as_vector <- function(x, ...) {
  baseenv()[[.Generic]](converted(as.matrix(x), .Generic, parent.frame()))
}

# The elements of a dense array that are not zero, in a matrix of `dim`.
dense_to_sparse <- function(x, dim = dim_of(x), dimnames = dimnames_of(x), like = NULL) {
  values <- as_device_vector(x, like = like)
  mask <- is_nonzero(values)
  from_cells(cells_at(true_positions(mask), dim), filtered(values, mask), dim, dimnames)
}

# An operand beside the sparse matrix `like`. Matrix's classes become gpuvec's or R's own.
beside_sparse <- function(x, like) {
  if (is_sparse(x) || !isS4(x)) {
    x
  } else if (is_host_sparse(x)) {
    on_device_of(like@bounds, sparse_to_device(x))
  } else if (is(x, "sparseVector")) {
    as.vector(x)
  } else if (is(x, "Matrix")) {
    as.matrix(x)
  } else {
    x
  }
}

on_device_of <- function(array, code) {
  device <- array_info(array)$device
  if (!is.na(device) && device != gpu_device()) {
    before <- gpu_device(device)
    on.exit(gpu_device(before))
  }
  code
}

# The two operands, or NULL if one is not for the device.
sparse_operands <- function(x, y) {
  like <- if (is_sparse(x)) x else y
  x <- beside_sparse(x, like)
  y <- beside_sparse(y, like)
  if ((is_sparse(x) || is_operand(x)) && (is_sparse(y) || is_operand(y))) list(x, y)
}
