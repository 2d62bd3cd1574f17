\name{predict.bestsub}
\alias{predict.bestsub}
\alias{coef.bestsub}
\alias{vcov.bestsub}
\alias{confint.bestsub}
\alias{fitted.bestsub}
\alias{residuals.bestsub}
\alias{formula.bestsub}
\alias{logLik.bestsub}
\alias{nobs.bestsub}
\alias{print.bestsub}
\alias{summary.bestsub}
\alias{print.summary.bestsub}
\alias{as.data.frame.bestsub}
\alias{tidy.bestsub}
\alias{glance.bestsub}
\title{Use a Fit}
\description{
Each method speaks of the chosen model, unless \code{k} or \code{lambda} picks another. Standard errors, intervals and
p-values ignore the selection, and so are too small; \code{\link{stability}} shows by how much.
}
\usage{
\method{predict}{bestsub}(object, newdata = NULL, k = NULL, lambda = NULL,
        type = c("link", "response"), ..., offset = NULL, strata = NULL)
\method{coef}{bestsub}(object, k = NULL, lambda = NULL, complete = TRUE, ...)
\method{vcov}{bestsub}(object, k = NULL, complete = TRUE, ...)
\method{confint}{bestsub}(object, parm, level = 0.95, k = NULL, ...)
\method{fitted}{bestsub}(object, ...)
\method{residuals}{bestsub}(object, ...)
\method{formula}{bestsub}(x, k = NULL, lambda = NULL, ...)
\method{logLik}{bestsub}(object, k = NULL, lambda = NULL, ...)
\method{nobs}{bestsub}(object, ...)
\method{print}{bestsub}(x, digits = max(3, getOption("digits") - 3), ...)
\method{summary}{bestsub}(object, ...)
\method{as.data.frame}{bestsub}(x, ...)
}
\arguments{
\item{object, x}{A result of \code{\link{bestsub}}.}
\item{newdata}{A data frame with the model's variables, or a matrix if one was fitted. By default, the fit's own rows.}
\item{k, lambda}{The size or the penalty of a model on the path. Of several models of a size, it is the first.}
\item{type}{The linear predictor, or the mean, probability or relative hazard. A Cox model's is not centred.}
\item{offset, strata}{Those of the rows of a new matrix. With a formula they are looked up in \code{newdata}.}
\item{complete}{Ignored.}
\item{parm, level}{The coefficients, and the level of their Wald intervals.}
\item{digits}{The significant digits to print.}
\item{\dots}{For \code{predict}: \code{interval = "confidence"} or \code{"prediction"}; \code{times} at which a Cox
model gives the probability of survival; \code{averaged = TRUE} for the weighted mean of the models that \code{within}
found. For \code{fitted} and \code{residuals}: \code{k} or \code{lambda}.}
}
\details{
Once \pkg{broom} or \pkg{generics} is loaded, \code{tidy(fit, conf.int, conf.level, exponentiate, k, lambda)} gives the
coefficients as a data frame, and \code{glance(fit, k, lambda)} the model in one row.
}
\value{
\code{coef} gives the model's own coefficients, named as \code{lm} names them. Those of a penalised model have no
\code{vcov}: see \code{\link{refit}}. \code{predict} gives a vector, or a matrix with \code{interval} or \code{times}.
\code{residuals} are on the scale of the response. \code{nobs} counts the events of a Cox model, as for \code{coxph}.
\code{as.data.frame} gives the path.
}
\examples{
fit <- bestsub(mpg ~ ., mtcars, k = 1:6)
coef(fit, k = 2)
predict(fit, head(mtcars))
confint(fit)
formula(fit)
AIC(fit)
}
