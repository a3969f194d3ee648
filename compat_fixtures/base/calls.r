# Shared by the scripts here. Their values are named by the calls that gave them, which
# tests/base/test_base_calls.py respells by the project's naming rules and runs in Python.
calls <- function(...) from_text(vapply(as.list(substitute(list(...)))[-1], deparse1, "", width.cutoff = 500))
from_text <- function(text) {
  setNames(lapply(text, function(call) {
    set.seed(1)
    suppressWarnings(suppressMessages(eval(str2lang(call), globalenv())))
  }), text)
}
# Every combination of the choices, put into a template.
crossed <- function(template, ...) {
  from_text(do.call(sprintf, c(template, expand.grid(..., stringsAsFactors = FALSE))))
}

# The test has each of these too.
position <- function(x) x - 1
shown <- function(x) gsub(" ", "_", capture.output(print(x)))
field <- function(x, name) x[[name]]
with_stream <- function(x) list(draws = head(x, 4), total = sum(as.numeric(x) * seq_along(x)), then = runif(1))
seeded <- function(seed, ...) { set.seed(seed, ...); runif(2) }
rounding <- function(...) {
  RNGkind(sample.kind = "Rounding"); on.exit(RNGkind(sample.kind = "Rejection"))
  with_stream(sample(...))
}
bumpy <- function(x, shift = 0) sin(3 * x) + 0.1 * x * x + shift
data <- function(name, package = c("datasets", "MASS", "locfit")) {
  get(utils::data(list = name, package = package, envir = environment()))
}
