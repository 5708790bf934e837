# Prints and plots a profile.

event_colours <- c(
  kernel = "#0072B2", compile = "#999999", upload = "#009E73", download = "#E69F00",
  collection = "#56B4E9", spill = "#CC79A7", restore = "#8C6BB1", fallback = "#D55E00"
)

# Not so after some of its columns have been taken.
is_whole_profile <- function(x) {
  needed <- c("event", "what", "start", "seconds", "bytes", "bandwidth", "memory", "call", "code")
  all(c(needed, "file", "line") %in% names(x)) && !anyNA(x$event)
}

profile_length <- function(x) {
  attr(x, "elapsed") %or% max(0, x$start + x$seconds)
}

print.gpuvec_profile <- function(x, n = 20, ...) {
  if (!is_whole_profile(x)) {
    return(NextMethod())
  }
  shown <- min(nrow(x), as_count(if (identical(n, Inf)) nrow(x) else n, "n"))
  dropped <- attr(x, "dropped") %or% 0
  writeLines(c(
    sprintf(
      "<gpuvec profile: %d event(s) in %s, with up to %s on the device>",
      nrow(x), format_seconds(profile_length(x)), format_bytes(max(0, x$memory))
    ),
    if (shown > 0L) timeline_text(x[seq_len(shown), ]),
    if (shown < nrow(x)) sprintf("... and %d more; print(x, n = Inf) shows all.", nrow(x) - shown),
    if (dropped > 0) sprintf("%.0f later event(s) were not recorded.", dropped),
    if (nrow(x) > 0L) c("", totals_text(x)),
    if (any(x$waits > 0)) c("", "Waits for the device:", waits_text(x[x$waits > 0, ])),
    if ("fallback" %in% x$event) c("", "Fallbacks:", fallbacks_text(x[x$event == "fallback", ]))
  ))
  invisible(x)
}

# Each run of events is headed by the statement that caused it.
timeline_text <- function(x) {
  rate <- ifelse(is.finite(x$bandwidth), sprintf("%.1f GB/s", x$bandwidth / 1e9), "")
  rows <- aligned_columns(
    c("start", format_seconds(x$start)), c("time", format_seconds(x$seconds)),
    c("size", ifelse(x$bytes > 0, format_bytes(x$bytes), "")), c("rate", rate),
    format(c("event", x$event))
  )
  rows <- paste0(rows, "  ", c("what", x$what))
  places <- place_text(x, x$code)
  heads <- ifelse(places == c("", places[-nrow(x)]), NA, places)
  lines <- c(rows[1L], rbind(heads, rows[-1L]))
  clipped(lines[!is.na(lines)])
}

totals_text <- function(x) {
  events <- factor(x$event, intersect(names(event_colours), x$event))
  seconds <- c(tapply(x$seconds, events, sum), other = max(0, profile_length(x) - sum(x$seconds)))
  aligned_columns(
    format(names(seconds)), c(table(events), ""), format_seconds(seconds),
    sprintf("%.0f%%", 100 * seconds / sum(seconds))
  )
}

waits_text <- function(x) {
  counts <- sort(tapply(x$waits, place_text(x, x$call), sum), decreasing = TRUE)
  clipped(paste0(aligned_columns(sprintf("%.0f x", counts)), "  ", names(counts)))
}

fallbacks_text <- function(x) {
  places <- paste0(place_text(x, x$call), ifelse(is.na(x$within), "", paste0(", in ", x$within)))
  bytes <- sort(tapply(x$bytes, places, sum), decreasing = TRUE)
  counts <- table(places)[names(bytes)]
  clipped(paste0(aligned_columns(paste(counts, "x"), format_bytes(bytes)), "  ", names(bytes)))
}

place_text <- function(x, code) {
  file <- ifelse(x$file %in% c(NA, "", "<text>"), "line ", paste0(x$file, ":"))
  paste0(ifelse(is.na(x$line), "", paste0(file, x$line, ": ")), code)
}

aligned_columns <- function(...) {
  paste0("  ", do.call(paste, c(lapply(list(...), format, justify = "right"), sep = "  ")))
}

clipped <- function(lines, width = max(getOption("width"), 120L)) {
  ifelse(nchar(lines) > width, paste0(substr(lines, 1L, width - 3L), "..."), lines)
}

format_seconds <- function(seconds) {
  ifelse(seconds < 1, sprintf("%.2f ms", 1000 * seconds), sprintf("%.2f s", seconds))
}

plot.gpuvec_profile <- function(x, main = "gpuvec profile", xlim = NULL, ...) {
  if (!is_whole_profile(x)) {
    return(NextMethod())
  }
  xlim <- xlim %or% c(0, profile_length(x))
  lanes <- rev(intersect(names(event_colours), c("kernel", x$event)))
  before <- graphics::par(mar = c(4, 6, 3, 1))
  on.exit(graphics::par(before))
  # Memory takes the three lanes at the bottom.
  frame <- function(..., xlab = "seconds", ylab = "", ylim = c(-3, length(lanes) + 0.6)) {
    graphics::plot(NULL, xlim = xlim, ylim = ylim, yaxt = "n", xlab = xlab, ylab = ylab, ...)
  }
  frame(main = main, ...)
  peak <- max(1, x$memory)
  graphics::axis(
    2, c(-3, -1.5, 0, seq_along(lanes)), c("0", "memory", format_bytes(peak), lanes),
    las = 1, tick = FALSE
  )
  graphics::abline(h = 0.3, col = "grey")
  if (nrow(x) > 0L) {
    draw_events(x, match(x$event, lanes), mean(xlim))
    heights <- 3 * c(x$memory, x$memory[nrow(x)]) / peak - 3
    graphics::lines(c(x$start + x$seconds, profile_length(x)), heights, type = "s")
  }
  invisible(x)
}

# The largest fallbacks are labelled with their calls.
draw_events <- function(x, lane, middle) {
  colours <- event_colours[x$event]
  ends <- x$start + x$seconds
  graphics::rect(x$start, lane - 0.35, ends, lane + 0.35, col = colours, border = colours)
  fallbacks <- intersect(order(-x$bytes), which(x$event == "fallback"))
  labelled <- head(fallbacks[!duplicated(x$call[fallbacks])], 3L)
  if (length(labelled) > 0L) {
    graphics::text(
      x$start[labelled], lane[labelled] + c(0, 0.27, -0.27)[seq_along(labelled)],
      clipped(x$call[labelled], 40L), pos = ifelse(x$start[labelled] > middle, 2L, 4L), cex = 0.8
    )
  }
}
