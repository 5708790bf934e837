\name{gpuvec-package}
\alias{gpuvec-package}
\alias{gpuvec}
\alias{gpuvec-class}
\docType{package}
\title{GPU vectors whose memory looks after itself}
\description{
  \code{\link{as_gpu}} puts a vector, matrix or array on the device. The result is still an R
  vector: \link[=gpuvec-operations]{many functions} run on the device with base R's rules, and any
  other function gets a copy on the host. Device memory is released when R collects the object, and
  gpuvec runs the collector before the device fills; see \code{\link{gpu_memory}}. \code{\link{gpu_accelerate}}
  keeps unchanged code on the device, other packages' too.
}
\section{Fallbacks}{
  A \emph{fallback} is a copy to the host that you did not ask for. \code{\link{gpu_stats}} counts
  them, and \code{options(gpuvec.fallback)} governs them:
  \describe{
    \item{\code{"allow"}}{The default.}
    \item{\code{"warn"}}{A warning of class \code{gpuvec_warning_fallback}. If R was reading one
      element at a time, it comes at the next call of gpuvec.}
    \item{\code{"error"}}{An error of class \code{gpuvec_error_fallback}.}
  }
  The message names your call, and what would keep the work on the device. Where R's own code reads an
  array, the copy is kept, so that counts once for each array.

  These are no fallbacks in your own code: \code{as.vector}, \code{as.numeric}, \code{as.integer},
  \code{as.logical}, \code{as.complex}, \code{format}, \code{head}, \code{tail}, and reading one element,
  as in \code{x[[i]]}. That includes handing one to a function, as in \code{lapply(list, as.vector)}. In
  the code of any package, R's own too, each is a fallback: for \code{matrix(x, 2)}, use
  \code{\link{gpu_matrix}} or \code{\link{with_gpu}}. \code{as_host}, \code{print}, \code{str}, saving, and reading a gpuvec of
  one element are never fallbacks.

  Saving in the old \code{version = 2} format is a fallback, and stores a float as a double.

  A fallback after \code{attr<-} or \code{structure} leaves the array on the host, since R does not
  say whether it reads or writes. Each later operation uploads it again, until
  \code{x <- as_gpu(x)}. A float stays a float unless R writes a value that a float cannot hold.
}
\section{Where a gpuvec is not a plain vector}{
  \code{\link{as_host}} is the cure for each of these.
  \itemize{
    \item Code that looks at the class sees \code{"gpuvec"}: \code{identical}, \code{all.equal} with a
      plain target, S4 methods, and \code{is.vector}. \link{gpuvec-packages} says more of other packages.
    \item The class also lists the type and \code{"matrix"}, so that methods for those are reached. R
      copies a class without telling gpuvec, so it can be out of date, and another package may then pick
      the wrong method. That happens after \code{attr(x, "dim") <-} or \code{base::drop}; after a
      package's own code sets the \code{mode}, or the \code{storage.mode} of 64 or more values; where
      code copies the attributes to values of another type; and where R converts an array that
      \code{structure} or \code{attr<-} has changed, or that is on the host. \code{as_gpu(x)} puts it
      right.
    \item \code{c}, \code{sum}, \code{max} and their kin dispatch on their first argument, so
      \code{max(0, x)} falls back.
    \item Before R 4.3, an operator between a gpuvec and a class with operators of its own, such as
      a time series, date, factor or data frame, warns of \dQuote{Incompatible methods} and uses
      neither, so the answer may be wrong.
    \item Base functions copy attributes, so their result may have the class and yet be on the host.
      It works like any other gpuvec, and is uploaded when it is used.
    \item A saved gpuvec can be read with or without a GPU, but not without this package: R then
      gives a warning and an empty vector. Share \code{as_host(x)}.
  }
}
\section{What attaching changes for plain objects}{
  A call with no gpuvec in it runs the function that gpuvec \link[=gpuvec-packages]{masks}, as it would
  have. But the mask has to look at the operands first, and it is another object. So:
  \itemize{
    \item An error in evaluating an operand comes from the masked call, not from a function inside it.
    \item If another package's function uses an operand only in some cases, or after other arguments,
      the operand is now evaluated first. For one that it only quotes or ignores, the variables are looked
      up, and the operand is evaluated if one of them is a gpuvec.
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
x <- as_gpu(runif(1e4))
for (i in 1:100) x <- x + 0.01 * sin(x)
sum((x - mean(x))^2)

# t.test() has no method, so it falls back.
t.test(x)$estimate
gpu_stats()$fallbacks
}
