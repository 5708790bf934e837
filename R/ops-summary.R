# Each gpuvec is reduced to a few host values that give the same answer, and base R does the rest:
# it combines the arguments, and chooses the type and the warnings.
Summary.gpuvec <- function(..., na.rm = FALSE) {
  name <- .Generic
  na.rm <- as_flag(na.rm, "na.rm")
  if (...length() == 1L && name == "sum" && holds_numbers(..1)) {
    # The commonest case; the steps below would take a tenth as long as summing 800 MB.
    return(sum_values(..1, na.rm))
  }
  arguments <- list(...)
  if (!all(vapply(arguments, function(x) is.null(x) || is_operand(x), NA))) {
    return(call_on_host(name, ..., na.rm = na.rm))
  }
  finite <- name == "range" && !is.null(arguments[["finite"]]) && as_flag(arguments[["finite"]], "finite")
  on_device <- vapply(arguments, is_gpu, NA)
  for (index in which(on_device)) {
    arguments[[index]] <- condense(name, arguments[[index]], na.rm, finite)
  }
  # A sum or product has applied na.rm already. If it is NaN, as Inf - Inf is, that must stay.
  if (na.rm && name %in% c("sum", "prod")) {
    arguments[!on_device] <- lapply(arguments[!on_device], function(x) x[!is.na(x)])
    na.rm <- FALSE
  }
  do.call(name, c(arguments, na.rm = na.rm))
}

condense <- function(name, x, na.rm, finite) {
  switch(name,
    sum = sum_values(x, na.rm),
    prod = native(.Call(wrap__reduce_product, x, na.rm)),
    all = ,
    any = as.vector(extremes(if (is.logical(x)) x else x != 0L), typeof(x)),
    # x - x is NaN where x is infinite, and zero elsewhere.
    as.vector(extremes(if (finite && is.double(x)) x - (x - x) else x), typeof(x))
  )
}

# A sum of integers is an integer where it fits, and otherwise a double.
sum_values <- function(x, na.rm) {
  total <- native(.Call(wrap__reduce_sum, x, na.rm))
  if (is.double(x) || isTRUE(abs(total) > .Machine$integer.max)) total else as.integer(total)
}

extremes <- function(x) {
  native(.Call(wrap__reduce_extremes, x))
}

anyNA.gpuvec <- function(x, recursive = FALSE) {
  if (is_operand(x)) anyNA(extremes(x)) else call_on_host("anyNA", x, recursive)
}
