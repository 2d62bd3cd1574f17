# What the results of all workflows share: a main table, the library's text, and its reports.

new_result <- function(result, kind) {
  structure(c(result$document, list(json = result$json)), class = c(paste0("bestsub_", kind), "bestsub_result"))
}

kind_of <- function(x) {
  if (!inherits(x, c("bestsub", "bestsub_result"))) refuse("`x` must be a result of this package")
  if (inherits(x, "bestsub")) "fit" else sub("bestsub_", "", class(x)[1])
}

as_text <- function(x) run_task("text", list(json = x$json), list(kind = kind_of(x)))

print.bestsub_result <- function(x, ...) {
  cat(as_text(x))
  invisible(x)
}

as.data.frame.bestsub_result <- function(x, ...) x[["summary"]] %||% x$coefficients

summary.bestsub_result <- function(object, ...) as.data.frame(object)

write_report <- function(x, file) {
  arguments <- list(kind = kind_of(x))
  if (!is.character(file) || !isTRUE(grepl("[.](html?|json)$", file, ignore.case = TRUE))) {
    refuse("`file` must be one name that ends in .html or .json")
  }
  is_json <- grepl("json$", file, ignore.case = TRUE)
  bytes <- if (is_json) x$json else run_task("html", list(json = x$json), arguments)
  writeBin(bytes, file)
  invisible(file)
}
