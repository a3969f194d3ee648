library(wavethresh)
set.seed(3)
y <- cumsum(rnorm(64))
thin <- function(v) v[round(seq(1, length(v), length = 12))]
filters <- c(paste("DaubExPhase", 1:10), paste("DaubLeAsymm", 4:10), paste("Coiflets", 1:5))
with_filter <- function(names, f) lapply(setNames(strsplit(names, " "), names), function(p) f(as.numeric(p[2]), p[1]))
some <- c("DaubExPhase 1", "DaubExPhase 3", "DaubLeAsymm 8")
timeless <- function(x) grep("Created|Date", capture.output(x), invert = TRUE, value = TRUE)
w <- wd(y, 3, "DaubExPhase", bc = "symmetric"); s <- wst(y, 4)
pdf(NULL)
list(
  periodic = with_filter(filters, function(k, f) list(D = thin(wd(y, k, f)$D), name = filter.select(k, f)$name)),
  symmetric = with_filter(some, function(k, f) {
    w <- wd(y, k, f, bc = "symmetric")
    list(C = thin(w$C), D = thin(w$D), table = w$fl.dbase, coarse = thin(wr(nullevels(w, 3:5))),
         restarted = thin(wr(putC(w, 2, 1:4), start.level = 2)), dof = dof(w))
  }),
  stationary = with_filter(some, function(k, f) {
    w <- wd(y, k, f, type = "station"); s <- wst(y, k, f)
    list(C = thin(w$C), D = thin(w$D), table = w$fl.dbase, packets = thin(accessD(s, 2)), smooths = thin(accessC(s, 3)),
         average = thin(AvBasis(putD(nullevels(s, 5), 2, 1:64))))
  }),
  positions = unlist(c(putD(w, 2, 1:4, index = TRUE), putC(w, 2, 1:4, index = TRUE))) - 1,
  other_filter = thin(wr(wd(y), filter.number = 4)),
  pictures = with_filter(c(some, "DaubLeAsymm 10"), function(k, f) lapply(list(
    wavelet = draw(k, f, 1024, plot.it = FALSE), whole = draw(k, f, 256, plot.it = FALSE, enhance = FALSE),
    scaling = draw(k, f, 512, plot.it = FALSE, enhance = FALSE, scaling.function = TRUE)
  ), function(p) list(n = length(p$x), x = range(p$x), y = thin(p$y)))),
  divisors = sapply(c("global", "by.level", "compensated", "super"), function(how) plot(w, scaling = how, first.level = 1), simplify = FALSE),
  signals = lapply(DJ.EX(200, 3, 2, TRUE), thin),
  text = list(wd = timeless(w), wst = timeless(s))
)
