\name{stability}
\alias{stability}
\title{How Stable a Selection Is}
\description{
Repeats a fit's whole procedure, its tuning included, on resamples of the rows. By default 1,000 half-samples give the
inclusion frequencies, and 1,000 bootstrap samples the bias and variance.
}
\usage{
stability(fit, resamples = NULL, ..., seed = NULL, threads = NULL,
          progress = NULL)
}
\arguments{
\item{fit}{A result of \code{\link{bestsub}}.}
\item{resamples}{The number of resamples of each kind.}
\item{\dots}{\code{scheme} (\code{"wallisch"}, \code{"bootstrap"} or \code{"subsample"}); \code{fraction}, the share of
the rows in a subsample; \code{stratified}, to keep the share of events; \code{uncentred_shrinkage};
\code{bootstrap_rows} and \code{subsample_rows}, files with the comma-separated rows of a resample on each line. Also
any option of the method or rule, in place of the fit's.}
\item{seed, threads, progress}{As for \code{\link{bestsub}}. With \code{seed = fit$seed}, cross-validation on the whole
data uses the fit's own folds.}
}
\value{
A list of data frames, with \link[=write_report]{methods and a report}:
\item{coefficients}{Estimates, inclusion frequency, relative conditional bias (\code{rcb}), root mean squared difference
ratio (\code{rmsdr}), percentiles and shrinkage factors.}
\item{terms, models, pairs}{How often each term, model and pair of terms was selected.}
}
\references{
Wallisch C, Dunkler D, Rauch G, de Bin R, Heinze G (2021). Selection of variables for multivariable models:
opportunities and limitations in quantifying model stability by resampling. \emph{Statistics in Medicine} 40, 369--381.
}
\examples{
set.seed(1)
result <- stability(bestsub(Fertility ~ ., swiss, method = "backward"), 200)
result$terms
plot(result)
}
