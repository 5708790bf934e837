# Printing a sparse matrix reads only its corner, and does not need Matrix.

describe_sparse <- function(x) {
  type <- if (x@is_pattern) "pattern" else type_of(x@values)
  count <- entry_count(x)
  sprintf(
    "sparse %s [%d x %d], %s %s, %s", type, x@Dim[1L], x@Dim[2L], format_count(count),
    if (count == 1) "entry" else "entries", describe_place(array_info(x@values))
  )
}

print.gpuvec_sparse <- function(x, ..., n = 100L) {
  if (!is.numeric(n) || !isTRUE(n >= 1)) {
    stop_argument("`n` must be one positive number.")
  }
  cat("<gpuvec: ", describe_sparse(x), ">\n", sep = "")
  if (array_info(x@values)$state == "freed" || length(x) == 0) {
    return(invisible(x))
  }
  sides <- lapply(corner(x@Dim, n), seq_len)
  values <- as_host(as.matrix(x[sides[[1L]], sides[[2L]], drop = FALSE]))
  text <- replace(values, TRUE, ".")
  is_shown <- is.na(values) | values != 0
  text[is_shown] <- format(values[is_shown], ...)
  print(text, quote = FALSE, right = TRUE)
  note_unshown(length(x) - length(values))
  invisible(x)
}

str.gpuvec_sparse <- function(object, ...) {
  cat(" gpuvec ", describe_sparse(object), "\n", sep = "")
  invisible()
}
