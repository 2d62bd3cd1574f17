# Calling the bestsub command from R, with jsonlite. Run it from the repository's root: Rscript examples/from_r.R

# Runs a command on a data frame, and gives its JSON as lists and data frames.
bestsub <- function(command, data, ...) {
  file <- tempfile(fileext = ".csv")
  on.exit(unlink(file))
  write.csv(data, file, row.names = FALSE)
  json <- suppressWarnings(system2("bestsub", shQuote(c(command, file, ..., "--format", "json")), stdout = TRUE))
  if (!is.null(attr(json, "status"))) stop("bestsub failed: see its message above")
  jsonlite::fromJSON(paste(json, collapse = "\n"))
}

diabetes <- read.csv("data/diabetes.csv")
fit <- bestsub("fit", diabetes, "-y", "y", "--select", "bic")
print(data.frame(k = fit$models$k, rss = fit$models$rss, status = fit$models$certificate$status))

# The chosen model is an ordinary lm.
model <- lm(reformulate(fit$selected$terms, "y"), diabetes)
stopifnot(all.equal(coef(model)[-1], unlist(fit$selected$coefficients)))

stability <- bestsub("stability", diabetes, "-y", "y", "--resamples", 200)
print(stability$coefficients[c("name", "inclusion_frequency", "rcb", "rmsdr")])
