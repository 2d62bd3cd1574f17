# Writes expected/clinical.json: run it from the repository's root. Each case holds a command, and the values that R
# gives for places in its JSON and for the columns of predictions on the same data.
for (package in c("survival", "logistf", "sandwich", "glmnet")) library(package, character.only = TRUE)
# lintr cannot see the data sets, which are assigned by name, nor packages that it lacks.
# nolint start: object_usage_linter.
invisible(Sys.setlocale("LC_COLLATE", "C"))
paths <- c(insurance = "data", heart = "data", birthwt = "data", veteran = "data", diabetes = "data",
           colon = "tests/reference/data", epil = "tests/reference/data")
paths[] <- file.path(paths, paste0(names(paths), ".csv"))
for (name in names(paths)) assign(name, read.csv(paths[name], stringsAsFactors = TRUE))
tight <- glm.control(1e-14, 100)
exact <- coxph.control(eps = 1e-13, toler.chol = 1e-14, iter.max = 100)
shown_rows <- c(1, 2, 7, 20, 41, 64)
cases <- list()

# A model of all the terms that `flags` name, unless they say how to select.
add <- function(data, flags, values, predictions = list(), tolerance = 1e-6) {
  command <- paste("fit", paths[data], flags)
  cases[[length(cases) + 1]] <<- list(command = command, data = unname(paths[data]), tolerance = tolerance,
                                      values = values, predictions = predictions)
}
field <- function(fit, name, values, rows = names(coef(fit))) {
  setNames(as.list(unname(values)),
           paste0("estimates/", sub("(Intercept)", "(intercept)", rows, fixed = TRUE), "/", name))
}
table_of <- function(fit, covariance = vcov(fit)) {
  c(field(fit, "estimate", coef(fit)), field(fit, "standard_error", sqrt(diag(covariance))))
}
likelihood <- function(fit) list(log_likelihood = as.numeric(logLik(fit)))
zph <- function(fit) {
  tests <- cox.zph(fit)$table
  places <- paste0("proportional_hazards/", sub("terms/GLOBAL", "global", paste0("terms/", rownames(tests))))
  as.list(c(setNames(tests[, "chisq"], paste0(places, "/chi_squared")),
            setNames(tests[, "p"], paste0(places, "/p_value"))))
}
forecast <- function(flags, columns) list(flags = flags, rows = shown_rows, columns = columns)
interval <- function(fit, data, covariance = vcov(fit)) {
  x <- model.matrix(fit)[shown_rows, ]
  eta <- predict(fit, data[shown_rows, ])
  margin <- qnorm(0.975) * sqrt(rowSums((x %*% covariance) * x))
  ends <- list(predictions = eta, lower = eta - margin, upper = eta + margin)
  forecast("--interval confidence", lapply(ends, function(eta) unname(family(fit)$linkinv(eta))))
}
survival <- function(fit, data, times) {
  rows <- data[shown_rows, setdiff(names(data), all.vars(formula(fit)[[2]]))]
  curves <- lapply(seq_along(shown_rows), function(row) summary(survfit(fit, newdata = rows[row, ]), times = times))
  columns <- list()
  for (at in seq_along(times)) for (part in c("surv", "lower", "upper")) {
    name <- paste0(sub("surv", "survival", part), "_", times[at])
    columns[[name]] <- sapply(curves, function(curve) curve[[part]][at])
  }
  forecast(paste("--interval confidence --times", paste(times, collapse = ",")), columns)
}

# Rates and offsets
rates <- "-y Claims --family poisson --offset log_holders"
fit <- glm(Claims ~ District + Group + Age + offset(log_holders), poisson, insurance, control = tight)
pearson <- list(dispersion = sum(residuals(fit, "pearson")^2) / fit$df.residual)
add("insurance", paste(rates, "--k 3"), c(table_of(fit), likelihood(fit), pearson), list(interval(fit, insurance)))
fit <- glm(y ~ trt + base + age + period, poisson, epil, control = tight)
robust <- vcovCL(fit, ~subject)
per_sd <- field(fit, "ratio_per_sd/estimate", exp(coef(fit)["base"] * sd(epil$base)), "base")
add("epil", "-y y --family poisson --cluster subject --k 4", c(table_of(fit, robust), per_sd),
    list(interval(fit, epil, robust)))
fit <- glm(low ~ age + lwt + race + offset(smoke), binomial, birthwt, control = tight)
add("birthwt", "-y low --family logistic --offset smoke -x age,lwt,race --k 3", c(table_of(fit), likelihood(fit)),
    list(interval(fit, birthwt)))
fit <- lm(y ~ bmi + map + ltg + offset(age), diabetes, weights = glu)
ends <- function(kind) {
  rows <- diabetes[shown_rows, ]
  values <- unname(predict(fit, rows, interval = kind, level = 0.9, weights = rows$glu))
  forecast(paste("--level 0.9 --interval", kind),
           list(predictions = values[, 1], lower = values[, 2], upper = values[, 3]))
}
add("diabetes", "-y y --offset age --weights glu -x bmi,map,ltg --k 3", c(table_of(fit), likelihood(fit)),
    list(ends("confidence"), ends("prediction")))
fit <- lm(y ~ trt + age + period, epil, weights = base)
add("epil", "-y y --cluster subject --weights base --k 3", table_of(fit, vcovCL(fit, ~subject)))

