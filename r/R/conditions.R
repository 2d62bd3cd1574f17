# Errors and warnings have classes, so that callers can catch one kind.

refuse <- function(..., class = "bestsub_input_error") {
  stop(errorCondition(paste0(...), class = c(class, "bestsub_error")))
}

caution <- function(..., class = NULL) {
  warning(warningCondition(paste0(...), class = c(class, "bestsub_warning")))
}

caution_unless_proved <- function(shares, of) {
  least <- min(shares, 1, na.rm = TRUE)
  if (least < 1) {
    caution(
      "Best subset was not proved optimal in all ", of, ": `share_certified` is as low as ", signif(least, 3), ".",
      class = "bestsub_unproved_warning"
    )
  }
}

# Ascending whole numbers, as "2, 5:15".
in_ranges <- function(numbers) {
  runs <- split(numbers, cumsum(c(1, diff(numbers) != 1)))
  toString(vapply(runs, function(run) paste(unique(range(run)), collapse = ":"), ""))
}

in_quotes <- function(names) toString(sQuote(names, q = FALSE), width = 200)

`%||%` <- function(value, fallback) if (is.null(value)) fallback else value # nolint: object_name_linter.
