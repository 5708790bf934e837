# Functions that S3 cannot reach. Each becomes an S4 generic derived from the original, as in
# Matrix, so the two packages share one table of methods and plain objects behave as before. This
# file is read after those that define the methods.

setOldClass("gpuvec")

# S4 takes a gpuvec for each of its implicit classes, but does not know how to make it one.
invisible(lapply(setdiff(implicit_classes, "double"), function(class, where) {
  setAs("gpuvec", class, function(from) as(as_host(from), class), where = where)
}, where = environment()))

# From R 4.4 the cross products dispatch on S3 classes.
s4_methods <- c(
  list(drop = function(x) reseal(base::drop(x)), sd = standard_deviation, var = variance),
  if (getRversion() < "4.4.0") {
    list(crossprod = cross_product, tcrossprod = transposed_cross_product)
  }
)

operand_names <- function(generic) {
  intersect(c("x", "y"), generic@signature)
}

invisible(lapply(names(s4_methods), where = environment(), function(name, where) {
  setGeneric(name, where = where)
  pairs <- list(c("gpuvec", "ANY"), c("ANY", "gpuvec"), c("gpuvec", "gpuvec"))
  for (signature in if (length(operand_names(get(name, where))) == 2L) pairs else "gpuvec") {
    setMethod(name, signature, s4_methods[[name]], where = where)
  }
}))

# S4 dispatch turns an error in an argument into a plain one, which a handler for, say,
# gpuvec_error_oom would miss. So each generic evaluates its operands first. This waits until the
# package loads: a generic with a body of its own is not shared, and loading resets the body.
setLoadActions(function(namespace) {
  for (name in names(s4_methods)) {
    generic <- get(name, namespace)
    definition <- generic@.Data
    steps <- c(quote(`{`), lapply(operand_names(generic), as.name), body(generic))
    body(definition, environment(generic)) <- as.call(steps)
    generic@.Data <- definition
    assign(name, generic, namespace)
  }
})
