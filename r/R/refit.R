# A selected model as R's own lm(), glm() or coxph().

refit <- function(object, ...) UseMethod("refit")

refit.bestsub <- function(object, k = NULL, lambda = NULL, ...) {
  columns <- pick_model(object, k, lambda)$columns
  # The formula fails where its variables are gone, and the columns give any other error again.
  model <- if (can_use_formula(object)) tryCatch(refit_formula(object, columns, ...), error = function(error) NULL)
  if (is_same_model(model, object, columns)) model else refit_columns(object, columns, ...)
}

# R codes a term anew once it has lost its margins, and variables outside the data may have changed since the fit.
is_same_model <- function(model, fit, columns) {
  slopes <- setdiff(names(coef(model)), c("(Intercept)", as.list(fit$set_aside)$column))
  if (is.null(model) || !setequal(slopes, columns)) {
    return(FALSE)
  }
  frame <- model.frame(model)
  shared <- intersect(names(frame), names(fit$model))
  isTRUE(all.equal(lapply(frame[shared], as.vector), lapply(fit$model[shared], as.vector)))
}

formula.bestsub <- function(x, k = NULL, lambda = NULL, ...) {
  refuse_dots(...)
  columns <- pick_model(x, k, lambda)$columns
  if (is.null(x$terms)) column_formula(x, columns) else term_formula(x, columns)
}

sum_of <- function(summands, intercept) {
  summands <- c(if (!intercept) 0, summands)
  if (length(summands)) Reduce(function(a, b) call("+", a, b), summands) else 1
}

special_calls <- function(strata) if (!is.null(strata)) list(call("strata", strata))

term_formula <- function(fit, columns) {
  terms <- fit$terms
  labels <- intersect(attr(terms, "term.labels"), fit$column_labels[columns])
  offsets <- as.list(attr(terms, "variables"))[attr(terms, "offset") + 1]
  summands <- c(lapply(labels, str2lang), offsets, special_calls(fit$input$expressions$strata))
  formula <- as.formula(call("~", terms[[2]], sum_of(summands, attr(terms, "intercept") == 1)), environment(terms))
  environment(formula) <- with_survival(formula)
  formula
}

column_formula <- function(fit, columns) {
  summands <- c(lapply(columns, as.name), special_calls(if (!is.null(fit$roles$strata)) as.name(fit$roles$strata)))
  intercept <- !fit$settings$data$no_intercept
  formula <- as.formula(call("~", as.name(fit$roles$response), sum_of(summands, intercept)), asNamespace("stats"))
  environment(formula) <- with_survival(formula)
  formula
}

can_use_formula <- function(fit) {
  !is.null(fit$terms) && is.null(fit$roles$counts) && is.null(fit$arguments$positive) && !is.character(fit$input$y)
}

fitting_call <- function(fit, formula, arguments) {
  if (fit$family != "cox") arguments$cluster <- NULL
  own <- switch(fit$family,
    linear = list(quote(lm), formula = formula),
    logistic = list(quote(glm), formula = formula, family = quote(binomial)),
    poisson = list(quote(glm), formula = formula, family = quote(poisson)),
    cox = list(quote(survival::coxph), formula = formula, ties = fit$settings$data$ties)
  )
  as.call(c(own, Filter(Negate(is.null), arguments)))
}

# The call names the user's data, so that update() and anova() work. It is run on the data that the fit kept.
refit_formula <- function(fit, columns, ...) {
  input <- fit$input
  formula <- term_formula(fit, columns)
  home <- environment(formula) <- new.env(parent = environment(formula))
  arguments <- input$expressions[intersect(names(input$expressions), c("weights", "offset", "cluster"))]
  if (!is.null(input$data)) {
    is_named <- is.name(fit$call$data) && !startsWith(as.character(fit$call$data), "..")
    arguments$data <- if (is_named) fit$call$data else quote(data)
    assign(as.character(arguments$data), input$data, home)
  }
  arguments$subset <- same_rows(input, formula)
  if (inherits(fit$na.action, "exclude")) arguments$na.action <- quote(na.exclude)
  arguments$contrasts <- unusual_contrasts(input$contrasts, formula)
  # coxph() takes no contrasts.
  if (fit$family == "cox" && !is.null(arguments$contrasts)) {
    return(NULL)
  }
  eval(fitting_call(fit, formula, c(arguments, list(...))), home)
}

unusual_contrasts <- function(contrasts, formula) {
  variables <- vapply(as.list(attr(terms(formula), "variables"))[-1], deparse1, "")
  contrasts <- contrasts[intersect(names(contrasts), variables)]
  usual <- identical(unname(getOption("contrasts")), c("contr.treatment", "contr.poly"))
  if (!all(vapply(contrasts, function(coding) usual && identical(coding, "contr.treatment"), NA))) contrasts
}

# A `subset` that also leaves out the rows that were dropped for a variable which the model no longer has.
same_rows <- function(input, formula) {
  terms <- attr(input$frame, "terms")
  look_up <- function(expression) eval(expression, input$data, environment(terms))
  variables <- function(terms) as.list(attr(terms, "variables"))[-1]
  others <- if (length(dropped_rows(input))) c(variables(terms), input$expressions$cluster)
  others <- others[!vapply(others, deparse1, "") %in% vapply(variables(terms(formula)), deparse1, "")]
  incomplete <- Filter(function(variable) anyNA(look_up(variable)), others)
  complete <- if (length(incomplete)) as.call(c(quote(complete.cases), incomplete))
  subset <- input$expressions$subset
  if (is.null(complete) || is.null(subset) || is.logical(look_up(subset))) {
    return(Reduce(function(a, b) call("&", a, b), c(subset, complete)))
  }
  is_kept <- setNames(look_up(complete), row.names(input$data))
  places <- setNames(seq_along(is_kept), names(is_kept))[look_up(subset)]
  unname(places[is_kept[places]])
}

numeric_response <- function(fit) {
  y <- fit$input$y
  if (fit$family != "logistic") {
    return(as.double(y))
  }
  as.double(as.character(if (is.logical(y)) as.double(y) else y) %in% c(fit$arguments$positive, fit$event_label))
}

# The model of the design's own columns, for one that no formula in the user's variables gives.
refit_columns <- function(fit, columns, ...) {
  input <- fit$input
  design <- design_of(input)
  data <- setNames(as.data.frame(design$x[, match(columns, design$names), drop = FALSE]), columns)
  y <- unname(response_columns(input$y, fit$family))
  data[[fit$roles$response]] <- if (fit$family == "cox") do.call(survival::Surv, y) else numeric_response(fit)
  data[unlist(fit$roles[names(input$rows)])] <- input$rows
  times <- (input$rows$counts %||% 1) * ((input$rows$weights %||% 1) > 0)
  if (any(times != 1)) data <- data[rep(seq_len(nrow(data)), times), , drop = FALSE]
  formula <- column_formula(fit, columns)
  environment(formula) <- list2env(list(columns = data), parent = environment(formula))
  arguments <- lapply(fit$roles[intersect(names(fit$roles), c("weights", "offset", "cluster"))], as.name)
  eval(fitting_call(fit, formula, c(data = quote(columns), arguments, list(...))), environment(formula))
}
