\name{refit}
\alias{refit}
\alias{refit.bestsub}
\title{A Selected Model as an Ordinary Fit}
\description{
Fits a selected model by \code{\link{lm}}, \code{\link{glm}} or \code{\link[survival]{coxph}}, without any penalty, on
the rows that the selection used.
}
\usage{
refit(object, ...)
\method{refit}{bestsub}(object, k = NULL, lambda = NULL, ...)
}
\arguments{
\item{object}{A result of \code{\link{bestsub}}.}
\item{k, lambda}{The size or penalty of a model other than the chosen one.}
\item{\dots}{Further arguments of the fitting function.}
}
\details{
The formula is in the user's own variables, so \code{update} and \code{predict} work as usual. Where no such formula
gives the model, its variables are the columns of the model matrix. That is so for a matrix, a part of a factor, an
interaction whose coding rests on a dropped term, \code{counts} and \code{positive}.

\code{lm} and \code{glm} know neither \code{cluster} nor \code{firth}; the fit's own \code{summary} and \code{vcov} do.
}
\value{An object of class \code{"lm"}, \code{"glm"} or \code{"coxph"}.}
\examples{
fit <- bestsub(mpg ~ ., mtcars, k = 1:5)
anova(refit(fit, k = 1), refit(fit, k = 2))
}
