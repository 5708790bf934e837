# Runs the functions of a family object on the device. Most are R code, which needs only to see
# gpuvec's functions in the place of R's. So a user's own family or link works too.

# An environment under `parent` that masks R's functions, but nothing that `parent` has in their
# place.
with_masks <- function(parent, like) {
  masks <- mget(hideable_names, topenv(), inherits = TRUE)
  # The families make their constant vectors with this.
  masks$rep.int <- function(x, times) {
    constant <- is_operand(x) && length(x) == 1L && length(times) == 1L && is.numeric(times)
    if (constant) {
      recycled(as_device_vector(x, like = like), as_count(times, "times"))
    } else {
      rep.int(x, times)
    }
  }
  is_from_stats <- function(name) identical(get0(name, parent), get(name, asNamespace("stats")))
  list2env(masks[vapply(names(masks), is_from_stats, NA)], parent = parent)
}

# R has these four in C. Beyond 30, the inverse of the logit stays just clear of 0 and 1.
binomial_twins <- list(
  linkfun = function(mu) {
    if (any(mu < 0 | mu > 1, na.rm = TRUE)) stop_argument("a value is out of range in (0, 1)")
    log(mu / (1 - mu))
  },
  linkinv = function(eta) {
    tiny <- .Machine$double.eps
    odds <- select(eta < -30, tiny, select(eta > 30, 1 / tiny, exp(eta)))
    odds / (1 + odds)
  },
  mu.eta = function(eta) {
    odds <- exp(eta)
    select(abs(eta) > 30, .Machine$double.eps, odds / (1 + odds)^2)
  },
  dev.resids = function(y, mu, wt) {
    term <- function(y, mu) select(y == 0, 0, y * log(y / mu))
    2 * wt * (term(y, mu) + term(1 - y, 1 - mu))
  }
)

binomial_routines <- c(
  logit_link = "linkfun", logit_linkinv = "linkinv", logit_mu_eta = "mu.eta",
  binomial_dev_resids = "dev.resids"
)

# The functions of `family`, for vectors on the device of `like`.
device_family <- function(family, like) {
  if (!is.list(family) || !is.function(family$variance) || !is.function(family$linkinv)) {
    stop_argument("'family' argument seems not to be a valid family object")
  }
  binomial <- stats::binomial()
  names <- c("linkfun", "linkinv", "mu.eta", "variance", "dev.resids", "aic", "valideta", "validmu")
  functions <- lapply(`names<-`(names, names), function(name) {
    fun <- family[[name]] %or% function(...) TRUE
    if (name %in% names(binomial_twins) && identical(body(fun), body(binomial[[name]]))) {
      return(binomial_twins[[name]])
    }
    if (!is.primitive(fun)) environment(fun) <- with_masks(environment(fun), like)
    fun
  })
  functions[1:5] <- lapply(
    functions[1:5], function(fun) function(...) as_device_vector(fun(...), "double", like)
  )
  functions
}

# Evaluates the family's `initialize` among `variables`, and gives them as it leaves them.
initialised <- function(family, variables, like) {
  frame <- list2env(
    c(variables, list(family = family)), parent = with_masks(asNamespace("stats"), like)
  )
  base_rules(eval(family$initialize, frame), warn_fit)
  as.list(frame)
}
