# What R's generics ask of a fit.

print.bestsub <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  if (is.null(x$selected)) {
    print(summary(x))
    return(invisible(x))
  }
  print_call(x$call)
  procedure <- x$settings$procedure
  cat(
    x$selected$k, " of ", length(x$candidates), " terms, by ", paste(c(procedure$method, procedure$select), collapse = " and "),
    if (!is.null(x$selected$certificate)) c(" (", gsub("_", " ", x$selected$certificate$status), ")"),
    ", from ", x$rows_used, " rows", if (x$family == "logistic") c("; the event is ", x$event_label), ".\n",
    sep = ""
  )
  if (!is.null(x$na.action)) cat("(", naprint(x$na.action), ")\n", sep = "")
  cat("\nCoefficients:\n")
  print(coef(x), digits = digits)
  invisible(x)
}

print_call <- function(call) cat("Call:\n", paste(head(deparse(call), 10), collapse = "\n"), "\n\n", sep = "")

summary.bestsub <- function(object, ...) {
  table <- if (!is.null(object$selected)) estimates_of(object)
  letter <- if (object$family == "linear" && is.null(object$roles$cluster)) "t" else "z"
  columns <- c("Estimate", "Std. Error", paste(letter, "value"), sprintf("Pr(>|%s|)", letter))
  coefficients <- matrix(as.double(unlist(table[2:5])), ncol = 4, dimnames = list(table$term, columns))
  structure(
    list(call = object$call, coefficients = coefficients, path = object$path, text = as_text(object), na.action = object$na.action),
    class = "summary.bestsub"
  )
}

print.summary.bestsub <- function(x, ...) {
  print_call(x$call)
  cat(x$text)
  if (!is.null(x$na.action)) cat("(", naprint(x$na.action), ")\n", sep = "")
  invisible(x)
}

coef.bestsub <- function(object, k = NULL, lambda = NULL, complete = TRUE, ...) {
  refuse_dots(...)
  pick_model(object, k, lambda)$coefficients
}

vcov.bestsub <- function(object, k = NULL, complete = TRUE, ...) {
  refuse_dots(...)
  vcov(refit(object, k))
}

confint.bestsub <- function(object, parm, level = 0.95, k = NULL, ...) {
  refuse_dots(...)
  estimates <- coef(object, k)
  model <- pick_model(object, k)
  is_t <- object$family == "linear" && is.null(object$roles$cluster)
  freedom <- if (is_t) object$rows_used - model$degrees_of_freedom - length(model$intercept) else Inf
  tails <- (1 + c(-level, level)) / 2
  ends <- estimates + outer(sqrt(diag(vcov(object, k))), qt(tails, freedom))
  dimnames(ends) <- list(names(estimates), paste(format(100 * tails, trim = TRUE, digits = 3), "%"))
  if (missing(parm)) ends else ends[parm, , drop = FALSE]
}

logLik.bestsub <- function(object, k = NULL, lambda = NULL, ...) {
  refuse_dots(...)
  model <- pick_model(object, k, lambda)
  parameters <- model$degrees_of_freedom + length(model$intercept) + (object$family == "linear")
  structure(model$log_likelihood, df = parameters, nobs = nobs(object), class = "logLik")
}

nobs.bestsub <- function(object, ...) object$criterion_sample_size

as.data.frame.bestsub <- function(x, ...) x$path
