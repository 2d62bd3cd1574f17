# Fits every subset with R's bare fitting routines, as bestglm does, and prints the least deviance of each size.
# Usage: Rscript every_subset.R FILE logistic|cox
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1])
x <- as.matrix(data[, -(1:3)])
response <- survival::Surv(data$time, data$status)
control <- survival::coxph.control()

deviance_of <- function(columns) {
  chosen <- x[, columns, drop = FALSE]
  if (arguments[2] == "logistic") {
    return(glm.fit(cbind(1, chosen), data$y, family = binomial())$deviance)
  }
  -2 * survival::coxph.fit(chosen, response, NULL, NULL, NULL, control, NULL, "efron", NULL, resid = FALSE)$loglik[2]
}

least <- function(size) min(combn(ncol(x), size, deviance_of))
seconds <- system.time(deviances <- sapply(seq_len(ncol(x)), least))[["elapsed"]]
cat(jsonlite::toJSON(list(seconds = seconds, deviances = deviances), auto_unbox = TRUE, digits = NA))
