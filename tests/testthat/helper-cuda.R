# Builds `source` as the shared library `name`, in a folder of its own, which is returned.
local_mock <- function(name, source, frame = parent.frame()) {
  file <- withr::local_tempfile(fileext = ".c")
  writeLines(source, file)
  dirname(local_shared_library(file, name, frame))
}

# Runs `code` in a new process whose library path starts with `folders`.
with_library_path <- function(folders, code, ...) {
  # Builds of R differ in which of the two they put first.
  path <- paste(c(folders, Sys.getenv("LD_LIBRARY_PATH")), collapse = ":")
  variables <- list(R_LD_LIBRARY_PATH = path, LD_LIBRARY_PATH = path, ...)
  do.call(in_new_process, c(list(substitute(code)), variables))
}

# C for functions that do nothing.
stubs <- function(...) sprintf("int %s(void) { return 0; }", c(...))

# The source of a cuFFT that can say only its version.
mock_cufft <- function(version) {
  c(
    sprintf("static const int version[] = {%s};", toString(version)),
    "int cufftGetProperty(int part, int *value) { *value = version[part]; return 0; }",
    stubs(paste0("cufft", c(
      "Create", "Destroy", "ExecZ2Z", "MakePlanMany64", "SetAutoAllocation", "SetStream",
      "SetWorkArea"
    )))
  )
}

# The source of an NVRTC that can say only its version, as the real one does, and its architectures.
mock_nvrtc <- function(version, architectures = c(75, 90, 120)) {
  parts <- strsplit(version, ".", fixed = TRUE)[[1L]]
  release <- paste(parts[1:2], collapse = ".")
  c(
    "#include <string.h>",
    sprintf('static const char ptx[] = "// tools, release %s, V%s\\n";', release, version),
    sprintf("static const int known[] = {%s};", toString(architectures)),
    sprintf("int nvrtcVersion(int *a, int *b) { *a = %s; *b = %s; return 0; }", parts[1], parts[2]),
    "int nvrtcGetPTXSize(void *program, size_t *size) { *size = sizeof ptx; return 0; }",
    "int nvrtcGetPTX(void *program, char *out) { return !strcpy(out, ptx); }",
    "int nvrtcGetNumSupportedArchs(int *count) { return !(*count = sizeof known / sizeof(int)); }",
    "int nvrtcGetSupportedArchs(int *out) { return !memcpy(out, known, sizeof known); }",
    "int nvrtcGetCUBINSize(void *program, size_t *size) { return !(*size = 1); }",
    stubs(paste0("nvrtc", c(
      "AddNameExpression", "CompileProgram", "CreateProgram", "DestroyProgram", "GetCUBIN",
      "GetLoweredName", "GetProgramLog", "GetProgramLogSize"
    )))
  )
}

# The source of a driver for CUDA `major` that can only describe its one GPU.
mock_gpu <- function(major, architecture) {
  own <- c(
    cuDriverGetVersion = sprintf("(int *version) { return !(*version = %d); }", 1000L * major),
    cuDeviceGetCount = "(int *count) { return !(*count = 1); }",
    cuDeviceGetAttribute = sprintf(
      "(int *value, int which) { *value = which == 75 ? %d : %d; return 0; }",
      architecture %/% 10L, architecture %% 10L
    )
  )
  others <- mock_driver(0L)
  c(paste("int", names(own), own), others[!sub("^int (\\w+).*", "\\1", others) %in% names(own)])
}

# The source of a driver for CUDA 13 whose cuInit() gives `status`, and which has no GPU.
mock_driver <- function(status) {
  c(
    "int cuDriverGetVersion(int *version) { *version = 13000; return 0; }",
    sprintf("int cuInit(void) { return %d; }", status),
    stubs(paste0("cu", c(
      "CtxPopCurrent_v2", "CtxPushCurrent_v2", "DeviceGet", "DeviceGetAttribute", "DeviceGetCount",
      "DeviceGetName", "DevicePrimaryCtxRetain", "DeviceTotalMem_v2", "FuncGetAttribute",
      "FuncSetAttribute", "GetErrorString", "LaunchKernel", "MemAllocFromPoolAsync", "MemAlloc_v2",
      "MemFreeAsync", "MemFreeHost", "MemGetInfo_v2", "MemHostAlloc", "MemPoolCreate",
      "MemPoolGetAttribute", "MemPoolSetAttribute", "MemPoolTrimTo", "MemcpyDtoHAsync_v2",
      "MemcpyHtoDAsync_v2", "MemsetD8Async", "ModuleGetFunction", "ModuleLoadData", "ModuleUnload",
      "StreamCreate", "StreamQuery", "StreamSynchronize", "StreamWaitEvent", "EventCreate",
      "EventRecord", "MemHostRegister_v2", "MemHostUnregister", "Memcpy2DAsync_v2", "MemFree_v2",
      "ModuleGetGlobal_v2", "StreamBeginCapture_v2", "StreamEndCapture", "GraphLaunch",
      "GraphInstantiateWithFlags", "GraphDestroy", "GraphExecDestroy"
    )))
  )
}
