# The terms of the admissible model with the lowest BIC, by lm() or glm() on every subset.
best_by_enumeration <- function(formula, data, admits = function(terms) TRUE, fitter = lm) {
  labels <- labels(terms(formula, data = data))
  subsets <- unlist(lapply(seq_along(labels), function(k) combn(labels, k, simplify = FALSE)), recursive = FALSE)
  subsets <- Filter(admits, subsets)
  subsets[[which.min(vapply(subsets, function(terms) BIC(fitter(reformulate(terms, formula[[2]]), data)), 0))]]
}

test_that("each constraint gives the best admissible model", {
  formula <- mpg ~ wt + qsec + am + hp + drat + cyl
  expect_best <- function(admits, ...) {
    fit <- bestsub(formula, mtcars, select = "bic", ...)
    expect_setequal(fit$selected$terms, best_by_enumeration(formula, mtcars, admits))
    expect_false(setequal(fit$selected$terms, bestsub(formula, mtcars, select = "bic")$selected$terms))
    expect_equal(fit$selected$certificate$status, "optimal")
  }
  holds <- function(terms, ...) sum(c(...) %in% terms)
  expect_best(function(t) holds(t, "wt", "qsec", "cyl") <= 1, at_most_one = c("wt", "qsec", "cyl"))
  expect_best(function(t) holds(t, "drat") && holds(t, "hp", "cyl"), at_least_one = list("drat", c("hp", "cyl")))
  expect_best(function(t) !holds(t, "wt") || holds(t, "drat", "hp") == 2, requires = list(wt = c("drat", "hp")))
  expect_best(function(t) !holds(t, "wt") || holds(t, "drat"), requires = c(wt = "drat"))
  cost <- c(wt = 3, qsec = 1.5, cyl = 1)
  expect_best(function(t) sum(cost[t], na.rm = TRUE) <= 3, cost = cost, budget = 3)
  expect_best(function(t) sum(abs(cor(mtcars[t])) > 0.6) == length(t), max_correlation = 0.6)
  expect_refusal(bestsub(formula, mtcars, at_most_one = c("wt", "height")), "height")
  expect_refusal(bestsub(formula, mtcars, include = c("wt", "am"), at_most_one = c("wt", "am")), "`at_most_one")
})

test_that("constraints name factors, interactions and calls as the formula does", {
  formula <- bwt ~ race * smoke + log(lwt) + ui + ht
  admits <- function(t) {
    (!"race:smoke" %in% t || any(c("race", "smoke") %in% t)) && "race:smoke" %in% t && !all(c("log(lwt)", "ui") %in% t)
  }
  fit <- bestsub(formula, births,
    select = "bic", hierarchy = "weak", at_least_one = "smoke:race", at_most_one = c("log(lwt)", "ui")
  )
  expect_true(admits(fit$selected$terms))
  strong <- bestsub(formula, births, select = "bic", at_least_one = ~ race:smoke, at_most_one = ~ log(lwt) + ui)
  admits_strongly <- function(t) admits(t) && all(c("race", "smoke") %in% t)
  expect_setequal(strong$selected$terms, best_by_enumeration(formula, births, admits_strongly))
})

test_that("resamples keep the constraints", {
  fit <- bestsub(mpg ~ wt + disp + hp, mtcars, at_most_one = c("wt", "hp"))
  frequencies <- stability(fit, 50, seed = 1)$terms$inclusion_frequency
  expect_lte(frequencies[1] + frequencies[3], 1)
  expect_lte(validate(bestsub(mpg ~ wt + hp, mtcars, at_most_one = c("wt", "hp")), seed = 1)$summary$mean_terms[1], 1)
})

test_that("factors that share a level are charged the rank that they add", {
  set.seed(1)
  served <- runif(200) < 0.7
  service <- function() factor(ifelse(served, sample(c("No", "Yes"), 200, replace = TRUE), "None"))
  data <- data.frame(age = rnorm(200), backup = service(), support = service(), tv = service())
  data$y <- with(data, ((backup == "Yes") + (support == "Yes") + (tv == "Yes")) - 1.5 * served + rnorm(200))
  aliased <- function(...) {
    expect_warning(fit <- bestsub(y ~ ., data, ...), "aliased")
    fit
  }
  fit <- aliased(select = "bic")
  expect_setequal(fit$selected$terms, best_by_enumeration(y ~ ., data))
  expect_gt(length(fit$selected$terms), 1)
  expect_equal(BIC(fit), BIC(refit(fit)))
  backward <- aliased(method = "backward", select = "aic")
  expect_setequal(backward$selected$terms, labels(terms(step(lm(y ~ ., data), trace = 0))))
  data$y <- data$y > 0
  logistic <- function(formula, data) glm(formula, binomial, data)
  expect_setequal(aliased(select = "bic")$selected$terms, best_by_enumeration(y ~ ., data, fitter = logistic))
})
