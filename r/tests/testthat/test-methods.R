test_that("refit uses the rows of the selection, and is an ordinary model", {
  fit <- bestsub(Surv(time, status) ~ ., lung, k = 2)
  model <- refit(fit)
  expect_s3_class(model, "coxph")
  expect_equal(model$n, sum(complete.cases(lung)))
  expect_same_model(fit, model)
  expect_equal(c(nobs(fit), BIC(fit)), c(model$nevent, BIC(model)))
  expect_equal(update(model, . ~ . + age)$n, model$n)
  expect_s3_class(survival::survfit(model), "survfit")
  by_place <- bestsub(Ozone ~ ., airquality, k = 2, subset = -(1:3))
  expect_same_model(by_place, refit(by_place))
  expect_equal(formula(by_place), Ozone ~ Wind + Temp, ignore_attr = TRUE)
})

test_that("refit keeps a part of a factor", {
  fit <- bestsub(bwt ~ race + age + ftv, births, k = 1, split_factors = TRUE)
  expect_length(coef(fit), 2)
  expect_same_model(fit, refit(fit))
})

test_that("predict needs only the model's variables, and checks them", {
  fit <- bestsub(bwt ~ race + lwt + ftv, births, k = 2)
  new <- data.frame(lwt = c(120, NA, 150), race = c("other", "white", NA))
  expect_equal(predict(fit, new), predict(lm(bwt ~ race + lwt, births), new))
  expect_length(predict(fit, new[0, ]), 0)
  expect_refusal(predict(fit, data.frame(lwt = 1, race = "green")), "new level 'green'")
  expect_refusal(predict(fit, data.frame(lwt = "1", race = "white")), "'lwt' is character")
  expect_refusal(predict(fit, new, s = 0.1), "unused argument `s`")
  expect_refusal(coef(fit, k = 7), "`k` must be one of")
})

test_that("a fit survives saveRDS, and its data's removal", {
  file <- tempfile()
  own <- births
  fit <- bestsub(low_formula, own, method = "backward")
  saveRDS(fit, file)
  rm(own)
  read <- readRDS(file)
  expect_equal(predict(read, births), predict(fit, births))
  expect_same_model(refit(read), fit)
  expect_equal(summary(read)$text, summary(fit)$text)
  expect_equal(stability(read, 20, seed = 1), stability(fit, 20, seed = 1))
})

test_that("tidy and glance agree with lm", {
  skip_if_not_installed("generics")
  fit <- bestsub(mpg ~ ., mtcars)
  model <- generics::refit(fit)
  expected <- cbind(coef(summary(model)), confint(model))
  expect_equal(as.matrix(generics::tidy(fit, conf.int = TRUE)[-1]), expected, ignore_attr = TRUE)
  expect_equal(generics::tidy(fit, k = 2)$estimate, unname(coef(fit, k = 2)))
  expect_equal(
    generics::glance(fit)[c("r.squared", "AIC", "status")],
    data.frame(r.squared = summary(model)$r.squared, AIC = AIC(model), status = "optimal")
  )
})

test_that("every fit prints, plots and reports", {
  pdf(NULL)
  on.exit(dev.off())
  for (method in c("bss", "backward", "lasso")) {
    fit <- bestsub(mpg ~ ., mtcars, method = method, seed = 1)
    expect_output(print(fit), "^[A-Za-z -]+ chooses [0-9] of the 10 terms.*32 rows.*Coefficients")
    expect_output(print(summary(fit)), "wt")
    for (which in c("score", "terms", "coefficients")) expect_invisible(plot(fit, which, main = "Cars"))
    page <- readLines(write_report(fit, tempfile(fileext = ".html")), warn = FALSE)
    expect_match(paste(page, collapse = ""), "<svg")
  }
  path <- bestsub(mpg ~ ., mtcars, k = 1:3, select = "none")
  expect_output(print(path), "optimal")
  expect_invisible(plot(path))
  expect_refusal(coef(path), "chose none")
})

