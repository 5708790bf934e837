# R's rules for subscripts, as ?Extract gives them. Each kind of subscript is resolved to a list of
#   count     how many elements it selects
#   reach     how long a vector must be to have them all
#   form      for the engine: a run (first, step, count), or positive indices and whether they are
#             known to be distinct
#   unknown   whether an index is NA; NULL if nobody has looked yet

# Up to this extent, base R resolves negative and logical host subscripts faster than a device.
small_extent <- 65536

# The arguments in `...` of the caller. A missing one stands for every index.
subscripts_of <- function(frame, count) {
  if (count < 1L) {
    return(list())
  }
  eval(if (count <= length(usual_readers)) usual_readers[[count]] else reader_of(count), frame)
}

# A call that lists the first `count` of them.
reader_of <- function(count) {
  as.call(c(quote(list), lapply(sprintf("..%d", seq_len(count)), function(name) {
    call("if", call("missing", as.name(name)), quote(every_index), as.name(name))
  })))
}

usual_readers <- lapply(1:3, reader_of)

every_index <- structure(list(), class = "gpuvec_every_index")

is_every_index <- function(subscript) {
  inherits(subscript, "gpuvec_every_index")
}

index_run <- function(first, count, step = 1) {
  reach <- if (count == 0) 0 else max(first, first + step * (count - 1))
  list(count = count, reach = reach, form = list(as.double(c(first, step, count))), unknown = FALSE)
}

index_list <- function(indices, reach, distinct = FALSE, unknown = NULL) {
  list(count = length(indices), reach = reach, form = list(indices, distinct), unknown = unknown)
}

host_indices <- function(resolved) {
  values <- as_host(resolved$form[[1L]])
  if (length(resolved$form) == 2L) values else values[1L] + values[2L] * (seq_len(values[3L]) - 1)
}

has_unknown <- function(resolved) {
  if (is.null(resolved$unknown)) anyNA(resolved$form[[1L]]) else resolved$unknown
}

# A logical or numeric subscript `i`, in one `extent` of the array `x`.
resolve <- function(i, extent, x) {
  if (is_every_index(i)) {
    return(index_run(1, extent))
  }
  if (!is.null(i) && !holds_numbers(i) && !is.factor(i)) {
    stop_argument("invalid subscript type '", typeof(i), "'")
  }
  if (length(i) == 0L) {
    return(index_run(1, 0))
  }
  if (is.object(i)) {
    i <- if (is_gpu(i)) bare(i) else unclass(i)
  }
  if (is.logical(i)) resolve_mask(i, extent, x) else resolve_numbers(i, extent, x)
}

resolve_mask <- function(mask, extent, x) {
  if (!is_gpu(mask) && length(mask) <= extent && extent <= small_extent) {
    return(resolve(seq_len(extent)[as.vector(mask)], extent, x))
  }
  reach <- max(length(mask), extent)
  index_list(true_positions(recycled(bare(mask, like = x), reach)), reach, distinct = TRUE)
}

resolve_numbers <- function(i, extent, x) {
  found <- survey(i)
  if (found$least < 0) {
    if (found$greatest > 0 || found$unknown) {
      stop_argument("only 0's may be mixed with negative subscripts")
    }
    return(resolve_exclusion(i, found, extent, x))
  }
  if (isTRUE(found$least > 0 & found$greatest <= extent & found$step != 0)) {
    return(index_run(if (found$step > 0) found$least else found$greatest, length(i), found$step))
  }
  index_list(positive_indices(i, found, x), max(found$greatest, 0), unknown = found$unknown)
}

# The least and greatest finite index, whether any other is there, and the step if it is constant.
survey <- function(i) {
  if (!is_gpu(i)) {
    found <- native(.Call(wrap__subscript_survey, i))
    return(list(least = found[1L], greatest = found[2L], unknown = found[3L] > 0, step = found[4L]))
  }
  found <- extremes(if (is.double(i)) whole_indices(i) else i)
  known <- found[!is.na(found)]
  list(least = min(known, Inf), greatest = max(known, -Inf), unknown = anyNA(found), step = NA)
}

whole_indices <- function(i) {
  either(is.finite(i), trunc(i), NA)
}

positive_indices <- function(i, found, x) {
  i <- bare(i, if (is.double(i)) "double" else "integer", x)
  if (is.double(i)) {
    i <- whole_indices(i)
  }
  if (found$least == 0) filtered(i, !operate("identical", i, 0L)) else i
}

resolve_exclusion <- function(i, found, extent, x) {
  first <- max(-found$greatest, 1)
  last <- min(-found$least, extent)
  if (isTRUE(abs(found$step) == 1) && (first == 1 || last == extent)) {
    start <- if (first == 1) last + 1 else 1
    return(index_run(start, if (first == 1) extent - last else min(first - 1, extent)))
  }
  if (!is_gpu(i) && extent <= small_extent) {
    return(resolve(seq_len(extent)[trunc(as.vector(i))], extent, x))
  }
  left_out <- -whole_indices(bare(i, "double", x))
  left_out <- list(list(either(left_out >= 1 & left_out <= extent, left_out, NA), FALSE))
  kept <- replaced(filled(TRUE, "logical", extent, x), extent, left_out, FALSE, "logical")
  index_list(true_positions(kept), extent, distinct = TRUE, unknown = FALSE)
}

# One subscript for each dimension. These must be in range.
resolve_each <- function(x, subscripts) {
  dim <- dim(x)
  if (length(subscripts) != length(dim)) {
    stop_argument("incorrect number of dimensions")
  }
  lapply(seq_along(dim), function(axis) {
    i <- subscripts[[axis]]
    if (is.character(i)) {
      i <- match_names(i, dimnames(x)[[axis]])
      if (anyNA(i)) stop_out_of_bounds()
    }
    if (is.logical(i) && length(i) > dim[axis]) {
      stop_argument("(subscript) logical subscript too long")
    }
    resolved <- resolve(i, dim[axis], x)
    if (resolved$reach > dim[axis]) stop_out_of_bounds()
    resolved
  })
}

match_names <- function(names, among) {
  match(names, among, incomparables = c("", NA))
}

stop_out_of_bounds <- function() {
  raise("error", "argument", "subscript out of bounds", classes = "subscriptOutOfBoundsError")
}

is_matrix_index <- function(x, i) {
  !is.logical(i) && is.matrix(i) && ncol(i) == length(dim(x)) && (is.numeric(i) || is.character(i))
}

# The position that each row of `rows` names. The first NA or zero in a row decides it.
matrix_positions <- function(x, rows) {
  if (!is_gpu(rows)) {
    return(as.vector(base_rules(positions(x)[rows])))
  }
  count <- nrow(rows)
  position <- filled(1, "double", count, x)
  open <- filled(TRUE, "logical", count, x)
  steps <- strides(dim(x))
  for (axis in seq_along(dim(x))) {
    column <- bare(view(rows, (axis - 1) * count, count, 1), "integer")
    index <- either(open, bare(column, "double"), 1)
    found <- survey(index)
    if (found$least < 0) stop_argument("negative values are not allowed in a matrix subscript")
    if (found$greatest > dim(x)[axis]) stop_out_of_bounds()
    position <- either(index == 0, 0, position + (index - 1) * steps[axis])
    if (found$unknown || found$least == 0) open <- open & is_true(index > 0)
  }
  position
}
