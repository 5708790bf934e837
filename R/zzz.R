# R sets this in the frame of a group method.
utils::globalVariables(".Generic")

.onLoad <- function(libname, pkgname) {
  if (is.null(getOption("gpuvec.fallback"))) {
    options(gpuvec.fallback = "allow")
  }
  # Setting an attribute of a long, shared vector makes R wrap it rather than copy it.
  wrappers <- lapply(list(logical(1000L), integer(1000L), double(1000L)), function(values) {
    wrapper <- values
    attr(wrapper, "wrapped") <- TRUE
    wrapper
  })
  native(.Call(wrap__initialize, topenv(), wrappers))
}
