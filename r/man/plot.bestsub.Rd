\name{plot.bestsub}
\alias{plot.bestsub}
\alias{plot.bestsub_stability}
\alias{plot.bestsub_validation}
\alias{plot.bestsub_comparison}
\alias{plot.bestsub_simulated}
\title{Plot a Result}
\description{
Figures in base graphics. A dotted line marks a fit's chosen model. Bars reach one standard error either side of a
cross-validated score, and two either side of a frequency, mean or estimate. Simulated data show each
predictor's correlation with the response.
}
\usage{
\method{plot}{bestsub}(x, which = c("score", "terms", "coefficients"), ...)
\method{plot}{bestsub_stability}(x, which = c("frequencies", "coefficients"), most = 30, ...)
\method{plot}{bestsub_validation}(x, measure = x$measure, ...)
\method{plot}{bestsub_comparison}(x, measure = "f1", ...)
\method{plot}{bestsub_simulated}(x, ...)
}
\arguments{
\item{x}{A result of this package.}
\item{which}{For a fit: the rule's score along the path, the terms of each model, or the coefficients. For stability:
the inclusion frequencies, with the selected terms filled, or the estimates' medians and 95\% ranges.}
\item{most}{How many of the most frequent terms to show.}
\item{measure}{A measure in \code{x$summary}, such as \code{"auc"} or \code{"precision"}.}
\item{\dots}{Graphical arguments, such as \code{main} and \code{xlab}.}
}
\value{\code{x}, invisibly.}
\examples{
fit <- bestsub(mpg ~ ., mtcars, k = 1:8)
plot(fit)
plot(fit, "terms")
}
\keyword{hplot}
