# Repeats the small setting of `hastie2020` with leaps and glmnet, on the same data, and compares each relative risk.
#   bestsub study hastie2020 --only p=10 --out DIR
#   Rscript scripts/against-hastie.R DIR [BESTSUB]
arguments <- commandArgs(trailingOnly = TRUE)
command <- c(arguments, "bestsub")[2]
records <- subset(read.csv(file.path(arguments[1], "records.csv")), p == 10)
scenarios <- read.csv(file.path(arguments[1], "summary.csv"), colClasses = c(seed = "character"))
scenarios <- subset(scenarios, p == 10 & method == "bss")

simulated <- function(scenario, replicate, ...) {
  file <- tempfile(fileext = ".csv")
  on.exit(unlink(file))
  fields <- c("n", "p", "rho", "position", "snr", "true", "coefficients", "seed")
  flags <- c(rbind(paste0("--", fields), unlist(scenario[fields])), "--design", "toeplitz", "--no-intercept")
  flags <- c(flags, "--replicate", replicate, "--out", file, "--format csv", ...)
  printed <- system2(command, c("simulate", flags), stdout = TRUE, stderr = FALSE)
  data <- as.matrix(read.csv(file))
  truth <- read.csv(text = printed)
  beta <- setNames(numeric(scenario$p), colnames(data)[-1])
  beta[truth[[1]]] <- truth[[2]]
  list(y = data[, 1], x = data[, -1], beta = beta)
}

least_squares <- function(data, chosen) {
  b <- numeric(ncol(data$x))
  if (any(chosen)) b[chosen] <- qr.coef(qr(data$x[, chosen, drop = FALSE]), data$y)
  b
}

# Each method's candidates, a column of coefficients for each.
candidates <- function(data) {
  subsets <- function(method) {
    found <- leaps::regsubsets(data$x, data$y, nvmax = ncol(data$x), intercept = FALSE, method = method)
    cbind(0, apply(summary(found)$which, 1, least_squares, data = data))
  }
  largest <- glmnet::glmnet(data$x, data$y, intercept = FALSE, nlambda = 5)$lambda[1]
  grid <- largest * 1e-4^seq(0, 1, length.out = 100)
  lasso <- as.matrix(glmnet::glmnet(data$x, data$y, intercept = FALSE, lambda = grid, thresh = 1e-20)$beta)
  lasso[, 1] <- 0
  refits <- apply(lasso != 0, 2, least_squares, data = data)
  blends <- lapply(seq(0, 1, length.out = 10), function(gamma) gamma * lasso + (1 - gamma) * refits)
  list(bss = subsets("exhaustive"), forward = subsets("forward"), lasso = lasso, relaxed = do.call(cbind, blends))
}

compared <- function(scenario, replicate) {
  data <- simulated(scenario, replicate)
  validation <- simulated(scenario, replicate, "--validation-set")
  sigma <- toeplitz(scenario$rho^(seq_len(scenario$p) - 1))
  risk <- function(b) {
    error <- b[, which.min(colSums((validation$y - validation$x %*% b)^2))] - data$beta
    drop(error %*% sigma %*% error / data$beta %*% sigma %*% data$beta)
  }
  risks <- vapply(candidates(data), risk, numeric(1))
  keys <- data.frame(scenario[c("rho", "position", "snr", "coefficients")], replicate, row.names = NULL)
  cbind(keys, method = names(risks), in_r = risks)
}

runs <- expand.grid(scenario = seq_len(nrow(scenarios)), replicate = unique(records$replicate))
theirs <- Map(\(index, replicate) compared(scenarios[index, ], replicate), runs$scenario, runs$replicate)
ours_and_theirs <- merge(records, do.call(rbind, theirs))
stopifnot(nrow(ours_and_theirs) == nrow(records))
differences <- with(ours_and_theirs, split(abs(relative_risk / in_r - 1), method))
print(t(vapply(differences, \(d) c(fits = length(d), beyond_1e_4 = sum(d > 1e-4), largest = max(d)), numeric(3))))
quit(status = any(unlist(differences) > 1e-4))