# Cox models
cox <- "--family cox -y time --event status"
veteran$arm <- interaction(veteran$trt, veteran$prior)
for (ties in c("efron", "breslow")) {
  fit <- coxph(Surv(start, stop, event) ~ age + year + surgery + transplant, heart, ties = ties, control = exact)
  add("heart", paste("--family cox --start start -y stop --event event --k 4 --ties", ties),
      c(table_of(fit), likelihood(fit), zph(fit)), list(survival(fit, heart, c(30, 365))))
  fit <- coxph(Surv(time, status) ~ celltype + karno + age + strata(arm), veteran, weights = as.numeric(diagtime),
               ties = ties, control = exact, robust = FALSE)
  add("veteran", paste(cox, "--strata trt,prior --weights diagtime --k 3 --ties", ties),
      c(table_of(fit), likelihood(fit), zph(fit)), list(survival(fit, veteran, c(12, 100.5))))
}
fit <- coxph(Surv(start, stop, event) ~ age + transplant + offset(year) + strata(surgery), heart,
             cluster = id, control = exact)
add("heart", "--family cox --start start -y stop --event event --offset year --strata surgery --cluster id --k 2",
    c(table_of(fit), likelihood(fit), zph(fit)))
fit <- coxph(Surv(time, status) ~ karno + age + offset(trt), veteran, control = exact)
add("veteran", paste(cox, "--offset trt -x karno,age --k 2"), table_of(fit), list(survival(fit, veteran, c(30, 200))))
fit <- coxph(Surv(time, status) ~ rx + age + obstruct + extent + strata(etype), colon, cluster = id, control = exact)
add("colon", paste(cox, "--strata etype --cluster id -x rx,age,obstruct,extent --k 4"),
    c(table_of(fit), likelihood(fit), zph(fit)), list(survival(fit, colon, c(365, 1825))))

# Backward elimination
eliminated <- function(data, flags, fit, kept = ~1) {
  chosen <- step(fit, list(lower = kept), direction = "backward", trace = 0)
  add(data, paste(flags, "--method backward --select aic"),
      c(table_of(chosen), degrees_of_freedom = sum(names(coef(chosen)) != "(Intercept)")))
}
complete <- na.omit(colon)
eliminated("colon", paste(cox, "--strata etype"),
           coxph(Surv(time, status) ~ rx + sex + age + obstruct + perfor + adhere + nodes + differ + extent + surg +
                   strata(etype),
                 complete, control = exact), ~ strata(etype))
eliminated("heart", "--family cox --start start -y stop --event event",
           coxph(Surv(start, stop, event) ~ age + year + surgery + transplant, heart, control = exact))
eliminated("birthwt", "-y ftv --family poisson --exclude bwt",
           glm(ftv ~ low + age + lwt + race + smoke + ptl + ht + ui, poisson, birthwt, control = tight))

# Separation: the only birth after three premature labours is not low.
birthwt$ptl <- factor(birthwt$ptl)
fit <- suppressWarnings(glm(low ~ age + lwt + ptl, binomial, birthwt, control = tight))
finite <- table_of(fit)
add("birthwt", "-y low --family logistic --factor ptl -x age,lwt,ptl --k 3", finite[!grepl("ptl3", names(finite))])
firth <- function(flags, formula) {
  fit <- logistf(formula, birthwt, control = logistf.control(maxit = 1000, lconv = 1e-12, gconv = 1e-11, xconv = 1e-11),
                 plcontrol = logistpl.control(maxit = 1000, lconv = 1e-10, xconv = 1e-10))
  add("birthwt", paste("-y low --family logistic --firth --factor ptl", flags),
      c(table_of(fit), field(fit, "lower", fit$ci.lower), field(fit, "upper", fit$ci.upper),
        field(fit, "p_value", fit$prob)))
}
firth("-x age,lwt,race,smoke,ptl --k 5", low ~ age + lwt + race + smoke + ptl)
firth("-x lwt,ptl --offset ui --k 2", low ~ lwt + ptl + offset(ui))

# Penalised fits
penalised <- function(data, flags, x, y, lambda, tolerance, ...) {
  for (alpha in c(1, 0.5)) {
    fit <- glmnet(x, y, alpha = alpha, lambda = lambda * 2^(4:0), control = list(thresh = 1e-22, maxit = 1e8), ...)
    b <- as.matrix(fit$beta)[, 5]
    values <- setNames(as.list(b[b != 0]), paste0("coefficients/", names(b)[b != 0]))
    add(data, paste0(flags, " --split-factors --method enet:", alpha, " --lambda ", lambda),
        c(values, degrees_of_freedom = sum(b != 0)), tolerance = tolerance)
  }
}
penalised("insurance", rates, model.matrix(~ District + Group + Age, insurance)[, -1], insurance$Claims, 0.5, 1e-6,
          family = "poisson", offset = insurance$log_holders)
penalised("heart", "--family cox --start start -y stop --event event --ties breslow",
          as.matrix(heart[c("age", "year", "surgery", "transplant")]),
          with(heart, Surv(start, stop, event)), 0.03, 1e-6,
          family = "cox", cox.ties = "breslow")
penalised("colon", paste(cox, "--strata etype --ties breslow"),
          model.matrix(~ rx + sex + age + obstruct + perfor + adhere + nodes + differ + extent + surg, complete)[, -1],
          stratifySurv(with(complete, Surv(time, status)), complete$etype), 0.02, 1e-6,
          family = "cox", cox.ties = "breslow")

packages <- c("survival", "logistf", "sandwich", "glmnet")
versions <- sapply(packages, function(name) format(packageVersion(name)))
tool <- paste(c(R.version.string, paste(packages, versions)), collapse = ", ")
jsonlite::write_json(list(tool = tool, cases = cases), "tests/reference/expected/clinical.json",
                     auto_unbox = TRUE, digits = I(12), pretty = TRUE)
# nolint end
