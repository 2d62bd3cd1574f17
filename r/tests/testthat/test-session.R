test_that("set.seed fixes a run, whatever the threads", {
  run <- function(seed, threads) {
    set.seed(seed)
    bestsub(mpg ~ ., mtcars, method = "lasso", threads = threads)$choice$scores
  }
  expect_identical(run(1, 1), run(1, 2))
  expect_false(identical(run(1, 1), run(2, 1)))
})

test_that("errors are conditions that name R's arguments", {
  expect_refusal(bestsub(mpg ~ ., mtcars, k = 11), "`k = 11`")
  expect_refusal(bestsub(mpg ~ ., mtcars, time_limit = -1), "`time_limit` must be")
  expect_refusal(bestsub(mpg ~ ., mtcars, folds = "ten"), "`folds`")
  expect_refusal(bestsub(mpg ~ ., mtcars, k = NA), "`k`")
  expect_refusal(bestsub(mpg ~ ., mtcars, nvmax = 3), "unused argument `nvmax`")
  expect_refusal(bestsub(mpg ~ ., mtcars, method = "lasso", nbest = 2), "`method = \"bss\"`")
  expect_refusal(bestsub(mpg ~ ., mtcars, method = "magic"), "magic")
  expect_refusal(bestsub(am ~ ., mtcars, binomial("probit")), "probit")
  expect_refusal(bestsub(mpg ~ log(am), mtcars), "log(am)")
  expect_refusal(bestsub(mpg ~ ., mtcars, threads = 0), "`threads`")
  expect_error(bestsub(am ~ wt, mtcars, "logistic", subset = am == 1), class = "bestsub_degenerate_error")
})

test_that("doubts are warnings", {
  expect_warning(bestsub(am ~ wt + qsec + gear, mtcars, "logistic", k = 3), "trusted", class = "bestsub_warning")
  expect_warning(bestsub(y ~ ., hard_data(), k = c(12:14, 16), work_limit = 0.01), "k = 12:14, 16",
    class = "bestsub_unproved_warning"
  )
  expect_message(bestsub(mpg ~ wt + am, mtcars, subset = am == 1), "constant")
})

test_that("Ctrl-C stops the work, progress shows, and the next call works", {
  data <- hard_data()
  press <- function(progress) {
    if (grepl("s so far", conditionMessage(progress))) tools::pskill(Sys.getpid(), tools::SIGINT)
    invokeRestart("muffleMessage")
  }
  search <- function() bestsub(y ~ ., data, k = 20, time_limit = 1e4, progress = TRUE)
  expect_equal(tryCatch(withCallingHandlers(search(), message = press), interrupt = function(...) "stopped"), "stopped")
  expect_equal(bestsub(mpg ~ ., mtcars, k = 1)$selected$terms, "wt")
})

test_that("it works in forks of a session that has used threads", {
  frequencies <- function(seed) stability(bestsub(mpg ~ ., mtcars), 20, seed = seed)$terms$inclusion_frequency
  expected <- lapply(1:2, frequencies)
  expect_identical(parallel::mclapply(1:2, frequencies, mc.cores = 2), expected)
})

test_that("results outlast the garbage collector", {
  expected <- bestsub(mpg ~ wt + hp, mtcars, seed = 1)
  gctorture2(100)
  on.exit(gctorture2(0))
  fit <- bestsub(mpg ~ wt + hp, mtcars, seed = 1)
  gctorture2(0)
  expect_equal(fit$path[c("k", "terms", "rss", "status")], expected$path[c("k", "terms", "rss", "status")])
})

test_that("HiGHS agrees, or says that it is not built in", {
  fit <- tryCatch(bestsub(mpg ~ ., mtcars, method = "bss-highs", k = 3), bestsub_error = conditionMessage)
  native <- bestsub(mpg ~ ., mtcars, k = 3)
  if (is.character(fit)) expect_match(fit, "HiGHS") else expect_equal(coef(fit), coef(native))
})

test_that("no function of base R is masked", {
  theirs <- unlist(lapply(c("base", "stats", "utils", "graphics", "grDevices", "methods"), getNamespaceExports))
  expect_length(intersect(getNamespaceExports("bestsub"), theirs), 0)
})

test_that("a panic is an error of R's, and the next call works", {
  expect_error(run_task("mistaken", list(), list()), "a fault in bestsub itself: no task", class = "bestsub_failure")
  expect_equal(bestsub(mpg ~ ., mtcars, k = 1)$selected$terms, "wt")
})

test_that("long work says so early, with the argument that shortens it", {
  said <- tryCatch(bestsub(y ~ ., hard_data(), k = 4:20, time_limit = 1e4), message = conditionMessage)
  expect_match(said, "may take up to 3 hours; a smaller `time_limit`", fixed = TRUE)
})
