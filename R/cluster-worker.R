# What runs in a worker's own process.

gpu_worker <- function(rank, workers, memory = "90%") {
  if (missing(rank) || missing(workers)) {
    stop_argument("`rank` and `workers` are needed: this worker's number, and how many there are.")
  }
  workers <- as_position(workers, "workers", most_workers)
  rank <- as_position(rank, "rank", workers)
  check_memory(memory)
  self <- describe_worker()
  plan <- plan_devices(rep(list(self), workers))
  limit <- take_device(plan$device[rank], plan$sharers[rank], memory)
  invisible(data.frame(worker = rank, host = self$host, device = plan$device[rank], limit))
}

# On one host. A larger number is a mistake, for which the plan would take long.
most_workers <- 10000L

as_position <- function(value, name, last) {
  if (!is.numeric(value) || length(value) != 1L || !value %in% seq_len(last)) {
    stop_argument("`", name, "` must be one whole number from 1 to ", last, ".")
  }
  as.integer(value)
}

# Only a started device can read the size, so take_device() checks the rest.
check_memory <- function(memory) {
  if (!(is.numeric(memory) || is.character(memory)) || length(memory) != 1L || is.na(memory)) {
    stop_argument("`memory` must be one number of bytes, or one string such as \"2GB\" or \"50%\".")
  }
}

worker_id <- function() {
  paste(Sys.info()[["nodename"]], Sys.getpid())
}

# Where there is a choice of GPUs this starts none, since that would take memory on it.
describe_worker <- function() {
  has_choice <- tolower(trimws(requested_device())) %in% c("auto", "cuda")
  gpus <- if (has_choice) setdiff(gpu_devices()$device, "cpu")
  list(
    id = worker_id(), host = Sys.info()[["nodename"]],
    devices = if (length(gpus) > 0L) gpus else gpu_device(),
    visible = Sys.getenv("CUDA_VISIBLE_DEVICES")
  )
}

# An engine need not send a call to the worker that it is addressed to, so each gets the whole plan.
follow_plan <- function(plan, memory) {
  own <- plan[match(worker_id(), plan$id), ]
  list(id = worker_id(), limit = if (!is.na(own$id)) take_device(own$device, own$sharers, memory))
}

# Returns the new limit.
take_device <- function(device, sharers, memory) {
  gpu_device(device)
  together <- tryCatch(bytes_of(memory), gpuvec_error_argument = identity)
  if (inherits(together, "error")) {
    stop_argument(sub("`size`", "`memory`", conditionMessage(together), fixed = TRUE))
  }
  share <- min(together, bytes_of(Inf)) / sharers
  own <- Sys.getenv("GPUVEC_MEMORY_LIMIT")
  gpu_limit(max(1, floor(min(share, if (nzchar(own)) bytes_of(own)))))
  gpu_limit()
}

# What `size` comes to as a limit on the current device.
bytes_of <- function(size) {
  before <- gpu_limit(size)
  gpu_limit(before)
}
