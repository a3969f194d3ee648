# Seeded expressions of every operator and function, on numbers, NA, factors and text.
set.seed(16)
d <- data.frame(
  x = c(0.15, -2.5, 3, NA, 0, 1.25, 7.35, -0.45), k = c(3, 10, 1, 4, NA, 7, 2, 3),
  s = c("apple", "Banana", NA, "cherry", "b", "B", "apple", "TRUE"),
  g = factor(c("u", "V", "w", "u", "w", NA, "V", "u")),
  o = factor(c("low", "high", "mid", NA, "low", "mid", "high", "low"), c("low", "mid", "high"), ordered = TRUE)
)
# N, L, T and F stand for a number, a logical, a text and a factor. Few forms have brackets, so
# that precedence decides.
leaves <- list(
  N = c("x", "x", "k", "k", "2", "3", "0.5", "10"), L = c("x > 0", "k <= 3", "is.na(x)", "TRUE", "NA"),
  T = c("s", "s", "'b'", "'Cherry'"), F = c("g", "o")
)
maths <- c(
  "exp", "log", "log1p", "log2", "log10", "expm1", "sqrt", "abs", "sign", "floor", "ceiling", "trunc", "round",
  "atan", "tanh", "asinh", "acosh", "lgamma", "cumsum", "cummax", "pnorm", "plogis", "as.double"
)
forms <- list(
  N = c(
    rep(paste("N", c("+", "-", "*", "/"), "N"), 3), "N^2", "N^-1", "2^k", "-N", "(N)", "N * (L)",
    "N * k %% 4", "N - k %/% 3 * N", "-k %% 3", "x %% 2", "x %/% -2", "N * k %in% 1:3", paste0(maths, "(N)"),
    "round(x, 1)", "round(N, digits = -1)", "signif(x, 1)", "log(N, 2)", "log(N, base = 3)", "sin(x)", "cospi(x)", "sinpi(x)",
    "gamma(x)", "digamma(x)", "trigamma(k)", "factorial(k)", "choose(x, k)", "choose(k, 2)", "lchoose(k, 3)",
    "beta(k, x)", "lbeta(k, 2)", "atan2(x, k)", "qlogis(x)", "pmin(N, N)", "pmax(N, N, na.rm = TRUE)",
    "ifelse(L, N, N)", "mean(x, na.rm = TRUE)", "median(k, na.rm = TRUE)", "sd(x)", "min(N, 1, na.rm = TRUE)",
    "max(N)", "sum(L, na.rm = TRUE)", "prod(k, na.rm = TRUE)", "diff(range(x, na.rm = TRUE))", "sum(-1:2^2)",
    "as.numeric(F)", "as.integer(F)", "as.integer(x)", "nchar(s)", "match(T, c('b', NA, 'apple'))",
    "findInterval(x, c(0, 3))", "rowSums(cbind(x, k), na.rm = TRUE)", "rowMeans(cbind(x, k))", "nlevels(F)"
  ),
  L = c(
    paste("N", c("<", "<=", ">", ">=", "==", "!="), "N"), paste("T", c("<", ">=", "==", "!="), "T"),
    rep(c("L & L", "L | L", "!L", "(L)"), 3), "xor(L, L)", "g == 'u'", "'V' != g", "'low' < o", "o >= 'mid'", "o < s",
    "o == max(o, na.rm = TRUE)", "k == '3'", "(L) == 'TRUE'", "F %in% c('u', 'low', NA)", "T %in% c('b', 'apple')",
    "x %in% c(NA, 3)", "k %in% c('3', '10')", "is.na(T)", "is.na(F)", "is.finite(N)", "is.infinite(N)", "as.logical(N)",
    "as.logical(T)", "any(L)", "all(L)", "any(L) && all(L)", "ifelse(L, L, L)", "startsWith(T, 'b')", "endsWith(T, 'e')"
  ),
  T = c(
    "as.character(F)", "as.character(L)", "as.character(k)", "toupper(T)", "tolower(T)", "substr(T, 2, 3)",
    "paste(T, F)", "paste0(L, k)", "ifelse(x > 1, T, T)", "max(s, na.rm = TRUE)", "trimws(paste('', T))"
  ),
  F = c(
    "factor(s)", "factor(k)", "factor(x > 0)", "as.factor(k > 2)", "factor(s, exclude = NULL)", "addNA(g)", "ordered(k)",
    "as.ordered(s)", "interaction(g, o)", "interaction(x > 0, g, drop = TRUE, sep = '_')", "relevel(g, 'w')",
    "interaction(g, k > 3, lex.order = TRUE)", "cut(x, c(-3, 0, 8))", "factor(g, labels = c('p', 'q', 'r'))",
    "factor(k, levels = c(3, 1, NA), exclude = NULL)"
  )
)
grown <- function(type, depth) {
  if (depth == 0) return(sample(leaves[[type]], 1))
  form <- sample(forms[[type]], 1)
  holes <- gregexpr("\\b[NLTF]\\b", form)
  regmatches(form, holes) <- list(vapply(regmatches(form, holes)[[1]], function(t) grown(t, sample(depth, 1) - 1), ""))
  form
}
texts <- unique(c(forms$F, replicate(1000, grown(sample(c("N", "N", "L", "L", "T"), 1), 3))))
# nprpy spells a missing level "NA", and has one missing value for R's NA and NaN.
texts <- texts[!grepl("(is.na|as.character|paste)\\(.*(addNA|exclude)|(addNA|exclude).*%in%", texts)]
answers <- lapply(texts, function(text) tryCatch({
  value <- suppressWarnings(eval(str2lang(text), d))
  kind <- if (is.factor(value)) "factor" else if (is.character(value)) "text" else if (is.logical(value)) "logical" else "numeric"
  spelt <- if (kind == "factor") c(paste(levels(value)), as.integer(value)) else value
  if (kind == "numeric") spelt <- sprintf("%.17g", as.numeric(value))
  c(deparse1(str2lang(text), width.cutoff = 500), kind, paste(ifelse(is.na(spelt), "NA", spelt), collapse = "|"))
}, error = function(e) NULL))
answers <- do.call(rbind, setNames(answers, texts))
list(
  data = lapply(d, function(column) if (is.factor(column)) as.character(column) else column),
  texts = rownames(answers), names = unname(answers[, 1]), kinds = unname(answers[, 2]), values = unname(answers[, 3])
)
