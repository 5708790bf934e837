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
    is_pattern <- x@is_pattern && is.logical(layout$values)
    return(made_from(new_sparse(layout, x@Dim, x@Dimnames, is_pattern), x))
  }
  original <- x
  x <- compressed_general(x)
  margin <- if (is(x, "RsparseMatrix")) 1L else 2L
  layout <- list(margin = margin, bounds = upload(x@p, "double"))
  layout$indices <- gpu_eval(upload(if (margin == 1L) x@j else x@i) + 1L)
  has_values <- !is(x, "nMatrix")
  values <- if (has_values) x@x else filled(TRUE, "logical", length(layout$indices))
  layout$values <- upload(values, type)
  result <- new_sparse(layout, x@Dim, x@Dimnames, !has_values && is.logical(layout$values))
  `attr<-`(result, "uploaded_as", if (!has_general_slots(original)) class(original)[[1L]])
}

# Whether a matrix of Matrix's has the `i`, `p` and `x` of its general form by columns.
has_general_slots <- function(x) {
  is(x, "CsparseMatrix") && (is(x, "generalMatrix") || is(x, "triangularMatrix") && x@diag == "N")
}

# Matrix may give `result` the class of `x` or `y`, so it inherits their note of that.
made_from <- function(result, x, y = NULL) {
  `attr<-`(result, "uploaded_as", attr(x, "uploaded_as") %or% attr(y, "uploaded_as"))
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
  layout <- layout_of(x, 2L)
  result <- with_slots(
    empty_on_host(x),
    i = as_host(layout$indices - 1L), p = as_host(as_device_vector(layout$bounds, "integer")),
    Dim = x@Dim, Dimnames = x@Dimnames
  )
  if (x@is_pattern) result else with_slots(result, x = as_host(layout$values))
}

# An empty matrix of the class that as_host() gives.
empty_on_host <- function(x) {
  kind <- if (x@is_pattern) "n" else if (is.logical(x@values)) "l" else "d"
  methods::new(getClassDef(paste0(kind, "gCMatrix"), load_matrix()))
}

as.matrix.gpuvec_sparse <- function(x, ...) {
  layout <- layout_of(x)
  positions <- list(positions_in_matrix(layout, x@Dim), TRUE)
  type <- type_of(layout$values)
  zeros <- filled(0, type, prod(x@Dim), x@bounds)
  values <- withCallingHandlers(
    replaced(zeros, length(zeros), list(positions), layout$values, type),
    gpuvec_error_oom = function(error) stop_too_dense(x, error)
  )
  with_attributes(values, list(dim = x@Dim, dimnames = dense_dimnames(x@Dimnames)))
}

stop_too_dense <- function(x, error) {
  text <- sprintf(
    "a sparse matrix of %d x %d was being made dense; ?\"gpuvec-sparse\" says what does that.\n%s",
    x@Dim[1L], x@Dim[2L], conditionMessage(error)
  )
  raise("error", "oom", text, error[setdiff(names(error), c("message", "call"))])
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
    on_device_of(device_anchor(like), sparse_to_device(x))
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

# Whether the function `name` uploads a sparse matrix of Matrix's to meet a dense array on the
# device, given a list of its `operands`. Otherwise Matrix gets a host copy of the array.
uploads_sparse <- function(name, operands) {
  is_product <- is.element(name, product_names)
  is_wanted <- function(x) {
    is_gpu(x) && is_operand(x) && (is_product && is_accelerating() || is_active(x))
  }
  (is_product || is.element(name, arithmetic_operators)) &&
    any(vapply(operands, is_host_sparse, NA)) && any(vapply(operands, is_wanted, NA))
}

product_names <- c("%*%", "crossprod", "tcrossprod")

# The two operands, or NULL if one is not for the device.
sparse_operands <- function(x, y) {
  like <- if (is_sparse(x) || !is_gpu(y)) x else y
  x <- beside_sparse(x, like)
  y <- beside_sparse(y, like)
  if ((is_sparse(x) || is_operand(x)) && (is_sparse(y) || is_operand(y))) list(x, y)
}
