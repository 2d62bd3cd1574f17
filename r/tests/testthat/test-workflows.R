test_that("stability counts what step() selects on the same resamples", {
  set.seed(1)
  rows <- replicate(10, sample(nrow(births), replace = TRUE))
  file <- tempfile()
  writeLines(apply(rows, 2, paste, collapse = ","), file)
  fit <- bestsub(weight_formula, births, method = "backward", select = "aic")
  result <- stability(fit, scheme = "bootstrap", bootstrap_rows = file)
  kept <- apply(rows, 2, function(own) {
    fit$candidates %in% labels(terms(step(do.call(lm, list(weight_formula, births[own, ])), trace = 0)))
  })
  expect_equal(result$terms$inclusion_frequency, rowMeans(kept))
  expect_equal(as.data.frame(result)$global_estimate, unname(coef(lm(weight_formula, births))[-1]))
})

test_that("simulated data are the replicates of compare", {
  data <- simulate_data("block", n = 80, p = 20, true = 3, seed = 4)
  truth <- attr(data, "true_terms")
  chosen <- bestsub(y ~ ., data, select = "bic")$selected$terms
  result <- compare("block", "bss", "bic", replicates = 1, n = 80, p = 20, true = 3, seed = 4)
  expect_equal(result$summary$mean_f1, 2 * length(intersect(chosen, truth)) / length(c(chosen, truth)))
})

test_that("a matrix can be the design", {
  data <- simulate_data(mtcars, true = 2, seed = 1)
  expect_equal(nrow(data), 32)
  expect_setequal(names(data), c("y", names(mtcars)))
  expect_refusal(compare(select = "bic"), "unused argument `select`")
})

test_that("every result prints, plots and reports", {
  pdf(NULL)
  on.exit(dev.off())
  fit <- bestsub(weight_formula, births)
  results <- list(
    stability(fit, 50), validate(fit, c("bss", "lasso"), repeats = 2),
    compare("toeplitz", c("forward", "lasso"), n = 60, p = 20, replicates = 3)
  )
  for (result in results) {
    expect_s3_class(as.data.frame(result), "data.frame")
    expect_output(print(result), "[0-9]")
    expect_invisible(plot(result))
    expect_gt(file.size(write_report(result, tempfile(fileext = ".html"))), 1000)
  }
  expect_invisible(plot(results[[1]], "coefficients"))
  expect_invisible(plot(simulate_data()))
})

test_that("validate scores the user's folds and test data as lm would", {
  folds <- rep_len(1:4, nrow(births))
  rmse <- function(result) result$summary$estimate[result$summary$measure == "rmse"]
  errors <- function(train, test) test$bwt - predict(lm(bwt ~ lwt + race, train), test)
  result <- validate(bestsub(bwt ~ lwt + race, births, k = 2, fold_column = folds))
  held_out <- lapply(1:4, function(fold) errors(births[folds != fold, ], births[folds == fold, ]))
  expect_equal(rmse(result), sqrt(mean(unlist(held_out)^2)))
  train <- births[folds < 4, ]
  test <- births[folds == 4 & births$race != "white", ]
  expected <- sqrt(mean(errors(train, test)^2))
  expect_equal(rmse(validate(bestsub(bwt ~ lwt + race, train, k = 2), test = test)), expected)
  columns <- function(data) model.matrix(bwt ~ lwt + race, data)[, -1]
  fit <- bestsub(columns(train), train$bwt, k = 3)
  expect_equal(rmse(validate(fit, test = list(columns(test), test$bwt))), expected)
})

test_that("simulated data of any family can be fitted", {
  data <- simulate_data("independent", n = 400, p = 6, true = 2, family = "cox", snr = 2, seed = 1)
  expect_equal(bestsub(Surv(time, status) ~ ., data)$selected$terms, attr(data, "true_terms"))
  expect_setequal(simulate_data("block", n = 100, p = 10, family = binomial, seed = 1)$y, 0:1)
})

test_that("validate learns splines and polynomials from each training set alone", {
  data <- transform(births, fold = rep_len(1:4, nrow(births)), times = rep_len(c(1, 2, 0, 1, 1), nrow(births)))
  data$ftv[c(5, 60)] <- NA
  degree <- 2
  formula <- bwt ~ splines::ns(lwt, 3) * smoke + poly(age, degree) + splines::bs(ftv + age, 4)
  fit <- full_fit(formula, data, subset = age > 15, counts = times, fold_column = fold)
  used <- na.omit(subset(data[rep(seq_len(nrow(data)), data$times), ], age > 15))
  errors <- lapply(1:4, function(held_out) {
    test <- used[used$fold == held_out, ]
    test$bwt - suppressWarnings(predict(lm(formula, used[used$fold != held_out, ]), test))
  })
  summary <- expect_no_warning(validate(fit))$summary
  expect_equal(summary$estimate[summary$measure == "rmse"], sqrt(mean(unlist(errors)^2)))
})

test_that("the user's method sees columns that were scaled on its own rows", {
  means <- numeric()
  peek <- function(x, y) {
    means <<- c(means, mean(x[, "scale(wt)"]))
    1L
  }
  fit <- bestsub(mpg ~ scale(wt) + hp, mtcars)
  for (scheme in c("cv", "bootstrap")) validate(fit, list(peek = peek), scheme = scheme)
  expect_gt(length(means), 100)
  expect_lt(max(abs(means)), 1e-12)
})

test_that("validate warns of what R cannot learn again", {
  fit <- bestsub(mpg ~ I(wt > median(wt)) + cut(hp, 3) + log(disp) + factor(cyl), mtcars)
  expect_warning(validate(fit, repeats = 1), "repeat 'I(wt > median(wt))', 'cut(hp, 3)' on new rows", fixed = TRUE)
})
