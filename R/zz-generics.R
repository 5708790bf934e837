# Functions that S3 cannot reach. Each becomes an S4 generic derived from the original, as in
# Matrix, so the two packages share one table of methods and plain objects behave as before. This
# file is read after those that define the methods.

setOldClass("gpuvec")

# S4 takes a gpuvec for each of its implicit classes, but does not know how to make it one.
invisible(lapply(setdiff(implicit_classes, "double"), function(class, where) {
  setAs("gpuvec", class, function(from) as(as_host(from), class), where = where)
}, where = environment()))

# Each has its method, and the arguments that may be gpuvecs.
s4_method <- function(method, operands = "x") {
  list(method = method, operands = operands)
}

s4_methods <- list(
  drop = s4_method(function(x) reseal(base::drop(x))),
  sd = s4_method(standard_deviation),
  var = s4_method(variance, c("x", "y")),
  mad = s4_method(median_deviation),
  rowSums = s4_method(margin_statistic("rowSums", "sum", TRUE)),
  colSums = s4_method(margin_statistic("colSums", "sum", FALSE)),
  rowMeans = s4_method(margin_statistic("rowMeans", "mean", TRUE)),
  colMeans = s4_method(margin_statistic("colMeans", "mean", FALSE)),
  apply = s4_method(apply_statistic, "X"),
  tapply = s4_method(apply_by_group, "X"),
  tabulate = s4_method(tabulate_bins, "bin"),
  diag = s4_method(diagonal),
  `diag<-` = s4_method(replace_diagonal),
  outer = s4_method(outer_product, c("X", "Y")),
  sweep = s4_method(sweep_out, c("x", "STATS")),
  which = s4_method(which_true),
  which.min = s4_method(which_extreme("which.min")),
  which.max = s4_method(which_extreme("which.max")),
  rank = s4_method(ranking)
)

# From R 4.4 the cross products dispatch on S3 classes.
if (getRversion() < "4.4.0") {
  s4_methods$crossprod <- s4_method(cross_product, c("x", "y"))
  s4_methods$tcrossprod <- s4_method(transposed_cross_product, c("x", "y"))
}

invisible(lapply(names(s4_methods), where = environment(), function(name, where) {
  setGeneric(name, where = where)
  operands <- s4_methods[[name]]$operands
  pairs <- list(c("gpuvec", "ANY"), c("ANY", "gpuvec"), c("gpuvec", "gpuvec"))
  for (classes in if (length(operands) == 2L) pairs else "gpuvec") {
    setMethod(name, `names<-`(classes, operands), s4_methods[[name]]$method, where = where)
  }
}))

# S4 dispatch turns an error in an argument into a plain one, which a handler for, say,
# gpuvec_error_oom would miss. So each generic evaluates its operands first. This waits until the
# package loads: a generic with a body of its own is not shared, and loading resets the body.
setLoadActions(function(namespace) {
  for (name in names(s4_methods)) {
    generic <- get(name, namespace)
    definition <- generic@.Data
    steps <- c(quote(`{`), lapply(s4_methods[[name]]$operands, as.name), body(generic))
    body(definition, environment(generic)) <- as.call(steps)
    generic@.Data <- definition
    assign(name, generic, namespace)
  }
})
