# A fit's whole procedure, repeated on resamples of its rows.

stability <- function(fit, resamples = NULL, ..., seed = NULL, threads = NULL, progress = NULL) {
  problem <- repeated_problem(fit, list(resamples = resamples, ..., seed = drawn_seed(seed)))
  result <- new_result(run_task("stability", problem$data, problem$arguments, threads, progress), "stability")
  for (note in result$notes) caution(note)
  caution_unless_proved(c(result$frequency_resamples$share_certified, result$bias_resamples$share_certified), "resamples")
  result
}

# The fit's data, with its arguments but for those that are given anew.
repeated_problem <- function(fit, given) {
  if (!inherits(fit, "bestsub")) refuse("`fit` must be a result of bestsub()")
  kept <- fit$arguments[!names(fit$arguments) %in% names(given)]
  if (identical(kept$select, "none")) kept$select <- NULL
  library_problem(fit$input, c(kept, given))
}
