# Runs the script named by the first argument and writes its values, as JSON, to the second.
# It needs base R only. The script runs in the global environment, where model functions
# re-evaluate their calls.
local({
  paths <- commandArgs(TRUE)
  if (capabilities("ICU")) icuSetCollate(locale = "en_US")
  pdf(NULL)

  quoted <- function(text) {
    escaped <- gsub('(["\\\\])', "\\\\\\1", enc2utf8(as.character(text)))
    for (code in 1:31) escaped <- gsub(intToUtf8(code), sprintf("\\u%04x", code), escaped, fixed = TRUE)
    ifelse(is.na(text), "null", paste0('"', escaped, '"'))
  }
  sequence <- function(items) paste0("[", paste(items, collapse = ","), "]")
  mapping <- function(items, keys = names(items), gap = ",") {
    paste0("{", paste(quoted(keys), items, sep = ":", collapse = gap), "}")
  }
  digits <- function(v) {
    text <- sprintf("%.15g", v)
    inexact <- is.finite(v) & suppressWarnings(as.numeric(text)) != v
    text[inexact] <- sprintf("%.17g", v[inexact])
    sub("^NA$", "NaN", sub("Inf", "Infinity", text))
  }
  encode <- function(v, where) {
    if (is.null(v)) return("null")
    if (is.list(v)) {
      v <- as.list(unclass(v))
      keys <- names(v)
      items <- vapply(seq_along(v), function(i) encode(v[[i]], paste0(where, "$", keys[i])), "")
      if (is.null(keys) || !length(v)) return(sequence(items))
      if (anyDuplicated(keys) || !all(nzchar(keys))) stop(where, " needs a distinct name for each value", call. = FALSE)
      return(mapping(c(fields = mapping(items, keys, ",\n"))))
    }
    if (!is.atomic(v) || is.complex(v)) stop(where, " cannot be recorded: it is a ", class(v)[1], call. = FALSE)
    shape <- if (is.null(dim(v))) length(v) else dim(v)
    text <- is.factor(v) || is.character(v)
    cells <- if (text) quoted(v) else digits(as.numeric(v))
    mapping(c(sequence(shape), sequence(cells)), c("shape", if (text) "text" else "numbers"))
  }

  values <- source(paths[1], encoding = "UTF-8")$value
  if (!is.list(values) || is.null(names(values))) stop("the script must end in a named list", call. = FALSE)
  packages <- setdiff(sort(loadedNamespaces()), rownames(installed.packages(.Library, priority = "base")))
  versions <- vapply(packages, function(name) packageDescription(name, fields = "Version"), "")
  versions <- c(R = as.character(getRversion()), versions)
  parts <- c(format = "1", versions = mapping(quoted(versions), names(versions)), values = encode(values, "result"))
  writeLines(mapping(parts, gap = ",\n"), paths[2], useBytes = TRUE)
})
