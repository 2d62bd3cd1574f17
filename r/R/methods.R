# What R's generics ask of a fit.

print.bestsub <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  if (is.null(x$selected)) {
    print(summary(x))
    return(invisible(x))
  }
  finding <- run_task("finding", list(json = x$json), list(kind = "fit"))
  rows <- c(
    sprintf("%s, from %d rows.", finding$title, x$rows_used),
    if (!is.null(x$na.action)) paste0(naprint(x$na.action), "."),
    if (x$family == "logistic") paste0("The event is ", x$event_label, ".")
  )
  writeLines(strwrap(c(finding$sentences, "", paste(rows, collapse = " ")), getOption("width")))
  if (length(coef(x))) {
    cat("\nCoefficients:\n")
    print(coef(x), digits = digits)
  }
  invisible(x)
}

summary.bestsub <- function(object, ...) {
  table <- if (!is.null(object$selected)) estimates_of(object)
  letter <- if (is.null(object$selected$covariance$degrees_of_freedom)) "z" else "t"
  columns <- c("Estimate", "Std. Error", paste(letter, "value"), sprintf("Pr(>|%s|)", letter))
  coefficients <- matrix(as.double(unlist(table[2:5])), ncol = 4, dimnames = list(table$term, columns))
  parts <- list(coefficients = coefficients, text = as_text(object))
  structure(c(unclass(object)[c("call", "path", "na.action")], parts), class = "summary.bestsub")
}

print.summary.bestsub <- function(x, ...) {
  cat(x$text)
  if (!is.null(x$na.action)) cat("(", naprint(x$na.action), ")\n", sep = "")
  cat("\nCall:\n", paste(head(deparse(x$call), 10), collapse = "\n"), "\n", sep = "")
  invisible(x)
}

coef.bestsub <- function(object, k = NULL, lambda = NULL, complete = TRUE, ...) {
  refuse_dots(...)
  pick_model(object, k, lambda)$coefficients
}

vcov.bestsub <- function(object, k = NULL, complete = TRUE, ...) {
  refuse_dots(...)
  covariance <- covariance_of(fit_alone(object, k))
  names <- names(coef(object, k))
  # The library's first row is of the linear predictor at the columns' centres, and the intercept is that at 0.
  to_origin <- diag(length(covariance$centres) + 1)
  to_origin[1, -1] <- -as.double(covariance$centres)
  rownames(to_origin) <- c("(Intercept)", setdiff(names, "(Intercept)"))
  (to_origin %*% do.call(rbind, as.list(covariance$matrix)) %*% t(to_origin))[names, names, drop = FALSE]
}

covariance_of <- function(fit) {
  model <- pick_model(fit)
  if (is_penalised(fit, model)) refuse("shrunken coefficients have no standard errors: see refit()")
  model$covariance %||% refuse("this model has no covariances: it has no finite fit, or too many columns")
}

confint.bestsub <- function(object, parm, level = 0.95, k = NULL, ...) {
  refuse_dots(...)
  fit <- fit_alone(object, k)
  tails <- (1 + c(-level, level)) / 2
  ends <- if (!isTRUE(fit$arguments$firth)) {
    coef(fit) + outer(sqrt(diag(vcov(fit))), qt(tails, covariance_of(fit)$degrees_of_freedom %||% Inf))
  } else if (level == 0.95) {
    as.matrix(estimates_of(fit)[c("conf.low", "conf.high")])
  } else {
    refuse("Firth's profile intervals are for `level = 0.95`")
  }
  dimnames(ends) <- list(names(coef(fit)), paste(format(100 * tails, trim = TRUE, digits = 3), "%"))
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
