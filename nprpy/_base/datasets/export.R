# Writes the bundled data sets to sets/PACKAGE.NAME.json. Run it in this folder: Rscript export.R
library(jsonlite)

bundled <- list(
  datasets = c("airquality", "cars", "faithful", "iris"),
  MASS = c("Boston", "cats", "cpus", "fgl", "galaxies", "geyser", "mcycle", "Pima.te", "Pima.tr",
           "shuttle"),
  locfit = c("ethanol", "geyser", "iris")
)

# Short where that reads back exactly, and otherwise in full.
exact_text <- function(x) {
  text <- ifelse(is.na(x), "null", sprintf("%.15g", x))
  changed <- which(fromJSON(paste0("[", paste(text, collapse = ","), "]")) != x)
  text[changed] <- sprintf("%.17g", x[changed])
  paste(text, collapse = ",")
}

column_text <- function(x) {
  kind <- if (is.factor(x)) toJSON(levels(x)) else dQuote(typeof(x), FALSE)
  sprintf('{"%s": %s, "values": [%s]}', if (is.factor(x)) "levels" else "type", kind,
          exact_text(as.numeric(x)))
}

for (package in names(bundled)) for (name in bundled[[package]]) {
  data(list = name, package = package)
  set <- get(name)
  columns <- if (is.data.frame(set)) set else setNames(list(set), "")
  lines <- sprintf('"%s": %s', names(columns), vapply(columns, column_text, ""))
  writeLines(c("{", paste(lines, collapse = ",\n"), "}"), sprintf("sets/%s.%s.json", package, name))
}
