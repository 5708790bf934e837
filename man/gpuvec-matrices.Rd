\name{gpuvec-matrices}
\alias{gpuvec-matrices}
\alias{gpuvec_qr-class}
\alias{\%x\%}
\alias{solve,gpuvec,ANY-method}
\alias{solve,ANY,gpuvec-method}
\alias{solve,gpuvec,gpuvec-method}
\alias{backsolve,gpuvec,ANY-method}
\alias{backsolve,ANY,gpuvec-method}
\alias{backsolve,gpuvec,gpuvec-method}
\alias{forwardsolve,gpuvec,ANY-method}
\alias{forwardsolve,ANY,gpuvec-method}
\alias{forwardsolve,gpuvec,gpuvec-method}
\alias{kronecker,gpuvec,ANY-method}
\alias{kronecker,ANY,gpuvec-method}
\alias{kronecker,gpuvec,gpuvec-method}
\alias{qr.solve,gpuvec,ANY-method}
\alias{qr.solve,ANY,gpuvec-method}
\alias{qr.solve,gpuvec,gpuvec-method}
\alias{cov,gpuvec,ANY-method}
\alias{cov,ANY,gpuvec-method}
\alias{cov,gpuvec,gpuvec-method}
\alias{cor,gpuvec,ANY-method}
\alias{cor,ANY,gpuvec-method}
\alias{cor,gpuvec,gpuvec-method}
\alias{qr.qy,gpuvec_qr,ANY-method}
\alias{qr.qy,ANY,gpuvec-method}
\alias{qr.qy,gpuvec_qr,gpuvec-method}
\alias{qr.qty,gpuvec_qr,ANY-method}
\alias{qr.qty,ANY,gpuvec-method}
\alias{qr.qty,gpuvec_qr,gpuvec-method}
\alias{qr.coef,gpuvec_qr,ANY-method}
\alias{qr.coef,ANY,gpuvec-method}
\alias{qr.coef,gpuvec_qr,gpuvec-method}
\alias{qr.fitted,gpuvec_qr,ANY-method}
\alias{qr.fitted,ANY,gpuvec-method}
\alias{qr.fitted,gpuvec_qr,gpuvec-method}
\alias{qr.resid,gpuvec_qr,ANY-method}
\alias{qr.resid,ANY,gpuvec-method}
\alias{qr.resid,gpuvec_qr,gpuvec-method}
\alias{mahalanobis,gpuvec,ANY,ANY-method}
\alias{mahalanobis,ANY,ANY,gpuvec-method}
\alias{mahalanobis,gpuvec,ANY,gpuvec-method}
\alias{chol2inv,gpuvec-method}
\alias{cov2cor,gpuvec-method}
\alias{dist,gpuvec-method}
\alias{eigen,gpuvec-method}
\alias{svd,gpuvec-method}
\alias{qr.Q,gpuvec_qr-method}
\alias{qr.R,gpuvec_qr-method}
\alias{qr.solve,gpuvec_qr,ANY-method}
\alias{backsolve,ANY,ANY-method}
\alias{norm,ANY,missing-method}
\alias{norm,gpuvec,ANY-method}
\alias{norm,gpuvec,character-method}
\alias{norm,gpuvec,missing-method}
\alias{rcond,ANY,missing-method}
\alias{rcond,gpuvec,ANY-method}
\alias{rcond,gpuvec,character-method}
\alias{rcond,gpuvec,missing-method}
\title{Linear algebra and multivariate statistics}
\description{
  What to know about \link[=gpuvec-operations]{the matrix functions that run on the device}. They
  take base R's arguments, and never change an input. A GPU uses cuBLAS and cuSOLVER, and the CPU
  uses R's own BLAS and LAPACK.
}
\section{Types}{
  Floats give floats, and integers and logicals give doubles. A float beside a double, a plain
  vector included, gives a double. A GPU factorises floats in single precision.

  For a matrix of floats, the default \code{tol} is \code{2^-23} in \code{solve}, and \code{1e-5} in
  \code{qr} and \code{qr.solve}. \code{eigen} takes it as symmetric if it is so to a float's
  precision; \code{isSymmetric} keeps R's default.

  Products of floats keep all their bits. With \code{options(gpuvec.tf32 = TRUE)}, a GPU may round
  the operands of \code{\%*\%}, \code{crossprod}, \code{tcrossprod} and
  \code{\link{gpu_batch_matmul}} to about three digits, to use its tensor cores.
}
\section{Results}{
  \code{det}, \code{determinant}, \code{norm}, \code{rcond}, \code{isSymmetric} and the covariance
  or correlation of two vectors give plain R values. So do the fields of \code{qr} other than
  \code{qr}, and those of \code{prcomp} other than \code{x}. All else is a gpuvec.
  \code{\link{as_host}} leaves a list as it is, so convert its fields.

  \describe{
    \item{\code{t}}{Costs nothing in a product: \code{t(a) \%*\% b} reads \code{a} itself.}
    \item{\code{solve}}{Estimates the condition number as R does. \code{tol = 0} skips that. A
      matrix that is not finite is singular, whatever \code{tol} is.}
    \item{\code{det}}{Is missing if any element is.}
    \item{\code{qr}}{Has the layout, the rank and the pivots of R's default, so any code can read
      it. The class is \code{c("gpuvec_qr", "qr")}.}
    \item{\code{svd}, \code{eigen}, \code{prcomp}}{The sign of each vector may differ from R's, as it
      does between builds of R.}
    \item{\code{dist}}{Works from differences, in doubles, so close points far from the origin keep
      their digits. \code{as.matrix} of the result stays on the device.}
  }
}
\section{Errors}{
  They have R's messages. One about a matrix that is singular or not positive definite has the class
  \code{gpuvec_singular}, beside \code{gpuvec_error_argument}. Rounding decides whether a singular
  matrix is called \dQuote{exactly} or \dQuote{computationally} so.
}
\seealso{\code{\link{gpu_lm_fit}}, \code{\link{gpu_batch_solve}}, \link{gpuvec-complex}}
\examples{
x <- as_gpu(as.matrix(mtcars))
s <- cov(x)
r <- chol(s)
max(abs(t(r) \%*\% r - s))
head(mahalanobis(x, colMeans(x), s))

qr.coef(qr(cbind(1, x[, c("wt", "hp")])), x[, "mpg"])
summary(prcomp(x, scale. = TRUE, rank. = 2))

tryCatch(solve(as_gpu(matrix(1, 2, 2))), gpuvec_singular = conditionMessage)
}
