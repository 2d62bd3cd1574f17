\name{bestsub-package}
\alias{bestsub-package}
\title{Variable Selection with Proofs of Optimality}
\description{
\code{\link{bestsub}} selects a model and \code{\link{refit}} hands it to \code{lm}, \code{glm} or \code{coxph}.
\code{\link{stability}} and \code{\link{validate}} repeat the selection on resamples, and \code{\link{compare}} runs
methods on simulated data. \code{vignette("bestsub")} is a tour.
}
\section{Options}{
\describe{
\item{\code{bestsub.threads}}{The number of threads: one for each core unless set. Results do not depend on it, unless a
time limit ends the work. Under \code{\link[parallel]{mclapply}}, 1 keeps the forks from competing.}
\item{\code{bestsub.progress}}{Whether work that lasts shows its progress. It does in an interactive session. Unless
this is \code{FALSE}, work that will take over a minute says so early in any session, with the argument that shortens it.}
}
}
\section{Conditions}{
Every error of the package inherits from \code{bestsub_error}: \code{bestsub_input_error} for bad data or arguments,
\code{bestsub_degenerate_error} where the model cannot be estimated (one class, no events, too few rows), and
\code{bestsub_failure} for anything else. Warnings inherit from \code{bestsub_warning}; a search that ended without a
proof gives a \code{bestsub_unproved_warning}. An interrupt abandons the work; to keep the best models so far, set
\code{time_limit}.
}
\examples{
old <- options(bestsub.threads = 1)
tryCatch(bestsub(mpg ~ ., mtcars, k = 11), bestsub_input_error = conditionMessage)
options(old)
}
\keyword{package}
