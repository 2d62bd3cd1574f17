# Every call of the library. It runs on other threads, and R asks for news until there is a result.
# `answer` is the function that answers its questions.

run_task <- function(task, data, arguments, threads = NULL, progress = FALSE, answer = NULL) {
  if (length(arguments) && (is.null(names(arguments)) || !all(nzchar(names(arguments))))) {
    refuse("every argument in `...` needs a name")
  }
  arguments <- rapply(arguments, enc2utf8, "character", how = "replace")
  status <- status_line(progress %||% getOption("bestsub.progress"))
  job <- .Call(native_start, task, data, arguments, thread_count(threads))
  on.exit({
    .Call(native_stop, job)
    status(NULL)
  })
  repeat {
    news <- .Call(native_wait, job)
    switch(names(news)[1],
      result = return(news$result),
      error = refuse(news$message, class = news$error),
      warning = caution(news$warning),
      note = message(news$note),
      question = status(.Call(native_answer, job, answer(news$question))),
      status(news)
    )
    # Here R looks for Ctrl-C and for the end of setTimeLimit().
    Sys.sleep(0)
  }
}

# 0 stands for one thread a core.
thread_count <- function(threads) {
  threads <- threads %||% getOption("bestsub.threads")
  if (is.null(threads)) {
    return(if (tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_", "false")) == "false") 0L else 2L)
  }
  if (!is_number(threads) || threads < 1 || threads %% 1 != 0) refuse("`threads` must be a positive whole number")
  as.integer(min(threads, .Machine$integer.max))
}

is_number <- function(value) is.numeric(value) && length(value) == 1 && is.finite(value)

# A function that shows the progress after half a second, and clears it when given NULL. Word that the work will be long
# gets a line of its own, in a script too.
status_line <- function(wanted) {
  started <- proc.time()[[3]]
  rewrite <- line_rewriter()
  is_shown <- isTRUE(wanted %||% interactive())
  function(news) {
    if (is.null(news)) {
      return(rewrite(""))
    }
    if (!is.null(news$outlook) && !isFALSE(wanted)) {
      rewrite("")
      message(news$outlook)
    }
    seconds <- proc.time()[[3]] - started
    counted <- if (news$total > 0) sprintf("%d/%d %s, ", news$done, news$total, news$unit) else ""
    if (is_shown && seconds >= 0.5) rewrite(sprintf("bestsub: %s%.0f s so far", counted, seconds))
  }
}

line_rewriter <- function() {
  last <- ""
  function(line) {
    if (line != last) message("\r", format(line, width = nchar(last)), if (!nzchar(line)) "\r", appendLF = FALSE)
    last <<- line
  }
}

# The library's draws follow from R's, so that set.seed() fixes them.
drawn_seed <- function(seed) seed %||% sample.int(.Machine$integer.max, 1)

# A matrix and further named columns, for the library. Columns of the matrix whose name is NA are left out.
as_blocks <- function(x, names, others = list()) {
  if (!is.double(x)) storage.mode(x) <- "double"
  column <- function(values) if (is.numeric(values)) as.double(values) else enc2utf8(as.character(values))
  list(blocks = c(list(x), lapply(others, column)), names = enc2utf8(as.character(c(names, names(others)))))
}
