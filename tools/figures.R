# Writes the benchmarks' results, which are in docs/results, into the README and the manual.
#
#   Rscript tools/figures.R [--check]
#
# Each block stands between <!-- figures: NAME --> and <!-- end -->. With --check nothing is
# written, and a block that is out of date is an error.

results <- function(name) read.csv(file.path("docs", "results", paste0(name, ".csv")))
example <- subset(results("programs"), program == "logistic")
doubles <- subset(results("programs"), program != "logistic")
floats <- subset(results("floats"), program != "logistic")
operations <- results("operations")

# nolint start: object_usage_linter.
shown <- function(x, digits = 3L) {
  text <- vapply(signif(x, digits), format, "", big.mark = ",", scientific = FALSE)
  replace(text, is.na(x), "\u2013")
}

ratio <- function(x) shown(x, 2L)
geometric_mean <- function(x) exp(mean(log(x)))
least <- function(table, columns) do.call(pmin, c(unname(table[columns]), na.rm = TRUE))
eager <- c("cupy", "torch")
peers <- c(CuPy = "cupy", PyTorch = "torch", torch.compile = "torch_compile", jax.jit = "jax")

# The first column is text, and the others are numbers.
markdown <- function(...) {
  columns <- c(...)
  row <- function(cells) paste("|", do.call(paste, c(unname(cells), sep = " | ")), "|")
  rule <- paste0("|---|", strrep("--:|", length(columns) - 1L))
  c(row(as.list(names(columns))), rule, row(columns))
}

# Leaving out a program that was too slow to be timed compiled would flatter, so its first
# accelerated run counts.
gains_over_python <- function(table) {
  compiled <- ifelse(is.na(table$gpu_compile), table$first_cached, table$gpu_compile)
  list(
    `Accelerated, against the faster of CuPy and PyTorch` = least(table, eager) / table$gpuvec,
    `Compiled, against the fastest of those, torch.compile and jax.jit` =
      least(table, peers) / compiled
  )
}

gains_over_r <- function(table) {
  list(
    `Accelerated, against base R` = table$base / table$gpuvec,
    `The same, on the first run` = table$base / table$first_set_up,
    `The same, with the GPU's start and the upload` =
      table$base / (table$first_set_up + table$start_set_up)
  )
}

summary_table <- function(all) {
  stopifnot("a figure is missing" = !anyNA(unlist(all)))
  markdown(list(
    `gpuvec's speed, as a multiple of the other's` = names(all),
    `Geometric mean` = ratio(vapply(all, geometric_mean, 0)),
    Worst = ratio(vapply(all, min, 0)), Best = ratio(vapply(all, max, 0))
  ))
}

example_script <- function() {
  lines <- readLines(file.path("inst", "bench", "programs", "logistic.R"))
  first <- grep("^logistic <- ", lines)
  lines[first:(first + match("}", lines[-seq_len(first)]))]
}

blocks <- list(
  example = c(
    "```r", example_script(), "", "library(gpuvec)",
    "beta <- gpu_accelerate(logistic)(as_gpu(x), as_gpu(y))", "```", "",
    sprintf(
      paste(
        "With 500,000 rows and 100 columns, base R takes %s s. On an %s the last line takes %s s",
        "in a new\nprocess, with the GPU's start and the upload. On data that are already there, a",
        "later call takes %s ms:\n%s times as fast as base R."
      ),
      ratio(example$base / 1000), sub(" [0-9]+GB.*", "", example$card),
      ratio((example$start_set_up + example$first_set_up) / 1000), ratio(example$gpuvec),
      ratio(example$base / example$gpuvec)
    )
  ),
  summary = summary_table(c(gains_over_r(doubles), gains_over_python(doubles))),
  floats = summary_table(gains_over_python(floats)),
  programs = with(doubles, markdown(
    list(Program = program, `Base R` = shown(base), Accelerated = shown(gpuvec)),
    list(`In 8 GB` = shown(limit_8gb), Compiled = shown(gpu_compile)),
    lapply(peers, function(peer) shown(doubles[[peer]])),
    list(Launches = shown(launches), Waits = shown(waits))
  )),
  `first runs` = with(doubles, markdown(list(
    Program = program, Warm = shown(gpuvec), `First, set up` = shown(first_set_up),
    `First, in a new process` = shown(first_cached), `First, on a new machine` = shown(first_empty),
    `Start and upload` = shown(start_set_up), Upload = shown(upload),
    `PyTorch's upload` = shown(upload_torch)
  ))),
  operations = markdown(
    list(Workload = operations$workload, gpuvec = shown(operations$gpuvec)),
    lapply(peers, function(peer) shown(operations[[peer]])),
    list(
      `Fastest peer over gpuvec` = ratio(least(operations, peers) / operations$gpuvec),
      `% of a copy's rate` = shown(operations$percent_of_copy)
    )
  ),
  `operations summary` = local({
    on_device <- operations[!operations$workload %in% c("upload", "download", "rowsum"), ]
    summary_table(list(
      `Single operations, against the faster of CuPy and PyTorch` =
        least(on_device, eager) / on_device$gpuvec,
      `Single operations, against the fastest of those, torch.compile and jax.jit` =
        least(on_device, peers) / on_device$gpuvec
    ))
  })
)

filled <- function(lines) {
  for (start in rev(grep("^<!-- figures: .* -->$", lines))) {
    block <- blocks[[sub("^<!-- figures: (.*) -->$", "\\1", lines[start])]]
    end <- start + match("<!-- end -->", lines[-seq_len(start)])
    stopifnot("a block is unknown, or has no end" = !is.null(block) && !is.na(end))
    block <- strsplit(paste(block, collapse = "\n"), "\n")[[1L]]
    lines <- c(lines[seq_len(start)], block, lines[end:length(lines)])
  }
  lines
}

for (file in c("README.md", file.path("docs", "performance.md"))) {
  lines <- readLines(file, encoding = "UTF-8")
  if (!"--check" %in% commandArgs(TRUE)) {
    writeLines(filled(lines), file, useBytes = TRUE)
  } else if (!identical(filled(lines), lines)) {
    stop("The figures in ", file, " are not those of docs/results. Run tools/figures.R.")
  }
}
# nolint end
