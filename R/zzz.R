# R sets this in the frame of a group method.
utils::globalVariables(".Generic")

# The byte compiler must see the masks, or it would inline R's own functions in their place. They
# go among the imports, which are not saved with the package.
bind_exports(parent.env(topenv()))
compile_masks()

.onLoad <- function(libname, pkgname) {
  bind_exports(topenv())
  bind_device_methods()
  defaults <- list(
    gpuvec.fallback = "allow", gpuvec.progress = interactive(), gpuvec.replay = TRUE,
    gpuvec.spill = TRUE, gpuvec.tf32 = FALSE
  )
  options(defaults[!names(defaults) %in% names(options())])
  native(.Call(wrap__initialize, topenv()))
}

# A load action runs after .onLoad(), when S4 knows the class.
setLoadActions(function(namespace) {
  extend_product()
  watch_packages()
})

.onAttach <- function(libname, pkgname) {
  bind_masks(as.environment("package:gpuvec"))
  extend_user_generics()
}

.onUnload <- function(libpath) {
  forget_packages()
}
