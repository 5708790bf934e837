# Distances between rows.

metrics <- c("euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski")

distances <- function(x, method = "euclidean", diag = FALSE, upper = FALSE, p = 2) {
  call <- matched_call()
  metric <- if (is.character(method)) metrics[pmatch(sub("ian$", "ean", method), metrics)]
  if (!is_operand(x) || !isTRUE(metric %in% metrics[1:3])) {
    return(`attr<-`(call_on_host("dist", x, method, diag, upper, p), "call", call))
  }
  x <- as.matrix(x)
  values <- with_rule(
    native(.Call(wrap__matrix_distances, x, as.double(dim(x)), metric)), list(x),
    distance_rule(x, metric)
  )
  with_attributes(values, list(
    Size = nrow(x), Labels = rownames(x), Diag = diag, Upper = upper, method = metric,
    call = call, class = c("gpuvec_dist", "dist")
  ))
}

as.matrix.gpuvec_dist <- function(x, ...) {
  size <- attr(x, "Size")
  if (!is_operand(x) || !identical(as.double(length(x)), size * (size - 1) / 2)) {
    return(as.matrix(fall_back(x, "as.matrix"), ...))
  }
  row <- grid(1, c(size, size), c(1, 0), x)
  col <- grid(1, c(size, size), c(0, 1), x)
  first <- operate("pmin", row, col, FALSE)
  places <- (first - 1) * size - first * (first - 1) / 2 + abs(row - col)
  labels <- attr(x, "Labels") %or% seq_len(size)
  shaped(
    select(row == col, 0, take(x, select(row == col, NA, places))), size, size, list(labels, labels)
  )
}

print.gpuvec_dist <- function(x, ...) {
  print.gpuvec(x, ...)
}

format.gpuvec_dist <- function(x, ...) {
  format(as_host(x), ...)
}
