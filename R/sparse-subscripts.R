# Reading parts of a sparse matrix.

`[.gpuvec_sparse` <- function(x, ..., drop = TRUE) {
  count <- ...length()
  if (count == 0L || count == 1L && missing(..1)) {
    return(x)
  }
  subscripts <- sparse_subscripts(subscripts_of(..., .count = count), ...names())
  if (length(subscripts) == 1L) {
    return(plain_if_single(values_at(x, subscripted_cells(x, subscripts[[1L]]))))
  }
  picks <- Map(picked_numbers, subscripts, 1:2, list(x))
  # Whole lines first, since that reads only their entries.
  result <- x
  for (margin in c(x@margin, 3L - x@margin)) {
    if (!is.null(picks[[margin]])) result <- picked_margin(result, margin, picks[[margin]])
  }
  if (isFALSE(as.logical(drop)[1L])) result else plain_if_single(drop_sparse(result))
}

# Unlike R, Matrix heeds the `tags` i and j.
sparse_subscripts <- function(subscripts, tags) {
  if (length(subscripts) > 2L || identical(tags, "j")) {
    stop_argument("incorrect number of dimensions")
  }
  is_reversed <- identical(tags[1L], "j") || identical(tags[2L], "i")
  if (is_reversed) rev(subscripts) else subscripts
}

# As for a dense array, one element comes to the host.
plain_if_single <- function(x) {
  if (!is_sparse(x) && length(x) == 1L) as_host(x) else x
}

drop_sparse <- function(x) {
  if (any(x@Dim == 1L)) drop(as.matrix(x)) else x
}

# The numbers of the rows or columns that `subscript` chooses, on the device; NULL for all.
picked_numbers <- function(subscript, margin, x) {
  if (is_every_index(subscript)) {
    return(NULL)
  }
  extent <- x@Dim[margin]
  subscript <- densified(beside_sparse(subscript, x))
  if (is.factor(subscript) && reads_factor_labels()) subscript <- as.character(as_host(subscript))
  if (is.character(subscript)) {
    subscript <- base::match(subscript, x@Dimnames[[margin]], extent + 1, c(NA, ""))
  }
  # A matrix with one column has R's rules and errors for the subscript of a dimension.
  numbers <- with_attributes(counting(extent, x@bounds), list(dim = c(extent, 1L)))
  numbers <- as_device_vector(extract_block(numbers, list(subscript, every_index), TRUE))
  if (anyNA(numbers)) {
    stop_argument("a subscript of a sparse matrix cannot be NA.")
  }
  check_extent(length(numbers))
  gpu_eval(numbers)
}

# Whether Matrix takes a factor for its labels, where R takes its codes. Its versions may differ.
reads_factor_labels <- function() {
  two <- load_matrix()$sparseMatrix(2L, 1L, x = 1, dimnames = list(c("a", "b"), NULL))
  two[factor("b"), 1L] == 1
}

picked_margin <- function(x, margin, numbers) {
  count <- length(numbers)
  is_filter <- !has_layout(x, margin) && (count < 2L || all(line_lengths(numbers) > 0L))
  if (is_filter) {
    # The entries keep their order, so the other layout is not needed.
    layout <- layout_of(x)
    places <- placed_among(numbers, x@Dim[margin])
    layout <- kept_entries(layout, take(places, layout$indices) > 0L)
    layout$indices <- gpu_eval(take(places, layout$indices))
  } else {
    layout <- picked_lines(layout_of(x, margin), numbers)
  }
  dimnames <- x@Dimnames
  if (!is.null(dimnames[[margin]])) {
    dimnames[margin] <- list(if (count > 0L) dimnames[[margin]][as_host(numbers)])
  }
  made_from(new_sparse(layout, replace(x@Dim, margin, count), dimnames, x@is_pattern), x)
}

# For each number up to `extent`, its last place among `numbers`, or zero.
placed_among <- function(numbers, extent) {
  places <- counting(length(numbers), numbers)
  zeros <- filled(0, "integer", extent, numbers)
  replaced(zeros, extent, list(list(numbers, FALSE)), places, "integer")
}

