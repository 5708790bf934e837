# Principal components. What is as large as the data stays on the device, and the rest is plain, so
# that R's methods for the result work as they are.

# nolint start: object_name_linter.
prcomp.gpuvec <- function(x, retx = TRUE, center = TRUE, scale. = FALSE, tol = NULL,
                          rank. = NULL, ...) {
  if (!is_operand(x) || !is_operand(center) || !is_operand(scale.)) {
    return(call_on_host("prcomp", x, retx, center, scale., tol, rank., ...))
  }
  base_rules(chkDots(...))
  x <- scale.gpuvec(x, center, scale.)
  used <- attributes(x)[c("scaled:center", "scaled:scale")]
  if (any(used[[2L]] == 0, na.rm = TRUE)) {
    stop_argument("cannot rescale a constant/zero column to unit variance")
  }
  count <- min(dim(x), if (!is.null(rank.)) as_count(rank., "rank."))
  if (count == 0 && length(x) > 0L) {
    stop_argument("'rank.' must be positive")
  }
  parts <- singular_values(x, 0L, count)
  sdev <- summarised(parts$d) / sqrt(max(1, nrow(x) - 1))
  if (!is.null(tol)) {
    count <- min(count, as_host(sum(sdev > sdev[1L] * as_number(tol, "tol"))))
  }
  labels <- list(colnames(x), sprintf("PC%d", seq_len(count)))
  rotation <- shaped(leading_block(parts$v, ncol(x), count), ncol(x), count, labels)
  result <- list(
    sdev = sdev, rotation = summarised(rotation), center = used[[1L]] %or% FALSE,
    scale = used[[2L]] %or% FALSE
  )
  if (as_flag(retx, "retx")) {
    result$x <- matrix_multiply(x, rotation)
  }
  structure(result, class = "prcomp")
}
# nolint end
