# How calls reach the sparse class: by S3 (see NAMESPACE), by S4 for functions of two operands, and
# through the masks of the registry. Any other call gives Matrix a host copy.

# The methods of masked functions. They take the arguments of the dense ones.
sparse_methods <- list(
  rowSums = sparse_margin(1L, "sum"), colSums = sparse_margin(2L, "sum"),
  rowMeans = sparse_margin(1L, "mean"), colMeans = sparse_margin(2L, "mean"),
  crossprod = cross_product, tcrossprod = transposed_cross_product, apply = apply_to_sparse,
  sweep = sweep_sparse, norm = sparse_norm, diag = sparse_diagonal,
  `diag<-` = replace_sparse_diagonal, which = which_sparse, drop = drop_sparse
)

# R's own code for these starts with as.matrix(). That copy can stay on the device.
densifying_names <- c("dist", "eigen", "kmeans", "max.col", "svd")

# Another package's generic of one of these names gets a method for the sparse class.
sparse_generic_names <- c(names(sparse_methods), "cov2cor", "kronecker", "rcond", "solve")

# For dispatch(): the `route` of a call that has an S4 object among its operands.
s4_route <- function(route, name, frame) {
  operands <- mget(route$operands, frame)
  if (!any(vapply(operands, is_sparse, NA))) {
    if (!uploads_sparse(name, operands)) route$rival <- shared_generic(name)
  } else if (is.element(name, densifying_names)) {
    list2env(lapply(operands, densified), frame)
  } else if (!is.null(sparse_methods[[name]])) {
    route$code[[1L]][[1L]] <- call("$", internal("sparse_methods"), name)
  } else {
    route$rival <- matrix_function(name)
  }
  route
}

# What a user of Matrix gets under the name of one of R's functions.
matrix_function <- function(name) {
  get0(name, load_matrix(), inherits = FALSE) %or% get0(name, baseenv()) %or%
    original_of(registry[[name]])
}

# The method of the S3 generics whose work is left to Matrix.
sparse_on_host <- function(x, ...) {
  call_on_host(.Generic, x, ...)
}

solve.gpuvec_sparse <- function(a, ...) {
  call_on_host("solve", a, ...)
}

summary.gpuvec_sparse <- function(object, ...) {
  call_on_host("summary", object, ...)
}

all.equal.gpuvec_sparse <- function(target, current, ...) {
  call_on_host("all.equal", target, current, ...)
}

binary_sparse_methods <- list(
  Ops = function(e1, e2) sparse_operator(.Generic, e1, e2),
  `%*%` = function(x, y, ...) sparse_product("%*%", x, y),
  cbind2 = function(x, y, ...) if (missing(y)) x else cbind.gpuvec(x, y, deparse.level = 0),
  rbind2 = function(x, y, ...) if (missing(y)) x else rbind.gpuvec(x, y, deparse.level = 0)
)

# `method` gets the arguments of the generic, which differ among versions of R.
set_sparse_method <- function(name, signatures, method, where) {
  formals(method, environment(method)) <- formals(getGeneric(name, where = where))
  for (signature in signatures) setMethod(name, signature, method, where = where)
}

either_operand <- list(
  c("gpuvec_sparse", "ANY"), c("ANY", "gpuvec_sparse"), c("gpuvec_sparse", "gpuvec_sparse")
)

local({
  for (name in c("Ops", "cbind2", "rbind2")) {
    set_sparse_method(name, either_operand, binary_sparse_methods[[name]], topenv())
  }
  unary <- function(e1, e2) sparse_map(e1, baseenv()[[.Generic]])
  set_sparse_method("Arith", list(c("gpuvec_sparse", "missing")), unary, topenv())
  setAs("gpuvec_sparse", "matrix", function(from) as_host(as.matrix(from)), where = topenv())
  set_sparse_method("show", "gpuvec_sparse", function(object) print(object), topenv())
})

# From this namespace, S4 would take the mask of `%*%` for the function to extend.
extend_product <- function() {
  where <- method_records(asNamespace("methods"))
  set_sparse_method("%*%", either_operand, binary_sparse_methods$`%*%`, where)
}

# S4 takes long to add each method, so these have only the classes that code is likely to use.
matrix_partners <- c("Matrix", "ddiMatrix", "ldiMatrix", "TsparseMatrix")
sparse_coercion_targets <- c(
  "CsparseMatrix", "RsparseMatrix", "TsparseMatrix", "sparseMatrix", "generalMatrix", "dgCMatrix",
  "dgTMatrix", "lgCMatrix", "ngCMatrix", "dMatrix", "lMatrix", "nMatrix", "Matrix", "denseMatrix"
)

# Once Matrix is loaded, its classes are operands too, and its own generics get methods.
extend_matrix_for_sparse <- function(where) {
  class <- "gpuvec_sparse"
  binary <- binary_sparse_methods
  if (getRversion() >= "4.4.0") {
    binary$crossprod <- function(x, y, ...) cross_product(x, y)
    binary$tcrossprod <- function(x, y, ...) transposed_cross_product(x, y)
  }
  for (name in names(binary)) {
    signatures <- Filter(function(own) any(own %in% matrix_partners), operand_signatures(name))
    signatures <- lapply(signatures, function(own) replace(own, own == "gpuvec", class))
    set_sparse_method(name, signatures, binary[[name]], where)
  }
  for (name in names(unary_sparse_methods)) {
    set_sparse_method(name, list(class), unary_sparse_methods[[name]], where)
  }
}

unary_sparse_methods <- list(
  nnzero = function(x, na.counted) count_nonzero(x, na.counted),
  band = function(x, k1, k2) sparse_band(x, k1, k2),
  triu = function(x, k) sparse_band(x, k, Inf),
  tril = function(x, k) sparse_band(x, -Inf, k)
)
