# When a batched run with an array in each line would take too much memory or time.

# A longer line has work enough for the device by itself.
longest_array_line <- 2^20

# The arrays of all lines are in memory together, which the user's code does not ask for.
check_array_size <- function(size, set) {
  if (size == 0 || size > longest_array_line || 8 * size * set$count > gpu_limit() / 16) refuse()
  set$has_arrays <- TRUE
}

# A rule takes about as long as base R does for this many calls, or for this many elements, or to
# number this many positions.
calls_per_rule <- 1000
elements_per_rule <- 2^17
positions_per_rule <- 2^15

# A loop over the elements of small matrices is far quicker in base R, unless there are many lines.
# So a run with arrays is given up once it has lost the time of this many rules.
most_lost_rules <- 400

# For a rule that has given `result`. An assignment does not save R the work of copying that.
note_time_lost <- function(result, is_assignment) {
  set <- result$lines$set
  elements <- if (is_assignment) 0 else length(result$values)
  set$lost <- set$lost + 1 - set$count / calls_per_rule - elements / elements_per_rule
  if (set$has_arrays && set$lost > most_lost_rules) refuse()
}
