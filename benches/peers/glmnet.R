# CPU seconds of glmnet at its default accuracy: Rscript glmnet.R FILE ten_paths, or FILE FAMILY ALPHA.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
data <- as.matrix(read.csv(arguments[1], colClasses = "numeric"))
y <- data[, "y"]
x <- data[, colnames(data) != "y"]

# The mean over as many calls as fill half a second. A first call loads what glmnet needs.
cpu_seconds <- function(call) {
  used <- function() sum(proc.time()[1:2])
  start <- used()
  calls <- 0
  while (calls == 0 || used() - start < 0.5) {
    suppressWarnings(call())
    calls <- calls + 1
  }
  (used() - start) / calls
}
invisible(glmnet(x[1:20, 1:5], y[1:20]))

# The largest violation of the optimality conditions along a linear path, as a share of the penalty.
violation <- function(fit, alpha) {
  spread <- function(v) sqrt(mean((v - mean(v))^2))
  deviations <- apply(x, 2, spread)
  slopes <- crossprod(scale(x, scale = deviations), y - predict(fit, x)) / nrow(x)
  b <- as.matrix(fit$beta) * deviations
  shares <- sweep(slopes, 2, fit$lambda, "/")
  max(ifelse(b == 0, abs(shares) - alpha, abs(shares - alpha * sign(b) - (1 - alpha) * b / spread(y))))
}

result <- if (arguments[2] == "ten_paths") {
  path <- function(alpha) glmnet(x, y, alpha = alpha, nlambda = 1000)
  list(paths = cpu_seconds(function() lapply(1:10 / 10, path)), violation = violation(path(0.5), 0.5))
} else {
  family <- c(linear = "gaussian", logistic = "binomial", poisson = "poisson", cox = "cox", strata = "cox",
              intervals = "cox")[[arguments[2]]]
  rows <- seq_along(y)
  time <- exp(-y / 10)
  survival <- survival::Surv(time, rows %% 4 != 0)
  response <- switch(arguments[2],
    linear = y, logistic = y > 0, poisson = floor(exp(y / 10 + 0.5)), cox = survival,
    strata = stratifySurv(survival, rows %% 3), intervals = survival::Surv(time * (rows %% 5) / 5, time, rows %% 4 != 0)
  )
  alpha <- as.numeric(arguments[3])
  list(
    path = cpu_seconds(function() glmnet(x, response, family, alpha = alpha)),
    cv = cpu_seconds(function() cv.glmnet(x, response, family = family, alpha = alpha))
  )
}
cat(jsonlite::toJSON(result, auto_unbox = TRUE, digits = NA))
