# The R package beside a peer, on the same data in one session: package.R JOB N P SEED [FILE]
library(bestsub)
arguments <- commandArgs(TRUE)
# Loading a peer is no part of its time.
peers <- c(regsubsets = "leaps", cv.glmnet = "glmnet", BranchGLM = "BranchGLM")
for (peer in peers[names(peers) == arguments[1]]) suppressMessages(library(peer, character.only = TRUE))
shape <- as.integer(arguments[2:4])
data <- as.data.frame(simulate_data("block", shape[1], shape[2], seed = shape[3]))
x <- as.matrix(data[-1])
classes <- transform(data, y = as.numeric(y > 0))
sizes <- seq_len(min(10, shape[2]))

# The median over about half a second of calls, and the result.
timed <- function(call) {
  seconds <- numeric()
  while (sum(seconds) < 0.5) {
    started <- Sys.time()
    result <- suppressWarnings(call())
    seconds <- c(seconds, as.numeric(Sys.time() - started, units = "secs"))
  }
  list(seconds = median(seconds), result = result)
}

beside <- function(ours, peer, agree) {
  ours <- timed(ours)
  peer <- timed(peer)
  list(ours = ours$seconds, peer = peer$seconds, same = isTRUE(agree(ours$result, peer$result)))
}

overhead <- function(...) {
  writeBin(c(x, data$y), arguments[5])
  calls <- list(
    formula = function() bestsub(y ~ ., data, ...), matrix = function() bestsub(x, data$y, ...),
    model_matrix = function() model.matrix(y ~ ., data)
  )
  lapply(calls, function(call) timed(call)$seconds)
}

set.seed(shape[3])
folds <- sample(rep_len(1:10, nrow(x)))
result <- switch(arguments[1],
  subset = overhead(k = 10),
  path = overhead(method = "lasso", select = "bic"),
  regsubsets = beside(
    function() bestsub(y ~ ., data, k = sizes),
    function() leaps::regsubsets(y ~ ., data, nvmax = max(sizes), really.big = TRUE),
    function(ours, peer) all.equal(ours$path$rss, summary(peer)$rss)
  ),
  step = beside(
    function() bestsub(y ~ ., data, method = "backward", select = "aic"),
    function() step(lm(y ~ ., data), trace = 0),
    function(ours, peer) all.equal(coef(ours), coef(peer))
  ),
  cv.glmnet = beside(
    function() bestsub(x, data$y, method = "lasso", select = "cv", fold_column = folds),
    function() glmnet::cv.glmnet(x, data$y, foldid = folds),
    function(ours, peer) all.equal(ours$selected$lambda, peer$lambda.min)
  ),
  BranchGLM = beside(
    function() bestsub(y ~ ., classes, "logistic", select = "bic"),
    function() {
      BranchGLM::VariableSelection(y ~ ., classes, "binomial", "logit",
        metric = "BIC", type = "switch branch and bound", showprogress = FALSE, parallel = TRUE, nthreads = 2
      )
    },
    function(ours, peer) all.equal(BIC(ours), peer$bestmetrics[1], tolerance = 1e-6)
  )
)
cat(jsonlite::toJSON(result, auto_unbox = TRUE, digits = NA))
