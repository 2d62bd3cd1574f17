# A model applied to new rows. R makes their columns, and the library predicts.

predict.bestsub <- function(object, newdata = NULL, k = NULL, lambda = NULL, type = c("link", "response"), ...,
                            offset = NULL, strata = NULL) {
  type <- match.arg(type)
  asked <- list(k = k, lambda = lambda, link = type == "link", ...)
  if (!is.null(k) && length(c(asked$interval, asked$times)) && !is_penalised(object, pick_model(object, k))) {
    object <- fit_alone(object, k)
    asked$k <- NULL
  }
  model <- if (isTRUE(asked$averaged)) object$near_best else pick_model(object, asked$k, lambda)
  columns <- setdiff(names(model$coefficients), "(Intercept)")
  rows <- new_rows(object, newdata, columns, list(offset = offset, strata = strata), !is.null(asked$times))
  # A model without terms still has to be told the number of rows.
  others <- c(setNames(rows$others, object$roles[names(rows$others)]), list("(rows)" = numeric(nrow(rows$x))))
  data <- c(as_blocks(rows$x, rows$names, others), list(json = object$json))
  if (!nrow(rows$x)) {
    return(numeric())
  }
  values <- as_predictions(run_task("predict", data, asked), rownames(rows$x), object, type)
  if (is.null(newdata)) napredict(object$na.action, values) else values
}

# A vector, or a matrix whose first columns are named as by predict.lm().
as_predictions <- function(result, rows, fit, type) {
  renamed <- c(prediction = "fit", lower = "lwr", upper = "upr")[result$names]
  columns <- unname(ifelse(is.na(renamed), result$names, renamed))
  values <- matrix(result$values, ncol = length(columns), dimnames = list(rows, columns))
  if (type == "response" && fit$family == "cox") values[, !is.na(renamed)] <- exp(values[, !is.na(renamed)])
  if (ncol(values) > 1) values else setNames(c(values), rows)
}

fitted.bestsub <- function(object, ...) predict(object, type = "response", ...)

residuals.bestsub <- function(object, ...) {
  if (object$family == "cox") refuse("a Cox model has several kinds of residual: use residuals(refit(fit))")
  naresid(object$na.action, numeric_response(object)) - fitted(object, ...)
}

# The matrix of the new rows, the names of the columns that the model needs, and any offset and strata.
new_rows <- function(fit, newdata, columns, given, needs_strata) {
  input <- fit$input
  given <- checked_roles(input, newdata, given)
  rows <- if (is.null(newdata)) {
    c(design_of(input), list(others = input$rows))
  } else if (is.null(input$frame)) {
    c(matrix_rows(input, newdata, columns), list(others = given))
  } else {
    formula_rows(input, as.data.frame(newdata, optional = TRUE), fit$column_labels[columns], needs_strata)
  }
  needed <- intersect(names(input$rows), c("offset", if (needs_strata) "strata"))
  for (role in needed) {
    if (length(rows$others[[role]]) != nrow(rows$x)) refuse("`", role, "` needs a value for each row of `newdata`")
  }
  rows$others <- as_labelled(rows$others[needed])
  rows$names[!rows$names %in% columns] <- NA
  rows
}

checked_roles <- function(input, newdata, given) {
  given <- Filter(Negate(is.null), given)
  if (length(given) && (is.null(newdata) || !is.null(input$frame) || !all(names(given) %in% names(input$rows)))) {
    refuse("`offset` and `strata` are for new rows of a matrix that was fitted with them")
  }
  given
}

matrix_rows <- function(input, newdata, columns) {
  x <- numeric_matrix(if (is.null(dim(newdata))) t(newdata) else newdata, "newdata")
  by_place <- is.null(colnames(x)) || is.null(colnames(input$x)) || identical(colnames(x), colnames(input$x))
  if (by_place && ncol(x) != ncol(input$x)) refuse("`newdata` has ", ncol(x), " columns, but `x` had ", ncol(input$x))
  names <- if (by_place) input$labels else make.unique(colnames(x))
  if (!all(columns %in% names)) refuse("`newdata` lacks ", in_quotes(setdiff(columns, names)))
  list(x = x, names = names)
}

# Only the variables of the model's own terms are read. The others, which bear on how factors are coded, repeat a
# row of the old data.
formula_rows <- function(input, newdata, labels, needs_strata) {
  terms <- attr(input$frame, "terms")
  look_up <- function(expression) eval(expression, newdata, environment(terms))
  frame <- input$frame
  frame[] <- lapply(frame, function(values) if (is.character(values)) factor(values) else values)
  frame <- frame[rep(1, nrow(newdata)), , drop = FALSE]
  row.names(frame) <- row.names(newdata)
  in_model <- rowSums(attr(terms, "factors")[, unique(labels), drop = FALSE]) > 0
  for (place in c(which(in_model), attr(terms, "offset"))) {
    frame[[place]] <- like_old(look_up(attr(terms, "predvars")[[place + 1]]), frame[[place]], names(frame)[place])
  }
  frame[["(offset)"]] <- look_up(input$expressions$offset)
  others <- list(offset = model.offset(frame), strata = if (needs_strata) look_up(input$expressions$strata))
  c(design_of(input, frame), list(others = others))
}

like_old <- function(new, old, name) {
  if (NROW(new) != NROW(old)) refuse("`newdata` lacks '", name, "'")
  if (all(is.na(new)) && !is.matrix(old)) {
    return(replace(old, seq_along(old), NA))
  }
  if (!is.factor(old)) {
    kinds <- c(.MFclass(new), .MFclass(old))
    if (kinds[1] != kinds[2]) refuse("`newdata`: '", name, "' is ", kinds[1], ", but was ", kinds[2])
    return(new)
  }
  unknown <- setdiff(as.character(new), c(levels(old), NA))
  if (length(unknown)) refuse("`newdata`: '", name, "' has the new level ", in_quotes(unknown))
  factor(as.character(new), levels(old), exclude = NULL)
}
