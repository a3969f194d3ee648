# Densities and rates of one variable. Each entry is named by its arguments, as Python spells them.
library(locfit)
set.seed(1)
x = c(rnorm(100), rnorm(50, 4, 0.8))
w = runif(150, 0.5, 2)
new = c(-1.5, 0.2, 1.7, 3.9)
describe = function(arguments) {
  fit = suppressWarnings(eval(parse(text = sprintf("locfit.raw(x, %s)", gsub("True", "TRUE", arguments)))))
  p = predict(fit, new, se.fit = TRUE)
  list(fit = p$fit, se = p$se.fit, infl = predict(fit, new, what = "infl"),
       like = predict(fit, new, what = "like"), rdf = predict(fit, new, what = "rdf"),
       dp = unname(fit$dp[5:8]))
}
kernels = c("rect", "epan", "bisq", "tcub", "triw", "tria", "ququ", "6cub", "gauss")
grid = expand.grid(kern = kernels, deg = 0:3, stringsAsFactors = FALSE)
# R crashes on the local quadratic with the triweight kernel.
grid = grid[!paste(grid$kern, grid$deg) %in% c("gauss 3", "triw 2"), ]
cases = c(
  sprintf("kern='%s', deg=%d", grid$kern, grid$deg),
  sprintf("deg=%d, xlim=c(-1.8, 4.5), alpha=c(0.3, 1.5)", 0:3),
  sprintf("deg=%d, weights=w, family='rate', scale=True", 0:2),
  "deg=1, weights=w, kern='tria'", "deg=3, mint=8", "deg=1, family='qdensity'",
  "deg=1, ev=lfgrid(12), alpha=c(0, 2)", "deg=1, ev=rbox(type='kdtree')",
  "deg=2, deriv=1, kern='gauss'"
)
identity = c(
  sprintf("deg=%d", 0:3), sprintf("deg=%d, kern='gauss'", 0:2),
  sprintf("deg=%d, xlim=c(-1.8, 4.5)", 0:3), "deg=1, weights=w, family='rate'"
)
fit = locfit(~ lp(x, nn = 0.5, deg = 1))
list(
  x = x, w = w, new = new,
  log = sapply(cases, describe, simplify = FALSE),
  identity = sapply(identity, function(a) describe(paste0(a, ", link='ident'"))$fit, simplify = FALSE),
  left = predict(locfit(~ left(x, h = 2, deg = 1), ev = new)),
  right = predict(locfit(~ right(x, h = 2, deg = 1), ev = new)),
  left_out = fitted(locfit(~ lp(x, deg = 1), ev = dat(cv = TRUE)))[1:20],
  cv = fitted(fit, cv = TRUE)[1:20],
  lcv = unname(lcv(~ lp(x, nn = 0.5, deg = 1))),
  aicplot = aicplot(~ x, deg = 1, alpha = c(0.3, 0.6))$values,
  sparse = sapply(0:2, function(deg) predict(locfit(~ lp(x, h = 1, deg = deg), ev = c(-9, 0, 9)))),
  print = capture.output(print(fit))[-(1:2)],
  summary = capture.output(print(summary(fit)))[-(3:4)]
)
