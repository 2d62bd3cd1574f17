\name{validate}
\alias{validate}
\title{How Well a Selection Predicts}
\description{
Estimates how well a fit's procedure, and any others, predict new rows. Selection and tuning are repeated in every
fold or resample.
}
\usage{
validate(fit, methods = NULL, rules = NULL, ..., test = NULL, seed = NULL,
         threads = NULL, progress = NULL)
}
\arguments{
\item{fit}{A result of \code{\link{bestsub}}, which gives the data and the options.}
\item{methods}{The methods, as for \code{\link{compare}}, your own functions among them. By default, the fit's.}
\item{rules}{The rules. By default the fit's own for its method alone, and otherwise each method's usual one.}
\item{\dots}{\code{scheme}: \code{"cv"}, with \code{folds} and \code{repeats}, or \code{"bootstrap"}, which corrects for
optimism, with \code{resamples}. Also any option of the methods and rules.}
\item{test}{Other data to score on in place of resampling: a data frame, or \code{list(x, y)} if a matrix was fitted.}
\item{seed, threads, progress}{As for \code{\link{bestsub}}.}
}
\details{
Splines, \code{poly}, \code{scale} and whatever else has a method for \code{\link{makepredictcall}} are learnt afresh in
each training set. A term such as \code{I(x > median(x))}, which R cannot repeat on new rows, gets a warning.
}
\value{
A list with \link[=write_report]{methods and a report}. Its data frame \code{summary} has a row for each method, rule
and measure, with the \code{apparent} value, the honest \code{estimate}, and the \code{difference} from the first method.
}
\examples{
set.seed(1)
result <- validate(bestsub(Fertility ~ ., swiss), c("bss", "lasso"), repeats = 2)
result
plot(result)
}
