# Simulated data, and methods compared on them.

compare <- function(design = NULL, methods = NULL, rules = NULL, replicates = NULL, n = NULL, p = NULL, ...,
                    seed = NULL, threads = NULL, progress = NULL) {
  source <- design_source(design)
  methods <- method_list(methods)
  arguments <- c(
    design_arguments(source, n = n, p = p, ...),
    list(rules = rules, replicates = replicates, seed = drawn_seed(seed)), methods$arguments
  )
  answer <- own_answerer(methods$own, arguments$seed)
  result <- new_result(run_task("compare", source$data, arguments, threads, progress, answer), "comparison")
  caution_unless_proved(result$summary$share_certified, "replicates")
  result
}

simulate_data <- function(design = NULL, n = NULL, p = NULL, ..., replicate = 1, seed = NULL) {
  source <- design_source(design)
  arguments <- design_arguments(source, n = n, p = p, ..., replicate = replicate, seed = drawn_seed(seed))
  drawn <- run_task("simulate", source$data, arguments)
  x <- matrix(drawn$x, ncol = length(drawn$about$names), dimnames = list(NULL, drawn$about$names))
  data <- data.frame(drawn$y, x, check.names = FALSE)
  names(data) <- rev(make.unique(rev(names(data))))
  structure(
    data,
    true_terms = drawn$about$true_terms, design = drawn$about$design, class = c("bestsub_simulated", "data.frame")
  )
}

design_arguments <- function(source, ..., family = NULL) {
  list(design = source$name, family = if (!is.null(family)) family_name(family), ...)
}

# A design is a name, or the user's own matrix of predictors.
design_source <- function(design) {
  if (is.null(dim(design))) {
    return(list(name = design, data = list()))
  }
  x <- numeric_matrix(design, "design")
  list(data = as_blocks(x, colnames(x) %||% paste0("V", seq_len(ncol(x)))))
}
