# The time to validate backward elimination by AIC on bootstrap samples. It needs r-cran-rms.
#   validate.R rms|step FILE FAMILY RESPONSE COUNT
# rms approximates each step from the full model's Wald statistics.
# The loop over step only predicts, and scores nothing.
arguments <- commandArgs(trailingOnly = TRUE)
d <- na.omit(read.csv(arguments[2], stringsAsFactors = TRUE))
family <- arguments[3]
response <- str2lang(arguments[4])
count <- as.integer(arguments[5])
suppressMessages(library(rms))
library(survival)
full <- reformulate(setdiff(names(d), all.vars(response)), response)

by_rms <- function() {
  fitter <- switch(family, linear = ols, logistic = lrm, cox = cph)
  capture.output(validate(fitter(full, d, x = TRUE, y = TRUE), B = count, bw = TRUE, rule = "aic", type = "individual"))
}
by_step <- function() {
  environment(full) <- environment()
  for (resample in seq_len(count)) {
    rows <- d[sample(nrow(d), replace = TRUE), ]
    fit <- switch(family, linear = lm(full, rows), logistic = glm(full, binomial, rows), cox = coxph(full, rows))
    predict(step(fit, trace = 0), d)
  }
}

set.seed(1)
seconds <- system.time(suppressWarnings(if (arguments[1] == "rms") by_rms() else by_step()))[["elapsed"]]
cat(jsonlite::toJSON(list(seconds = seconds), auto_unbox = TRUE, digits = NA))
