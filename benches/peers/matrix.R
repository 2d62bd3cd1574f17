# The cells of matrix.py through the R package: matrix.R CELLS.json RESAMPLES
arguments <- commandArgs(trailingOnly = TRUE)
cells <- if (requireNamespace("bestsub", quietly = TRUE)) jsonlite::read_json(arguments[1])
resamples <- as.integer(arguments[2])
library(survival)

seconds <- function(cell) {
  data <- read.csv(cell$path, stringsAsFactors = TRUE)
  formula <- if (cell$family == "cox") Surv(y, status) ~ . else y ~ .
  settings <- cell[setdiff(names(cell), c("workflow", "rule", "shape", "path"))]
  started <- Sys.time()
  fit <- do.call(bestsub::bestsub, c(list(formula, data), settings))
  # The other interfaces resample without a fit of their own beforehand.
  if (cell$workflow %in% c("stability", "validate")) started <- Sys.time()
  switch(cell$workflow,
    report = bestsub::write_report(fit, tempfile(fileext = ".html")),
    stability = bestsub::stability(fit, resamples),
    validate = bestsub::validate(fit, folds = resamples, repeats = 1)
  )
  as.numeric(Sys.time() - started, units = "secs")
}

cat(jsonlite::toJSON(suppressWarnings(vapply(cells, seconds, numeric(1))), digits = NA))
