# Results in broom's shape. The methods are registered once the package generics is loaded.

# The library's table for the chosen model. That of a penalised model is of a refit without the penalty.
estimates_of <- function(fit) {
  table <- pick_model(fit)$estimates
  if (!is.data.frame(table)) table <- data.frame(name = character())
  column <- function(name) as.double(table[[name]] %||% rep(NA, nrow(table)))
  data.frame(
    term = sub("^\\(intercept\\)$", "(Intercept)", table$name), estimate = column("estimate"),
    std.error = column("standard_error"), statistic = column("statistic"), p.value = column("p_value"),
    conf.low = column("lower"), conf.high = column("upper")
  )
}

# nolint start: object_name_linter.
tidy_fit <- function(x, conf.int = FALSE, conf.level = 0.95, exponentiate = FALSE, k = NULL, lambda = NULL, ...) {
  # nolint end
  model <- pick_model(x, k, lambda)
  if (!is_penalised(x, model)) {
    x <- fit_alone(x, k)
    table <- estimates_of(x)[1:5]
    if (conf.int) table[c("conf.low", "conf.high")] <- confint(x, level = conf.level)
  } else {
    table <- data.frame(term = names(model$coefficients) %||% character(), estimate = unname(model$coefficients))
  }
  scaled <- intersect(names(table), c("estimate", "conf.low", "conf.high"))
  if (exponentiate) table[scaled] <- exp(table[scaled])
  table
}

glance_fit <- function(x, k = NULL, lambda = NULL, ...) {
  model <- pick_model(x, k, lambda)
  likelihood <- logLik(x, k, lambda)
  as.data.frame(Filter(Negate(is.null), list(
    method = x$settings$procedure$method, select = x$settings$procedure$select, k = model$k, lambda = model$lambda,
    r.squared = model$r_squared, adj.r.squared = model$adjusted_r_squared, logLik = c(likelihood),
    AIC = AIC(likelihood), BIC = BIC(likelihood), nobs = nobs(x), status = model$status
  )))
}

tidy_result <- function(x, ...) as.data.frame(x)
