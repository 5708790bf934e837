# A package that is attached after gpuvec hides its masks. Where it does so with an S4 or S3
# generic, that generic gets methods which lead to the device. gpuvec makes no generic of its own,
# and no method that a plain object could inherit.

watched <- new.env(parent = emptyenv())

# R has no hook for every package, so each that is installed gets one.
watch_packages <- function() {
  own <- c("gpuvec", "base", "methods", "stats", "utils")
  watched$packages <- setdiff(c(list.files(.libPaths()), loadedNamespaces()), own)
  for (package in watched$packages) {
    setHook(packageEvent(package, "onLoad"), extend_package)
  }
  for (package in setdiff(loadedNamespaces(), own)) {
    extend_package(package)
  }
}

forget_packages <- function() {
  for (package in watched$packages) {
    event <- packageEvent(package, "onLoad")
    others <- Filter(function(hook) !identical(hook, extend_package), getHook(event))
    setHook(event, if (length(others) > 0L) others, "replace")
  }
}

extend_package <- function(package, ...) {
  for (name in intersect(hideable_names, getNamespaceExports(package))) {
    extend_generic(registry[[name]], getExportedValue(package, name))
  }
  if (package == "Matrix") extend_matrix()
}

# The user's generics: those that exist, and those that setGeneric() or setMethod() will make, which
# start as the implicit generic of R's function.
extend_user_generics <- function() {
  for (row in registry[hideable_names]) {
    own <- get0(row$name, globalenv(), "function", inherits = FALSE)
    if (isS4(own)) extend_generic(row, own)
    if (!identical(row$operands, "...")) {
      extend_generic(row, implicitGeneric(row$name, asNamespace(row$home)))
    }
  }
}

# Packages share generics and add methods to them, so one may come here several times.
extend_generic <- function(row, generic) {
  if (is_s4_generic(generic)) {
    where <- method_records(topenv())
    signatures <- device_signatures(row, generic)
    method <- generic_method(row, generic)
    for (at in seq_len(nrow(signatures))) {
      setMethod(generic, signatures[at, ], method, where = where)
    }
  } else if (is_s3_generic(generic, row$name)) {
    registerS3method(row$name, "gpuvec", generic_method(row, generic), environment(generic))
  }
}

# S4 records each method in an environment, and a loaded `namespace` is sealed.
method_records <- function(namespace) {
  list2env(list(.packageName = "gpuvec"), parent = namespace)
}

generic_method <- function(row, generic) {
  scope <- list2env(list(.rival = generic), parent = topenv())
  as.function(c(formals(generic), dispatch_call(row, generic, quote(.rival))), scope)
}

# False for one that is left from before gpuvec was last unloaded.
is_generic_method <- function(method) {
  typeof(method) == "closure" && identical(topenv(environment(method)), topenv())
}

is_extended <- function(generic, name) {
  if (is_s4_generic(generic)) {
    return(any(vapply(findMethods(generic), is_generic_method, NA)))
  }
  is_s3_generic(generic, name) &&
    is_generic_method(utils::getS3method(name, "gpuvec", TRUE, environment(generic)))
}

is_s4_generic <- function(fun) {
  isS4(fun) && is(fun, "genericFunction")
}

# The code that `fun` runs for plain numbers: that behind a mask, or an S4 generic's default method
# if it has no other for them.
plain_function <- function(fun) {
  fun <- unaccelerated(fun)
  fun <- masked_original(fun) %or% unmasked(fun)
  if (!is_s4_generic(fun)) {
    return(fun)
  }
  # findMethods() would take longer than a small apply().
  methods <- as.list(methods::getMethodsForDispatch(fun))
  classes <- c("ANY", "missing", "vector", implicit_classes)
  is_plain <- function(signature) all(is.element(signature, classes))
  plain <- which(vapply(strsplit(as.character(names(methods)), "#", fixed = TRUE), is_plain, NA))
  if (length(plain) != 1L || !grepl("^(ANY#?)+$", names(methods)[plain])) {
    return(fun)
  }
  default <- methods[[plain]]
  if (isS4(default)) unmasked(default@.Data) else default
}

# One of R's own, which a package may pass on, has its methods in NAMESPACE.
is_s3_generic <- function(fun, name) {
  typeof(fun) == "closure" && !is_mask(fun) && !identical(fun, original_of(registry[[name]])) &&
    "UseMethod" %in% all.names(body(fun)) && identical(get0(name, environment(fun)), fun)
}

# A row for each method to add. A method that the generic has could tie with ours or beat it, so
# each that a gpuvec might inherit is repeated with the device's class in that place.
device_signatures <- function(row, generic) {
  methods <- findMethods(generic)
  signatures <- defined_signatures(methods)
  roles <- argument_roles(row, names(formals(generic)))[generic@signature]
  inherited <- c("vector", "qr", implicit_classes)
  plain <- c("ANY", "missing", "NULL", "character", inherited, device_classes)
  for (at in intersect(seq_len(ncol(signatures)), seq_along(roles)[roles %in% row$operands])) {
    is_plain <- count_among(signatures, plain) == ncol(signatures)
    is_open <- signatures[, at] == "ANY" | is_plain & signatures[, at] %in% inherited
    open <- signatures[is_open, , drop = FALSE]
    for (class in operand_classes(row$name, roles[[at]])) {
      open[, at] <- class
      signatures <- unique(rbind(signatures, open))
    }
  }
  labels <- do.call(paste, c(asplit(signatures, 2L), sep = "#"))
  is_there <- labels %in% names(methods)[vapply(methods, is_generic_method, NA)]
  signatures[count_among(signatures, device_classes) > 0L & !is_there, , drop = FALSE]
}

# A column for each argument on which the generic dispatches. A method for a further one would make
# it evaluate that argument in plain calls too.
defined_signatures <- function(methods) {
  defined <- c(list("ANY"), strsplit(as.character(names(methods)), "#", fixed = TRUE))
  width <- max(lengths(defined))
  padded <- lapply(unname(defined), function(classes) c(classes, rep("ANY", width))[seq_len(width)])
  unique(do.call(rbind, padded))
}

count_among <- function(signatures, classes) {
  base::rowSums(array(signatures %in% classes, dim(signatures)))
}

operand_classes <- function(name, operand) {
  dense <- c("gpuvec", if (name == "qr.solve" && operand == "a") "gpuvec_qr")
  sparse <- if (is.element(name, sparse_generic_names)) "gpuvec_sparse"
  if (operand == "qr") "gpuvec_qr" else c(dense, sparse)
}
