# Source for one kernel among decoys, in one of the many ways that it can be written.
random_source <- function(name, parameters) {
  gap <- function() {
    pick(" ", " ", "\n", "\t", "\r\n  ", " /* , int decoy) { \" */ ", " // it's (a, b\n", " \\\n ")
  }
  spaced <- function(...) paste0(c(...), replicate(length(c(...)), gap()), collapse = "")
  declaration <- function(name) {
    type <- pick(
      "double", "float", "int", c("unsigned", "long", "long"), "size_t", "std::int64_t", "real"
    )
    type <- pick(
      type, c("const", type), c(type, "const"), c("volatile", type), "pick<int, (2 > 1)>::type"
    )
    pointer <- c("*", pick(NULL, "const"), pick(NULL, "__restrict__", "__restrict"))
    pick(
      spaced(type, name), spaced(type, pointer, name),
      spaced(type, name, "[", pick(NULL, "4"), "]"),
      spaced("[[maybe_unused]]", type, name, "=", "max(1, 2) < 3"), paste0(spaced(type), "*", name)
    )
  }
  decoy <- function() {
    pick(
      "// __global__ void commented(int a) {}", "/* __global__ void\n commented(int a) {} */",
      "#define DECOY(a) \\\n __global__ void macro(int a) {",
      "#if 0\nIt's __global__ void off(\n#endif",
      "__device__ const char *text() { return \"__global__ void s(int a) {\\\"\"; }",
      "__device__ const char *raw() { return R\"x(\" __global__ void r() {)\" )x\"; }",
      "__device__ int count() { return '{' + 1'000 + '\\''; }", "struct Pair { int a, b; };",
      paste0("__global__ void ", name, "_2(float *other) { if (other) { *other = 0; } }"),
      paste0("__global__ void ", name, "(", strrep("int, ", length(parameters)), "int);")
    )
  }
  bounds <- pick(NULL, "__launch_bounds__(256)", "__launch_bounds__ (N * (1 + 1), 2)", "BOUNDS(64)")
  head <- pick(
    c("__global__", "void", bounds), c("void", "__global__", bounds),
    c("__global__", bounds, "void")
  )
  list <- if (length(parameters) == 0L) pick("", "void") else toString(
    lapply(parameters, declaration)
  )
  kernel <- spaced(
    pick(NULL, "extern \"C\"", "static"), head, name, "(", list, ")", "{", "f(1, 2);", "}"
  )
  kernel <- sprintf(
    pick("%s", "extern \"C\" {\n%s\n}", "namespace a::b { %s }", "namespace { %s }"), kernel
  )
  paste(c(replicate(3L, decoy()), kernel, decoy()), collapse = pick("\n", "\r\n"))
}

test_that("the parameters are found however the source is laid out", {
  local_cpu()
  withr::local_seed(1L)
  names <- c("x", "y", "n", "a1", "_in", "function", "missing", "list", "constant", "integer", "R")
  for (i in 1:400) {
    parameters <- sample(names, sample(0:6, 1L))
    code <- random_source("wanted", parameters)
    expect_identical(parameter_names(gpu_kernel(code, "wanted")), parameters, label = code)
  }
})

test_that("damaged source gives a kernel or an error about the source, and never a panic", {
  local_cpu()
  withr::local_seed(2L)
  outcomes <- replicate(600L, {
    characters <- strsplit(random_source("wanted", c("x", "n")), "")[[1L]]
    places <- sample(length(characters), 6L)
    characters[places] <- sample(
      c(strsplit("(){}[]<>,;=\"'\\/*#:é", "")[[1L]], "", "R\""), 6L, TRUE)

    code <- paste(c(";", head(characters, pick(Inf, places[1L]))), collapse = "")
    class(tryCatch(gpu_kernel(code, "wanted"), error = identity))[1L]
  })
  expect_setequal(outcomes, c("gpuvec_kernel", "gpuvec_error_compile", "gpuvec_error_argument"))
})

test_that("what cannot be read is named", {
  local_cpu()
  messages <- c(
    "double **rows" = "cannot pass `double **rows`", "int &n" = "cannot pass `int &n`",
    "struct Pair p" = "cannot pass `struct Pair p`", "int n, ..." = "cannot pass `...`",
    "\n#ifdef A\nint a\n#else\nint b\n#endif\n" = "line 2: an `#if`",
    "float *a[2]" = "cannot pass",
    "int n,\n const double *" = "line 2: the parameter `const double *`",
    "unsigned int" = "does not end in a name", "const size_t" = "does not end in a name",
    "void (*f)(int)" = "does not end in a name", "int a, int a" = "two `a`", "int a) (" = "line 1"
  )
  for (list in names(messages)) {
    code <- sprintf("__global__ void k(%s) {}", list)
    expect_error(gpu_kernel(code), messages[[list]], fixed = TRUE, class = "gpuvec_error_compile")
  }
  expect_error(gpu_kernel("void k() {}"), "no `__global__`", class = "gpuvec_error_compile")
  twice <- "__global__ void k(int a) {}\n__global__ void k(float b) {}"
  expect_error(gpu_kernel(twice), "lines 1 and 2", class = "gpuvec_error_compile")
})

test_that("`name` chooses among several kernels", {
  local_cpu()
  code <- "namespace a { __global__ void k(int x) {} } namespace b { __global__ void k(int y) {} }
    template <class T> __global__ void fill(T *z) {}
    template <> __global__ void fill<int>(int *z) {}"
  expect_identical(parameter_names(gpu_kernel(code, "b::k")), "y")
  expect_output(print(gpu_kernel(code, "fill<float>")), "fill<float>(T *z)", fixed = TRUE)
  for (name in list(NULL, "k", "other")) {
    expect_error(
      gpu_kernel(code, name), "\"a::k\", \"b::k\", \"fill\"", class = "gpuvec_error_argument"
    )
  }
  expect_error(gpu_kernel(code, "fill"), "template", class = "gpuvec_error_argument")
})

