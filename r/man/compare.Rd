\name{compare}
\alias{compare}
\alias{simulate_data}
\title{Compare Methods on Simulated Data}
\description{
\code{compare} runs several methods on the same simulated data sets, and scores them against the truth.
\code{simulate_data} draws one of those data sets.
}
\usage{
compare(design = NULL, methods = NULL, rules = NULL, replicates = NULL,
        n = NULL, p = NULL, ..., seed = NULL, threads = NULL, progress = NULL)
simulate_data(design = NULL, n = NULL, p = NULL, ..., replicate = 1,
              seed = NULL)
}
\arguments{
\item{design}{The predictors: \code{"independent"}, \code{"toeplitz"}, \code{"block"}, the bundled expression data
\code{"pbmc"} (the default) or \code{"all"}, or a numeric matrix to draw rows and columns from.}
\item{methods}{Names of methods, as for \code{\link{bestsub}}, or a list of names and named functions. Differences are
taken from the first.}
\item{rules}{Rules, as for \code{select}. \code{"best"}, the default, takes the model with the best score, and so peeks
at the truth. \code{"validation"} takes the lowest loss on a second data set.}
\item{replicates, replicate}{The number of data sets, and which of them to draw.}
\item{n, p}{The numbers of rows and predictors.}
\item{\dots}{The rest of the design: \code{family}, \code{rho}, \code{true} (the number of true predictors),
\code{position}, \code{coefficients}, \code{snr}, \code{prevalence} and \code{censoring}. For \code{compare}, also
\code{k}, \code{rule_k} and any option of the methods and rules.}
\item{seed, threads, progress}{As for \code{\link{bestsub}}.}
}
\section{Your own method}{
It is a \code{function(x, y)} of a matrix with named columns and a response, which for a Cox model is a \code{Surv}.
If it has the arguments \code{weights}, \code{offset}, \code{strata}, \code{family} or \code{sizes}, it is given those
too. It returns one of:
\itemize{
\item the selected columns, as names, places or a logical vector; they are then fitted without a penalty;
\item a coefficient for each column, after any intercept, or some coefficients by name;
\item a model whose \code{coef} gives those, such as an \code{lm} or a \code{cv.glmnet};
\item a path for the rules to choose from: a list of such answers, or a matrix with a column for each, as from
\code{glmnet}.
}
The function runs in R's main thread, one data set at a time, with R's generator seeded for that data set. An error
gives a warning, and counts that data set as \code{failed}.
}
\value{
\code{compare} gives a list of data frames, with \link[=write_report]{methods and a report}: \code{summary} has a row for
each method and rule, and \code{by_k} one for each method and size. \code{simulate_data} gives a data frame, the response
first, with the attributes \code{true_terms} and \code{design}.
}
\examples{
set.seed(1)
strongest <- function(x, y) order(-abs(cor(x, y)))[1:4]
result <- compare("block", list("bss", "lasso", strongest = strongest),
                  rules = "bic", replicates = 5, n = 100, p = 20, true = 4)
result$summary[c("method", "mean_f1", "mean_size")]
plot(result)

drawn <- simulate_data("toeplitz", n = 100, p = 20, true = 4, snr = 2)
attr(drawn, "true_terms")
}
