# Each text with R's tree in prefix form, or "error". Most are drawn at random.
hex <- function(text) paste(charToRaw(text), collapse = "")
prefix <- function(e) {
  if (is.symbol(e)) return(paste0("`", as.character(e), "`"))
  if (is.null(e)) return("NULL")
  if (is.call(e) || is.pairlist(e)) {
    parts <- as.list(e)
    if (is.call(e) && identical(e[[1]], quote(`function`))) parts <- parts[1:3]
    keys <- if (is.null(names(parts))) "" else ifelse(names(parts) == "", "", paste0(names(parts), "="))
    return(paste0("(", paste0(keys, vapply(parts, prefix, ""), collapse = " "), ")"))
  }
  if (is.logical(e) || is.na(e) || is.infinite(e)) return(deparse(e))
  if (is.character(e)) return(paste0("s", hex(e)))
  if (is.complex(e)) return(sprintf("%.15gi", Im(e)))
  if (is.integer(e)) paste0(e, "L") else sprintf("%.15g", e)
}
tree <- function(text) tryCatch(
  paste(vapply(suppressWarnings(parse(text = text, keep.source = FALSE)), prefix, ""), collapse = ";"),
  error = function(e) "error"
)
written <- c(
  "-a^-b:c %in% d*e", "a = b <- c -> d", "a ->> b", "a <<- b := c", "!a == b & c || ~d + e", "a < b < c",
  "f(,a=,'b'=1,NULL=2,)", "f()", "x[]", "x[,1,drop=FALSE]", "x[[y[1]]]", "x[[1] ]", "a$b$'c'@d(e)",
  "a::b(c)", "a:::'b'", "a$\nb", "'f'(1)", "\\(x, y = 2, ...) x + y", "function(x, x) 1", "function() NULL",
  "if (a) b else if (c) d else e", "if (a) b\nelse c", "{if (a) b\n\n# why\nelse c\nd}", "(if (a) b\nelse c)",
  "if (a) b = 1 else c = 2", "if (a = 1) b", "for (i in 1:n)\n{next; break}", "while (a) repeat b",
  "a +\nb\n+ c", "(a\n+ b)", "f({a\n+b})", "a;b;", "a;;b", "{;a;;b}", "a ? b = c", "?a", "a**b",
  "x |> f(y) |> g()", "x |> f(a, b = _)", "x |> _$a[1]", "x |> f(_)", "x |> f", "_", "_a", "`_`",
  "0x1F + 0x1p-2 + 0xAL + 1e3L + 1.5L + 2i + .5e-3 + 1. + 3000000000L + 1e999", "2nd", "1e",
  "NA_integer_ + NA_real_ + NA_character_ + NA + NaN + Inf + TRUE", "`a b` + `a\\`b` + ..1 + .x", "``",
  "'\\n\\t\\\\\\'\\101\\x41'", "'\\u00e9\\u{e9}\\U0001F600'", "'\\xc3\\xa9'", "'\\d'", "'\\0'", "'a\nb'", "'a",
  "r'(a\\b)'", "R\"--[a]\"]--\"", "r'{a}'", "r'(a", "a %o% b %my op% c", "a % b", "# only", ""
)
set.seed(1)
signs <- c("+", "-", "*", "/", "^", ":", "%%", "%in%", "<", "==", "&", "||", "~", "<-", "->", "=", "+\n", "\n")
forms <- c(
  rep("@ # @", 8), "-@", "!@", "~@", "(@)", "{@\n@}", "{@; @}", "f(@, k = @)", "@[@, ]", "@[[@]]", "@$m", "@(@)",
  "if (@) @", "if (@) @ else @", "if (@) @\nelse @", "for (i in @) @", "while (@) @", "repeat @",
  "function(p, q = @) @", "\\(p) @", "@ |> g(@)"
)
grown <- function(depth) {
  if (depth == 0 || runif(1) < 0.15) return(sample(c("a", "b.c", "1", "2L", "'s'", "`q r`", "NULL", "p::q"), 1))
  marks <- strsplit(sub("#", sample(signs, 1), sample(forms, 1), fixed = TRUE), "")[[1]]
  paste(vapply(marks, function(mark) if (mark == "@") grown(depth - 1) else mark, ""), collapse = "")
}
texts <- c(written, replicate(300, grown(3)))
list(texts = texts, trees = unname(vapply(texts, tree, "")))
