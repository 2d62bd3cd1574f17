# The time of stepwise selection by AIC in R, and the terms that it selects.
#   step.R backward|forward|leaps FILE FAMILY   on a simulated file, its response turned as in library/elastic_net.rs
#   step.R resample FILE FAMILY RESPONSE COUNT  backward on COUNT half-samples and as many bootstrap samples
arguments <- commandArgs(trailingOnly = TRUE)
task <- arguments[1]
d <- read.csv(arguments[2], stringsAsFactors = TRUE)
family <- arguments[3]
library(survival)

response <- if (task == "resample") arguments[4] else "y"
predictors <- setdiff(names(d), all.vars(str2lang(response)))
if (task != "resample" && family == "logistic") d$y <- d$y > 0
if (task != "resample" && family == "poisson") d$y <- floor(exp(d$y / 10 + 0.5))
if (task != "resample" && family %in% c("cox", "strata", "intervals")) {
  row <- seq_along(d$y)
  time <- exp(-d$y / 10)
  d$y <- if (family == "intervals") Surv(time * (row %% 5) / 5, time, row %% 4 != 0) else Surv(time, row %% 4 != 0)
  d$stratum <- row %% 3
}
kept <- if (family == "strata") "strata(stratum)"

fit <- function(terms, rows) {
  formula <- reformulate(c(terms, kept), str2lang(response), env = environment())
  switch(family,
    linear = lm(formula, rows),
    logistic = glm(formula, binomial, rows),
    poisson = glm(formula, poisson, rows),
    coxph(formula, rows)
  )
}
# step() refits where it is called, so its caller must hold `rows` too.
backward <- function(rows) {
  chosen <- step(fit(predictors, rows), list(lower = reformulate(c("1", kept))), direction = "backward", trace = 0)
  setdiff(labels(terms(chosen)), kept)
}

work <- switch(task,
  backward = function() backward(d),
  # With no penalty, step() takes all its steps, in the same order.
  forward = function() {
    rows <- d
    labels(terms(step(fit("1", rows), reformulate(predictors), direction = "forward", k = 0, steps = 15, trace = 0)))
  },
  leaps = function() {
    path <- leaps::regsubsets(as.matrix(d[predictors]), d$y, nvmax = 15, method = "forward")
    names(coef(path, 15))[-1]
  },
  resample = function() {
    for (resample in seq_len(as.integer(arguments[5]))) {
      backward(d[sample(nrow(d), nrow(d) %/% 2), ])
      backward(d[sample(nrow(d), replace = TRUE), ])
    }
    character()
  }
)

set.seed(1)
seconds <- numeric()
while (sum(seconds) < 0.5) {
  start <- Sys.time()
  selected <- suppressWarnings(work())
  seconds <- c(seconds, as.numeric(Sys.time() - start, units = "secs"))
}
cat(jsonlite::toJSON(list(seconds = median(seconds), terms = I(selected)), auto_unbox = TRUE, digits = NA))
