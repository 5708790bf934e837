\name{gpu_gradient}
\alias{gpu_gradient}
\alias{print.gpuvec_gradient}
\title{The gradient of an R function}
\description{
  Makes a function that gives the derivatives of \code{f} in its first argument, by reverse-mode
  automatic differentiation. The cost is a small multiple of that of \code{f}, however many
  parameters there are.
}
\usage{
gpu_gradient(f, value = FALSE)
}
\arguments{
  \item{f}{A function that gives one number. Its first argument is a real vector, an array, or a
    nested list of them, on the device or plain.}
  \item{value}{Whether to give the value of \code{f} too.}
}
\value{
  A function with the arguments of \code{f}. It gives the gradient in the shape of the first
  argument, with its names, or with \code{value = TRUE} a list of \code{value} and \code{gradient}.
  A plain parameter has a plain gradient, and a gpuvec has a gpuvec of its own type.
}
\details{
  \code{f} runs as under \code{\link{gpu_accelerate}}, so it may call other R functions, and use
  loops and \code{if}. Sums and single elements stay on the device meanwhile. A comparison of them
  can be read as usual, and the gradient is that of the branch that is taken.

  In a loop, use \code{\link{gpu_compile}(gpu_gradient(f))}, which spares R's time on the rules.
  The result can be differentiated again. For a Hessian, \code{\link{gpu_objective}} is quicker.
}
\section{What has a derivative}{
  \describe{
    \item{Elementwise}{The operators, the \code{Math} group, \code{atan2}, \code{beta},
      \code{lbeta}, \code{choose} and \code{lchoose} in \code{n}, \code{ifelse}, \code{pmin},
      \code{pmax}, complex arithmetic, and \code{\link{gpu_function}}s, with their branches and
      loops.}
    \item{Distributions}{Densities, probabilities and quantiles, in each argument that is not a
      count. For the probabilities and quantiles of the gamma, chi-squared, beta, t, F and negative
      binomial distributions, the derivative in a shape is a difference of high order, with about
      twelve digits.}
    \item{Draws}{Uniform, normal, log-normal, exponential, Weibull and Cauchy draws in their
      parameters, and gamma draws in their scale. The underlying random numbers are held fixed.}
    \item{Summaries}{Sums, products, means, variances, extremes, medians and quantiles, of whole
      arrays, margins and groups; the four cumulative functions; \code{cov}, \code{cor},
      \code{scale}, \code{dist}, \code{mahalanobis}, \code{prcomp}, \code{approx} and
      \code{filter}.}
    \item{Rearranging}{Subscripts, assignment, binding, repeating, transposing and sorting. The
      derivatives of an element that is used several times add up.}
    \item{Matrices}{Products, \code{solve}, \code{chol}, \code{chol2inv}, \code{backsolve},
      \code{forwardsolve}, \code{det}, \code{determinant}, \code{norm}, symmetric \code{eigen},
      \code{svd} without extra vectors, \code{qr} of independent columns with its kin, the batched products and systems, \code{fft} and
      \code{mvfft}.}
  }
  Rounding, ranks and comparisons have the derivative zero. Anything else that uses a value which
  depends on the parameters is an error of class \code{gpuvec_error_gradient} that names the call.
  That includes the model fits, \code{acf}, \code{\link{gpu_kernel}}s, compiled code, printing, and
  any function that would fall back to the host.
}
\section{Where there is no derivative}{
  A branch of \code{ifelse} that is not taken, and an element that is dropped by a subscript or by
  \code{na.rm}, add nothing to the gradient, even if they are \code{NaN}. For that, zero times any
  derivative is zero.

  \code{abs} has the derivative 0 at 0. Elements that tie for \code{max} or \code{min} share its
  derivative; in \code{pmax} and \code{pmin} the first argument gets it.

  \code{chol} reads only the upper triangle of its argument, and \code{eigen(symmetric = TRUE)} only
  the lower. So that triangle gets all of the derivative.
}
\seealso{\code{\link{gpu_objective}}}
\examples{
x <- as_gpu(cbind(1, c(-1, 0, 1, 2)))
y <- as_gpu(c(0, 1, 0, 1))
loss <- function(beta, penalty = 0) {
  -sum(dbinom(y, 1, plogis(x \%*\% beta), log = TRUE)) + penalty * sum(beta^2)
}
gpu_gradient(loss)(c(a = 0, b = 0.5))
gpu_gradient(loss, value = TRUE)(c(0, 0.5), penalty = 1)

# A second derivative.
gpu_gradient(gpu_gradient(function(x) x^3))(2)
}
