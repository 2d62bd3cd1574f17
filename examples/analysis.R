# An analysis with the R package, which docs/r.md says how to install: Rscript examples/analysis.R
library(bestsub)
set.seed(1)

fit <- bestsub(Surv(time, status) ~ ., survival::veteran, select = "bic")
print(summary(fit))

# The chosen model is an ordinary coxph.
model <- refit(fit)
stopifnot(all.equal(coef(model), coef(fit), tolerance = 1e-6))
print(survival::cox.zph(model))

print(stability(fit, resamples = 200)$terms)
print(validate(fit, methods = c("bss", "lasso"), repeats = 2))
