# What the user gave, as an "input": a model frame or a matrix, the response `y`, and the values of `rows`.

# The arguments that have a value for each row.
row_arguments <- c("weights", "offset", "strata", "cluster", "counts", "fold_column")

# `expressions` are the unevaluated `subset` and row arguments, which model.frame() looks up as it does for lm().
formula_input <- function(formula, data, expressions, na_action, contrasts, exclude) {
  if (length(formula) != 3) refuse("`formula` needs a response, as in y ~ x")
  if (is.matrix(data)) refuse("`data` must be a data frame; give a matrix and a response in place of the formula")
  environment(formula) <- with_survival(formula)
  special <- special_terms(formula[[3]])
  for (role in names(special)) {
    variables <- c(expressions[[role]], unlist(lapply(special[[role]], unnamed_arguments)))
    expressions[[role]] <- Reduce(function(a, b) call("interaction", a, b, drop = TRUE), variables)
  }
  terms <- candidate_terms(formula, data, expressions, unlist(special), exclude)
  # Validation computes variables again, from the rows of the data that `subset` and `na.action` leave.
  rows <- if (length(computed_variables(terms))) NROW(suppressWarnings(eval(terms[[2]], data, environment(terms))))
  frame <- model_frame(terms, data, c(expressions, if (!is.null(rows)) list(row = call("seq_len", rows))), na_action)
  if (any(vapply(frame, inherits, NA, "coxph.penalty"))) refuse("penalised terms such as pspline() cannot be selected")
  c(frame_parts(frame), list(
    contrasts = contrasts, data = data, expressions = expressions, na_action = na_action,
    event = status_name(formula, data), raw = if (!is.null(rows)) raw_values(terms, data, rows),
    # With a dot, the variables that were named. The user may not have meant the others.
    all_but = if ("." %in% all.vars(formula)) as.list(all.vars(formula))
  ))
}

# The variable that Surv() has for a status, if its 1 is the event. Surv() recodes a status of 1 and 2.
status_name <- function(formula, data) {
  response <- formula[[2]]
  status <- if (length(response) > 2 && endsWith(deparse1(response[[1]]), "Surv")) response[[length(response)]]
  if (is.name(status) && all(eval(status, data, environment(formula)) %in% c(0, 1, NA))) as.character(status)
}

frame_parts <- function(frame) {
  rows <- lapply(setNames(nm = row_arguments), function(role) .subset2(frame, paste0("(", role, ")")))
  rows$offset <- model.offset(frame)
  list(frame = frame, y = frame[[1]], response = names(frame)[1], rows = Filter(Negate(is.null), rows))
}

model_frame <- function(terms, data, expressions, na_action, levels = NULL) {
  own <- alist(model.frame, formula = terms, data = data, drop.unused.levels = TRUE, xlev = levels)
  action <- na_action %||% attr(data, "na.action") %||% getOption("na.action")
  if (identical(action, "na.omit") || identical(action, na.omit)) na_action <- omit_if_needed
  eval(as.call(c(own, expressions, if (!is.null(na_action)) alist(na.action = na_action))))
}

# na.omit() copies even a complete frame, which can take longer than the selection.
omit_if_needed <- function(frame) if (anyNA(frame)) na.omit(frame) else frame

# The formula's environment, with Surv() in reach even if survival is not attached.
with_survival <- function(formula) {
  home <- environment(formula) %||% globalenv()
  lacking <- Filter(function(name) !exists(name, home), intersect(c("Surv", "strata", "cluster"), all.names(formula)))
  lacking <- setdiff(lacking, all.vars(formula))
  if (!length(lacking)) {
    return(home)
  }
  list2env(lapply(setNames(nm = lacking), getExportedValue, ns = "survival"), parent = home)
}

