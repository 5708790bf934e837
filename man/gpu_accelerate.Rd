\name{gpu_accelerate}
\alias{gpu_accelerate}
\alias{with_gpu}
\title{Run unchanged R code on the device}
\description{
  \code{gpu_accelerate} makes a version of a function that keeps gpuvecs on the device, as does the R
  code of every package that it calls. \code{with_gpu} does the same for a block of code. No code has to
  be rewritten, and no package is changed.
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
  Upload the large inputs with \code{\link{as_gpu}}. Work on plain data stays on the host until it meets
  a gpuvec. Every function in \link{gpuvec-operations} then runs on the device, also when it is called
  through \code{::} or from an S3 method, and whether or not gpuvec is attached. Accelerated code does
  more besides:
  \describe{
    \item{A gpuvec in any position}{\code{c}, \code{sum}, \code{prod}, \code{min}, \code{max},
      \code{range}, \code{any}, \code{all} and \code{rep} stay on the device if any argument is there.
      So does \code{x[i]} for a plain \code{x} and a gpuvec \code{i}, unless \code{x} is long and
      \code{i} selects under a sixteenth of it. \code{x[i] <- value} moves a plain \code{x} to the
      device if \code{i} or \code{value} is there. Operators between a gpuvec and a factor, date or time
      series are right in every version of R, by a fallback.}
    \item{Making and converting}{\code{matrix}, \code{array}, \code{unlist}, \code{sapply}, \code{vapply},
      \code{mapply}, \code{replicate}, \code{as.vector}, \code{as.numeric}, \code{as.integer},
      \code{as.logical}, \code{row}, \code{col}, \code{upper.tri} and \code{lower.tri} give gpuvecs for gpuvecs.
      So do \code{head} and \code{tail}, for results of over 4,096 elements.}
    \item{More functions}{These also run on the device: \code{complex}, \code{as.complex},
      \code{pmin.int}, \code{pmax.int}, \code{bitwAnd} and its kin, \code{.rowSums} and its kin,
      \code{.bincode}, \code{is.unsorted}, \code{sequence}, \code{complete.cases}, \code{xtabs},
      \code{hist}, \code{density}, and the functions that \code{approxfun}, \code{splinefun},
      \code{stepfun} and \code{ecdf} make from plain points. So do \code{rowsum} of a plain vector
      with groups on the device, and \code{split} if the groups are long.}
    \item{Factors}{\code{factor} and \code{as.factor} of a gpuvec give an ordinary factor whose codes stay
      on the device, where it serves as groups or as a subscript. Any other use is a fallback.}
    \item{Arrays shaped like your data}{\code{matrix}, \code{array}, \code{rep} and \code{outer} of short
      plain vectors give a gpuvec if the result has at least 16,384 elements, and shares its length or an
      extent of 32 or more with a gpuvec that a running function holds. An example is
      \code{matrix(v, nrow(x), length(v), byrow = TRUE)}. From 262,144 elements, any gpuvec of 16,384
      elements will do. This does not apply to a package's code. Such an array is a gpuvec like any other:
      work on it gives no warning of NaNs or of integer overflow, and an S4 slot needs \code{as_host} of it.}
    \item{Long loops}{The device \link[=gpuvec-loops]{replays} most of their iterations without R.}
    \item{Models}{\code{model.frame}, \code{model.matrix}, \code{lm} and \code{glm} run on the device if a
      variable is there. \code{glm.fit} is \code{\link{gpu_glm_fit}}.}
    \item{Constants and sequences}{From 8,192 elements, \code{numeric}, \code{rep}, \code{matrix} and
      \code{array} of one value, \code{seq} of doubles, \code{diag(n)} and \code{a * diag(n)} give plain vectors that
      take no memory until R needs it. Like \code{a:b} and \code{rev(a:b)}, they need no upload.}
    \item{Reused uploads}{A plain operand or subscript of 128 KiB or more is uploaded once, and reused until it
      changes or the outermost accelerated call returns. Up to 16 such uploads are kept, in at most a
      quarter of the device. To reuse them across the calls of an objective function, accelerate the
      call of \code{optim} itself.}
    \item{Tests of class}{\code{is.vector}, \code{is.object}, \code{class}, \code{inherits},
      \code{attributes}, \code{identical} and \code{all.equal} answer as for the plain value.
      \code{\link{is_gpu}} tells the two apart.}
    \item{Random numbers}{R's own functions draw on the host, so a seeded script gives the same numbers.
      So do random ties in \code{rank} and \code{max.col}.}
  }
  \code{\link{gpu_profile}} names each call that left the device, and the function that it was in.
}
\section{Limits}{
  \itemize{
    \item C, C++ and Fortran code gets a host copy, which is a \link[=gpuvec-package]{fallback}.
    \item Some R code is not accelerated, and runs as it would without the wrapper:
      \itemize{
        \item S4 methods, and most S3 methods for primitives such as \code{[};
        \item a function that was made outside accelerated code and is taken from a list, as in
          \code{family$linkinv(eta)}. Pass it as an argument, or give it to \code{gpu_accelerate}.
      }
    \item A plain vector with a gpuvec as its subscript falls back if it is written as the argument of a
      function that could deparse it, as in \code{table(plain[i])}, or in a package's code. Braces avoid
      that: \code{table(\{plain[i]\})}.
    \item Arithmetic or \code{cor} on a whole data frame falls back, and so does \code{poly} in a model
      formula.
    \item An operation on a gpuvec takes some microseconds however small it is, so a loop over small
      arrays is slower than in base R unless it is \link[=gpuvec-loops]{replayed}. A loop that
      calls functions such as \code{max} or \code{c} on plain scalars is also slower when accelerated,
      so keep it outside the wrapper.
    \item Accelerated functions are copies, so \code{identical} may tell one from its original, and
      \code{body} shows rewritten subscripts and loops. A function or formula that an accelerated function makes
      refers to gpuvec, and is larger when saved.
    \item \code{with_gpu} runs its code in a child of the caller's environment, and functions and
      formulas made there keep that environment. In it, each variable that the code assigns exists from
      the start, and \code{UseMethod} fails.
    \item \code{ifelse} may evaluate both branches if they are only arithmetic and R's common elementwise
      functions, such as \code{exp} and \code{pmax}, on variables. If every test is then \code{NA},
      the result has the type of the branches, where R's would be logical.
    \item Signs of eigenvectors and singular vectors may differ from LAPACK's, and show in results such as those of
      \code{cmdscale} and \code{MASS::lda}.
  }
}
\examples{
ridge <- function(x, y, penalties) {
  fit <- function(penalty) solve(crossprod(x) + penalty * diag(ncol(x)), crossprod(x, y))
  sapply(penalties, fit)
}
x <- as_gpu(matrix(rnorm(3000), ncol = 3))
y <- as_gpu(rnorm(1000))
gpu_accelerate(ridge)(x, y, c(0, 10, 100))

with_gpu({
  fit <- lm(y ~ x)
  coef(fit)
})
}
