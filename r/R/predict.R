# A model applied to new rows. R makes their columns, and the library predicts.

predict.bestsub <- function(object, newdata = NULL, k = NULL, lambda = NULL, type = c("link", "response"), ...,
                            offset = NULL) {
  type <- match.arg(type)
  model <- pick_model(object, k, lambda)
  rows <- new_rows(object, newdata, model$columns, offset)
  others <- rows$others[intersect(names(rows$others), names(object$roles))]
  # A model without terms still has to be told the number of rows.
  others <- c(setNames(others, unlist(object$roles[names(others)])), list("(rows)" = numeric(nrow(rows$x))))
  data <- c(as_blocks(rows$x, rows$names, others), list(json = object$json))
  arguments <- list(k = k, lambda = lambda, linear = type == "link", ...)
  values <- if (nrow(rows$x)) run_task("predict", data, arguments) else numeric()
  if (type == "response" && object$family == "cox") values <- exp(values)
  names(values) <- rownames(rows$x)
  if (is.null(newdata)) napredict(object$na.action, values) else values
}

fitted.bestsub <- function(object, ...) predict(object, type = "response", ...)

residuals.bestsub <- function(object, ...) {
  if (object$family == "cox") refuse("a Cox model has several kinds of residual: use residuals(refit(fit))")
  naresid(object$na.action, numeric_response(object)) - fitted(object, ...)
}

# The matrix of the new rows, the names of the columns that the model needs, and any offset and strata.
new_rows <- function(fit, newdata, columns, offset) {
  input <- fit$input
  rows <- if (is.null(newdata)) {
    c(design_of(input), list(others = input$rows[intersect(names(input$rows), c("offset", "strata"))]))
  } else if (is.null(input$frame)) {
    matrix_rows(input, newdata, columns, offset)
  } else {
    formula_rows(input, as.data.frame(newdata, optional = TRUE), fit$column_labels[columns])
  }
  if (!is.null(offset) && (is.null(newdata) || !is.null(input$frame) || is.null(input$rows$offset))) {
    refuse("`offset` is for new rows of a matrix that was fitted with one")
  }
  rows$names[!rows$names %in% columns] <- NA
  rows
}

matrix_rows <- function(input, newdata, columns, offset) {
  x <- numeric_matrix(if (is.null(dim(newdata))) t(newdata) else newdata, "newdata")
  by_place <- is.null(colnames(x)) || is.null(colnames(input$x)) || identical(colnames(x), colnames(input$x))
  if (by_place && ncol(x) != ncol(input$x)) refuse("`newdata` has ", ncol(x), " columns, but `x` had ", ncol(input$x))
  names <- if (by_place) input$labels else make.unique(colnames(x))
  if (!all(columns %in% names)) refuse("`newdata` lacks ", in_quotes(setdiff(columns, names)))
  if (!is.null(input$rows$offset) && length(offset) != nrow(x)) refuse("`offset` needs a value for each row of `newdata`")
  list(x = x, names = names, others = list(offset = offset))
}

# Only the variables of the model's own terms are read. The others, which bear on how factors are coded, repeat a
# row of the old data.
formula_rows <- function(input, newdata, labels) {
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
  others <- list(offset = model.offset(frame))
  c(design_of(input, frame), list(others = others))
}

like_old <- function(new, old, name) {
  if (NROW(new) != NROW(old)) refuse("`newdata` lacks '", name, "'")
  if (all(is.na(new)) && !is.matrix(old)) {
    return(replace(old, seq_along(old), NA))
  }
  if (!is.factor(old)) {
    if (.MFclass(new) != .MFclass(old)) refuse("`newdata`: '", name, "' is ", .MFclass(new), ", but was ", .MFclass(old))
    return(new)
  }
  unknown <- setdiff(as.character(new), c(levels(old), NA))
  if (length(unknown)) refuse("`newdata`: '", name, "' has the new level ", in_quotes(unknown))
  factor(as.character(new), levels(old), exclude = NULL)
}
