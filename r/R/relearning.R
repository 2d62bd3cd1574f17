# Variables that are learnt from the rows, such as ns(), poly() and scale(), learnt again from a training set.

# The calls among a formula's predictors, by their places in the frame.
computed_variables <- function(terms) {
  variables <- as.list(attr(terms, "variables"))[-1]
  Filter(is.call, setNames(variables, seq_along(variables))[-1])
}

# What those calls read, as it is now, of all that has a value for each of the data's rows.
raw_values <- function(terms, data, rows) {
  names <- unique(unlist(lapply(computed_variables(terms), all.vars)))
  look_up <- function(name) tryCatch(eval(as.name(name), data, environment(terms)), error = function(error) NULL)
  Filter(function(values) NROW(values) == rows, lapply(setNames(nm = names), look_up))
}

take_rows <- function(values, rows) if (length(dim(values)) == 2) values[rows, , drop = FALSE] else values[rows]

# A call's value for these rows of the frame, or NULL if it fails. bs() warns of rows beyond the training set's knots.
value_for <- function(call, input, rows) {
  values <- lapply(input$raw[intersect(names(input$raw), all.vars(call))], take_rows, input$frame[["(row)"]][rows])
  home <- environment(attr(input$frame, "terms"))
  tryCatch(suppressWarnings(eval(call, values, home)), error = function(error) NULL)
}

# R can repeat on new rows only what makepredictcall() has recorded, which then differs from the call as written.
is_recorded <- function(calls, terms) {
  recorded <- as.list(attr(terms, "predvars"))[as.integer(names(calls)) + 1]
  !as.logical(Map(identical, calls, recorded))
}

# A function from training rows to the columns that are learnt, for all rows. It is NULL if there are none.
relearner <- function(input) {
  terms <- attr(input$frame, "terms")
  calls <- computed_variables(terms)
  caution_if_unrecorded(calls[!is_recorded(calls, terms)], input)
  calls <- calls[is_recorded(calls, terms)]
  if (!length(calls)) {
    return(NULL)
  }
  places <- as.integer(names(calls))
  labels <- colnames(attr(terms, "factors"))[colSums(attr(terms, "factors")[places, , drop = FALSE]) > 0]
  function(rows) {
    frame <- input$frame
    for (i in seq_along(calls)) frame[[places[i]]] <- learnt_from(rows, calls[[i]], input, frame[[places[i]]])
    design <- design_of(input, frame)
    # Rows that the library has dropped, under na.pass, need no value.
    column <- function(j) list(enc2utf8(design$names[j]), replace(unname(design$x[, j]), is.na(design$x[, j]), 0))
    lapply(which(design$labels %in% labels), column)
  }
}

# A variable keeps its old coding where the training rows cannot give it as many finite columns, as in the command.
learnt_from <- function(rows, call, input, old) {
  new <- value_for(makepredictcall(value_for(call, input, rows), call), input, seq_len(NROW(old)))
  if (identical(dim(new), dim(old)) && length(new) == length(old) && all(is.finite(new) | is.na(old))) new else old
}

# Such a call as I(x > median(x)) gives a row another value once the other rows change.
caution_if_unrecorded <- function(calls, input) {
  differs <- function(some, place) {
    anew <- value_for(calls[[place]], input, some)
    !is.null(anew) && !isTRUE(all.equal(as.vector(anew), as.vector(take_rows(input$frame[[as.integer(place)]], some))))
  }
  halves <- split(seq_len(nrow(input$frame)), seq_len(nrow(input$frame)) %% 2)
  learnt <- Filter(function(place) any(vapply(halves, differs, NA, place)), names(calls))
  if (length(learnt)) {
    caution(
      "R cannot repeat ", in_quotes(names(input$frame)[as.integer(learnt)]), " on new rows, so all rows went into it, ",
      "and the validation may be optimistic. Write its constants out, or use scale(), poly() or a spline."
    )
  }
}
