# c(), cbind() and rbind().

c.gpuvec <- function(..., recursive = FALSE, use.names = TRUE) {
  parts <- list(...)
  if (!are_operands(parts)) {
    if (are_complex(...)) {
      return(partwise(parts, function(parts) do.call(c.gpuvec, c(parts, use.names = use.names))))
    }
    return(call_on_host("c", ..., recursive = recursive, use.names = use.names))
  }
  parts <- parts[!vapply(parts, is.null, NA)]
  names <- NULL
  has_names <- !is.null(names(parts)) || !all(vapply(lapply(parts, names), is.null, NA))
  if (has_names && !isFALSE(as.logical(use.names))) {
    names <- names(unlist(lapply(parts, function(x) `names<-`(raw(length(x)), names(x)))))
  }
  named_by(stacked(parts), names)
}

cbind.gpuvec <- function(..., deparse.level = 1) {
  if (missing(deparse.level)) deparse.level <- withheld_level(base::cbind)
  bind("cbind", list(...), as.list(substitute(list(...)))[-1L], deparse.level)
}

rbind.gpuvec <- function(..., deparse.level = 1) {
  if (missing(deparse.level)) deparse.level <- withheld_level(base::rbind)
  bind("rbind", list(...), as.list(substitute(list(...)))[-1L], deparse.level)
}

# Older versions of R do not pass `deparse.level` on to a method, but it is in the generic's frame.
withheld_level <- function(generic) {
  frame <- sys.parent() - 1L
  # It may be a mask or a copy.
  is_generic <- frame > 0L && identical(formals(sys.function(frame)), formals(generic))
  if (is_generic) sys.frame(frame)$deparse.level else 1
}

# `along` is the dimension that grows, and `across` the one that the parts share.
bind <- function(name, parts, expressions, deparse.level) {
  has_series <- name == "cbind" && any(vapply(parts, inherits, NA, "gpuvec_ts"))
  if (has_series || !are_operands(parts)) {
    return(bind_other(name, parts, expressions, deparse.level, has_series))
  }
  is_matrix <- vapply(parts, function(x) length(dim(x)) == 2L, NA)
  level <- trunc(leading(deparse.level, "double"))
  names(parts) <- bind_labels(names(parts), expressions, level * !is_matrix)
  along <- if (name == "cbind") 2L else 1L
  across <- 3L - along
  type <- common_type(parts[!vapply(parts, is.null, NA)])
  size <- bind_extent(parts, is_matrix, across)
  kept <- is_matrix | lengths(parts) > 0L | (size == 0 && all(lengths(parts) == 0L))
  parts <- parts[kept]
  is_matrix <- is_matrix[kept]
  counts <- rep(1, length(parts))
  counts[is_matrix] <- vapply(parts[is_matrix], function(x) dim(x)[along], 0)
  dim <- check_extent(c(size, sum(counts))[c(across, along)])
  dimnames <- list(
    shared_names(parts, across, size), bound_names(parts, is_matrix, along, counts)
  )[c(across, along)]
  values <- if (prod(dim) == 0) {
    filled(NA, type, 0)
  } else if (along == 2L) {
    stacked(parts, counts * size, 1, type)
  } else {
    stacked(parts, counts, size, type)
  }
  has_names <- any(lengths(dimnames) > 0L) ||
    (size == 0 && all(lengths(lapply(parts[!is_matrix], names)) == 0L))
  with_attributes(values, list(dim = dim, dimnames = if (has_names) dimnames))
}

bind_other <- function(name, parts, expressions, deparse.level, has_series) {
  if (!has_series && do.call(are_complex, unname(parts), quote = TRUE)) {
    return(partwise(parts, function(parts) bind(name, parts, expressions, deparse.level)))
  }
  sparse <- if (any(vapply(parts, is_sparse, NA))) {
    bind_sparse(name, parts, expressions, deparse.level)
  }
  if (!is.null(sparse)) {
    return(sparse)
  }
  on_host <- function(...) get(name, baseenv())(..., deparse.level = deparse.level)
  call_as_written(on_host, expressions, lapply(parts, fall_back, name))
}

bind_labels <- function(tags, expressions, levels) {
  labels <- if (is.null(tags)) character(length(expressions)) else tags
  for (at in base::which(!nzchar(labels) & levels %in% 1:2)) {
    if (is.name(expressions[[at]])) {
      labels[at] <- as.character(expressions[[at]])
    } else if (levels[at] == 2) {
      text <- deparse(without_data(call("c", expressions[[at]]))[[2L]], 500L, control = NULL)[1L]
      labels[at] <- if (nchar(text) > 100L) paste0(substr(text, 1L, 100L), "...") else text
    }
  }
  labels
}

bind_extent <- function(parts, is_matrix, across) {
  what <- c("rows", "columns")[across]
  extents <- vapply(parts[is_matrix], function(x) dim(x)[across], 0)
  if (any(extents != extents[1L])) {
    at <- base::which(is_matrix)[extents != extents[1L]][1L]
    stop_argument("number of ", what, " of matrices must match (see arg ", at, ")")
  }
  lengths <- lengths(parts)
  size <- if (any(is_matrix)) extents[[1L]] else max(lengths)
  uneven <- base::which(!is_matrix & lengths > 0L & (lengths > size | size %% lengths != 0))
  if (length(uneven) > 0L) {
    warn_shape(
      "number of ", what, " of result is not a multiple of vector length (arg ", uneven[1L], ")"
    )
  }
  size
}

# Those of the first part that has them all.
shared_names <- function(parts, across, size) {
  names_across <- function(x) if (length(dim(x)) == 2L) dimnames(x)[[across]] else names(x)
  Find(function(names) length(names) == size, lapply(parts, names_across))
}

bound_names <- function(parts, is_matrix, along, counts) {
  names <- as.list(names(parts))
  names[!nzchar(names)] <- list(NULL)
  names[is_matrix] <- lapply(parts[is_matrix], function(x) dimnames(x)[[along]])
  if (any(lengths(names) > 0L)) {
    unlist(Map(function(own, count) if (is.null(own)) character(count) else own, names, counts))
  }
}
