# What the peers of the penalised methods share: a simulated file in any family, and the time of a call.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], stringsAsFactors = TRUE)
y <- data$y
terms <- lapply(data[names(data) != "y"], function(v) if (is.factor(v)) diag(nlevels(v))[v, -1] else v)
x <- do.call(cbind, terms)
group <- rep(seq_along(terms), sapply(terms, NCOL))

# The response and family of a kind of model, as benches/library makes them.
rows <- seq_along(y)
time <- exp(-y / 10)
survival <- survival::Surv(time, rows %% 4 != 0)
response <- switch(arguments[2],
  logistic = as.numeric(y > 0), poisson = floor(exp(y / 10 + 0.5)), cox = survival,
  strata = stratifySurv(survival, rows %% 3),
  intervals = survival::Surv(time * (rows %% 5) / 5, time, rows %% 4 != 0), y
)
family <- switch(arguments[2], linear = "gaussian", logistic = "binomial", poisson = "poisson", "cox")

# The mean over as many calls as fill a fifth of a second.
# A call that is stopped at the limit counts for less than it needs.
cpu_seconds <- function(call, limit = Inf) {
  used <- function() sum(proc.time()[1:2])
  start <- used()
  calls <- 0
  on.exit(setTimeLimit())
  while (calls == 0 || used() - start < 0.2) {
    setTimeLimit(cpu = limit + 0.2)
    tryCatch(suppressWarnings(call()), error = function(error) if (used() - start < limit) stop(error))
    calls <- calls + 1
  }
  (used() - start) / calls
}
# A first call loads what glmnet needs.
invisible(glmnet(x[1:20, 1:5], y[1:20]))
