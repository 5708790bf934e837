# Medians and quantiles. The device selects the few order statistics that each needs.

# Of the type of `x`. Ranks beyond the `present` values are taken to the nearer end.
order_statistics <- function(x, ranks, present) {
  if (is_tracing() && present > 0) {
    ranks <- as_device_vector(clamped_ranks(ranks, present), like = x)
    return(traced(as_device_vector(take(sort_lines(x, one_line(x)), ranks), typeof(x))))
  }
  values <- rep(NA, length(ranks))
  known <- !is.na(ranks) & present > 0
  if (any(known)) {
    ranks <- as.double(clamped_ranks(ranks[known], present))
    values[known] <- native(.Call(wrap__order_statistics, x, ranks, as.double(present)))
  }
  as.vector(values, typeof(x))
}

clamped_ranks <- function(ranks, size) {
  if (is_gpu(size)) {
    operate("pmax", operate("pmin", ranks, size, FALSE), 1, FALSE)
  } else {
    pmax(pmin(ranks, size), 1)
  }
}

median.gpuvec <- function(x, na.rm = FALSE, ...) {
  if (!is_operand(x) || length(x) == 0L) {
    return(median(fall_back(x, "median"), na.rm, ...))
  }
  present <- count_present(x)
  if (present == 0 || (present < length(x) && !as_flag(na.rm, "na.rm"))) {
    return(as.vector(NA, typeof(x)))
  }
  middle <- order_statistics(x, unique(c(floor(present / 2) + 1, ceiling(present / 2))), present)
  if (length(middle) == 1L) middle else mean(middle)
}

median_deviation <- function(x, center = median(x), constant = 1.4826, na.rm = FALSE, low = FALSE,
                             high = FALSE) {
  if (!is_operand(x)) {
    return(mad(fall_back(x, "mad"), center, constant, na.rm, low, high))
  }
  x <- as_device_vector(x)
  if (as_flag(na.rm, "na.rm") && anyNA(x)) {
    x <- filtered(x, !is.na(x))
  }
  deviations <- abs(x - center)
  sides <- if (length(x) %% 2L == 0L) c(as_flag(low, "low"), as_flag(high, "high"))
  if (!any(sides)) {
    return(constant * median(deviations))
  }
  if (all(sides)) {
    stop_argument("'low' and 'high' cannot be both TRUE")
  }
  rank <- length(x) / 2 + sides[2L]
  present <- count_present(deviations)
  if (rank < 1 || rank > present) {
    stop_argument("index ", rank, " outside bounds")
  }
  constant * order_statistics(deviations, rank, present)
}

quantile.gpuvec <- function(x, probs = seq(0, 1, 0.25), na.rm = FALSE, names = TRUE, type = 7,
                            digits = 7, ...) {
  probs <- as_host(probs)
  if (!is_operand(x) || ...length() > 0L) {
    return(quantile(fall_back(x, "quantile"), probs, na.rm, names, type, digits, ...))
  }
  labels <- quantile_labels(probs, names, digits)
  present <- count_present(x)
  if (present < length(x) && !as_flag(na.rm, "na.rm")) {
    stop_missing_in_quantile()
  }
  if (present == 0) {
    return(base_rules(quantile(vector(typeof(x)), probs, FALSE, names, type, digits)))
  }
  `names<-`(quantiles(x, as_probabilities(probs), type, present), labels)
}

quantile_labels <- function(probs, names, digits) {
  names(base_rules(quantile(0, probs, names = names, digits = digits)))
}

# R lets a probability stray from [0, 1] by a rounding error.
as_probabilities <- function(probs) {
  pmin(pmax(as.double(probs), 0), 1)
}

as_quantile_type <- function(type) {
  if (!holds_numbers(type) || !isTRUE(type %in% 1:9)) {
    stop_argument("The type of a quantile must be a whole number from 1 to 9.")
  }
  as.double(type)
}

stop_missing_in_quantile <- function() {
  stop_argument("missing values and NaN's not allowed if 'na.rm' is FALSE")
}

