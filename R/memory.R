gpu_memory <- function() {
  structure(native(.Call(wrap__memory_report)), class = "gpuvec_memory")
}

print.gpuvec_memory <- function(x, ...) {
  rows <- c(
    outstanding = sprintf("%s in %.0f buffer(s)", format_bytes(x$outstanding), x$buffers),
    vapply(
      x[c("peak", "cached", "libraries", "spilled", "host_copies", "limit")], format_bytes, ""
    ),
    collections = sprintf(
      "%.0f minor and %.0f full in %.2f s; %.0f of them forced, in %.2f s",
      x$gc_minor, x$gc_full, x$gc_seconds, x$gc_forced, x$gc_forced_seconds
    )
  )
  writeLines(c(sprintf("<gpuvec memory on %s>", x$device), paste0(format(names(rows)), "  ", rows)))
  invisible(x)
}

format_bytes <- function(bytes) {
  vapply(as.double(bytes), function(size) native(.Call(wrap__memory_format, size)), "")
}

gpu_limit <- function(size = NULL) {
  before <- gpu_memory()$limit
  if (is.null(size)) {
    return(before)
  }
  if (!(is.numeric(size) || is.character(size)) || length(size) != 1L) {
    stop_argument("`size` must be one number of bytes, or one string such as \"2GB\" or \"50%\".")
  }
  text <- if (is.numeric(size)) sprintf("%.15g", as.double(size)) else as_text(paste(size))
  native(.Call(wrap__memory_set_limit, text))
  invisible(before)
}

gpu_gc <- function() {
  native(.Call(wrap__memory_reclaim))
  invisible()
}

gpu_free <- function(x) {
  check_gpu(x)
  if (is_sparse(x)) free_sparse(x) else native(.Call(wrap__array_free, x))
  invisible()
}

gpu_stats <- function() {
  native(.Call(wrap__stats_report))
}
