# These keep base R's names for their arguments.
# nolint start: object_name_linter.

kronecker_product <- function(X, Y, FUN = "*", make.dimnames = FALSE, ...) {
  multiplies <- identical(FUN, "*")
  FUN <- match.fun(FUN)
  if (!is_operand(X) || !is_operand(Y)) {
    return(call_on_host("kronecker", X, Y, if (multiplies) "*" else FUN, make.dimnames, ...))
  }
  rank <- max(length(extents(X)), length(extents(Y)))
  shapes <- lapply(list(X, Y), function(x) c(extents(x), rep(1, rank))[seq_len(rank)])
  dim <- check_extent(shapes[[1L]] * as.double(shapes[[2L]]))
  # Along each dimension, the index into Y varies faster than that into X.
  axes <- rbind(shapes[[2L]], shapes[[1L]])
  steps <- list(rbind(0, strides(shapes[[1L]])), rbind(strides(shapes[[2L]]), 0))
  pairs <- all_pairs(X, Y, axes, steps, multiplies, ...length())
  values <- FUN(pairs[[1L]], pairs[[2L]], ...)
  check_filling(values, dim)
  dim(values) <- dim
  if (as_flag(make.dimnames, "make.dimnames")) {
    dimnames(values) <- kronecker_names(list(X, Y), shapes)
  }
  values
}

# nolint end

kronecker_names <- function(operands, shapes) {
  names <- lapply(
    operands, function(x) c(margin_names(x, TRUE), vector("list", length(shapes[[1L]])))
  )
  if (all(vapply(lapply(operands, margin_names), is.null, NA))) {
    return(NULL)
  }
  lapply(seq_along(shapes[[1L]]), function(axis) {
    sides <- Map(function(own, shape) own[[axis]] %or% character(shape[axis]), names, shapes)
    paste(rep(sides[[1L]], each = length(sides[[2L]])), sides[[2L]], sep = ":", recycle0 = TRUE)
  })
}
