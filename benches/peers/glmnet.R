# CPU seconds of glmnet at its default accuracy: Rscript glmnet.R FILE ten_paths, or FILE FAMILY ALPHA [LIMIT LIMIT].
source("benches/peers/timed_fits.R")
# lintr cannot see the names that this file defines.
# nolint start: object_usage_linter.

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
  alpha <- as.numeric(arguments[3])
  limits <- c(as.numeric(arguments[-(1:3)]), Inf, Inf)
  list(
    path = cpu_seconds(function() glmnet(x, response, family, alpha = alpha), limits[1]),
    cv = cpu_seconds(function() cv.glmnet(x, response, family = family, alpha = alpha), limits[2])
  )
}
cat(jsonlite::toJSON(result, auto_unbox = TRUE, digits = NA))
# nolint end
