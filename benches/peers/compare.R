# The comparison on the block design, without best subset: compare.R REPLICATES SEED
suppressMessages({
  library(glmnet)
  library(leaps)
})
arguments <- as.integer(commandArgs(TRUE))
set.seed(arguments[2])
n <- 1000
p <- 100
rho <- 0.7

# Each column of `selected` is a model.
best_f1 <- function(selected) max(2 * colSums(selected[1:10, ]) / (colSums(selected) + 10))

one_replicate <- function() {
  shared <- matrix(rnorm(n * p / 10), n)[, rep(seq_len(p / 10), each = 10)]
  x <- sqrt(rho) * shared + sqrt(1 - rho) * matrix(rnorm(n * p), n)
  y <- rowSums(x[, 1:10]) + rnorm(n, sd = sqrt((10 + 90 * rho) / 0.42))
  forward <- summary(regsubsets(x, y, nvmax = 15, method = "forward"))$which[, -1]
  net <- function(alpha) best_f1(as.matrix(glmnet(x, y, alpha = alpha, nlambda = 1000)$beta) != 0)
  c(best_f1(t(forward)), sapply(c(1, 0.1, 0.5), net))
}

seconds <- system.time(f1 <- replicate(arguments[1], one_replicate()))[["elapsed"]]
cat(jsonlite::toJSON(list(seconds = seconds, mean_f1 = rowMeans(f1)), auto_unbox = TRUE, digits = NA))
