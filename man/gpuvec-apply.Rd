\name{gpuvec-apply}
\alias{gpuvec-apply}
\alias{apply}
\alias{tapply}
\alias{ave}
\title{Functions of rows, columns and groups}
\description{
  \code{apply}, \code{tapply}, \code{ave} and \link[=gpuvec-frames]{\code{aggregate}} run their function once
  for all the rows, columns or groups of a gpuvec, here called \emph{lines}. So the number of kernels does not depend on the number
  of lines. The function may be your own, if it is built from those below.

  With any other function, the call is a \link[=gpuvec-package]{fallback} and gives base R's answer. The
  attempt on the device cannot print, draw random numbers or change a variable, so no side effect
  happens twice.

  \link[=gpu_accelerate]{Accelerated} code does not fall back if the lines have 2,048 elements or more on
  average: it calls the function for each line, as a gpuvec, and \link[=gpuvec-loops]{replays} those calls
  of \code{apply} if it can. A \link[=gpu_compile]{compiled} function also makes one call for each line, for
  up to 1,024 lines of any length.

  For \code{tapply} and \code{ave}, it is enough that the groups are on the device.
}
\section{What the function may use}{
  \describe{
    \item{elementwise}{Operators, mathematical functions, distributions, \code{is.na} and the like,
      \code{ifelse}, \code{pmin}, \code{pmax}, \code{\%in\%} with a fixed table, \code{as.numeric},
      \code{as.integer}, \code{as.logical}, \code{as.vector}}
    \item{summaries}{\code{sum}, \code{prod}, \code{min}, \code{max}, \code{range}, \code{any},
      \code{all}, \code{anyNA}, \code{length}, \code{mean} (also trimmed), \code{var}, \code{sd},
      \code{cov}, \code{cor}, \code{median}, \code{mad}, \code{quantile}, \code{which.min},
      \code{which.max}}
    \item{whole lines}{The cumulative functions, \code{sort}, \code{order}, \code{rank}, \code{rev},
      \code{diff}, \code{scale}, \code{unique}, \code{duplicated}, \code{which}}
    \item{parts}{\code{[}, \code{[[} and \code{[<-} with one subscript, \code{head}, \code{tail},
      \code{c}, \code{rep}, \code{:}, \code{seq_len}, \code{seq_along}, \code{names<-},
      \code{unname}}
    \item{matrices}{\code{matrix}, \code{array}, \code{as.matrix}, \code{cbind}, \code{rbind}, \code{t},
      \code{aperm}, \code{drop}, \code{diag} and \code{dim} with their assignments, \code{upper.tri},
      \code{lower.tri}, \code{[} and \code{[<-} with two subscripts, \code{\%*\%}, \code{crossprod},
      \code{tcrossprod}, \code{solve}, and the sums and means of rows and columns. \code{var}, \code{cov},
      \code{cor}, \code{scale}, \code{diff}, \code{head}, \code{tail} and \code{unique} take only vectors.}
    \item{control}{Local variables, \code{if}, \code{&&}, \code{||}, \code{isTRUE}, \code{while},
      \code{repeat}, \code{return}, and \code{for}, \code{switch} and \code{sapply} on values that are
      the same for all lines}
    \item{from outside}{Plain vectors and matrices, gpuvecs, factors, lists, and other functions that use only
      what is listed here, such as \code{IQR}, \code{replace} and \code{weighted.mean}}
  }
  Where a condition is true for some lines and false for others, the two sets are run separately. A
  function that divides the lines into more than 16 sets falls back. So does one that raises an error or
  a warning. Where the function is itself one of the above, a warning that R would give for each line
  comes once.

  A function with matrices also falls back in these cases:
  \itemize{
    \item A matrix has other dimensions in some lines, as for groups of different sizes. In \code{m[i, j]} each
      line may have its own subscripts, if all choose equally many. In an assignment it may not.
    \item A matrix has over 2^20 elements, or those of all lines take over a sixteenth of
      \code{\link{gpu_limit}()}, or a product has over 2^24 terms in each line.
    \item It takes hundreds of small steps on few lines, which base R does faster.
  }
}
\section{Results}{
  Results are gpuvecs. Where a group has several results, \code{tapply} gives a list as in R. Its
  elements are plain if their length is fixed, as for \code{range}, and otherwise gpuvecs. \code{apply}
  falls back if its lines give results of different lengths.
}
\section{Speed}{
  Elementwise work, summaries and cumulative functions along rows or columns
  \link[=gpuvec-operations]{fuse}. Groups are sorted only for work that depends on their order.

  R waits for the device at each condition, and wherever a length, a type or an error depends on the
  values. For example \code{sort} counts the missing values, unless you give \code{na.last = TRUE}.
}
\examples{
m <- as_gpu(matrix(c(1, 4, 2, 8, NA, 7, 3, 3, 9), 3))
apply(m, 1, function(r) sum((r - median(r))^2))
apply(m, 2, function(r) replace(r, is.na(r), mean(r, na.rm = TRUE)))

# A bootstrap: all 500 regressions run at once.
design <- cbind(intercept = 1, speed = cars$speed)
samples <- as_gpu(replicate(500, sample(50, replace = TRUE)))
fits <- apply(samples, 2, function(i) {
  drop(solve(crossprod(design[i, ]), crossprod(design[i, ], cars$dist[i])))
})
apply(fits, 1, sd)

x <- as_gpu(c(2, 5, 1, 7, 4, 4))
group <- c("a", "b", "a", "b", "c", "a")
tapply(x, group, function(v) if (length(v) < 2) NA else max(abs(diff(v))))
ave(x, group, FUN = cumsum)
}
