# From an input to what the library is given: columns of numbers, and their roles.

# The matrix `x`, with the name and the term's label of each column. Both are NA where a column is no candidate.
design_of <- function(input, frame = input$frame) {
  if (is.null(frame)) {
    return(list(x = input$x, names = input$labels, labels = input$labels, intercept = input$intercept))
  }
  terms <- attr(frame, "terms")
  intercept <- attr(terms, "intercept") == 1
  # A baseline hazard takes the place of an intercept, so factors keep their reference levels.
  if (input$family == "cox") attr(terms, "intercept") <- 1L
  x <- model.matrix(terms, frame, input$contrasts)
  labels <- c(NA, attr(terms, "term.labels"))[attr(x, "assign") + 1]
  list(x = x, names = replace(make.unique(colnames(x)), is.na(labels), NA), labels = labels, intercept = intercept)
}

# The term that the library selects each column with, by the column's name.
column_terms <- function(design, groups, split_factors) {
  used <- !is.na(design$names)
  labels <- design$labels[used]
  terms <- setNames(if (split_factors) design$names[used] else labels, design$names[used])
  if (length(groups) && (!is.list(groups) || is.null(names(groups)) || !all(nzchar(names(groups))))) {
    refuse("`groups` must be a list with names, such as list(size = c(\"height\", \"weight\"))")
  }
  members <- lapply(groups, term_names, unique(labels), "groups")
  repeated <- unlist(members)[duplicated(unlist(members))]
  if (length(repeated)) refuse("`groups`: ", in_quotes(repeated), " is in two groups")
  taken <- intersect(names(groups), setdiff(terms, unlist(members)))
  if (length(taken)) refuse("`groups`: the name ", in_quotes(taken), " is already in use")
  for (name in names(groups)) terms[labels %in% members[[name]]] <- name
  terms
}

# The selected terms that these names, places or formula stand for.
terms_meant <- function(given, design, terms, argument) {
  if (!length(given)) {
    return(NULL)
  }
  labels <- design$labels[!is.na(design$names)]
  meant <- term_names(given, unique(c(labels, terms)), argument)
  unique(unname(terms[labels %in% meant | terms %in% meant]))
}

formulas_as_labels <- function(given) {
  if (inherits(given, "formula")) {
    return(labels(terms(given)))
  }
  if (is.list(given)) lapply(given, formulas_as_labels) else given
}

# The variables that each selected term is a product of, from which the library tells which terms lie below which.
term_products <- function(input, design, terms, split_factors) {
  formula <- attr(input$frame, "terms")
  if (!any(attr(formula, "order") > 1) && !any(startsWith(as.character(attr(formula, "term.labels")), "I("))) {
    return(NULL)
  }
  labels <- design$labels[!is.na(design$names)]
  factors <- attr(formula, "factors") > 0
  products <- if (split_factors) {
    strsplit(names(terms), "(?<!:):(?!:)", perl = TRUE)
  } else {
    lapply(labels, function(label) rownames(factors)[factors[, label]])
  }
  lapply(split(lapply(products, as.list), factor(terms, unique(terms))), unique)
}

as_labelled <- function(rows) {
  labelling <- intersect(names(rows), c("strata", "cluster", "fold_column"))
  replace(rows, labelling, lapply(rows[labelling], as.character))
}

# The columns that are no predictors, under names that no predictor has, and the name in each role.
other_columns <- function(input, predictors) {
  columns <- c(response_columns(two_classes(input), input$family), as_labelled(input$rows))
  names <- replace(names(columns), names(columns) == "response", input$response)
  # Reports name a role by the variables that it came from.
  written <- vapply(input$expressions[names(input$expressions) %in% names], function(e) toString(all.vars(e)), "")
  written <- c(written, event = if ("event" %in% names) input$event)
  written <- written[nzchar(written) & !written %in% c(predictors, input$response)]
  names[match(names(written), names(columns))] <- written
  names <- make.unique(c(predictors, names))[length(predictors) + seq_along(names)]
  list(columns = setNames(columns, names), roles = as.list(setNames(names, names(columns))))
}

# The data and the arguments of a task on this input.
library_problem <- function(input, arguments, design = design_of(input)) {
  terms <- column_terms(design, arguments$groups, isTRUE(arguments$split_factors))
  if (!length(terms)) refuse("there is no term to select from")
  others <- other_columns(input, names(terms))
  grouped <- terms[terms != names(terms)]
  if (length(grouped)) grouped <- terms[terms %in% grouped]
  groups <- split(names(grouped), grouped)
  arguments$groups <- lapply(names(groups), function(name) list(name = name, columns = as.list(groups[[name]])))
  arguments$include <- as.list(terms_meant(arguments$include, design, terms, "include"))
  for (name in intersect(names(arguments), c("at_most_one", "at_least_one", "requires"))) {
    arguments[[name]] <- formulas_as_labels(arguments[[name]])
  }
  positive <- arguments$positive %||% event_label(input$y, input$family)
  arguments$positive <- if (!is.null(positive)) paste(positive, collapse = ",")
  dropped <- length(dropped_rows(input))
  roles <- list(
    source = input$source, family = input$family, predictor_count = length(terms),
    no_intercept = !design$intercept && input$family != "cox",
    products = term_products(input, design, terms, isTRUE(arguments$split_factors)),
    remarks = if (dropped) sprintf("Dropped %d of %d rows for missing values.", dropped, dropped + nrow(design$x))
  )
  # The terms above are already split.
  arguments$split_factors <- NULL
  list(
    data = as_blocks(design$x, design$names, others$columns), arguments = c(roles, others$roles, arguments),
    terms = terms, roles = others$roles
  )
}
