# The user's own functions as methods. The library asks for each fit, and R's main thread answers.

# The arguments that name the methods, and the functions among them.
method_list <- function(methods) {
  if (is.function(methods)) methods <- list(own = methods)
  methods <- as.list(methods)
  is_own <- vapply(methods, is.function, NA)
  labels <- names(methods) %||% character(length(methods))
  if (!all(nzchar(labels[is_own]))) refuse("`methods`: a function needs a name, as in list(\"bss\", mine = f)")
  own <- methods[is_own]
  methods[is_own] <- labels[is_own]
  arguments <- list(methods = if (length(methods)) unlist(methods, use.names = FALSE), own_methods = names(own))
  list(arguments = Filter(length, arguments), own = own)
}

# A function that answers the library's questions. Only the first error of each method is reported.
own_answerer <- function(own, seed) {
  failed <- character()
  function(question) {
    name <- names(own)[question$method + 1]
    # The order of the questions depends on the threads, so each has its own seed.
    state <- get0(".Random.seed", globalenv(), inherits = FALSE)
    on.exit(if (!is.null(state)) assign(".Random.seed", state, globalenv()))
    set.seed((seed + question$fingerprint) %% .Machine$integer.max)
    tryCatch(as_answers(call_own(own[[name]], question), question$about$names), error = function(error) {
      if (!name %in% failed) caution("The method ", name, " failed: ", conditionMessage(error))
      failed <<- union(failed, name)
      enc2utf8(conditionMessage(error))
    })
  }
}

call_own <- function(method, question) {
  about <- question$about
  x <- matrix(question$x, ncol = length(about$names), dimnames = list(NULL, about$names))
  y <- question$y
  if (!is.null(about$event)) y <- do.call(survival::Surv, Filter(length, list(about$start, y, about$event)))
  given <- list(
    weights = about$weights, offset = about$offsets, strata = about$strata, family = about$family, sizes = about$sizes
  )
  given <- c(list(x = x, y = y), given[intersect(names(given), names(formals(method)))])
  # By name, so that an error's call does not spell the data out.
  arguments <- setNames(lapply(names(given), as.name), c("", "", names(given)[-(1:2)]))
  eval(as.call(c(quote(method), arguments)), given)
}

# A list with an answer for each model.
as_answers <- function(value, columns) {
  if (is.object(value) && is.list(value)) value <- coef(value) %||% stop("its result has no coefficients")
  if (is.list(value)) {
    return(unlist(lapply(unname(value), as_answers, columns), recursive = FALSE))
  }
  if (length(dim(value)) == 2) {
    value <- as.matrix(value)
    return(lapply(seq_len(ncol(value)), function(j) as_answer(setNames(value[, j], rownames(value)), columns)))
  }
  list(as_answer(value, columns))
}

as_answer <- function(value, columns) {
  places <- if (is.character(value)) {
    match(value, columns)
  } else if (is.logical(value)) {
    if (length(value) == length(columns) && !anyNA(value)) which(value) else NA
  } else if (is.integer(value) || all(value %in% seq_along(columns)) && !anyDuplicated(value)) {
    match(value, seq_along(columns))
  } else {
    return(as_coefficients(value, columns))
  }
  if (anyNA(places)) stop("its result is no choice among the ", length(columns), " columns")
  list(columns = as.list(unname(places) - 1))
}

as_coefficients <- function(values, columns) {
  leads <- identical(names(values)[1], "(Intercept)") || length(values) == length(columns) + 1
  slopes <- if (leads) values[-1] else values
  if (length(slopes) == length(names(slopes)) && all(names(slopes) %in% columns)) {
    slopes <- replace(numeric(length(columns)), match(names(slopes), columns), slopes)
  }
  if (!is.numeric(slopes) || length(slopes) != length(columns) || !all(is.finite(values))) {
    stop("its result is not a finite coefficient for each of the ", length(columns), " columns")
  }
  list(coefficients = as.list(unname(slopes)), intercept = if (leads) values[[1]])
}
