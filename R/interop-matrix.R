# Matrix's S4 methods know nothing of a gpuvec: most refuse it, and some put it in a slot. So once
# Matrix is loaded, its generics get methods that call them again with a host copy.

# The first two arguments of these are operands. Those that gpuvec masks are in registry-generics.R.
matrix_binary_generics <- c(
  "Ops", "%*%", "%&%", "cbind2", "rbind2", "all.equal",
  if (getRversion() >= "4.4.0") c("crossprod", "tcrossprod")
)

# These are Matrix's own, and take a plain matrix too. Older versions lack some.
matrix_unary_generics <- c(
  "band", "BunchKaufman", "Cholesky", "expm", "forceSymmetric", "isDiagonal", "isTriangular", "lu",
  "nnzero", "pack", "Schur", "skewpart", "symmpart", "tril", "triu", "unpack"
)

extend_matrix <- function() {
  where <- method_records(asNamespace("Matrix"))
  forward <- function(name, signatures) {
    method <- forwarding_method(getGeneric(name, where = where))
    for (signature in signatures) setMethod(name, signature, method, where = where)
  }
  for (name in matrix_binary_generics) {
    forward(name, operand_signatures(name))
  }
  forward("%&%", list(c("gpuvec", "ANY"), c("ANY", "gpuvec"), c("gpuvec", "gpuvec")))
  for (name in intersect(matrix_unary_generics, getNamespaceExports("Matrix"))) {
    forward(name, c("gpuvec", if (is.null(unary_sparse_methods[[name]])) "gpuvec_sparse"))
  }
  for (name in c("image", "writeMM")) forward(name, "gpuvec_sparse")
  extend_matrix_for_sparse(where)
  forward("[", subscript_signatures("[", 2:3))
  forward("[<-", subscript_signatures("[<-", 2:4))
  coerce_on_host <- function(class, own) {
    setAs(own, class, function(from) as(fall_back(from, "as"), class), where = where)
  }
  lapply(coercion_targets(), coerce_on_host, "gpuvec")
  lapply(sparse_coercion_targets, coerce_on_host, "gpuvec_sparse")
  invisible()
}

# A row for each of Matrix's methods for the generics `names`, and `count` columns.
matrix_signatures <- function(names, count) {
  methods <- unlist(lapply(names, findMethods, where = asNamespace("Matrix")), recursive = FALSE)
  padded <- function(method) c(method@defined, rep("ANY", count))[seq_len(count)]
  matrix(vapply(methods, padded, character(count)), ncol = count, byrow = TRUE)
}

# Those of Matrix's most general classes that some of `classes` extend.
matrix_roots <- function(classes) {
  definitions <- lapply(unique(classes), getClassDef, where = asNamespace("Matrix"))
  ancestors <- unlist(lapply(Filter(Negate(is.null), definitions), extends))
  intersect(c("Matrix", "sparseVector", "MatrixFactorization"), ancestors)
}

# A method for a class and "ANY" would tie with ours for a more general class, so each is matched.
operand_signatures <- function(name) {
  own <- matrix_signatures(c(name, if (name == "Ops") c("Arith", "Compare", "Logic")), 2L)
  partners <- function(side) {
    setdiff(c(matrix_roots(own[, side]), own[own[, 3L - side] == "ANY", side]), "ANY")
  }
  c(lapply(partners(1L), c, "gpuvec"), lapply(partners(2L), function(class) c("gpuvec", class)))
}

# Likewise, with a gpuvec in any of the `positions`.
subscript_signatures <- function(name, positions) {
  own <- matrix_signatures(name, 4L)
  signatures <- rbind(own, cbind(matrix_roots(own[, 1L]), "ANY", "ANY", "ANY"))
  for (position in positions) {
    open <- signatures[signatures[, position] == "ANY", , drop = FALSE]
    open[, position] <- "gpuvec"
    signatures <- rbind(signatures, open)
  }
  signatures <- unique(signatures[base::rowSums(signatures == "gpuvec") > 0, , drop = FALSE])
  split(signatures, row(signatures))
}

# S4 takes long to add each method, so of the classes that Matrix no longer advises naming, only the
# two usual ones are here.
coercion_targets <- function() {
  own <- matrix_signatures("coerce", 2L)
  plain <- c("ANY", "vector", "atomicVector", "numLike", implicit_classes)
  targets <- unique(own[own[, 1L] %in% plain, 2L])
  is_virtual <- function(class) getClassDef(class, asNamespace("Matrix"))@virtual
  union(Filter(is_virtual, targets), c("dgCMatrix", "dgeMatrix"))
}

forwarding_method <- function(generic) {
  body <- if (generic@generic %in% c("[", "[<-")) {
    quote(subscript_matrix(.Generic, environment(), nargs()))
  } else {
    quote(dispatch_on_host(.Generic, environment(), names(formals())))
  }
  as.function(c(formals(generic), body), topenv())
}

# Replaces each gpuvec among the arguments `names` in `frame`. Gives the names of those supplied.
move_to_host <- function(names, frame, reader) {
  supplied <- Filter(function(name) !is_missing_in(name, frame), names)
  for (name in setdiff(supplied, "...")) {
    frame[[name]] <- fall_back(frame[[name]], reader)
  }
  supplied
}

dispatch_on_host <- function(generic, frame, names) {
  if (is.element(generic, c(product_names, arithmetic_operators))) {
    operands <- unname(mget(names[1:2], frame))
    if (uploads_sparse(generic, operands)) {
      apply_to <- if (is.element(generic, product_names)) sparse_product else sparse_operator
      return(apply_to(generic, operands[[1L]], operands[[2L]]))
    }
  }
  supplied <- move_to_host(names, frame, generic)
  arguments <- lapply(supplied, as.name)
  names(arguments) <- replace(supplied, supplied %in% c("...", names[1:2]), "")
  # The function goes by its name, so that an error's call is short.
  scope <- `names<-`(list(get(generic, asNamespace("Matrix"))), generic)
  eval(as.call(c(as.name(generic), arguments)), scope, frame)
}

# Only the `count` of arguments tells x[i] from x[i, ].
subscript_matrix <- function(generic, frame, count) {
  last <- if (generic == "[") "drop" else "value"
  supplied <- move_to_host(c("i", "j", last), frame, generic)
  arguments <- lapply(c("x", "i", "j", "...", drop = "drop", value = "value"), as.name)
  arguments[2:3][!c("i", "j") %in% supplied] <- list(substitute())
  subscripts <- count - 1L - last %in% supplied
  kept <- c(TRUE, subscripts >= 1:3, c("drop", "value") %in% supplied)
  eval(as.call(c(as.name(generic), arguments[kept])), frame)
}
