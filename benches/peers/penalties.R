# CPU seconds of each package's path at its default accuracy, on our grid: Rscript penalties.R FILE FAMILY METHOD...
source("benches/peers/timed_fits.R")
# lintr cannot see the names that this file defines.
# nolint start: object_usage_linter.
last <- if (nrow(x) < ncol(x)) 1e-2 else 1e-4
has_factors <- anyDuplicated(group) > 0

by_glmnet <- function(...) glmnet(x, response, family, ...)
by_ncvreg <- function(...) {
  if (family == "cox") ncvreg::ncvsurv(x, response, lambda.min = last, convex = FALSE, returnX = FALSE, ...)
  else ncvreg::ncvreg(x, response, family, lambda.min = last, convex = FALSE, returnX = FALSE, ...)
}
by_grpreg <- function(...) {
  if (family == "cox") grpreg::grpsurv(x, response, group, lambda.min = last, ...)
  else grpreg::grpreg(x, response, group, family = family, lambda.min = last, ...)
}
adaptive <- function() {
  ridge <- cv.glmnet(x, response, family = family, alpha = 0)
  by_glmnet(penalty.factor = 1 / abs(tail(as.vector(coef(ridge, s = "lambda.min")), ncol(x))))
}
# On single columns grpreg has ncvreg's penalties, by a slower method.
concave <- function(penalty, gamma) {
  if (has_factors) list(grpreg = function() by_grpreg(penalty = paste0("gr", penalty), gamma = gamma))
  else list(ncvreg = function() by_ncvreg(penalty = penalty, gamma = gamma))
}
peers <- list(
  relaxed = list(glmnet = function() do.call(glmnet, list(x, response, family, relax = TRUE))),
  adaptive = list(glmnet = adaptive),
  ridge = list(glmnet = function() by_glmnet(alpha = 0, lambda.min.ratio = last / 100)),
  mcp = concave("MCP", 3), scad = concave("SCAD", 3.7),
  lasso = list(grpreg = by_grpreg), enet = list(grpreg = function() by_grpreg(alpha = 0.5))
)
invisible(suppressWarnings(list(by_ncvreg(nlambda = 2, max.iter = 1), by_grpreg(nlambda = 2, max.iter = 1))))
limits <- jsonlite::fromJSON(arguments[3])
timed <- function(method) lapply(peers[[method]], cpu_seconds, limits[[method]])
seconds <- sapply(names(limits), timed, simplify = FALSE)
cat(jsonlite::toJSON(seconds, auto_unbox = TRUE, digits = NA))
# nolint end
