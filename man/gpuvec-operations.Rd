\name{gpuvec-operations}
\alias{gpuvec-operations}
\alias{Ops.gpuvec}
\alias{Math.gpuvec}
\alias{Summary.gpuvec}
\alias{print.gpuvec}
\alias{\%*\%}
\alias{crossprod,ANY,gpuvec-method}
\alias{crossprod,gpuvec,ANY-method}
\alias{crossprod,gpuvec,gpuvec-method}
\alias{tcrossprod,ANY,gpuvec-method}
\alias{tcrossprod,gpuvec,ANY-method}
\alias{tcrossprod,gpuvec,gpuvec-method}
\alias{var,ANY,gpuvec-method}
\alias{var,gpuvec,ANY-method}
\alias{var,gpuvec,gpuvec-method}
\alias{sd,gpuvec-method}
\alias{drop,gpuvec-method}
\alias{coerce,gpuvec,matrix-method}
\alias{coerce,gpuvec,array-method}
\alias{coerce,gpuvec,integer-method}
\alias{coerce,gpuvec,numeric-method}
\alias{coerce,gpuvec,logical-method}
\title{Functions that run on the device}
\description{
  These follow base R in types, recycling, attributes, \code{NA} against \code{NaN} and empty input.
  Operators and products take host and device operands in either order. Other functions, and other
  arguments, are \link[=gpuvec-package]{fallbacks}.
}
\section{Elementwise}{
  These only build an expression. A chain of them runs as one kernel when its values are needed,
  together with the summary that ends it. They are listed by their rule for types: \emph{arithmetic}
  keeps integers, \emph{real} gives doubles or floats, and the others give logicals.

  \describe{
    \item{arithmetic}{\code{+}, \code{-}, \code{*}, \code{\%\%}, \code{\%/\%}, \code{abs}}
    \item{real}{\code{/}, \code{^}, \code{sign}, \code{floor}, \code{ceiling}, \code{trunc},
      \code{round}, \code{signif}, \code{sqrt}, \code{exp}, \code{expm1}, \code{log}, \code{log2},
      \code{log10}, \code{log1p}, \code{cos}, \code{sin}, \code{tan}, \code{cospi}, \code{sinpi},
      \code{tanpi}, \code{acos}, \code{asin}, \code{atan}, \code{cosh}, \code{sinh}, \code{tanh},
      \code{acosh}, \code{asinh}, \code{atanh}, \code{gamma}, \code{lgamma}, \code{digamma},
      \code{trigamma}}
    \item{comparison}{\code{==}, \code{!=}, \code{<}, \code{<=}, \code{>}, \code{>=}}
    \item{logic}{\code{&}, \code{|}, \code{!}}
    \item{predicate}{\code{is.na}, \code{is.nan}, \code{is.finite}, \code{is.infinite}}
  }
}
\section{Summaries}{
  \code{sum}, \code{prod}, \code{min}, \code{max}, \code{range}, \code{any}, \code{all},
  \code{anyNA}, \code{mean}, \code{sd}, and \code{var} of one vector or (without \code{na.rm}) of
  two. Each gives a plain R value. Sums and products of floats and doubles are accumulated in twice
  the precision of a double, in a fixed order.
}
\section{Matrices}{
  \code{t}, \code{\%*\%}, \code{crossprod}, \code{tcrossprod}, \code{as.matrix} and \code{drop}.
  Setting names, dimensions and other attributes moves no data. Before R 4.3 the package masks
  \code{\%*\%}; plain objects get base R's function.
}
\section{Showing}{
  \code{head} and \code{tail} give plain R objects. \code{print(x, n = 100)} shows a leading block of
  at most \code{n} values, and \code{str} the first five. They fetch only those. \code{format} gives
  a string for every element, so it fetches them all.
}
\section{Differences from base R}{
  \itemize{
    \item Warnings about shapes come at once. Warnings about values (\dQuote{NaNs produced}, integer
      overflow) are not raised, since they would surface at some later line; the values are R's.
    \item Where \code{NA} meets \code{NaN}, R leaves the result to the platform. Here an operator
      gives its first operand, and a summary or matrix product gives \code{NA}.
    \item On a GPU, transcendental functions may differ in the last few bits, and so may matrix
      products. Whole powers, and logarithms of powers of 2 and 10, are exact.
    \item gpuvec is the more accurate in \code{\%\%} of very large quotients, in sums that cancel, in
      products beyond \code{1e4932}, in the gamma family far below zero and next to it, and in
      \code{signif} at the ends of the range.
    \item A vector must conform even to an empty matrix in a product.
  }
}
\examples{
x <- as_gpu(c(1, NA, 3))
x * 2 > 3
sum(sqrt(x), na.rm = TRUE)

m <- as_gpu(matrix(1:6, 3))
m \%*\% c(1, 2)
crossprod(m)
}
