# Puts the masks where R finds them: among the package's exports, and on the search path.

# The exports are made from the running R's functions, so they are bound when the package loads.
bind_exports <- function(home) {
  lapply(registry[attached_names], function(row) {
    delayedAssign(row$name, export_of(row), assign.env = home)
  })
  invisible()
}

# What gpuvec hides changes as packages come and go. So on the search path each name is an active
# binding, which gives the mask of whatever lies behind it now.
bind_masks <- function(attached) {
  for (name in intersect(attached_names, names(attached))) {
    rm(list = name, envir = attached)
    makeActiveBinding(name, mask_finder(registry[[name]], attached), attached)
  }
}

mask_finder <- function(row, attached) {
  name <- as.name(row$name)
  hidden <- mask <- NULL
  function(replacement) {
    if (is.null(mask) || !.External(still_hides, attached, name, hidden)) {
      # An interrupt must not leave the old mask beside the new function.
      mask <<- NULL
      hidden <<- get0(row$name, parent.env(attached))
      mask <<- mask_or_data(row, hidden)
    }
    # trace() assigns to the binding.
    if (!missing(replacement)) mask <<- replacement
    mask
  }
}

# A variable, such as the column `dist` after attach(cars), stays in sight.
mask_or_data <- function(row, hidden) {
  if (is.function(hidden)) mask_of(row, hidden) else hidden %or% export_of(row)
}

# The names for which a call from the console does not reach gpuvec, and where it goes.
hidden_names <- function() {
  places <- search()
  if (!"package:gpuvec" %in% places) {
    return(data.frame(name = character(), by = character()))
  }
  hider <- function(name) {
    for (at in seq_along(places)) {
      fun <- get0(name, as.environment(at), "function", inherits = FALSE)
      if (!is.null(fun)) {
        return(if (is_mask(fun) || is_extended(fun, name)) NA_character_ else places[at])
      }
    }
    NA_character_
  }
  by <- vapply(hideable_names, hider, "", USE.NAMES = FALSE)
  data.frame(name = hideable_names[!is.na(by)], by = by[!is.na(by)])
}