test_that("intervals and covariances are lm's and glm's, at any size", {
  fit <- bestsub(weight_formula, births, k = 1:7)
  for (k in list(NULL, 2)) {
    model <- refit(fit, k)
    expect_equal(vcov(fit, k), vcov(model))
    expect_equal(
      predict(fit, births[1:4, ], k, interval = "prediction", level = 0.9),
      predict(model, births[1:4, ], interval = "prediction", level = 0.9)
    )
  }
  fit <- bestsub(low_formula, births)
  expect_equal(confint(fit), confint.default(refit(fit)), tolerance = 1e-4)
  expect_refusal(vcov(bestsub(mpg ~ ., mtcars, method = "lasso")), "shrunken")
})

test_that("survival is survfit's, in each stratum", {
  fit <- bestsub(Surv(time, status) ~ karno + age + prior + strata(celltype), veteran, k = 1:2, select = "none")
  new <- veteran[c(1, 30, 60), ]
  curves <- summary(survival::survfit(refit(fit, 2), new), times = 50)
  expect_equal(unname(predict(fit, new, 2, times = 50)[, "survival_50"]), curves$surv, tolerance = 1e-6)
  expect_length(predict(fit, new[c("karno", "age", "prior")], 2), 3)
})

test_that("Firth's estimates are finite under separation", {
  data <- data.frame(y = rep(0:1, each = 5), x = rep(0:1, each = 5))
  fit <- suppressWarnings(bestsub(y ~ x, data, "logistic", k = 1, firth = TRUE))
  # In a two-by-two table they add a half to each cell.
  expect_equal(coef(fit)[["x"]], log(5.5^2 / 0.5^2), tolerance = 1e-6)
  expect_true(all(is.finite(confint(fit))))
})

test_that("every method runs, and predicts by its coefficients", {
  x <- model.matrix(weight_formula, births)
  for (method in c("bss-ridge", "stepwise", "abe", "ridge", "relaxed", "adaptive", "mcp", "scad")) {
    fit <- suppressWarnings(bestsub(weight_formula, births, method = method, seed = 1))
    expect_equal(predict(fit, births), drop(x[, names(coef(fit))] %*% coef(fit)))
    expect_output(print(summary(fit)), "lwt")
  }
})

test_that("within finds the models that lm scores as nearly best, and averages them", {
  fit <- bestsub(mpg ~ wt + hp + qsec + am, mtcars, select = "aic", within = 4)
  subsets <- unlist(lapply(1:4, combn, x = fit$candidates, simplify = FALSE), recursive = FALSE)
  models <- lapply(subsets, function(terms) lm(reformulate(terms, "mpg"), mtcars))
  delta <- vapply(models, AIC, 0) - min(vapply(models, AIC, 0))
  weights <- proportions(exp(-delta / 2) * (delta <= 4))
  expect_equal(fit$near_best$models$weight, sort(weights[weights > 0], decreasing = TRUE))
  expect_equal(predict(fit, mtcars, averaged = TRUE), drop(vapply(models, fitted, mtcars$mpg) %*% weights))
})

test_that("a summary names the data and the roles as the call does", {
  text <- function(fit) gsub("\\s+", " ", summary(fit)$text)
  fit <- bestsub(Surv(time, status) ~ karno + age + strata(celltype), veteran)
  expect_match(text(fit), "veteran: 137 rows.*status = 1.*Stratified by celltype")
  # Here a status of 1 is a censored time.
  expect_no_match(text(bestsub(Surv(time, status) ~ age + sex, lung)), "status = 1")
})

test_that("the plot shows the criterion that chose", {
  pdf(NULL)
  on.exit(dev.off())
  fit <- bestsub(mpg ~ ., mtcars, select = "ebic")
  plot(fit, yaxs = "i")
  expect_equal(par("usr")[3:4], range(fit$path$ebic))
})
