# What accelerated code finds in the place of R's own functions: the masks of the registry, the
# stand-ins and the shortcuts.

# By name, made when first needed.
vocabulary_versions <- new.env(parent = emptyenv())

has_own_version <- function(name) {
  !is.null(stand_ins[[name]] %or% shortcuts[[name]]) || identical(registry[[name]]$way, "mask")
}

vocabulary_original <- function(name) {
  row <- registry[[name]]
  if (is.null(row)) baseenv()[[name]] %or% asNamespace("methods")[[name]] else original_of(row)
}

# By name, for each function that has a version of its own.
vocabulary_originals <- function() {
  if (is.null(found_names$originals)) {
    names <- Filter(has_own_version, unique(c(names(stand_ins), names(shortcuts), names(registry))))
    found_names$originals <- sapply(names, vocabulary_original, simplify = FALSE)
  }
  found_names$originals
}

# The name under which `fun` has a version in the vocabulary, or NULL. `name` is the only candidate,
# if it is given.
vocabulary_name <- function(fun, name = NULL) {
  hidden <- unmasked(fun)
  is_r_own <- is.primitive(hidden) || is_mask(fun) || isNamespace(environment(hidden)) &&
    !identical(environment(hidden), topenv())
  candidates <- name %or% if (is_r_own) {
    c(name_among(hidden, vocabulary_originals()), if (is_mask(fun)) body(fun)[[3L]][[2L]])
  }
  is_it <- function(name) {
    original <- if (has_own_version(name)) vocabulary_original(name)
    # The mask of a primitive has no copy of it.
    identical(hidden, original) ||
      is.primitive(original) && is_mask(fun) && body(fun)[[3L]][[2L]] == name
  }
  Find(is_it, candidates)
}

vocabulary_version <- function(name) {
  if (is.null(vocabulary_versions[[name]])) {
    vocabulary_versions[[name]] <- stand_ins[[name]] %or% made_version(name)
  }
  vocabulary_versions[[name]]
}

made_version <- function(name) {
  version <- original <- vocabulary_original(name)
  row <- registry[[name]]
  # The masks that give a host copy are for code that would refuse a gpuvec, as accelerated code
  # does not.
  if (identical(row$way, "mask") && row$topic != "on the host") version <- mask_of(row, original)
  # A mask's plain path is R's own code, which may call functions that do have device data.
  if (!is.primitive(original)) version <- copy_in_scope(version)
  shortcut <- shortcuts[[name]]
  if (is.null(shortcut)) version else with_shortcut(version, shortcut)
}

# R's own function, if `fun` is what accelerated code has in its place.
unaccelerated <- function(fun) {
  home <- if (is.function(fun)) environment(fun)
  if (is.null(home) || !is_scope(home) && !identical(topenv(home, NULL), topenv())) {
    return(fun)
  }
  name <- name_among(fun, vocabulary_versions)
  if (is.null(name)) original_generic(fun, home) %or% fun else vocabulary_original(name)
}

# The `originals` of the vocabulary, and the `latest` names that name_among() has found. A loop asks
# for the same few again.
found_names <- new.env(parent = emptyenv())

# That of `fun` in a list or an environment of `functions`, or NULL.
name_among <- function(fun, functions) {
  for (name in c(found_names$latest, names(functions))) {
    if (identical(fun, functions[[name]])) {
      if (!any(name == found_names$latest)) {
        found_names$latest <- c(name, utils::head(found_names$latest, 7L))
      }
      return(name)
    }
  }
  NULL
}

# A generic has the same code wherever it is.
original_generic <- function(fun, scope) {
  home <- parent.env(scope)
  if (is_scope(scope) && isNamespace(home)) {
    fun <- `environment<-`(fun, home)
    row <- Find(function(row) row$way == "S3" && identical(fun, get0(row$name, home)), registry)
    if (!is.null(row)) original_of(row)
  }
}
