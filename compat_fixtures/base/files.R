# Files as R saves them, each as hexadecimal text.
frame <- data.frame(
  dose = c(0.5, NA, -Inf), count = 3:1, gap = c(1L, NA, 3L), flag = c(TRUE, FALSE, TRUE),
  maybe = c(TRUE, NA, FALSE), site = c("north", NA, "Caf\u00e9"),
  grade = factor(c("low", NA, "high"), c("low", "mid", "high"), ordered = TRUE),
  day = as.Date(c("2024-02-29", NA, "1969-12-31")),
  time = as.POSIXct(c("2024-07-01 12:00:00.5", NA, "2024-01-01 00:00:00"), tz = "Europe/Paris"),
  wait = as.difftime(c(1.5, NA, 2), units = "hours")
)
frame$pair <- matrix(1:6, 3, dimnames = list(NULL, c("a", "b")))
others <- list(
  number = 2.5, word = "a", nothing = NULL, empty = numeric(), named = c(a = 1, b = 2),
  down = 5:1, spelt = as.character(c(1e5, 0.1 + 0.2, NA)), sorted = sort(c(3, 1, 2)),
  latin = iconv("\u00e9", "UTF-8", "latin1"), matrix = matrix(1:6, 2), cube = array(1:8, c(2, 2, 2)),
  table = table(u = c("a", "a", "b"), v = c(1, 2, 2)), series = ts(c(4, 5, 6), 2001, frequency = 4),
  distances = dist(c(0, 1, 3, 7)), unnamed = list(1, "b"), partly = list(a = 1, 2, a = 3),
  rows = data.frame(x = c(5, 6, 7))[c(3, 1), , drop = FALSE], no_rows = data.frame(x = numeric()),
  one_row = data.frame(x = 1, y = "a")
)
helper <- function(x) x + 1
hex <- function(write) {
  write(path <- tempfile())
  paste(readBin(path, "raw", file.size(path)), collapse = "")
}
saved <- function(value, ...) hex(function(path) saveRDS(value, path, ...))
list(
  gzip = saved(frame), bzip2 = saved(frame, compress = "bzip2"), xz = saved(frame, compress = "xz"),
  ascii = saved(frame, ascii = TRUE), version2 = saved(frame, version = 2), others = saved(others),
  plain = saved(c(1.5, 2, 3), compress = FALSE), long = saved(1:2e9),
  formula = saved(list(model = y ~ x)), environment = saved(new.env()), bytes = saved(as.raw(1:3)),
  workspace = hex(function(path) save(frame, others, file = path)),
  with_code = hex(function(path) save(frame, helper, file = path))
)
