# Figures in base graphics. Arguments in `...` take the place of a figure's own.

accent <- "#0b6e99"

draw <- function(fun, defaults, ...) do.call(fun, modifyList(defaults, list(...)))

# Widens the left margin for these labels, and gives the settings to restore.
room_for <- function(labels) {
  par(mai = replace(par("mai"), 2, min(max(strwidth(labels, "inches"), 0) + 0.4, par("fin")[1] / 2)))
}

plot.bestsub <- function(x, which = c("score", "terms", "coefficients"), ...) {
  is_best <- (x$path$rank %||% rep(1, nrow(x$path))) == 1
  path <- x$path[is_best, ]
  beta <- x$beta[, is_best, drop = FALSE]
  beta[is.na(beta)] <- 0
  switch(match.arg(which),
    score = plot_scores(x, path, ...),
    terms = plot_terms(x, ...),
    coefficients = {
      along <- path_axis(path)
      colours <- hcl.colors(nrow(beta), "Dark 3")
      draw(matplot, list(
        x = along$at, y = t(beta), type = "l", lty = 1, col = colours, xlab = along$label, ylab = "Coefficient"
      ), ...)
      last <- if (along$end) which.max(along$at) else which.min(along$at)
      named <- head(order(-abs(beta[, last])), 10)
      text(along$at[last], beta[named, last], rownames(beta)[named], col = colours[named], adj = c(along$end, 0))
      abline(v = path_axis(x$selected)$at, lty = 3)
    }
  )
  invisible(x)
}

path_axis <- function(models) {
  if (any(is.finite(log(models$lambda %||% NA)))) {
    list(at = log(models$lambda), label = "log(lambda)", end = 0)
  } else {
    list(at = models$k, label = "Number of terms", end = 1)
  }
}

plot_scores <- function(fit, path, ...) {
  scores <- fit$choice$scores
  label <- fit$settings$procedure$select
  if (!is.data.frame(scores)) {
    if (!isTRUE(label %in% names(path))) label <- "bic"
    scores <- data.frame(k = path$k, lambda = path$lambda, value = path[[label]])
  }
  along <- path_axis(scores)
  error <- scores$standard_error %||% NA
  draw(plot, list(
    x = along$at, y = scores$value, type = "b", pch = 20, col = accent, xlab = along$label,
    ylab = if (startsWith(label, "cv")) "Cross-validated deviance" else toupper(label),
    ylim = range(scores$value, scores$value - error, scores$value + error, finite = TRUE)
  ), ...)
  segments(along$at, scores$value - error, y1 = scores$value + error, col = "grey60")
  abline(v = path_axis(fit$selected)$at, lty = 3)
}

plot_terms <- function(fit, ...) {
  models <- fit$path[if (is.null(fit$path$rank)) !duplicated(fit$path$k) else TRUE, ]
  terms <- rev(unique(unlist(models$terms[order(models$k)])))
  holds <- do.call(rbind, lapply(models$terms, function(own) terms %in% own))
  old <- room_for(terms)
  on.exit(par(old))
  draw(image, list(
    x = 0:nrow(holds) + 0.5, y = 0:ncol(holds) + 0.5, z = holds + 0, zlim = 0:1, col = c("grey95", accent),
    axes = FALSE, xlab = "Number of terms", ylab = ""
  ), ...)
  axis(1, seq_len(nrow(holds)), models$k, tick = FALSE)
  axis(2, seq_along(terms), terms, las = 1, tick = FALSE)
}

# A dot for each label, from the top down, with a bar from `lower` to `upper`.
plot_intervals <- function(labels, values, lower, upper, defaults, ...) {
  old <- room_for(labels)
  on.exit(par(old))
  places <- rev(seq_along(labels))
  own <- list(
    x = values, y = places, xlim = range(values, lower, upper, finite = TRUE), ylim = c(0.5, length(labels) + 0.5),
    pch = 19, col = accent, yaxt = "n", ylab = ""
  )
  draw(plot, modifyList(own, defaults), ...)
  segments(lower, places, upper, col = accent)
  axis(2, places, labels, las = 1)
}

plot_means <- function(labels, means, errors, defaults, ...) {
  plot_intervals(labels, means, means - 2 * errors, means + 2 * errors, defaults, ...)
}

plot.bestsub_stability <- function(x, which = c("frequencies", "coefficients"), most = 30, ...) {
  most_frequent <- function(rows) head(rows[order(-rows$inclusion_frequency), ], most)
  if (match.arg(which) == "frequencies") {
    rows <- most_frequent(x$terms)
    defaults <- list(xlab = "Inclusion frequency", xlim = 0:1, pch = ifelse(rows$selected, 19, 1))
    plot_means(rows$name, rows$inclusion_frequency, rows$inclusion_frequency_mc_error, defaults, ...)
  } else {
    if (is.null(x$bias_resamples)) refuse("there are no percentiles without a model of all terms")
    rows <- most_frequent(x$coefficients)
    scaled <- rows[c("median", "percentile_2_5", "percentile_97_5")] / rows$global_se
    defaults <- list(xlab = "Estimate in global standard errors", panel.first = quote(abline(v = 0, lty = 3)))
    plot_intervals(rows$name, scaled[[1]], scaled[[2]], scaled[[3]], defaults, ...)
  }
  invisible(x)
}

one_measure <- function(measure, known) {
  if (!isTRUE(measure %in% known)) refuse("`measure` must be one of ", in_quotes(known))
  measure
}

method_labels <- function(rows) ifelse(is.na(rows$rule), rows$method, paste(rows$method, rows$rule, sep = ", "))

plot.bestsub_comparison <- function(x, measure = "f1", ...) {
  rows <- x$summary
  measure <- one_measure(measure, sub("^mean_", "", grep("^mean_", names(rows), value = TRUE)))
  errors <- rows[[paste0("se_", measure)]] %||% NA
  plot_means(method_labels(rows), rows[[paste0("mean_", measure)]], errors, list(xlab = paste("Mean", measure)), ...)
  invisible(x)
}

plot.bestsub_validation <- function(x, measure = x$measure, ...) {
  rows <- x$summary[x$summary$measure == one_measure(measure, unique(x$summary$measure)), ]
  defaults <- list(xlab = paste(measure, "(the apparent value is open)"))
  ends <- rows$estimate + outer(rows$standard_error, c(-2, 2))
  defaults$xlim <- range(rows$apparent, rows$estimate, ends, finite = TRUE)
  defaults$panel.last <- bquote(points(.(rows$apparent), .(rev(seq_len(nrow(rows))))))
  plot_means(method_labels(rows), rows$estimate, rows$standard_error, defaults, ...)
  invisible(x)
}

plot.bestsub_simulated <- function(x, ...) {
  responses <- seq_len(1 + identical(attr(x, "design")$family, "cox"))
  correlations <- cor(x[-responses], x[[1]])[, 1]
  is_true <- names(correlations) %in% attr(x, "true_terms")
  draw(plot, list(
    x = unname(correlations), pch = ifelse(is_true, 19, 1), col = ifelse(is_true, accent, "grey50"),
    xlab = "Predictor (the true ones are filled)", ylab = paste("Correlation with", names(x)[1])
  ), ...)
  invisible(x)
}
