# The logistic model with the least BIC, by BranchGLM's branch and bound, stopped at a limit.
# Usage: Rscript branchglm.R FILE THREADS SECONDS
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], stringsAsFactors = TRUE)
threads <- as.integer(arguments[2])

search <- function() {
  seconds <- system.time(
    found <- BranchGLM::VariableSelection(
      y ~ ., data = data, family = "binomial", link = "logit", metric = "BIC",
      parallel = threads > 1, nthreads = threads, showprogress = FALSE
    )
  )[["elapsed"]]
  list(seconds = seconds, bic = found$bestmetrics[1])
}

# VariableSelection needs its package attached.
if (suppressWarnings(require("BranchGLM", quietly = TRUE))) {
  job <- parallel::mcparallel(search())
  result <- parallel::mccollect(job, wait = FALSE, timeout = as.numeric(arguments[3]))[[1]]
  if (is.null(result)) {
    tools::pskill(job$pid)
    result <- list(seconds = as.numeric(arguments[3]), failure = "unfinished")
  } else if (inherits(result, "try-error")) {
    result <- list(failure = "refused")
  }
} else {
  result <- list(failure = "not installed")
}
cat(jsonlite::toJSON(result, auto_unbox = TRUE, digits = NA))
