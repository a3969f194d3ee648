# Gaussian fits. Each name is the arguments of the call, in a spelling that Python reads too.
suppressMessages(library(locfit))
set.seed(7)
n <- 120
x <- rnorm(n); z <- runif(n, 0, 4); u <- rexp(n)
y <- sin(2 * x) + cos(z) + u / 2 + rnorm(n, sd = 0.3)
w <- floor(runif(n, 0, 6)) / 2; b <- runif(n); k <- round(3 * x)
new <- data.frame(x = c(-3, -1.1, 0.05, 0.8, 2.9), z = c(1, 3.7, 2.2, 0.4, 4.5),
                  u = c(0.2, 1, 0.6, 2, 0.1), k = c(-9, -2, 0, 1.5, 4))

kernels <- c("rect", "epan", "bisq", "triweight", "tria", "ququ", "6cub", "gauss", "expl")
calls <- c(
  sprintf('y ~ x, alpha=0.4, kern="%s"', kernels),
  sprintf('y ~ x + z, alpha=0.5, deg=1, kern="%s", kt="%s"', c("rect", "bisq", "gauss"), rep(c("sph", "prod"), 3)),
  sprintf("y ~ x, deg=%d, weights=w, alpha=c(0.3, 0.7)", 0:4),
  sprintf("y ~ x + z, deg=%d, weights=w, scale=TRUE", 0:3),
  sprintf("y ~ %s, alpha=0.5, ev=%s", rep(c("x", "x + z", "x + z + u"), each = 4),
          c('rbox(type="kdtree")', "lfgrid(4)", "xbar()", "none()")),
  sprintf("y ~ %s, alpha=0.5, deg=0, ev=%s", "x + z", c('rbox(type="kdtree")', "lfgrid(c(3, 5))")),
  sprintf("y ~ %s, alpha=0.5, weights=w, ev=%s", rep(c("x", "x + z"), each = 2), c("dat()", "dat(cv=TRUE)")),
  sprintf('y ~ %s, alpha=c(0, 2.2), dc=TRUE, kern="%s"', rep(c("x", "x + z"), each = 3), c("tcub", "gauss", "epan")),
  'y ~ x + z, alpha=0.6, dc=TRUE, kt="prod", deg=1', "y ~ x, deg=0, dc=TRUE", "y ~ x, dc=TRUE, weights=w",
  "y ~ x, deriv=1", "y ~ x, deriv=1, deg=1", "y ~ x, deriv=c(1, 1), deg=3", "y ~ x, deriv=c(1, 1)",
  "y ~ x + z, deriv=1, scale=c(1, 2)", "y ~ x + z, deriv=c(2, 2), deg=3", "y ~ x + z, deriv=c(1, 2)",
  'y ~ x + z, deriv=2, kt="prod"', 'y ~ x, deriv=1, family="gaussian"',
  "y ~ x, xlim=c(-1, 1.5)", "y ~ x, xlim=c(-2.5, 30), alpha=0.3", "y ~ x + z, xlim=c(-1, 0, 2, 3), deg=1",
  "y ~ x, base=b, alpha=2", "y ~ x + z, alpha=1.7, deg=1", "y ~ x, ev=rbox(cut=0.2, ll=-1, ur=1)",
  "y ~ x + z, ev=rbox(cut=1.5), alpha=0.15, deg=1", "y ~ x + z + u, alpha=0.6, scale=TRUE",
  'y ~ x + z + u, alpha=c(0, 2.5), kt="prod", deg=3', "y ~ x + z, alpha=c(0, 1.2), deg=1",
  "y ~ k, alpha=0.5", 'y ~ k, alpha=c(0, 3), kern="rect", deg=1', 'y ~ k, alpha=0.4, ev=rbox(type="kdtree")',
  "y ~ lp(x, z, nn=0.4, h=1, deg=1, scale=c(0, 2))", "y ~ left(x, h=2, deg=1), ev=rbox(ll=-1, ur=2)",
  "y ~ right(x, nn=0.6, deg=1), ev=lfgrid(8, ll=-2, ur=1)", "y ~ x * z, deg=1", "y ~ log(u) + z, deg=1",
  sprintf('y ~ x, alpha=c(0, 0, %g), acri="%s", deg=%d, family="gaussian"', c(2, 0.8), c("cp", "ici"), c(1, 1, 2, 2)),
  'y ~ x + z, alpha=c(0.1, 0, 2), acri="cp", deg=1, ev=lfgrid(4)'
)
describe <- function(call) {
  fit <- suppressWarnings(eval(parse(text = sprintf("locfit(%s, maxk=2000)", call))))
  at <- function(what) {
    if (grepl("dat(", call, fixed = TRUE)) predict(fit, what = what)[1:5] else predict(fit, new, what = what)
  }
  list(coef = at("coef"), nlx = at("nlx"), like = at("like"),
       lk = fit$dp[[5]], df = unname(fit$dp[6:7]), rv = fit$dp[[8]],
       nv = fit$nvc[["nv"]])
}
sapply(calls, describe, simplify = FALSE)
