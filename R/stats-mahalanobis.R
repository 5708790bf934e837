mahalanobis_distances <- function(x, center, cov, inverted = FALSE, ...) {
  if (!is_operand(x) || !is_operand(center) || !is_operand(cov)) {
    return(call_on_host("mahalanobis", x, center, cov, inverted, ...))
  }
  like <- Find(is_gpu, list(x, cov, center))
  x <- with_attributes(as_device_vector(x, like = like), shape_attributes(x))
  x <- if (is.null(dim(x))) shaped(x, 1L, length(x)) else as.matrix(x)
  if (!is.logical(center) || !isFALSE(as_host(center))) {
    x <- sweep_out(x, 2L, center)
  }
  if (!as_flag(inverted, "inverted")) {
    cov <- with_attributes(as_device_vector(cov, like = like), shape_attributes(cov))
    cov <- solve_system(cov, ...)
  }
  terms <- matrix_multiply(x, cov) * x
  named_by(as_device_vector(reduce_lines(terms, c(dim(x), 1), "sum"), type_of(terms)), rownames(x))
}
