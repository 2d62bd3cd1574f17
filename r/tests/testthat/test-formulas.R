test_that("functions, contrasts, subset, weights and na.action behave as in lm", {
  data <- transform(births, visits = ordered(pmin(ftv, 2)), smokes = smoke == 1, town = ifelse(ui == 1, "b", "a"))
  data$lwt[c(3, 40)] <- NA
  formula <- bwt ~ splines::ns(age, 3) + log(lwt) + race * smokes + visits + town + offset(10 * ht)
  coding <- list(race = "contr.sum")
  fit <- full_fit(formula, data, subset = age > 15, weights = 1 + ptl, na.action = na.exclude, contrasts = coding)
  theirs <- lm(formula, data, subset = age > 15, weights = 1 + ptl, na.action = na.exclude, contrasts = coding)
  expect_equal(coef(fit), coef(theirs))
  expect_equal(vcov(fit), vcov(theirs))
  expect_equal(confint(fit, level = 0.9), confint(theirs, level = 0.9))
  expect_equal(coef(summary(fit)), coef(summary(theirs)))
  expect_equal(c(AIC(fit), BIC(fit), nobs(fit)), c(AIC(theirs), BIC(theirs), nobs(theirs)))
  expect_equal(fitted(fit), fitted(theirs))
  expect_equal(residuals(fit), residuals(theirs))
  expect_equal(predict(fit, data[1:5, ]), predict(theirs, data[1:5, ]))
  expect_equal(coef(refit(fit)), coef(theirs))
  expect_error(bestsub(formula, data, na.action = na.fail), "missing values")
})

test_that("a factor's second level is the event", {
  fit <- full_fit(low_formula, births)
  theirs <- glm(low_formula, binomial, births)
  expect_same_model(fit, theirs)
  expect_equal(predict(fit, births, type = "response"), fitted(theirs), tolerance = 1e-6)
  flipped <- transform(births, low = relevel(low, "low"))
  expect_equal(coef(full_fit(low_formula, flipped)), -coef(fit))
  expect_equal(coef(refit(full_fit(low_formula, births, positive = "normal"))), -coef(fit), tolerance = 1e-6)
  expect_same_model(full_fit(update(low_formula, low == "low" ~ .), births), theirs)
  expect_refusal(bestsub(race ~ age + lwt, births), "3 levels")
  one_against_all <- full_fit(race ~ age + lwt, births, positive = "black")
  expect_same_model(one_against_all, glm(race == "black" ~ age + lwt, binomial, births))
  expect_same_model(refit(one_against_all), one_against_all)
})

test_that("an identifier that a dot brings in is pointed out", {
  data <- survival::rotterdam[c("pid", "age", "nodes", "dtime", "death")]
  expect_warning(fit <- bestsub(Surv(dtime, death) ~ ., data), "'pid' looks like an identifier")
  expect_no_warning(vcov(fit, k = 1))
  expect_no_warning(bestsub(Surv(dtime, death) ~ . - pid, data))
  expect_no_warning(bestsub(Surv(dtime, death) ~ ., data, exclude = "pid"))
})

test_that("offsets reach fits and predictions", {
  claims <- MASS::Insurance
  fit <- full_fit(Claims ~ District + Group + Age, claims, "poisson", offset = log(Holders))
  theirs <- glm(Claims ~ District + Group + Age, poisson, claims, offset = log(Holders))
  expect_same_model(fit, theirs)
  expect_same_model(refit(fit), theirs)
  expect_equal(predict(fit, claims[5:9, ]), predict(theirs, claims[5:9, ]), tolerance = 1e-6)
})

test_that("counts give the model of the rows written out", {
  table <- as.data.frame(Titanic)
  fit <- bestsub(Survived ~ ., table, counts = Freq, k = 3)
  theirs <- glm(Survived ~ Class + Sex + Age, binomial, table[rep(seq_len(nrow(table)), table$Freq), ])
  expect_same_model(fit, theirs)
  expect_same_model(refit(fit), theirs)
  expect_equal(nobs(fit), sum(table$Freq))
})

test_that("models without an intercept or without terms work", {
  expect_same_model(full_fit(bwt ~ 0 + race + age, births), lm(bwt ~ 0 + race + age, births))
  empty <- bestsub(weight_formula, births, k = 0)
  expect_equal(unname(predict(empty, births[1:2, ])), rep(mean(births$bwt), 2))
  expect_equal(coef(refit(empty)), coef(empty))
  expect_length(coef(bestsub(Surv(time, status) ~ ., veteran, k = 0)), 0)
})

test_that("any name is kept, as lm spells it", {
  data <- setNames(births[c("bwt", "lwt", "race", "age")], c("peso (g)", "weight, lb", "ra\u00e7a", "id"))
  fit <- bestsub(`peso (g)` ~ . + id, data, k = 3, include = "weight, lb")
  expect_equal(coef(fit), coef(lm(`peso (g)` ~ ., data)))
  expect_equal(predict(fit, data), fitted(refit(fit)))
})

test_that("include, exclude and groups name terms", {
  fit <- bestsub(weight_formula, births,
    include = ~ftv, exclude = "ui", groups = list(mother = c("age", "race")), k = 1:6, select = "none"
  )
  expect_setequal(fit$candidates, c("mother", "lwt", "smoke", "ptl", "ht", "ftv"))
  expect_equal(fit$path$terms[[1]], "ftv")
  expect_same_model(refit(fit, k = 6), lm(update(weight_formula, ~ . - ui), births))
  expect_refusal(bestsub(weight_formula, births, include = "height"), "`include`: there is no term 'height'")
})

test_that("a matrix gives what its formula gives", {
  x <- as.matrix(mtcars[-1])
  x[2, "qsec"] <- NA
  fit <- bestsub(x = x, y = mtcars$mpg, subset = mtcars$cyl > 4)
  same <- bestsub(mpg ~ ., data.frame(mpg = mtcars$mpg, x), subset = cyl > 4)
  expect_equal(coef(fit), coef(same))
  expect_equal(predict(fit, x[, 10:1]), predict(same, as.data.frame(x)))
  expect_equal(coef(refit(fit)), coef(fit))
  through_origin <- bestsub(unname(x[, 4:5]), mtcars$mpg, k = 2, intercept = FALSE)
  expect_equal(coef(through_origin), setNames(coef(lm(mtcars$mpg ~ 0 + x[, 4:5])), c("V1", "V2")))
  expect_named(through_origin$call, c("", "x", "y", "k", "intercept"))
  expect_length(coef(update(through_origin, k = 1)), 1)
  expect_refusal(bestsub(x, 1:3), "`y` has 3 rows")
})
