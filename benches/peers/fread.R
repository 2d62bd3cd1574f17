# The median time in which data.table reads a file, on all cores. Needs Debian's r-cran-data.table.
path <- commandArgs(trailingOnly = TRUE)[1]
data.table::setDTthreads(0)
mark <- if (grepl(";", readLines(path, n = 1), fixed = TRUE)) "," else "."
once <- function() {
  gc()
  start <- Sys.time()
  data.table::fread(path, dec = mark, showProgress = FALSE)
  as.numeric(Sys.time() - start, units = "secs")
}
cat(jsonlite::toJSON(list(seconds = median(replicate(3, once()))), auto_unbox = TRUE, digits = NA))
