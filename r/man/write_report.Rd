\name{write_report}
\alias{write_report}
\alias{print.bestsub_result}
\alias{summary.bestsub_result}
\alias{as.data.frame.bestsub_result}
\title{Report a Result}
\description{
\code{write_report} saves a self-contained web page with findings, figures and tables, or the JSON of the result. The
results of \code{\link{stability}}, \code{\link{validate}} and \code{\link{compare}} print as text, and give their main
table through \code{summary}, \code{as.data.frame} and \code{tidy}.
}
\usage{
write_report(x, file)
\method{print}{bestsub_result}(x, ...)
\method{summary}{bestsub_result}(object, ...)
\method{as.data.frame}{bestsub_result}(x, ...)
}
\arguments{
\item{x, object}{A result of this package.}
\item{file}{A name that ends in \file{.html} or \file{.json}.}
\item{\dots}{Ignored.}
}
\value{\code{write_report} gives \code{file}, invisibly.}
\examples{
page <- write_report(bestsub(mpg ~ ., mtcars), tempfile(fileext = ".html"))
if (interactive()) browseURL(page)
}
