# The family, and the columns that hold the response.

family_name <- function(family, y) {
  if (is.null(family)) {
    return(if (inherits(y, "Surv")) "cox" else if (is.numeric(y)) "linear" else "logistic")
  }
  if (is.function(family)) family <- family()
  if (inherits(family, "family")) {
    link <- c(gaussian = "identity", binomial = "logit", poisson = "log")[family$family]
    if (!isTRUE(link == family$link)) refuse("`family`: there is no ", family$family, "(", family$link, ") model")
    family <- family$family
  }
  if (!is.character(family) || length(family) != 1) refuse("`family` must be one name, such as \"logistic\"")
  switch(family, gaussian = "linear", binomial = "logistic", family)
}

# The response's columns by their roles.
response_columns <- function(y, family) {
  if (family == "cox") {
    return(survival_columns(y))
  }
  if (inherits(y, "Surv")) refuse("a response made by Surv() needs `family = \"cox\"`")
  if (NCOL(y) != 1) refuse("the response has ", NCOL(y), " columns; give grouped data as rows with `counts`")
  if (family != "logistic" && (is.factor(y) || is.character(y))) {
    refuse("the response is not numeric; for two classes use `family = \"logistic\"`")
  }
  list(response = if (is.factor(y) || is.character(y)) y else as.double(y))
}

survival_columns <- function(y) {
  if (!is.matrix(y) || !ncol(y) %in% 2:3) refuse("`family = \"cox\"` needs a response such as Surv(time, status)")
  type <- attr(y, "type") %||% "right"
  if (!type %in% c("right", "counting")) {
    refuse("a Cox model needs right-censored times and one kind of event, not Surv() of type '", type, "'")
  }
  roles <- c(if (ncol(y) == 3) "start", "response", "event")
  setNames(lapply(seq_along(roles), function(j) unclass(y)[, j]), roles)
}

# The response, in which one level that is named as the event stands against all others.
two_classes <- function(input) {
  event <- input$positive
  if (input$family != "logistic" || length(event) != 1 || !event %in% input$y || length(unique(input$y)) <= 2) {
    return(input$y)
  }
  ifelse(input$y == event, as.character(event), paste("not", event))
}

# A factor's second level is the event, as in glm().
event_label <- function(y, family) {
  if (family != "logistic" || is.numeric(y) || is.logical(y)) {
    return(NULL)
  }
  levels <- levels(factor(y))
  if (length(levels) > 2) {
    refuse("the response has ", length(levels), " levels (", in_quotes(levels), "): name the event with `positive`")
  }
  if (length(levels) == 2) levels[2]
}
