simulated <- function(methods, ...) {
  compare("block", methods, "bic", replicates = 6, n = 80, p = 10, true = 3, snr = 2, seed = 1, ...)$summary
}

test_that("every form of answer gives the scores of the built-in method that it repeats", {
  chosen <- function(x, y) bestsub(x, y, method = "forward", select = "bic")
  scores <- simulated(list(
    "forward",
    names = function(x, y) chosen(x, y)$selected$terms,
    places = function(x, y) match(chosen(x, y)$selected$terms, colnames(x)),
    flags = function(x, y) colnames(x) %in% chosen(x, y)$selected$terms,
    model = function(x, y) refit(chosen(x, y)),
    path = function(x, y) chosen(x, y)$path$terms
  ))
  expect_equal(scores$mean_f1, rep(scores$mean_f1[1], 6))
  expect_equal(scores$mean_relative_risk, rep(scores$mean_relative_risk[1], 6))
})

test_that("a function that draws random numbers is reproducible, and leaves R's generator alone", {
  set.seed(1)
  before <- .Random.seed
  guess <- list(guess = function(x, y) sample(ncol(x), 3))
  expect_equal(simulated(guess, threads = 1)$mean_f1, simulated(guess, threads = 2)$mean_f1)
  expect_identical(.Random.seed, before)
})

test_that("errors and nonsense are counted as failures", {
  expect_warning(scores <- simulated(list("bss", broken = function(x, y) stop("no luck"))), "no luck")
  expect_equal(scores$failed, c(0, 6))
  expect_warning(simulated(list("bss", beyond = function(x, y) 11L)), "10 columns")
  expect_refusal(simulated(list(function(x, y) 1)), "needs a name")
  expect_refusal(simulated(list(lasso = function(x, y) 1)), "a name of its own")
})

test_that("leaving from inside a function ends the work", {
  leave <- function(x, y) signalCondition(structure(list(), class = c("leaving", "condition")))
  expect_equal(tryCatch(simulated(list(leave = leave)), leaving = function(...) "left"), "left")
})

test_that("validate gives a function the survival response", {
  fit <- bestsub(Surv(time, status) ~ karno + age, veteran, k = 2)
  scores <- validate(fit, list("bss", own = function(x, y) survival::coxph(y ~ x)), repeats = 1)$summary
  expect_equal(scores$estimate[scores$method == "own"], scores$estimate[scores$method == "bss"], tolerance = 1e-6)
})
