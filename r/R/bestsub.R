# One method on one data set.

bestsub <- function(formula, data = NULL, family = NULL, method = "bss", k = NULL, select = NULL, ...,
                    x = NULL, y = NULL, subset = NULL, weights = NULL, offset = NULL, strata = NULL, cluster = NULL,
                    counts = NULL, fold_column = NULL, na.action = NULL, # nolint: object_name_linter.
                    contrasts = NULL, intercept = TRUE, include = NULL, exclude = NULL, groups = NULL,
                    split_factors = FALSE, alpha = NULL, seed = NULL, threads = NULL, progress = NULL) {
  here <- environment()
  call <- match.call()
  by_row <- setNames(nm = c("subset", row_arguments))
  if (missing(formula)) formula <- x
  if (is.character(formula) && is.null(dim(formula))) formula <- as.formula(formula, parent.frame())
  if (inherits(formula, "formula")) {
    if (!isTRUE(intercept)) refuse("`intercept` is for a matrix; in a formula write - 1")
    expressions <- lapply(by_row, function(name) do.call(substitute, list(as.name(name), here)))
    input <- formula_input(formula, data, Filter(Negate(is.null), expressions), na.action, contrasts, exclude)
  } else {
    rows <- Filter(Negate(is.null), mget(by_row, here))
    input <- matrix_input(formula, y %||% data, rows, na.action, exclude)
    input$intercept <- isTRUE(intercept)
    names(call)[match(c("formula", "data"), names(call), 0)] <- c("x", "y")[c("formula", "data") %in% names(call)]
  }
  input$family <- family_name(family, input$y)
  arguments <- list(
    method = with_alpha(method, alpha), k = k, select = select, include = include, groups = groups,
    split_factors = split_factors, ...
  )
  input$positive <- arguments$positive
  source <- call[["x"]] %||% call[["data"]]
  input$source <- if (is.name(source) && !startsWith(as.character(source), "..")) as.character(source) else "Data"
  new_fit(call, input, arguments, drawn_seed(seed), threads, progress)
}

with_alpha <- function(method, alpha) {
  if (is.null(alpha)) {
    return(method)
  }
  if (!identical(method, "enet") || !is_number(alpha)) refuse("`alpha` is one number, for `method = \"enet\"`")
  paste0("enet:", alpha)
}

new_fit <- function(call, input, arguments, seed, threads = NULL, progress = NULL, design = design_of(input)) {
  # They are kept, since options("contrasts") may change.
  input$contrasts <- attr(design$x, "contrasts")
  problem <- library_problem(input, c(arguments, list(seed = seed, all_but = input$all_but)), design)
  result <- run_task("fit", problem$data, problem$arguments, threads, progress)
  fit <- result$document
  fit$beta <- matrix(result$coefficients, length(result$columns), length(result$ranks), dimnames = list(result$columns))
  fit$path <- as_path(fit$models, result$ranks, fit$beta, problem$terms)
  fit$candidates <- if (length(fit$terms)) fit$terms else names(problem$terms)
  fit[c("models", "terms", "predictors", "standard_deviations")] <- NULL
  fit <- structure(class = "bestsub", c(fit, list(
    call = call, family = input$family, terms = attr(input$frame, "terms"), model = input$frame,
    na.action = dropped_rows(input), input = input, arguments = arguments, roles = problem$roles,
    column_labels = setNames(design$labels, design$names), json = result$json
  )))
  for (warning in fit$warnings) caution(warning)
  caution_if_unproved(fit)
  fit
}

# The table of models, with the criteria and the certificate's fields under their own names.
as_path <- function(models, ranks, beta, terms) {
  path <- unclass(models %||% list())
  terms <- unname(terms[rownames(beta)])
  is_used <- unname(!is.na(beta))
  path$terms <- lapply(seq_along(ranks), function(model) terms[is_used[, model]])
  if (anyDuplicated(terms)) path$terms <- lapply(path$terms, unique)
  path$rank <- if (any(ranks > 1)) ranks
  names(path) <- sub("^criteria_|^certificate_(?=(status|gap|lower_bound|seconds)$)", "", names(path), perl = TRUE)
  path[grep("^(coefficients|certificate|baseline)", names(path))] <- NULL
  structure(path, class = "data.frame", row.names = seq_along(ranks))
}

