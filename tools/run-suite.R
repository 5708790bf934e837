# Runs the R tests against the installed package, one process to a file, on every core.
#
#   Rscript tools/run-suite.R [--no-skips] [--folder=FOLDER] [PATTERN]
#
# PATTERN is a Perl regular expression for the names of the files, which are in tests/testthat
# unless FOLDER is given.
# Files named test-card-* need the whole GPU, so they run afterwards, one at a time. With
# --no-skips a skipped test is a failure, unless it needs a package that is not installed.

arguments <- commandArgs(trailingOnly = TRUE)
no_skips <- "--no-skips" %in% arguments
names_folder <- startsWith(arguments, "--folder=")
folder <- c(sub("--folder=", "", arguments[names_folder]), "tests/testthat")[1L]
pattern <- c(setdiff(arguments[!names_folder], "--no-skips"), "")[1L]

files <- list.files(folder, "^test-.*[.]R$", full.names = TRUE)
files <- files[grepl(pattern, basename(files), perl = TRUE)]
stopifnot("no test file matches" = length(files) > 0L)
# The processes share their compiled kernels.
if (!nzchar(Sys.getenv("R_USER_CACHE_DIR"))) Sys.setenv(R_USER_CACHE_DIR = tempfile())

# The long files start first, so that none runs alone at the end. On a GPU those are the ones that
# compile most kernels, start most processes or wait most often. The rest go by their size.
long <- c(
  "precompile", "interpreter", "faults", "leaks", "spill", "graphs", "memory", "function-programs",
  "two-devices", "conformance-binary", "cluster", "conformance", "model",
  "stats-(apply|dist|margins|groups|random)", "index-facts", "axes-programs",
  "batched-(rules|arrays|matrices)", "sparse-gradient", "tiles-matrices", "gradient-compiled",
  "loop-(record|hooks)", "registry-attach"
)
urgency <- vapply(basename(files), function(name) {
  match(TRUE, vapply(paste0("^test-", long), grepl, NA, name))
}, 0L)
files <- files[order(urgency, -file.size(files))]

# Loading starts no device, so each fork can start its own.
library(gpuvec, warn.conflicts = FALSE)
invisible(lapply(c("testthat", "waldo", "withr", "pkgload"), loadNamespace))

lacks_package <- function(results) {
  skips <- Filter(function(result) inherits(result, "expectation_skip"), results)
  any(grepl("cannot be loaded|is not installed", vapply(skips, conditionMessage, "")))
}

run_file <- function(file) {
  log <- capture.output(
    tests <- as.data.frame(testthat::test_file(
      file, testthat::CheckReporter$new(), package = "gpuvec", load_package = "installed"
    ))
  )
  failed <- tests$failed > 0L | tests$error | tests$warning > 0L
  counts <- c(
    passed = sum(!failed & !tests$skipped), failed = sum(failed), skipped = sum(tests$skipped)
  )
  lacking <- sum(vapply(tests$result, lacks_package, NA))
  summary <- sprintf(
    "%-36s %s, %.0f s", basename(file), toString(paste(counts, names(counts))), sum(tests$real)
  )
  writeLines(c(if (any(failed)) log, summary))
  c(counts, lacking = lacking)
}

run_files <- function(files, cores) {
  # With one core mclapply() would not fork, and a crash would end this script.
  batches <- if (cores == 1L) as.list(files) else list(files)
  unlist(lapply(batches, function(batch) {
    if (length(batch) == 1L) {
      return(parallel::mccollect(parallel::mcparallel(run_file(batch))))
    }
    parallel::mclapply(batch, run_file, mc.cores = cores, mc.preschedule = FALSE)
  }), recursive = FALSE)
}

alone <- startsWith(basename(files), "test-card-")
cores <- max(2L, length(parallel::mcaffinity()))
results <- c(run_files(files[!alone], cores), run_files(files[alone], 1L))
finished <- Filter(is.numeric, results)
totals <- Reduce(
  `+`, finished,
  c(passed = 0L, failed = length(files) - length(finished), skipped = 0L, lacking = 0L)
)
if (length(finished) < length(files)) {
  cat("Some test files crashed.\n", unlist(Filter(is.character, results)))
}
cat(
  sprintf(
    "R tests: %d passed, %d failed, %d skipped (%d of them for want of a package)\n",
    totals[["passed"]], totals[["failed"]], totals[["skipped"]], totals[["lacking"]]
  )
)
unexcused <- no_skips && totals[["skipped"]] > totals[["lacking"]]
quit(status = as.integer(totals[["failed"]] > 0L || unexcused))