# The cells that a single subscript chooses. One that is out of range is NA.
subscripted_cells <- function(x, subscript) {
  subscript <- beside_sparse(subscript, x)
  if (is_sparse(subscript) && is.logical(subscript@values) && identical(subscript@Dim, x@Dim)) {
    mask <- layout_of(subscript, 2L)
    is_chosen <- is_nonzero(mask$values)
    return(lapply(cells_of(mask), function(own) filtered(select(mask$values, own, NA), is_chosen)))
  }
  subscript <- densified(subscript)
  if (is.matrix(subscript) && ncol(subscript) == 2L && !is.logical(subscript)) {
    return(listed_cells(x, subscript))
  }
  cells_at(extract_vector(grid(1, check_length(prod(x@Dim)), 1, x@bounds), subscript), x@Dim)
}

# For a matrix with a row and a column in each of its rows.
listed_cells <- function(x, pairs) {
  cells <- lapply(1:2, function(margin) {
    own <- pairs[, margin]
    if (is.character(own)) own <- base::match(own, x@Dimnames[[margin]], x@Dim[margin] + 1)
    own <- trunc(as_device_vector(own, "double", x@bounds))
    if (any(own < 0 | own > x@Dim[margin], na.rm = TRUE)) {
      stop_argument("subscript out of bounds")
    }
    as_device_vector(own, "integer")
  })
  lapply(cells, filtered, is_nonzero(cells[[1L]]) & is_nonzero(cells[[2L]]))
}

# A binary search within the line of each cell.
values_at <- function(x, cells) {
  lines <- cells[[x@margin]]
  wanted <- cells[[3L - x@margin]]
  native(.Call(wrap__array_evaluate, list(lines, wanted)))
  found <- start <- take(x@bounds, lines)
  end <- take(line_ends(x@bounds), lines)
  for (step in 2^(floor(log2(max(x@Dim[3L - x@margin], 1))):0)) {
    probe <- found + step
    found <- select(is_true(probe <= end & take(x@indices, probe) <= wanted), probe, found)
  }
  found <- operate("ifelse", found > start, found, NA)
  is_stored <- is_true(take(x@indices, found) == wanted)
  absent <- select(is.na(lines) | is.na(wanted), NA, FALSE)
  gpu_eval(select(is_stored, take(x@values, found), absent))
}

sparse_diagonal <- function(x, nrow, ncol, names = TRUE) {
  if (!missing(nrow) || !missing(ncol)) {
    stop_argument("'nrow' or 'ncol' cannot be specified when 'x' is a matrix")
  }
  numbers <- counting(min(x@Dim), x@bounds)
  labels <- lapply(x@Dimnames, `[`, seq_along(numbers))
  agree <- as_flag(names, "names") && identical(labels[[1L]], labels[[2L]]) && length(numbers) > 0L
  named_by(values_at(x, list(numbers, numbers)), if (agree) labels[[1L]])
}

which_sparse <- function(x, arr.ind = FALSE, useNames = TRUE) { # nolint: object_name_linter.
  if (!is.logical(x@values)) {
    stop_argument("argument to 'which' is not logical")
  }
  layout <- layout_of(x, 2L)
  is_chosen <- is_true(layout$values)
  if (!as_flag(arr.ind, "arr.ind")) {
    positions <- filtered(positions_in_matrix(layout, x@Dim), is_chosen)
    return(as_device_vector(positions, count_type(length(x))))
  }
  cells <- lapply(cells_of(layout), filtered, is_chosen)
  shape <- list(dim = c(check_extent(length(cells[[1L]])), 2L))
  if (as_flag(useNames, "useNames")) {
    rows <- if (!is.null(x@Dimnames[[1L]])) x@Dimnames[[1L]][as_host(cells[[1L]])]
    is_labelled <- any(nzchar(names(x@Dimnames)))
    shape$dimnames <- list(rows, if (is_labelled) names(x@Dimnames) else c("row", "col"))
  }
  with_attributes(stacked(cells), shape)
}

# The method of head() and tail(), which give a matrix on the host.
end_of_sparse <- function(x, n = 6L, ...) {
  end <- get(.Generic, asNamespace("utils"))
  picks <- Map(function(extent, count) {
    if (is.na(count)) seq_len(extent) else base_rules(end(seq_len(extent), count))
  }, x@Dim, c(n, NA)[1:2])
  sparse_to_host(x[picks[[1L]], picks[[2L]], drop = FALSE])
}
