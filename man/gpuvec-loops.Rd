\name{gpuvec-loops}
\alias{gpuvec-loops}
\alias{gpuvec.replay}
\title{Long loops in accelerated code}
\description{
  A loop of small steps spends its time in R, and leaves the device idle. So in
  \link[=gpu_accelerate]{accelerated} code, gpuvec records the work of one iteration of a long loop, and
  the device \emph{replays} it for the later ones without R. No code has to change.
}
\details{
  This applies to \code{for} loops over numbers, to \code{while} and \code{repeat}, and to \code{sapply},
  \code{vapply} and \code{replicate} over at least 24 unnamed numbers. It also applies to \code{apply} over
  at least 24 \link[=gpuvec-apply]{long lines} of a matrix, if those cannot all run at once. The loop may be yours or a package's.
  It must have at least 12 iterations to go, each with a few operations on gpuvecs and about a thousand in
  all. A loop that may end at any time, such as a \code{while}, is replayed once it has done about half of that.

  Each replayed iteration checks that it takes the same branches as the recorded one, with the same sizes.
  R runs any that does not, such as one that ends the loop, prints progress, warns or raises an error. The
  replay then goes on. After the loop, every variable has the value that R would have given it.

  R runs the whole loop if a usual iteration does one of these:
  \tabular{ll}{
    \strong{The iteration} \tab \strong{To have it replayed}\cr
    Makes a variable longer, as in \code{losses <- c(losses, loss)} \tab Allocate it first, and assign
      \code{losses[i]}\cr
    Uses its counter for a size or a list, as in \code{x[1:i]} or \code{fits[[i]]} \tab Use a mask such as
      \code{x * (seq_along(x) <= i)}, or a column of a matrix\cr
    Has sizes that depend on values, as in \code{x[x > 0]} \tab Use \code{ifelse} or a mask\cr
    Changes its branch every few iterations \tab Use \code{ifelse}, with variables as its branches\cr
    Draws with R's own generator \tab Draw before the loop, or use \code{\link{gpu_rnorm}} and its kin\cr
    Prints, assigns outside its function, or has another side effect \tab Do that only now and then\cr
    Reads an S4 object, or one whose class has S3 methods that are not R's own \tab Take its parts out
      before the loop\cr
    Calls a function that is \link[=gpu_accelerate]{not accelerated} \tab Give that function to
      \code{gpu_accelerate}\cr
    Sets a class, calls a generic that is not R's own, or uses \code{get}, \code{eval}, \code{parent.frame}
      or the like \tab Do that before the loop\cr
    Names an argument that has not been evaluated \tab Call \code{force} on it
  }

  \code{options(gpuvec.replay = "explain")} gives a message for each loop that is replayed, and the reason
  for each that is looked at in vain. Loops that are short or plain get none. \code{FALSE} turns replays
  off, and \code{TRUE} is the default. They are also off under \code{\link{gpu_profile}}, so that it can name each line.
}
\section{Differences from R}{
  \itemize{
    \item In a replay, plain arithmetic that depends on the counter or on an earlier iteration runs on the
      device. A function such as \code{exp} may then differ from R's in the last bit. Which iterations are
      replayed does not depend on timing, so a script repeats to the bit.
    \item That arithmetic gives R's warnings of NaNs and of integer overflow, but not rarer ones, such as
      that of a loss of accuracy in \code{\%\%}.
    \item After Ctrl-C, the variables that pass from one iteration to the next may be up to 1,024 iterations
      behind. The counter and the other variables may be further behind.
  }
}
\seealso{\code{\link{gpu_compile}}, for a function that is called many times.}
\examples{
diffuse <- function(heat, steps) {
  n <- length(heat)
  peak <- numeric(steps)
  for (step in seq_len(steps)) {
    heat <- heat + 0.2 * (heat[c(n, 1:(n - 1))] - 2 * heat + heat[c(2:n, 1)])
    peak[step] <- max(heat)
  }
  peak
}
before <- options(gpuvec.replay = "explain")
tail(gpu_accelerate(diffuse)(gpu_runif(1000), 500))
options(before)
}