test_that("bad arguments are refused, and a kernel cannot be called on the CPU", {
  local_cpu()
  calls <- alist(
    gpu_kernel(1), gpu_kernel(NA_character_), gpu_kernel("no-such-file.cu"), gpu_kernel(tempdir()),
    gpu_kernel(saxpy_code, 1), gpu_kernel(saxpy_code, flags = 1),
    gpu_kernel(saxpy_code, include = "no-such-folder")
  )
  for (call in calls) expect_error(
    eval(call), class = "gpuvec_error_argument", label = deparse(call)
  )
  y <- g(c(1, 2))
  expect_error(
    gpu_kernel(saxpy_code)(2, y, y, 2, .donate = TRUE), class = "gpuvec_error_unavailable"
  )
  expect_same(y, c(1, 2))
})

test_that("a compile error has the user's file and line", {
  skip_unless_gpu()
  folder <- withr::local_tempdir()
  file <- file.path(folder, "mine.cu")
  writeLines(
    c("#include <gpuvec.cuh>", "__global__ void k(int *x) {", "  *x = nonsense;", "}"), file
  )
  error <- expect_error(gpu_kernel(file), "nonsense", class = "gpuvec_error_compile")
  expect_match(error$log, "mine.cu[(:]3[):]")
  writeLines(c("", "not code"), file.path(folder, "broken.h"))
  error <- expect_error(gpu_kernel(c("#include <broken.h>", saxpy_code), include = folder))
  expect_match(error$log, paste0("(^|\n)", normalizePath(folder), "/broken.h[(:]2[):]"))
})

test_that("the compiler decides the types", {
  skip_unless_gpu()
  code <- "typedef const REAL *input;
    template <class T> __global__ void halve(input x, T *y) {
      int i = threadIdx.x; y[i] = x[i] / 2;
    }"
  halve <- gpu_kernel(code, "halve<int>", flags = "-DREAL=float")
  expect_same(halve(g(c(4, 9), "float"), integer(2), .block = 2), c(2L, 4L))
  expect_error(gpu_kernel(code, "halve<char>", "-DREAL=float"), "`T *y`", fixed = TRUE)
  code <- "#define BOTH int a, int\n__global__ void k(BOTH b) {}"
  expect_error(gpu_kernel(code), "has 2 parameter", class = "gpuvec_error_compile")
})

test_that("a kernel keeps its headers, reaches another process, and is compiled once there", {
  skip_unless_gpu()
  folder <- withr::local_tempdir()
  dir.create(file.path(folder, "parts"))
  write <- function(name, ...) writeLines(c(...), file.path(folder, name), useBytes = TRUE)
  write("main.cu", "\ufeff#include \"parts/a.h\"", "__global__ void k(int *x) { *x = A; }")
  write("parts/a.h", "#ifndef A", "#define A (B + 1)", "#include \"../b.h\"", "#endif")
  write("b.h", "#include \"parts/a.h\"", "#define B 1")
  first <- gpu_kernel(file.path(folder, "main.cu"))
  write("b.h", "#define B 10")
  second <- gpu_kernel(file.path(folder, "main.cu"))
  unlink(folder, recursive = TRUE)
  result <- in_new_process(data = list(kernels = list(first, second, first)), attach = FALSE, {
    values <- vapply(kernels, function(kernel) as.integer(kernel(0L, .block = 1)), 0L)
    c(values, gpuvec::gpu_stats()$compiles)
  })
  expect_identical(result$value, c(2, 11, 2, 2))
})

test_that("a changed header is seen, however it is found", {
  skip_unless_gpu()
  folder <- withr::local_tempdir()
  header <- file.path(folder, "value.h")
  code <- "#define T int\n#include <gpuvec.cuh>\n#include \"%s\"
    __global__ void k(T *x) { *x = V; }"
  for (value in 1:2) {
    writeLines(paste("#define V", value), header)
    expect_same(gpu_kernel(sprintf(code, header))(0L), value)
    expect_same(gpu_kernel(sprintf(code, "value.h"), flags = paste0("-I", folder))(0L), value)
  }
})

test_that("a file and its headers are found under any name that R can read", {
  withr::local_locale(LC_CTYPE = "C")
  accented <- rawToChar(as.raw(c(0x63, 0xc3, 0xa9)))
  for (name in c(accented, rawToChar(as.raw(c(0x63, 0xe9))), "a;b", "{run}", "__global__")) {
    folder <- file.path(withr::local_tempdir(), name)
    dir.create(file.path(folder, "more"), recursive = TRUE)
    writeLines("#define ONE 1", file.path(folder, paste0(accented, ".cuh")))
    writeLines("#define TWO 2", file.path(folder, "more", "two.cuh"))
    path <- file.path(folder, paste0(name, ".cu"))
    includes <- paste0("#include \"", c(accented, "two"), ".cuh\"")
    writeLines(c(includes, "__global__ void k(double *y) { *y = ONE + TWO; }"), path)
    kernels <- list(
      gpu_kernel(path, include = file.path(folder, "more")),
      gpu_kernel(path, flags = paste0("-I", folder, "/more"))
    )
    for (kernel in kernels) {
      texts <- environment(kernel)$.definition$source$texts
      expect_setequal(texts, c("#define ONE 1", "#define TWO 2"))
    }
  }
})
