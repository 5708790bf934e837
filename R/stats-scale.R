# scale(), in two passes over the matrix.

scale.gpuvec <- function(x, center = TRUE, scale = TRUE) {
  if (!is_operand(x) || !is_operand(center) || !is_operand(scale)) {
    return(call_on_host("scale", x, center, scale))
  }
  x <- as.matrix(x)
  moments <- if (isTRUE(center) && isTRUE(scale)) column_moments(x)
  center <- moments$means %or% column_values(center, x, "center", colMeans(x, na.rm = TRUE))
  if (!is.null(center)) x <- sweep(x, 2L, center, check.margin = FALSE)
  scale <- moments$deviations %or% column_values(scale, x, "scale", root_mean_squares(x))
  if (!is.null(scale)) x <- sweep(x, 2L, scale, "/", check.margin = FALSE)
  used <- list(`scaled:center` = as_plain(center), `scaled:scale` = as_plain(scale))
  with_attributes(as_device_vector(x), c(own_attributes(x), used[!vapply(used, is.null, NA)]))
}

# The means and standard deviations of the columns, from one pass. There are no deviations where
# scale()'s own formula gives others: for an infinity, an overflow or fewer than two values.
column_moments <- function(x) {
  of_columns <- function(name) reduce_lines(x, c(1, dim(x)), name, TRUE)
  moments <- list(means = of_columns("mean"), deviations = sqrt(of_columns("var")))
  moments <- lapply(moments, function(values) {
    named_by(as_device_vector(values, real_type(x)), colnames(x))
  })
  native(.Call(wrap__array_evaluate, moments))
  if (!isTRUE(all(summarised(moments$deviations) < 1e140))) {
    moments$deviations <- NULL
  }
  moments
}

column_values <- function(value, x, name, default) {
  if (is.logical(value)) {
    return(if (as_flag(value, name)) default)
  }
  if (length(value) != ncol(x)) {
    stop_argument("length of '", name, "' must equal the number of columns of 'x'")
  }
  value
}

root_mean_squares <- function(x) {
  squares <- as_device_vector(x, "double")^2
  shape <- c(1, dim(x))
  degrees <- operate("pmax", reduce_lines(!is.na(squares), shape, "sum") - 1, 1, FALSE)
  values <- sqrt(reduce_lines(squares, shape, "sum", TRUE) / degrees)
  named_by(as_device_vector(values, real_type(x)), colnames(x))
}