quantiles <- function(x, probs, type, present) {
  type <- as_quantile_type(type)
  place <- quantile_places(probs, type, present)
  pair <- order_statistics(x, c(place$below, place$below + 1), present)
  low <- seq_along(probs)
  choose <- if (is_gpu(pair)) select else ifelse
  found <- interpolated(pair[low], pair[length(probs) + low], place$weight, choose)
  are_real <- is.double(x) || quantiles_are_real(probs, type) || any(found$between, na.rm = TRUE)
  type <- if (are_real) "double" else typeof(x)
  if (is_gpu(found$values)) as_device_vector(found$values, type) else as.vector(found$values, type)
}

# The `values` that give `high` this `weight`, and whether each lies `between` the two. `choose` is
# ifelse() for the host, or select() for the device.
interpolated <- function(low, high, weight, choose) {
  between <- weight > 0 & weight < 1 & low != high
  mixed <- (1 - weight) * low + weight * high
  list(values = choose(between, mixed, choose(weight == 1, high, low)), between = between)
}

# Whether R gives doubles for integers even where no quantile lies between two of them.
quantiles_are_real <- function(probs, type) {
  quantiles_are_doubles || type == 7 || (anyNA(probs) && !type %in% c(1, 3))
}

# Hyndman and Fan's (1996) definitions: the rank below each quantile, and the weight of the next.
# `size` may be on the device.
quantile_places <- function(probs, type, size) {
  if (type <= 3) {
    place <- size * probs - if (type == 3) 0.5 else 0
    below <- floor(place * (1 + relative_fuzz))
    beyond <- place > below
    weight <- switch(type, beyond, (1 + beyond) / 2, place != below | below %% 2 == 1)
    return(list(below = below, weight = weight + 0))
  }
  alpha <- c(0, 1 / 2, 0, 1, 1 / 3, 3 / 8)[type - 3]
  beta <- if (type == 4) 1 else alpha
  place <- alpha + probs * (size + 1 - alpha - beta)
  fuzz <- if (type == 7) 0 else 4 * .Machine$double.eps
  below <- floor(if (relative_fuzz > 0) place * (1 + fuzz) else place + fuzz)
  list(below = below, weight = (place - below) * (abs(place - below) >= fuzz))
}

# So they are in later versions of R.
quantiles_are_doubles <- is.double(stats::quantile(1:2, 0, type = 1L))

# Later versions of R take a place just short of a whole number for that number.
relative_fuzz <- local({
  is_fuzzy <- stats::quantile(1:100, 0.29, type = 2L, names = FALSE) == 29.5
  if (is_fuzzy) 4 * .Machine$double.eps else 0
})

summary.gpuvec <- function(object, ..., digits, quantile.type = 7) {
  if (!is_operand(object) || !is.null(own_attributes(object)[["class"]])) {
    values <- fall_back(object, "summary")
    return(summary(values, ..., digits = digits, quantile.type = quantile.type))
  }
  if (is.matrix(object)) {
    given <- c(if (!missing(digits)) list(digits = digits), list(quantile.type = quantile.type))
    return(do.call(summary, c(list(matrix_frame(object, NULL, FALSE), ...), given)))
  }
  absent <- sum(is.na(object))
  if (is.logical(object)) {
    return(logical_summary(object, absent))
  }
  values <- quantiles(object, 0:4 / 4, quantile.type, length(object) - absent)
  values <- append(values, mean(object, na.rm = TRUE), 3L)
  # R's own summary of a stand-in has the names and the class.
  result <- summary(c(0, if (absent > 0) NA))
  result[] <- c(if (missing(digits)) values else signif(values, digits), if (absent > 0) absent)
  result
}

logical_summary <- function(x, absent) {
  true <- sum(x, na.rm = TRUE)
  counts <- c(length(x) - true - absent, true, absent)
  result <- summary(c(FALSE, TRUE, NA)[counts > 0])
  result[-1L] <- as.character(counts[counts > 0])
  result
}
