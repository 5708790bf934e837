# Functions that S3 cannot reach. Each becomes an S4 generic derived from the original, as in
# Matrix, so the two packages share one table of methods and plain objects behave as before. This
# file is read after those that define the methods.

setOldClass("gpuvec")

# S4 takes a gpuvec for each of its implicit classes, but does not know how to make it one.
invisible(lapply(setdiff(implicit_classes, "double"), function(class, where) {
  setAs("gpuvec", class, function(from) as(as_host(from), class), where = where)
}, where = environment()))

# For a gpuvec as the first argument, the second, or both.
set_binary_methods <- function(name, method, where) {
  for (signature in list(c("gpuvec", "ANY"), c("ANY", "gpuvec"), c("gpuvec", "gpuvec"))) {
    setMethod(name, signature, method, where = where)
  }
}

setGeneric("drop")
setMethod("drop", "gpuvec", function(x) reseal(base::drop(x)))

setGeneric("sd")
setMethod("sd", "gpuvec", standard_deviation)

setGeneric("var")
set_binary_methods("var", variance, environment())

# From R 4.4 these dispatch on S3 classes.
if (getRversion() < "4.4.0") {
  setGeneric("crossprod")
  set_binary_methods("crossprod", cross_product, environment())
  setGeneric("tcrossprod")
  set_binary_methods("tcrossprod", transposed_cross_product, environment())
}
