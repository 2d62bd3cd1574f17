# A fit's whole procedure, repeated on resamples of its rows.

stability <- function(fit, resamples = NULL, ..., seed = NULL, threads = NULL, progress = NULL) {
  problem <- repeated_problem(fit, list(resamples = resamples, ..., seed = drawn_seed(seed)))
  result <- new_result(run_task("stability", problem$data, problem$arguments, threads, progress), "stability")
  for (note in result$notes) caution(note)
  shares <- c(result$frequency_resamples$share_certified, result$bias_resamples$share_certified)
  caution_unless_proved(shares, "resamples")
  result
}

validate <- function(fit, methods = NULL, rules = NULL, ..., test = NULL, seed = NULL, threads = NULL,
                     progress = NULL) {
  given <- list(..., seed = drawn_seed(seed))
  problem <- repeated_problem(fit, given)
  arguments <- problem$arguments
  # The fit's folds are those of its rule, inside each training set.
  arguments$inner_folds <- given$inner_folds %||% fit$arguments$folds
  arguments$folds <- given$folds
  if (is.null(methods)) rules <- rules %||% arguments$select
  methods <- method_list(methods %||% arguments$method)
  # Options that only shape the fit's own report.
  arguments[c("method", "select", setdiff(c("nbest", "within"), names(given)))] <- NULL
  data <- c(problem$data, if (!is.null(test)) list(test = test_data(fit, test)))
  relearn <- if (is.null(test) && !is.null(fit$input$raw)) relearner(fit$input)
  run_own <- own_answerer(methods$own, arguments$seed)
  answer <- function(asked) if (is.null(asked$training_rows)) run_own(asked) else relearn(asked$training_rows)
  arguments <- c(arguments, methods$arguments, list(rules = rules, relearns = !is.null(relearn)))
  result <- new_result(run_task("validate", data, arguments, threads, progress, answer), "validation")
  for (note in result$notes) caution(note)
  result
}

# Other rows, in the columns of the fit's own.
test_data <- function(fit, test) {
  input <- fit$input
  if (is.null(input$frame)) {
    if (!is.list(test) || is.data.frame(test) || length(test) < 2) refuse("`test` must be list(x, y)")
    design <- matrix_rows(input, test[[1]], na.omit(input$labels))
    input[c("y", "rows")] <- list(test[[2]], test[intersect(names(test), row_arguments)])
  } else {
    expressions <- input$expressions[setdiff(names(input$expressions), c("subset", "fold_column"))]
    frame <- model_frame(fit$terms, test, expressions, na.omit, .getXlevels(fit$terms, input$frame))
    .checkMFClasses(attr(fit$terms, "dataClasses"), frame)
    input[c("frame", "y", "response", "rows")] <- frame_parts(frame)
    design <- design_of(input)
  }
  as_blocks(design$x, design$names, other_columns(input, na.omit(names(fit$column_labels)))$columns)
}

# The fit's data, with its arguments but for those that are given anew.
repeated_problem <- function(fit, given) {
  if (!inherits(fit, "bestsub")) refuse("`fit` must be a result of bestsub()")
  kept <- fit$arguments[!names(fit$arguments) %in% names(given)]
  if (identical(kept$select, "none")) kept$select <- NULL
  library_problem(fit$input, c(kept, given))
}
