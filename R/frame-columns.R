# Data frames with gpuvec columns. Such a frame has no class of ours: R's own methods subscript each
# column, and so reach the device.

as.data.frame.gpuvec <- function(x, row.names = NULL, optional = FALSE, ...,
                                 nm = deparse1(substitute(x))) {
  if (is_column_source(x) && may_keep_columns(sys.parent(), NROW(x))) {
    if (is.matrix(x)) {
      return(matrix_frame(x, row.names, optional, ...))
    }
    frame <- as.data.frame(`names<-`(seq_along(x), names(x)), row.names, optional, ..., nm = nm)
    return(with_columns(frame, list(without_names(x))))
  }
  values <- if (length(x) == 1L) as_host(x) else fall_back(x, "as.data.frame")
  if (length(dim(values)) > 1L) {
    return(as.data.frame(values, row.names, optional, ...))
  }
  as.data.frame(c(values), row.names, optional, ..., nm = nm)
}

# A frame of one row stays plain, so that R can recycle it.
is_column_source <- function(x) {
  is_plain_numbers(x) && NROW(x) >= least_kept() && is.element(length(dim_of(x)), c(0L, 2L))
}

without_names <- function(x) {
  attributes <- own_attributes(x)
  with_attributes(as_device_vector(x), attributes[names(attributes) != "names"])
}

# Whether the code in the frame numbered `caller` can take `rows` rows on the device. Another
# package may do anything with its data frames, so it gets plain ones unless it is accelerated.
# data.frame() recycles no column that has a class.
may_keep_columns <- function(caller, rows) {
  parents <- sys.parents()
  while (caller > 0L && identical(topenv(sys.frame(caller), NULL), .BaseNamespaceEnv)) {
    if (identical(formals(sys.function(caller)), formals(base::data.frame))) {
      columns <- evaluate_in(sys.frame(caller), quote(list(...)))
      if (must_be_plain(rows, columns, sys.frame(caller))) {
        return(FALSE)
      }
    }
    caller <- if (parents[caller] < caller) parents[caller] else 0L
  }
  scope <- sys.frame(caller)
  !is_package_code(scope) || identical(topenv(scope, NULL), topenv()) || is_accelerated(scope)
}

# The same two cases, for data frames among the `parts` that `caller` joins.
needs_plain_columns <- function(parts, caller) {
  rows <- vapply(Filter(is_device_frame, parts), .row_names_info, 0L, 2L)
  length(rows) > 0L && must_be_plain(min(rows), parts, caller)
}

must_be_plain <- function(rows, parts, caller) {
  rows < most_rows(parts) || has_rival_operators(parts) && !is_accelerated(caller)
}

# The method of the function `name` for those cases.
on_plain_columns <- function(name) {
  function(...) {
    values <- lapply(list(...), function(x) if (is_device_frame(x)) fall_back(x, name) else x)
    call_as_written(baseenv()[[name]], as.list(substitute(list(...)))[-1L], values)
  }
}

# Before R 4.3, only accelerated code can add a gpuvec to a date.
has_rival_operators <- function(x) {
  is_timed <- function(x) {
    inherits(x, c("Date", "POSIXt", "difftime")) || is.list(x) && any(vapply(x, is_timed, NA))
  }
  getRversion() < "4.3.0" && is_timed(x)
}

# At least the number of rows that `x` has as a data frame.
most_rows <- function(x) {
  if (is.list(x) && !is.object(x)) {
    max(0, vapply(x, most_rows, 0))
  } else if (is.table(x)) {
    length(x)
  } else {
    NROW(x)
  }
}

# R names the columns and the rows of stand-ins that have only one or the other.
matrix_frame <- function(x, row.names, optional, ...) {
  no_rows <- matrix(NA, 0L, ncol(x), dimnames = list(NULL, colnames(x)))
  no_columns <- matrix(NA, nrow(x), 0L, dimnames = list(rownames(x), NULL))
  rows <- base_rules(as.data.frame(no_columns, row.names, optional, ...))
  structure(
    matrix_columns(x), names = names(as.data.frame(no_rows, optional = optional)),
    class = "data.frame", row.names = .row_names_info(rows, 0L)
  )
}

# `frame` with other columns. attributes() would spell out automatic row names.
with_columns <- function(frame, columns) {
  class <- oldClass(frame)
  frame <- unclass(frame)
  frame[] <- columns
  `oldClass<-`(frame, class)
}

is_device_frame <- function(x) {
  is.list(x) && inherits(x, "data.frame") && has_gpu_column(x)
}
