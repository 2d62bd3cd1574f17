# Exhaustive best subset by leaps: leaps.R FILE LARGEST
library(leaps)
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[1])
x <- as.matrix(data[names(data) != "y"])
search <- function() regsubsets(x, data$y, nvmax = as.integer(arguments[2]), really.big = TRUE)
seconds <- system.time(fit <- search())[["elapsed"]]
cat(jsonlite::toJSON(list(seconds = seconds, rss = summary(fit)$rss), auto_unbox = TRUE, digits = NA))
