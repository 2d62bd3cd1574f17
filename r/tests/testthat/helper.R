births <- within(MASS::birthwt, {
  race <- factor(race, labels = c("white", "black", "other"))
  low <- factor(low, labels = c("normal", "low"))
})
veteran <- survival::veteran
lung <- survival::lung

weight_formula <- bwt ~ age + lwt + race + smoke + ptl + ht + ui + ftv
low_formula <- update(weight_formula, low ~ .)

# The model of every term, to be held against R's own fit.
full_fit <- function(formula, ..., k = length(labels(terms(formula)))) bestsub(formula, ..., method = "forward", k = k)

expect_same_model <- function(ours, theirs, tolerance = 1e-6) {
  testthat::expect_setequal(names(coef(ours)), names(coef(theirs)))
  testthat::expect_equal(coef(ours), coef(theirs)[names(coef(ours))], tolerance = tolerance)
  testthat::expect_equal(c(logLik(ours)), c(logLik(theirs)), tolerance = tolerance)
}

expect_refusal <- function(code, words) testthat::expect_error(code, words, class = "bestsub_input_error", fixed = TRUE)

# Best subset cannot finish on these within any time that a test would wait.
hard_data <- function() simulate_data("toeplitz", n = 100, p = 400, snr = 0.1, seed = 1)
