\name{bestsub}
\alias{bestsub}
\title{Select Variables}
\description{
Finds a model of each size or penalty, and chooses one of them by a rule. Best subset also proves that no other subset
is better, or says how far it came.
}
\usage{
bestsub(formula, data = NULL, family = NULL, method = "bss", k = NULL,
        select = NULL, ..., x = NULL, y = NULL, subset = NULL,
        weights = NULL, offset = NULL, strata = NULL, cluster = NULL,
        counts = NULL, fold_column = NULL, na.action = NULL,
        contrasts = NULL, intercept = TRUE, include = NULL, exclude = NULL,
        groups = NULL, split_factors = FALSE, alpha = NULL, seed = NULL,
        threads = NULL, progress = NULL)
}
\arguments{
\item{formula, data}{A formula and a data frame, as for \code{\link{lm}}. Each term is a candidate, and enters with all
of its columns. The formula may hold \code{offset()}, \code{strata()} and \code{cluster()}. A dot brings in every
other column, with a warning if one looks like an identifier.}
\item{x, y}{In their place, by name or by position, a numeric matrix and a response. A sparse matrix is made dense.}
\item{family}{\code{"linear"}, \code{"logistic"}, \code{"poisson"} or \code{"cox"}; or R's \code{gaussian},
\code{binomial} or \code{poisson} with its usual link. By default it is Cox for a \code{Surv} response, logistic for a
factor, text or logical one, and otherwise linear. A factor's second level is the event.}
\item{method}{See Methods.}
\item{k}{The numbers of terms, forced ones included.}
\item{select}{The rule that chooses one model: \code{"aic"}, \code{"aicc"}, \code{"bic"}, \code{"hqc"}, \code{"ebic"},
\code{"mbic2"}, \code{"cp"}, \code{"cv"}, \code{"cv-1se"}, \code{"stability"} or a significance level such as
\code{"p=0.05"}. By default it is the method's usual one, which the fit prints. \code{"none"} gives the path alone.}
\item{\dots}{See Further options and Constraints. An option that the method does not read is an error.}
\item{subset, weights, offset, na.action, contrasts}{As for \code{\link{lm}}. Rows are dropped once, for all candidates.}
\item{strata}{For a Cox model, the groups of rows that each have their own baseline hazard.}
\item{cluster}{Each row's subject. Its rows stay together in folds and resamples, and standard errors are robust.}
\item{counts}{The number of rows that each row stands for.}
\item{fold_column}{Each row's fold in cross-validation.}
\item{intercept}{With a matrix, whether models have an intercept.}
\item{include, exclude}{Terms that every model holds, and terms that none does: names, places or a one-sided formula.}
\item{groups}{A named list of terms that enter and leave together.}
\item{split_factors}{Whether each column is a candidate of its own, as in \pkg{leaps} and \pkg{glmnet}.}
\item{alpha}{The elastic net's share of the Lasso penalty.}
\item{seed}{The seed of folds and resamples. By default it is drawn from R's generator, so \code{set.seed} fixes it.}
\item{threads, progress}{They override the options in \link{bestsub-package}.}
}
\section{Methods}{
\tabular{ll}{
\code{"bss"} \tab Best subset, by branch and bound \cr
\code{"bss-highs"} \tab The same by mixed-integer optimisation, if the package was built with HiGHS \cr
\code{"bss-ridge"} \tab Best subset over a grid of ridge penalties \cr
\code{"forward"}, \code{"backward"}, \code{"stepwise"} \tab As \code{\link{step}}; the last goes in both directions \cr
\code{"abe"}, \code{"abe:0.05"} \tab Augmented backward elimination, with its threshold \cr
\code{"lasso"}, \code{"enet"}, \code{"ridge"} \tab Penalised paths, on the scale of \pkg{glmnet} \cr
\code{"relaxed"}, \code{"adaptive"} \tab The relaxed and the adaptive Lasso \cr
\code{"mcp"}, \code{"scad"}, \code{"mcp:3"} \tab Concave penalties, with their gamma
}
}
\section{Further options}{
Every option of the command \command{bestsub fit} for a method or rule is an argument, with underscores for hyphens.
The usual ones:
\describe{
\item{\code{nbest}}{How many of the best subsets of each size to find.}
\item{\code{within}}{With a criterion, find every model that scores within this of the best.}
\item{\code{time_limit}, \code{time_limit_per_k}, \code{work_limit}}{Limits on best subset: seconds (60 in all by
default), or counted effort, which gives the same result on every machine.}
\item{\code{ridge}}{Best subset's penalty on the squared coefficients of columns of unit length.}
\item{\code{lambda}, \code{lambdas}, \code{lambda_min_ratio}}{The penalties, or the length and end of their grid.}
\item{\code{folds}, \code{gamma}, \code{wald}, \code{max_terms}}{The folds of cross-validation, EBIC's weight, Wald
tests for a significance level, and the largest model that a rule considers.}
\item{\code{tau}, \code{half_samples}, \code{false_selections}}{The constants of stability selection.}
\item{\code{positive}}{The levels of the response that are the event.}
\item{\code{ties}}{\code{"efron"}, the default, or \code{"breslow"}.}
\item{\code{firth}}{Whether the chosen logistic model is estimated by Firth's penalised likelihood.}
\item{\code{screened_from}}{The number of candidates before any screening, for EBIC and mBIC2.}
}
}
\section{Constraints}{
Best subset and the stepwise methods keep these. A size that no subset can meet has no model.
\describe{
\item{\code{hierarchy}}{\code{"strong"}, the default: an interaction needs all of its lower terms, and \code{I(x^2)}
needs \code{x}. With \code{"weak"} it needs one of them, and with \code{"none"} none.}
\item{\code{at_most_one}, \code{at_least_one}}{A set of terms, as names or a one-sided formula, or a list of sets.}
\item{\code{requires}}{As \code{list(a = c("b", "c"))}: \code{a} only together with \code{b} and \code{c}.}
\item{\code{cost}, \code{budget}}{As \code{c(a = 2.5, b = 1)} and \code{4}. Other terms are free.}
\item{\code{max_correlation}}{No two chosen terms of one column correlate more strongly.}
}
}
\value{
A list of class \code{"bestsub"}, for \link[=predict.bestsub]{the usual methods}. It is plain R data, so \code{saveRDS}
keeps it whole. Among its elements:
\item{path}{A data frame with a row for each model: \code{k}, \code{terms}, \code{lambda}, \code{rss},
\code{log_likelihood}, criteria such as \code{bic}, and for best subset \code{status} and \code{gap}. Only the status
\code{"optimal"} is a proof. The criteria count neither the intercept nor the variance, so they differ from
\code{\link{AIC}} by a constant.}
\item{beta}{The coefficients, with a column for each row of \code{path}, and \code{NA} outside the model.}
\item{selected}{The chosen model, with its \code{terms}, \code{estimates} and \code{certificate}.}
\item{choice}{The rule's \code{scores}.}
\item{candidates}{The candidate terms.}
}
\seealso{\code{\link{refit}}, \code{\link{stability}}, \code{\link{validate}}, \code{\link{write_report}}}
\examples{
fit <- bestsub(mpg ~ ., mtcars, select = "bic")
fit
summary(fit)

# A matrix, and the Lasso tuned by cross-validation
set.seed(1)
bestsub(as.matrix(mtcars[-1]), mtcars$mpg, method = "lasso", select = "cv-1se")

# A factor as the response, and a term that must stay
bestsub(factor(case) ~ age + parity + induced + spontaneous, infert, include = "age")

if (requireNamespace("survival")) {
  bestsub(Surv(time, status) ~ ., survival::veteran, method = "backward")
}
}
\keyword{regression}
