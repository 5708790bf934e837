# The reason given for not using a driver that has only the functions in `source`.
refusal_of_driver <- function(source) {
  file <- withr::local_tempfile(fileext = ".c")
  writeLines(source, file)
  driver <- local_shared_library(file, "libcuda.so.1")
  file.symlink(driver, sub(".1$", "", driver))
  # Builds of R differ in which of the two they put first.
  path <- paste(dirname(driver), Sys.getenv("LD_LIBRARY_PATH"), sep = ":")
  result <- in_new_process(
    tryCatch(as_gpu(1), gpuvec_error_unavailable = conditionMessage),
    GPUVEC_DEVICE = "cuda", R_LD_LIBRARY_PATH = path, LD_LIBRARY_PATH = path
  )
  expect_identical(result$stderr, character())
  result$value
}

test_that("a driver that is too old is an error with the versions found and needed", {
  message <- refusal_of_driver("int cuDriverGetVersion(int *v) { *v = 11080; return 0; }")
  expect_match(message, "runs CUDA 11.8.*needs CUDA 12.0")
})

test_that("a driver that lacks a function is an error that names it", {
  message <- refusal_of_driver("int cuDriverGetVersion(int *v) { *v = 13000; return 0; }")
  expect_match(message, "runs CUDA 13.0 and lacks cu")
})

test_that("libraries are sought in the user's folders, conda's and those of the wheels", {
  root <- withr::local_tempdir()
  folders <- file.path(
    root, c("a", "b", "toolkit/lib64", "conda/lib", "R/gpuvec/cuda/nvidia/cu13/lib")
  )
  lapply(folders, dir.create, recursive = TRUE)
  withr::local_envvar(
    GPUVEC_CUDA_PATH = paste(folders[1L], "", "/none", folders[2L], sep = ":"), CUDA_PATH = "",
    CUDA_HOME = dirname(folders[3L]), CONDA_PREFIX = dirname(folders[4L]), R_USER_DATA_DIR = root
  )
  expect_identical(head(cuda_folders(), 5L), folders)
})
