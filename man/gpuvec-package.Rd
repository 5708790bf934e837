\name{gpuvec-package}
\alias{gpuvec-package}
\alias{gpuvec}
\alias{gpuvec-class}
\docType{package}
\title{Run R code on a GPU}
\description{
  gpuvec runs ordinary R code on an NVIDIA GPU, and gives base R's answers.
  \enumerate{
    \item Upload the large inputs with \code{\link{as_gpu}}. The result is a \emph{gpuvec}: an R vector,
      matrix or array whose values are on the GPU.
    \item Run your code unchanged, through \code{\link{gpu_accelerate}} for a function or
      \code{\link{with_gpu}} for a block. That code is then \emph{accelerated}: it keeps the data on the
      GPU, and so does the R code of the packages that it calls. The GPU runs
      \link[=gpuvec-loops]{long loops} without R.
    \item If a function takes many small steps and is called many times, wrap it in
      \code{\link{gpu_compile}}. That records its GPU work once, and replays it without R.
    \item Fetch results with \code{\link{as_host}}.
  }
  \link[=gpuvec-operations]{Many of R's functions} also run on the GPU outside these wrappers.
  \link[=gpu_memory]{Memory} is released automatically. \code{vignette("gpuvec")} is the introduction.
}
\section{Terms}{
  \describe{
    \item{device}{The GPU. Where there is none, CPU threads take its place and the same code runs; see
      \code{\link{gpu_device}}.}
    \item{host}{The computer's main memory and processor, where R itself works.}
    \item{plain}{An ordinary R object, as opposed to a gpuvec.}
    \item{kernel}{One program that runs on the device. Operations are \emph{fused} when several run as
      one kernel, with no temporary arrays.}
    \item{pending}{A result that will be computed when its values are needed; see
      \code{\link{gpu_eval}}.}
    \item{float}{A number in single precision; see \code{\link{as_gpu}}.}
  }
}
\section{Fallbacks}{
  A function that cannot run on the device gets a copy of the gpuvec on the host. Such a copy, which you
  did not ask for, is a \emph{fallback}. It costs a transfer. \code{\link{gpu_stats}} counts fallbacks,
  and \code{options(gpuvec.fallback)} says what happens at each:
  \describe{
    \item{\code{"allow"}}{The default.}
    \item{\code{"warn"}}{A warning of class \code{gpuvec_warning_fallback}. If R was reading one element
      at a time, the warning comes at the next call of gpuvec.}
    \item{\code{"error"}}{An error of class \code{gpuvec_error_fallback}.}
  }
  The message names your call, and what would keep the work on the device. When R's C code reads an
  array, gpuvec keeps the copy, so that counts only once for each array.

  \code{as_host}, \code{print}, \code{str}, saving, and reading a gpuvec of length one are never
  fallbacks. The exception is saving in the old \code{version = 2} format, which also stores a float as
  a double.

  \code{as.vector}, \code{as.numeric}, \code{as.integer}, \code{as.logical}, \code{as.complex},
  \code{format}, \code{head}, \code{tail} and \code{x[[i]]} give plain values. They are not fallbacks
  when your own code calls them, or passes them on as in \code{lapply(list, as.vector)}. They are when a
  package's code calls them, R's own included. So \code{matrix(x, 2)} is a fallback; use
  \code{\link{gpu_matrix}} or \code{\link{with_gpu}}.

  If \code{attr<-} or \code{structure} has changed an array, a fallback moves it to the host, because R
  does not say whether it will read or write. Each later operation then uploads it again, until you run
  \code{x <- as_gpu(x)}. A float stays a float unless R writes a value that a float cannot hold.
}
\section{Where a gpuvec is not a plain vector}{
  \code{\link{as_host}} avoids each of these differences. So does \link[=gpu_accelerate]{accelerated}
  code for tests of the class, dispatch on the first argument, and operators with other classes.
  \itemize{
    \item Code that looks at the class sees \code{"gpuvec"}: \code{identical}, \code{all.equal} with a
      plain target, S4 methods, and \code{is.vector}. \link{gpuvec-packages} says more of other packages.
    \item The class also lists the type and \code{"matrix"}, so that methods for those are reached. R
      can change the type or shape without telling gpuvec. The class is then out of date, and another
      package may pick the wrong method. \code{as_gpu(x)} corrects it. It happens:
      \itemize{
        \item after \code{attr(x, "dim") <-} or \code{base::drop};
        \item after a package's code sets the \code{mode}, or the \code{storage.mode} of 64 or more
          values;
        \item where code copies the attributes to values of another type;
        \item where R converts an array that is on the host, or that \code{structure} or \code{attr<-}
          has changed.
      }
    \item \code{c}, \code{sum}, \code{max} and the other summaries dispatch on their first argument, so
      \code{max(0, x)} falls back.
    \item Before R 4.3, an operator between a gpuvec and a class with operators of its own, such as a
      time series, date, factor or data frame, warns of \dQuote{Incompatible methods} and uses neither
      class's method, so the answer may be wrong.
    \item Base functions copy attributes, so their result may have the class \code{"gpuvec"} and yet be
      on the host. It works like any other gpuvec, and is uploaded when it is used.
    \item A saved gpuvec can be read with or without a GPU, but not without this package: R then
      gives a warning and an empty vector. Share \code{as_host(x)}.
  }
}
\section{What attaching changes for plain objects}{
  \code{library(gpuvec)} \link[=gpuvec-packages]{masks} functions such as \code{sd} and \code{order}. A
  call with no gpuvec in it still runs the original function's code. But gpuvec's version, the
  \emph{mask}, is another object, and has to look at the operands first. So:
  \itemize{
    \item An error in evaluating an operand comes from the masked call, not from a function inside it.
    \item If the original is another package's, and evaluates an operand late or only in some cases,
      that operand is now evaluated first. If it only quotes or ignores an operand, the mask looks up
      the operand's variables, and evaluates it only if one of them is a gpuvec.
    \item \code{identical(sd, stats::sd)} is \code{FALSE}, and \code{print(sd)} shows the mask's test.
    \item \code{storage.mode<-}, and \code{\%*\%} before R 4.3, are closures and not primitives.
    \item \code{trace(sd)} traces \code{stats::sd} too, and \code{untrace} leaves the mask in its place.
  }
}
\section{Ctrl-C}{
  Ctrl-C ends a call and leaves every array intact. Work that is already queued on a GPU still runs.
  On the CPU, a factorisation is one call of R's LAPACK, which cannot be stopped, so the interrupt waits
  for it as it does in base R. That concerns \code{solve}, \code{det}, \code{chol}, \code{qr}, \code{svd},
  \code{eigen} and the functions that use them.
}
\section{Errors}{
  Each has class \code{gpuvec_error} and one of these.
  \tabular{lll}{
    \strong{Class} \tab \strong{Cause} \tab \strong{Fields} \cr
    \code{gpuvec_error_argument} \tab bad input \tab \code{index}, from \code{gpu_function} \cr
    \code{gpuvec_error_oom} \tab no room \tab \code{requested}, \code{outstanding}, \code{cached},
      \code{limit}, \code{device}, and \code{host_spare} if the host had none either \cr
    \code{gpuvec_error_freed} \tab use after \code{gpu_free} \tab \cr
    \code{gpuvec_error_fallback} \tab a forbidden fallback \tab \code{bytes} \cr
    \code{gpuvec_error_unavailable} \tab no such GPU, or a missing library \tab \cr
    \code{gpuvec_error_fork} \tab use in a forked child \tab \cr
    \code{gpuvec_error_interrupted} \tab a handler resumed from an interrupt \tab \cr
    \code{gpuvec_error_compile} \tab a kernel did not compile \tab \code{log} \cr
    \code{gpuvec_error_gradient} \tab a derivative is unknown, or would be lost \tab \cr
    \code{gpuvec_error_device} \tab the driver or a library failed \tab \code{fatal}: restart R
  }
}
\examples{
# An ordinary R function.
power_iteration <- function(a, steps) {
  v <- rep(1, ncol(a))
  for (step in seq_len(steps)) v <- a \%*\% v / sqrt(sum(v^2))
  sqrt(sum(v^2))
}
a <- as_gpu(cov(mtcars))
gpu_accelerate(power_iteration)(a, 20)
gpu_compile(power_iteration)(a, 20)

x <- as_gpu(mtcars$wt)
with_gpu(coef(lm(mtcars$mpg ~ x)))

# Outside accelerated code, t.test() falls back.
t.test(x)$estimate
gpu_stats()$fallbacks
}
