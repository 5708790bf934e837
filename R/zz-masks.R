# Functions with many operands, or with `...` for them, which S4 would dispatch on slowly or not at
# all. Each is masked by one with the same arguments that passes plain objects on to the original.
# That is given every argument, so it must not ask which are missing, and its defaults must be
# constants.

# `method` is a call, to which every argument is added, those in `extra` too.
mask <- function(name, operands, method, extra = list()) {
  package <- if (exists(name, baseenv())) "base" else "stats"
  arguments <- c(formals(getExportedValue(package, name)), extra)
  passed <- lapply(names(arguments), as.name)
  names(passed) <- sub("...", "", names(arguments), fixed = TRUE)
  tests <- lapply(passed[operands], function(operand) {
    if (operand == "...") {
      return(quote(any_gpu(...)))
    }
    # is.object() spares a plain vector the call of a closure.
    bquote(is.object(.(operand)) && inherits(.(operand), "gpuvec"))
  })
  test <- Reduce(function(before, test) call("||", before, test), tests)
  original <- call("::", as.name(package), as.name(name))
  body <- call("if", test, as.call(c(as.list(method), passed)), as.call(c(original, passed)))
  as.function(c(arguments, body), topenv())
}

masks <- c(
  list(
    pmin = mask("pmin", 1L, quote(parallel_extreme("pmin")())),
    pmax = mask("pmax", 1L, quote(parallel_extreme("pmax")())),
    order = mask("order", 1L, quote(ordering())),
    match = mask("match", 1:2, quote(match_values())),
    `%in%` = mask("%in%", 1:2, quote(is_among())),
    `%o%` = mask("%o%", 1:2, quote(outer_product())),
    `%x%` = mask("%x%", 1:2, quote(kronecker_product())),
    # R CMD check takes this for a method of max(), and warns unless it has `...`.
    max.col = mask("max.col", 1L, quote(max_column()), formals(function(...) NULL)),
    findInterval = mask("findInterval", 1:2, quote(find_interval())),
    # These refuse whatever fails is.vector().
    rle = mask("rle", 1L, quote(call_on_host("rle"))),
    embed = mask("embed", 1L, quote(call_on_host("embed"))),
    writeBin = mask("writeBin", 1L, quote(call_on_host("writeBin")))
  ),
  Map(function(name, count) {
    mask(name, seq_len(count), call("distribution", name = name, count = count))
  }, names(distribution_operands), distribution_operands)
)

invisible(list2env(masks, environment()))