# The summands strata() and cluster(), by role. They are no candidates.
special_terms <- function(side) {
  if (!any(c("strata", "cluster") %in% all.names(side))) {
    return(list())
  }
  variables <- as.list(attr(terms(as.formula(call("~", side)), allowDotAsName = TRUE), "variables"))[-1]
  calls <- Filter(is.call, variables)
  roles <- vapply(calls, function(call) sub("^survival::", "", deparse1(call[[1]])), "")
  Filter(length, split(calls, factor(roles, c("strata", "cluster"))))
}

unnamed_arguments <- function(call) {
  arguments <- as.list(call)[-1]
  unname(if (is.null(names(arguments))) arguments else arguments[!nzchar(names(arguments))])
}

candidate_terms <- function(formula, data, expressions, special, exclude) {
  # A column that labels or counts the rows is not among "all others".
  labelling <- unlist(lapply(expressions[setdiff(row_arguments, c("weights", "offset"))], all.vars))
  if (length(labelling) && is.list(data)) data <- data[setdiff(names(data), labelling)]
  terms <- terms(formula, data = data)
  dropped <- c(special, lapply(term_names(exclude, attr(terms, "term.labels"), "exclude"), str2lang))
  if (!length(dropped)) {
    return(terms)
  }
  terms(update(formula(terms), call("~", quote(.), Reduce(function(a, b) call("-", a, b), dropped, quote(.)))))
}

matrix_input <- function(x, y, rows, na_action, exclude) {
  x <- numeric_matrix(x, "x")
  if (is.null(y)) refuse("`y` is needed with a matrix of predictors")
  if (is.data.frame(y)) y <- if (ncol(y) == 1) y[[1]] else as.matrix(y)
  columns <- c(list(y = y), rows[names(rows) != "subset"])
  for (name in names(columns)) {
    count <- NROW(columns[[name]])
    if (count != nrow(x)) refuse("`", name, "` has ", count, " rows, but `x` has ", nrow(x))
  }
  names <- make.unique(colnames(x) %||% paste0("V", seq_len(ncol(x))))
  names[!nzchar(names)] <- paste0("V", which(!nzchar(names)))
  labels <- if (length(exclude)) replace(names, names %in% term_names(exclude, names, "exclude"), NA) else names
  dropped <- NULL
  if (!is.null(rows$subset) || anyNA(x) || anyNA(columns, recursive = TRUE)) {
    frame <- structure(c(list(x = x[, !is.na(labels), drop = FALSE], row = seq_len(nrow(x))), columns),
      class = "data.frame", row.names = seq_len(nrow(x))
    )
    frame <- match.fun(na_action %||% getOption("na.action", na.omit))(frame[rows$subset %||% TRUE, ])
    x <- x[frame$row, , drop = FALSE]
    columns <- as.list(frame)[names(columns)]
    dropped <- na.action(frame)
  }
  list(x = x, labels = labels, y = columns$y, response = "y", rows = columns[-1], dropped = dropped)
}

numeric_matrix <- function(x, argument) {
  if (!is.matrix(x) && length(dim(x)) == 2) x <- as.matrix(x)
  if (!is.matrix(x) || !(is.numeric(x) || is.logical(x))) {
    refuse("`", argument, "` must be a numeric matrix; with factors, use a formula and a data frame")
  }
  x
}

# Terms as `labels` spell them, from names, from places or from a one-sided formula.
term_names <- function(given, labels, argument) {
  if (inherits(given, "formula")) given <- attr(terms(given), "term.labels")
  places <- if (is.numeric(given)) match(given, seq_along(labels)) else match(given, labels)
  if (anyNA(places) && is.character(given)) {
    # Backticks, spaces and the order in an interaction do not matter.
    plain <- function(names) vapply(strsplit(gsub("[` ]", "", names), ":"), function(parts) toString(sort(parts)), "")
    places[is.na(places)] <- match(plain(given[is.na(places)]), plain(labels))
  }
  if (anyNA(places)) {
    refuse("`", argument, "`: there is no term ", in_quotes(given[is.na(places)]), "; there are ", in_quotes(labels))
  }
  labels[places]
}

dropped_rows <- function(input) input$dropped %||% attr(input$frame, "na.action")
