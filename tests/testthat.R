library(testthat)
library(gpuvec, warn.conflicts = FALSE)

test_check("gpuvec")
