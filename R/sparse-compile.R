# Sparse matrices in the result of a compiled function. Every replay gives other arrays, so no two
# results may share a cache that the recorded run made.

# `result`, marked for with_new_caches() if it holds a sparse matrix. A cache that came with an
# input stays, since the recording serves only that input.
without_own_caches <- function(result) {
  is_changed <- FALSE
  emptied <- with_caches(result, function(cache) {
    is_changed <<- TRUE
    if (is_watched(cache)) cache else emptyenv()
  })
  if (is_changed) structure(list(emptied), class = "gpuvec_uncached") else result
}

with_new_caches <- function(marked) {
  renewed <- function(cache) if (identical(cache, emptyenv())) new_cache() else cache
  with_caches(marked[[1L]], renewed)
}

# Applies `fun` to the caches of each sparse matrix in `x`, its items and its attributes.
with_caches <- function(x, fun) {
  if (is_sparse(x)) {
    return(with_slots(x, other_pattern = fun(x@other_pattern), other_values = fun(x@other_values)))
  }
  if (typeof(x) == "list" && holds_arrays(x)) {
    x <- `attributes<-`(lapply(bare_list(x), with_caches, fun), attributes(x))
  }
  held <- attributes_with_arrays(x)
  for (name in names(held)) attr(x, name) <- with_caches(held[[name]], fun)
  x
}
