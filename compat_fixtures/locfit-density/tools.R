# Bandwidth selectors, cross-validation and density.lf.
library(locfit)
set.seed(3)
samples = list(
  normal = rnorm(40), skewed = rexp(120), rounded = round(rnorm(90), 1),
  outlier = c(rnorm(60), 25), mixture = c(rnorm(300), rnorm(150, 5, 0.4))
)
samples = lapply(samples, round, 4)
selectors = function(x) list(
  kdeb = unname(kdeb(x)), narrow = unname(kdeb(x, 0.6, 0.9)), wide = unname(kdeb(x, 0.05, 3)),
  exact = lscv.exact(x, 0.7), sjpi = unname(sjpi(x, c(0.1, 0.4, 2)))
)
x = samples$normal
curve = function(...) suppressWarnings(density.lf(x, n = 7, ...))
# On this grid the tails, of which R subtracts one, are too small to matter.
score = function(deg) lscv(~ lp(x, h = 2, deg = deg), kern = "gauss", ev = lfgrid(40, ll = -5.5, ur = 5))
# R's influence under the identity link is 1, so the integral of the square can be recovered.
square = function(deg) {
  f = fitted(locfit(~ lp(x, h = 2, deg = deg), link = "ident", kern = "gauss", ev = lfgrid(30, ll = -3, ur = 3)))
  lscv(~ lp(x, h = 2, deg = deg), link = "ident", kern = "gauss", ev = lfgrid(30, ll = -3, ur = 3))[1] + 2 * mean((40 * f - 1) / 39)
}
list(
  samples = samples, selectors = lapply(samples, selectors),
  curves = list(
    default = curve(), rect = curve(window = "rect", width = 1.3), tria = curve(window = "tria", width = 2, cut = 0.2),
    quadratic = curve(width = 2, deg = 2), log = curve(width = 3, from = -1, to = 1, deg = 1, link = "log")
  ),
  printed = capture.output(print(curve(width = 2))),
  more_vertices_than_data = lscv(~ lp(x, h = 2, deg = 1), kern = "gauss", ev = lfgrid(41, ll = -5.5, ur = 5)),
  lscv = sapply(0:1, score), squares = sapply(0:1, square),
  default_box = list(lscv(~ lp(x, deg = 1)), lscv(~ lp(-x, deg = 1)))
)
