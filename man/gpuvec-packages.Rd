\name{gpuvec-packages}
\alias{gpuvec-packages}
\alias{rle}
\alias{embed}
\alias{writeBin}
\alias{toeplitz}
\alias{stack}
\alias{PP.test}
\title{A gpuvec in other people's code}
\description{
  Models, optimisers, plots and other packages take a gpuvec as they would a plain vector
  or matrix, and give the same answers. They work on a host copy, which is a
  \link[=gpuvec-package]{fallback}. Where one refuses a gpuvec, pass it \code{\link{as_host}(x)}.
  That also converts a \link[=gpuvec-frames]{data frame with gpuvec columns}.
}
\section{Functions of the same name}{
  Attaching gpuvec masks functions such as \code{order}, \code{solve} and \code{sd}. A call with no
  gpuvec in it runs the function that gpuvec hid: the next on the search path at that moment, with its
  own arguments and methods. The mask adds a microsecond or two.

  A call with a gpuvec runs on the device, with R's meaning of the name and the hidden function's
  defaults. If it also has an argument or a class that only the hidden function knows, that function gets
  a host copy, which is a fallback.

  A package that is attached later hides gpuvec in turn. Where it does so with an S4 or S3 generic, as
  Matrix, spam, BiocGenerics and bit64 do, gpuvec adds methods to that generic. So it does for the one that
  \code{setMethod} makes from R's function. These see only the arguments on which the generic
  dispatches. Any other function gets a host copy, and \code{\link{gpu_sitrep}} names it. So does R's own
  function while a variable of its name lies behind gpuvec, as \code{dist} does if \code{attach(cars)} came
  first.

  \code{gpuvec::order} and \code{importFrom(gpuvec, order)} do not depend on the search path. They give plain
  objects to R's own function, or to the S4 generic that a loaded package has made from it.
}
\section{What is tested}{
  \tabular{ll}{
    base R \tab \code{lm}, \code{glm}, \code{nls}, \code{optim}, \code{kmeans}, tests, data frames,
      \code{write.csv}, \code{plot}, \code{hist} and other plots \cr
    Matrix \tab Operators, products, \code{solve}, subscripts, \code{Matrix} and \code{as} \cr
    spam, bit64, BiocGenerics \tab Every name that they share with gpuvec, attached in either order. The \code{table} of
      newer versions of bit64 is no generic, so it gets a host copy if it is in front. \cr
    RSpectra \tab \code{svds} and \code{eigs_sym}, which run on the device; see \code{\link{gpu_svds}} \cr
    MASS \tab Fits, discriminants, \code{ginv}, \code{mvrnorm} and plots \cr
    tibble, vctrs, ggplot2 \tab Columns, subscripts, combining and layers \cr
    data.table \tab Groups, joins, keys, changes by reference and \code{fwrite}
  }
  \code{rle}, \code{embed}, \code{toeplitz}, \code{writeBin}, \code{stack} and \code{PP.test} refuse any
  vector with a class, so gpuvec masks them to pass a host copy. \code{dotchart} warns of one.
}
\section{Limits}{
  \describe{
    \item{Matrix}{A result with one of its classes is on the host, unless an operand is a
      \link[=gpuvec-sparse]{sparse matrix on the device}, or accelerated code multiplies by a sparse one. Outside accelerated code, constructors that fill a slot
      directly may refuse a gpuvec or keep it, so give \pkg{Matrix}'s \code{Diagonal}, \code{sparseVector} and
      \code{sparseMatrix} a plain \code{x}. \code{as} converts to its virtual classes, \code{dgCMatrix} and \code{dgeMatrix}. gpuvec
      adds its methods once both packages are loaded, which takes about a second.}
    \item{vctrs}{Positions on the device can select, as in \code{tbl[order(x), ]}. A few functions, such
      as \code{vec_assign}, would take them for logicals, and that is an error.}
    \item{data.table}{Functions that compare classes refuse to mix a gpuvec with a plain vector:
      \code{rbindlist}, \code{fifelse}, \code{fcoalesce}, \code{fsetdiff}, \code{rollup}, \code{cube}
      and \code{merge(all = TRUE)}.}
    \item{Changes by reference}{A vector that C code overwrites, as \code{setorder} does after
      \code{setDT}, moves to the host with its new values. Arrays computed from it keep theirs, and so may
      another variable for it. Every write is seen, however long the code kept its pointer.
      To notice one cheaply, gpuvec makes the host copy of a vector over 128 KiB read-only once the device
      has used it several times, and handles the fault (\code{SIGSEGV}) of the first write. Through a
      pointer from before then, a system call such as \code{read} fails, and a thread that blocks the
      signal crashes. Taking the pointer again avoids both.}
  }
}
\examples{
x <- gpu_runif(100)
y <- 1 + 2 * x + gpu_rnorm(100)
coef(lm(y ~ x))
plot(x, y)

rle(x > 0.9)
embed(x[1:4], 2)
toeplitz(x[1:3])
writeBin(x[1:2], raw())
}
