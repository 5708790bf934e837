\name{gpu_accelerate}
\alias{gpu_accelerate}
\alias{with_gpu}
\title{Run unchanged R code on the device}
\description{
  Give a function gpuvecs, and it keeps them on the device, as does the R code of every package that it
  calls. No code has to be rewritten, and no namespace is changed.
}
\usage{
gpu_accelerate(f)

with_gpu(expr)
}
\arguments{
  \item{f}{A function, your own or a package's.}
  \item{expr}{Code to run. It reads and assigns the caller's variables.}
}
\value{
  \code{gpu_accelerate} gives a function with the arguments of \code{f}. \code{with_gpu} gives the value of
  \code{expr}. Results may hold gpuvecs; \code{\link{as_host}} fetches one.
}
\details{
  Upload the large inputs with \code{\link{as_gpu}}. Work on plain data stays on the host until it meets a
  gpuvec. Accelerated code sees all of \link{gpuvec-operations}, through \code{::} and S3 methods too,
  whether or not gpuvec is attached. It also has these:
  \describe{
    \item{Any argument}{\code{c}, \code{sum}, \code{prod}, \code{min}, \code{max}, \code{range}, \code{any},
      \code{all} and \code{rep} stay on the device if any argument is there. So does \code{x[i]} for a plain
      \code{x}. \code{x[i] <- value} moves a plain \code{x} there. Operators between a gpuvec and a factor,
      date or time series are right in every version of R, by a fallback.}
    \item{Making and converting}{\code{matrix}, \code{array}, \code{unlist}, \code{sapply}, \code{vapply},
      \code{mapply}, \code{replicate}, \code{as.vector}, \code{as.numeric}, \code{as.integer},
      \code{as.logical}, \code{row}, \code{col}, \code{upper.tri} and \code{lower.tri} give gpuvecs for gpuvecs.
      So do \code{head} and \code{tail}, for results of over 4,096 elements.}
    \item{Models}{\code{model.frame}, \code{model.matrix}, \code{lm} and \code{glm} run on the device if a
      variable is there. \code{glm.fit} is \code{\link{gpu_glm_fit}}.}
    \item{Constants and sequences}{From 8,192 elements, \code{numeric}, \code{rep}, \code{matrix} and
      \code{array} of one value, \code{seq} of doubles, \code{diag(n)} and \code{a * diag(n)} give plain vectors that
      take no memory until R needs it. Like \code{a:b}, they need no upload.}
    \item{One upload}{A plain operand of 128 KiB or more is uploaded once, until it changes or the outermost
      accelerated call returns. Up to 16 are kept, in a quarter of the device. To share them between the
      calls of an objective, accelerate the call of \code{optim}.}
    \item{Tests}{\code{is.vector}, \code{is.object}, \code{class}, \code{inherits}, \code{attributes}, \code{identical} and
      \code{all.equal} answer as for the plain value. \code{\link{is_gpu}} tells the two apart.}
    \item{Random numbers}{R's own functions draw on the host, so a seeded script gives the same numbers.
      So do random ties in \code{rank} and \code{max.col}.}
  }
  \code{\link{gpu_profile}} names each call that left the device, and the function that it was in.
}
\section{Limits}{
  \itemize{
    \item Compiled code gets a host copy. These run as they would without the wrapper: S4 methods, most methods for
      primitives such as \code{[}, a function that is taken from a list and called at once, and a function of R's
      whose name is also that of a variable.
    \item Subscripts of plain vectors are not accelerated inside the arguments of a function that could deparse them, as in
      \code{mean(plain[i])}, unless they are in braces. The result is right, by a fallback. So is that of arithmetic or
      \code{cor} on a whole data frame, and of \code{poly}.
    \item An operation on a gpuvec takes 5 to 20 microseconds however small it is, so a loop over small
      arrays is slower than in base R. A loop over plain scalars takes some microseconds more for each call in it.
      Keep such loops outside it.
    \item Functions are copies, so \code{identical} may tell one from its original, and \code{body} shows rewritten
      subscripts. A function or formula that an accelerated function makes refers to gpuvec, and is larger when saved.
    \item \code{with_gpu} runs its code in a child of the caller's environment, which functions and formulas keep. There,
      each variable that the code assigns exists from the start, and \code{UseMethod} fails.
    \item Signs of eigenvectors and singular vectors may differ from LAPACK's, and show in results such as those of
      \code{cmdscale} and \code{MASS::lda}.
  }
}
\examples{
ridge <- function(x, y, penalties) {
  sapply(penalties, function(penalty) solve(crossprod(x) + penalty * diag(ncol(x)), crossprod(x, y)))
}
x <- as_gpu(matrix(rnorm(3000), ncol = 3))
y <- as_gpu(rnorm(1000))
gpu_accelerate(ridge)(x, y, c(0, 10, 100))

with_gpu({
  fit <- lm(y ~ x)
  coef(fit)
})
}
