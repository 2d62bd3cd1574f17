test_that("best subsets and runners-up are those of leaps", {
  skip_if_not_installed("leaps")
  subsets <- leaps::regsubsets(weight_formula, births, nvmax = 7, nbest = 3)
  fit <- bestsub(weight_formula, births, k = 1:7, nbest = 3, split_factors = TRUE, select = "none")
  expect_equal(fit$path$rss, summary(subsets)$rss)
  expect_equal(fit$path$adjusted_r_squared, summary(subsets)$adjr2)
  expect_equal(fit$path$status[fit$path$rank == 1], rep("optimal", 7))
  for (k in 1:7) expect_equal(coef(fit, k = k), coef(subsets, 3 * k - 2))
})

test_that("forced terms and weights are those of leaps", {
  skip_if_not_installed("leaps")
  x <- as.matrix(mtcars[-1])
  subsets <- leaps::regsubsets(x, mtcars$mpg, weights = mtcars$carb, force.in = 2, nvmax = 6)
  fit <- bestsub(x, mtcars$mpg, weights = mtcars$carb, include = 2, k = 2:6)
  expect_equal(fit$path$rss, summary(subsets)$rss)
})

test_that("backward elimination ends where step() does, in every family", {
  expect_same_model(
    bestsub(weight_formula, births, method = "backward", select = "aic"),
    step(lm(weight_formula, births), trace = 0)
  )
  expect_same_model(
    bestsub(low_formula, births, method = "backward", select = "bic"),
    step(glm(low_formula, binomial, births), k = log(nrow(births)), trace = 0)
  )
  expect_warning(days <- bestsub(Days ~ ., MASS::quine, poisson, "backward", select = "aic"), "overdispersed")
  expect_same_model(days, step(glm(Days ~ ., poisson, MASS::quine), trace = 0))
  expect_same_model(
    bestsub(Surv(time, status) ~ ., veteran, method = "backward", select = "aic"),
    step(survival::coxph(survival::Surv(time, status) ~ ., veteran), trace = 0)
  )
})

test_that("penalised paths are glmnet's", {
  skip_if_not_installed("glmnet")
  lambda <- c(0.1, 0.03, 0.01)
  agrees <- function(formula, data, family, ...) {
    frame <- model.frame(formula, data)
    x <- model.matrix(formula, data)[, -1]
    theirs <- glmnet::glmnet(x, frame[[1]], family, alpha = 0.5, lambda = lambda, thresh = 1e-14)
    fit <- bestsub(formula, data, family, "enet:0.5", lambda = lambda, select = "none", split_factors = TRUE, ...)
    for (penalty in lambda) {
      expected <- coef(theirs, s = penalty)[, 1]
      expect_equal(coef(fit, lambda = penalty), expected[expected != 0], tolerance = 1e-4)
      expect_equal(predict(fit, data, lambda = penalty), predict(theirs, x, s = penalty)[, 1], tolerance = 1e-4)
    }
  }
  agrees(weight_formula, births, "gaussian")
  agrees(low_formula, births, "binomial")
  agrees(survival::Surv(time, status) ~ ., veteran, "cox", ties = "breslow")
})

test_that("the best Cox model of each size is the best of all that coxph fits", {
  fit <- bestsub(Surv(time, status) ~ ., veteran, k = 1:3)
  for (k in 1:3) {
    each <- combn(fit$candidates, k, function(terms) {
      logLik(survival::coxph(reformulate(terms, "survival::Surv(time, status)"), veteran))
    })
    expect_equal(c(logLik(fit, k = k)), max(each))
  }
})

test_that("strata, start-stop rows and clusters are coxph's", {
  strata <- survival::strata
  formula <- survival::Surv(start, stop, event) ~ age + transplant + strata(surgery) + cluster(id)
  fit <- full_fit(formula, survival::heart, k = 2)
  theirs <- survival::coxph(formula, survival::heart)
  expect_same_model(fit, theirs)
  expect_same_model(refit(fit), theirs)
  expect_equal(vcov(fit), vcov(theirs), tolerance = 1e-6)
  expect_equal(coef(summary(fit))[, 2], sqrt(diag(vcov(theirs))), tolerance = 1e-6)
})
