# Rust calls this as it starts a device, so the environment may be set after library(gpuvec).
device_settings <- function() {
  settings <- list(
    device = requested_device(),
    limit = Sys.getenv("GPUVEC_MEMORY_LIMIT"),
    threads = as.character(cpu_threads()),
    folders = cuda_folders(),
    cache = path.expand(file.path(tools::R_user_dir("gpuvec", "cache"), "kernels"))
  )
  lapply(settings, as_text)
}

requested_device <- function() {
  name <- Sys.getenv("GPUVEC_DEVICE")
  if (nzchar(name)) name else "auto"
}

# Zero stands for every core. R CMD check allows two.
cpu_threads <- function() {
  checking <- nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_")) ||
    !tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_")) %in% c("", "false")
  if (checking) 2L else 0L
}

# Where to look for NVIDIA's libraries, in order, before the system's library path.
cuda_folders <- function() {
  under <- function(roots, ...) Sys.glob(file.path(roots[nzchar(roots)], ...))
  folders <- c(
    path.expand(strsplit(Sys.getenv("GPUVEC_CUDA_PATH"), ":", fixed = TRUE)[[1L]]),
    under(Sys.getenv(c("CUDA_HOME", "CUDA_PATH")), "lib64"),
    under(Sys.getenv("CONDA_PREFIX"), "lib"),
    # NVIDIA's wheels, where tools/setup puts them.
    under(tools::R_user_dir("gpuvec", "data"), "cuda", "nvidia", "*", "lib"),
    "/usr/local/cuda/lib64"
  )
  unique(folders[dir.exists(folders)])
}
