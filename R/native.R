# Every call into Rust is wrapped in native(). Rust raises nothing itself: when it has an error, a
# warning or a message to give, it returns a signal for deliver() to raise.

native <- function(value) {
  if (inherits(value, "gpuvec_signal")) deliver(value) else value
}

deliver <- function(signal) {
  if (signal$resume) {
    .External(resume_jump)
  }
  for (condition in signal$conditions) {
    raise(condition$level, condition$kind, condition$message, condition$fields)
  }
  signal$value
}
