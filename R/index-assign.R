# Assignment to elements. The result is a new gpuvec, and `x` keeps its values; the engine sees to
# it that a small assignment does not cost a copy.

`[<-.gpuvec` <- function(x, ..., value) {
  subscripts <- subscripts_of(..., .count = ...length() - missing(value))
  assign_subset(x, subscripts, if (missing(value)) last_argument(...) else value)
}

assign_subset <- function(x, subscripts, value) {
  numbers <- if (is.null(value)) logical() else value
  if (length(subscripts) == 0L) {
    subscripts <- list(every_index)
  }
  result <- native(.Call(wrap__subscript_assign, x, subscripts, numbers))
  if (is.null(result)) assign_other("[<-", assign_subset, x, subscripts, value) else result
}

`[[<-.gpuvec` <- function(x, ..., value) {
  subscripts <- subscripts_of(..., .count = ...length() - missing(value))
  if (missing(value)) value <- last_argument(...)
  if (is_operand(value) && length(value) == 1L && is_traced_position(x, subscripts)) {
    return(assign_subset(x, subscripts, value))
  }
  for (at in seq_along(subscripts)) {
    if (is.object(subscripts[[at]])) subscripts[[at]] <- as_host(subscripts[[at]])
  }
  assign_element(x, subscripts, value)
}

assign_element <- function(x, subscripts, value) {
  if (!is_operand(x) || !is_assignable(value)) {
    return(assign_other("[[<-", assign_element, x, subscripts, value))
  }
  if (length(value) != 1L) {
    problem <- "more elements supplied than there are to replace"
    stop_argument(if (length(value) == 0L) "replacement has length zero" else problem)
  }
  assign_subset(x, list(element_index(x, subscripts)), value)
}

# The one position or new name that the subscripts of `[[<-` stand for.
element_index <- function(x, subscripts) {
  i <- if (length(subscripts) == 1L) subscripts[[1L]]
  if (is.character(i) && length(i) == 1L) {
    # Unlike `[<-`, this may take the name NA for "NA", so R is asked where it would write.
    marks <- `[[<-`(`names<-`(logical(length(names(x))), names(x)), i, TRUE)
    return(if (length(marks) > length(names(x))) as.vector(i) else unname(which(marks)))
  }
  if (!is_one_index(i)) {
    i <- subscript_on_host(quote(`[[`), positions(x), subscripts)
    if (is.na(i)) {
      raise("error", "argument", "subscript out of bounds", classes = "subscriptOutOfBoundsError")
    }
  }
  as.vector(i)
}

# A call by name, as in lapply(x, `[<-`, 1, 0), need not name its value.
last_argument <- function(...) {
  ...elt(...length())
}

# R takes the numbers of a value whatever its class.
is_assignable <- function(value) {
  is.null(value) || (holds_numbers(value) && !isS4(value))
}

# Where `x` or `value` is not real. `assign` does the work for real ones.
assign_other <- function(name, assign, x, subscripts, value) {
  if (are_complex(x, value)) {
    operands <- list(x, as_assigned(value))
    return(partwise(operands, function(parts) assign(parts[[1L]], subscripts, parts[[2L]])))
  }
  subscript_on_host(as.name(name), fall_back(x, name), subscripts, value = as_host(value))
}