caution_if_unproved <- function(fit) {
  sizes <- unique(fit$path$k[which(fit$path$status != "optimal")])
  what <- c(
    if (isTRUE(fit$selected$certificate$status != "optimal")) "for the chosen model",
    if (length(sizes)) paste("at k =", in_ranges(sizes))
  )
  if (length(what)) {
    caution(
      "These are the best subsets found, but there is no proof ", paste(what, collapse = ", nor "),
      ". summary() says why.",
      class = "bestsub_unproved_warning"
    )
  }
}

# The chosen model, or the first of this size, or the one with this penalty. Its `coefficients` include the intercept.
pick_model <- function(fit, k = NULL, lambda = NULL) {
  if (!is.null(k) && !is.null(lambda)) refuse("give `k` or `lambda`, not both")
  place <- if (!is.null(k)) place_of_size(fit, k) else if (!is.null(lambda)) place_of_penalty(fit, lambda) else NA
  if (is.na(place)) {
    model <- fit$selected %||% refuse("the fit holds several models and chose none: give `k`, or fit with `select`")
    model <- c(model, as.list(model$criteria), status = model$certificate$status)
  } else {
    model <- Filter(function(value) !identical(value, NA_real_), lapply(fit$path, `[[`, place))
    model$coefficients <- setNames(fit$beta[, place], rownames(fit$beta))[!is.na(fit$beta[, place])]
  }
  slopes <- unlist(model$coefficients) %||% numeric()
  model$columns <- names(slopes) %||% character()
  model$coefficients <- c("(Intercept)" = model$intercept, slopes)
  model
}

# The fit whose chosen model is this one, since the library gives covariances for no other.
fit_alone <- function(fit, k = NULL, lambda = NULL) {
  model <- pick_model(fit, k, lambda)
  if (is_penalised(fit, model) || identical(model$columns, names(fit$selected$coefficients) %||% NA)) {
    return(fit)
  }
  design <- design_of(fit$input)
  if (length(model$columns)) design$names[!design$names %in% model$columns] <- NA
  arguments <- c(
    list(method = "forward", k = length(model$columns), include = model$columns, split_factors = TRUE),
    fit$arguments[intersect(names(fit$arguments), c("positive", "ties", "firth"))]
  )
  fit$input$all_but <- NULL
  suppressMessages(new_fit(fit$call, fit$input, arguments, fit$seed, design = design))
}

is_penalised <- function(fit, model) !is.null(c(model$lambda, model$ridge)) || fit$settings$procedure$ridge > 0

# NA stands for the chosen model, which need not be on the path.
place_of_size <- function(fit, k) {
  sizes <- sort(unique(c(fit$path$k, fit$selected$k)))
  if (!is_number(k) || !k %in% sizes) refuse("`k` must be one of the fit's sizes: ", toString(sizes, width = 200))
  match(k, fit$path$k)
}

place_of_penalty <- function(fit, lambda) {
  if (all(is.na(fit$path$lambda))) refuse("`lambda` is for penalised fits")
  if (!is_number(lambda)) refuse("`lambda` must be one number")
  place <- which.min(abs(fit$path$lambda - lambda))
  nearest <- fit$path$lambda[place]
  # A penalty copied from a table has four significant digits.
  if (abs(nearest - lambda) > 6e-4 * nearest) {
    refuse("`lambda`: the fit has no model at ", lambda, "; the nearest is at ", nearest)
  }
  place
}

# An argument that is misspelt, such as glmnet's `s`, must not quietly give another model's results.
refuse_dots <- function(...) {
  if (...length()) refuse("unused argument ", toString(paste0("`", ...names(), "`")))
}
