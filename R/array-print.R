print.gpuvec <- function(x, ..., n = 100L) {
  if (!is_gpu(x)) {
    print(as_host(x), ...)
    return(invisible(x))
  }
  if (!is.numeric(n) || !isTRUE(n >= 1)) {
    stop_argument("`n` must be one positive number.")
  }
  info <- array_info(x)
  cat(sprintf("<gpuvec: %s %s, %s>\n", gpu_type(x), describe_shape(x, " x "), describe_place(info)))
  if (info$state == "freed") {
    return(invisible(x))
  }
  shown <- head(x, corner(extents(x), n))
  print(shown, ...)
  note_unshown(length(x) - length(shown))
  invisible(x)
}

note_unshown <- function(count) {
  if (count > 0) cat(" [", format_count(count), "more values; print(x, n = ) shows more ]\n")
}

format.gpuvec <- function(x, ...) {
  # Printing a data frame formats its columns.
  is_column <- identical(sys.function(sys.parent()), format.data.frame)
  format(if (is_column) as_host(x) else converted(x, "format", parent.frame()), ...)
}

str.gpuvec <- function(object, ...) {
  if (!is_gpu(object)) {
    return(str(as_host(object), ...))
  }
  info <- array_info(object)
  values <- NULL
  if (info$state != "freed") {
    first <- gather(object, seq_len(min(length(object), 5L)))
    values <- c(vapply(first, format, "", digits = 3L), if (length(object) > 5L) "...")
  }
  shape <- describe_shape(object, ", ", "1:")
  cat(" gpuvec", gpu_type(object), shape, paste0("(", describe_place(info), ")"), values)
  cat("\n")
  invisible()
}

# The extents of a leading block of about `n` values: the longest side shrinks until it fits.
corner <- function(extents, n) {
  extents <- pmin(extents, floor(n))
  while (prod(extents) > n) {
    longest <- length(extents) + 1L - which.max(rev(extents))
    extents[longest] <- extents[longest] - max(1, extents[longest] %/% 20)
  }
  extents
}

describe_shape <- function(x, separator, prefix = "") {
  paste0("[", paste0(prefix, sprintf("%.0f", extents(x)), collapse = separator), "]")
}

describe_place <- function(info) {
  switch(info$state,
    freed = "freed",
    host = ,
    saved = "on the host",
    spilled = paste("spilled from", info$device),
    paste("on", info$device)
  )
}

format_count <- function(count) {
  format(count, big.mark = ",", scientific = FALSE)
}
