# Densities of two and three variables, named by their arguments as Python spells them.
library(locfit)
set.seed(2)
a = rnorm(200)
X = round(cbind(a, 3 * (0.5 * a + rnorm(200)), runif(200)), 4)
new = rbind(c(0, 0, 0.5), c(-1, -2, 0.3), c(0.8, 3, 0.7))
describe = function(arguments, d) {
  x = X[, 1:d]
  call = sprintf("locfit.raw(x, scale=TRUE, ev=t(new[, 1:d]), %s)", arguments)
  fit = eval(parse(text = call))
  list(fit = predict(fit), table = fit$eva$coef[, 2:(3 * d + 3)])
}
plane = c(
  sprintf("deg=%d", 0:3), sprintf("deg=%d, kt='prod'", 0:3),
  sprintf("deg=%d, kern='gauss'", 0:2), sprintf("deg=%d, kern='gauss', kt='prod'", 0:2),
  sprintf("deg=%d, xlim=c(-1.5, -20, 9, 20)", 0:2),
  sprintf("deg=%d, xlim=c(-1.5, -20, 9, 20), kt='prod'", 0:2),
  sprintf("deg=1, kern='%s'", c("rect", "epan", "triw", "tria")), "deg=2, kern='epan', mint=9"
)
space = c(sprintf("deg=%d", 0:2), "deg=2, kern='gauss'", "deg=1, kt='prod'")
tree = locfit.raw(X[, 1:2], scale = TRUE, deg = 1)
list(
  X = unname(X), new = new,
  log2 = sapply(plane, describe, d = 2, simplify = FALSE),
  log3 = sapply(space, describe, d = 3, simplify = FALSE),
  identity = sapply(plane, function(a) describe(paste0(a, ", link='ident'"), 2)$fit, simplify = FALSE),
  tree = list(fit = predict(tree, new[, 1:2]), dp = unname(tree$dp[5:8]))
)
