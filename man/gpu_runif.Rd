\name{gpu_runif}
\alias{gpu_runif}
\alias{gpu_rnorm}
\alias{gpu_rexp}
\alias{gpu_rgamma}
\alias{gpu_rbinom}
\alias{gpu_rpois}
\alias{gpu_sample}
\title{Random numbers on the device}
\description{
  Like their namesakes in R, and governed by \code{\link{set.seed}}, but not the same numbers.
}
\usage{
gpu_runif(n, min = 0, max = 1)
gpu_rnorm(n, mean = 0, sd = 1)
gpu_rexp(n, rate = 1)
gpu_rgamma(n, shape, rate = 1, scale = 1/rate)
gpu_rbinom(n, size, prob)
gpu_rpois(n, lambda)
gpu_sample(x, size, replace = FALSE, prob = NULL)
}
\arguments{
  \item{n}{The number of draws, or a vector of that length.}
  \item{min, max, mean, sd, rate, shape, scale, lambda}{Parameters, on the host or the device. They
    are recycled. One that is out of range gives \code{NaN}, or \code{NA} for counts, without a
    warning.}
  \item{size, prob}{For \code{gpu_rbinom}, parameters. For \code{gpu_sample}, the number of items
    and their weights.}
  \item{x, replace}{As in \code{\link{sample}}. \code{x} is numeric or logical.}
}
\details{
  Each call takes two uniforms from R's generator as a 64-bit key. An element is a function of that
  key and its position, by way of the generator Philox 4x32-10. So draws take no memory until they
  are evaluated, fuse into what reads them, and are the same each time they are read.

  Uniforms have 52 random bits, exclude 0 and 1, and are the same on every device and in every
  release. The other distributions may differ between devices in the last bits.
}
\value{
  A gpuvec. Counts are integers unless one is too large. Draws are floats if their parameters are.
}
\examples{
set.seed(1)
4 * mean(gpu_runif(1e6)^2 + gpu_runif(1e6)^2 < 1)

x <- gpu_rnorm(1e4, mean = 3)
mean(gpu_sample(x, replace = TRUE))

# Each has a mean of 2.
draws <- cbind(gpu_rexp(1e4, 0.5), gpu_rgamma(1e4, 2), gpu_rbinom(1e4, 8, 0.25), gpu_rpois(1e4, 2))
colMeans(draws)
}
