# The functions around a fit. Each name in `values` is a call that Python reads too.
suppressMessages(library(locfit))
set.seed(9)
n <- 70
x <- runif(n); z <- runif(n); u <- runif(n); w <- runif(n, 0.5, 2)
y <- sin(6 * x) + z + rnorm(n, sd = 0.3); count <- rpois(n, exp(1 + x))
grid <- cbind(c(0.3, 0, 0.2), c(0, 0.25, 0.3))

values <- c(
  sprintf("kappa0(y ~ %s)$const", c(
    "x, alpha=c(0, 0.3), weights=w", "x, alpha=0.5, deg=0", 'x, alpha=c(0, 0.3), kern="gauss", deg=3',
    'x, alpha=c(0, 0.3), kern="epan", deg=1', "x, alpha=c(0, 0.4), deriv=1", "x, alpha=c(0, 1), scale=TRUE, ev=lfgrid(7)",
    "x + z, alpha=c(0, 0.7), ev=lfgrid(8)", 'x + z, alpha=0.6, kern="gauss", deg=1, weights=w, scale=c(1, 2), ev=lfgrid(c(6, 10))')),
  'kappa0(count ~ x, family="poisson", alpha=c(0, 0.4))$const',
  sprintf("scb(%s, ev=lfgrid(6))$%s", rep(c("y ~ x, alpha=0.5, weights=w", 'count ~ x, family="qpoisson", deg=1',
    "y ~ x + z, alpha=c(0, 0.8), deg=1"), each = 2), c("upper", "kap")),
  sprintf("%s(y ~ %s, alpha=grid, weights=w)$%s", rep(c("gcvplot", "aicplot", "cpplot", "lcvplot"), each = 4),
    rep(c("x", "x + z, deg=1"), each = 2), c("values", "df")),
  sprintf("gcvplot(y ~ x, alpha=grid, %s)$values", c("deg=0", "ev=dat()", "ev=rbox(ll=0.2, ur=0.7)", "dc=TRUE", "base=w", "xlim=c(0.1, 2)")),
  'lcv(count ~ x, family="poisson", weights=w)', "gcv(cbind(x, z), y, deg=1)",
  'lfknots(locfit(count ~ x, family="poisson"), what=c("x", "coef", "f1", "se", "lik"))',
  'lfknots(locfit(y ~ x, deriv=1), what=c("coef", "f1", "nlx", "nlx1"))',
  'lfknots(locfit(y ~ x + z, deg=1, scale=c(1, 3)), what=c("nlx1", "infla"))',
  'fitted(locfit(count ~ x, family="poisson"), cv=TRUE, type="pearson", studentize=TRUE)',
  'predict(locfit(count ~ x, family="poisson"), c(0.2, 0.6), band="local")$se.fit',
  "residuals(locfit.robust(x, y, alpha=0.5))", "residuals(locfit.robust(y ~ x, alpha=0.5))",
  "locfit(y ~ x, lfproc=locfit.robust)$dp", "smooth.lf(cbind(x, z), y, deg=1)$y",
  'locfit(count ~ x + z, family="qgamma", kt="prod", kern="bisq", ev=lfgrid(3))$mi'
)
evaluate <- function(call) unname(suppressWarnings(eval(parse(text = call))))
text <- function(object) paste(capture.output(print(object)), collapse = "\n")
fit <- locfit(count ~ lp(x, z, nn = 0.8), family = "qpoisson", ev = lfgrid(mg = 4))
list(
  values = sapply(values, evaluate, simplify = FALSE),
  solid = suppressWarnings(kappa0(y ~ x + z + u, alpha = c(0, 1), deg = 1, ev = lfgrid(10)))[c("const", "crit.val")],
  global = lfeval(locfit(y ~ x + z, weights = w))$pc[1:8],
  hat = locfit(y ~ x + z, deg = 1, alpha = 0.3, geth = 1)[1:2, ],
  printed = list(
    fit = text(fit), summary = text(summary(fit)), raw = text(locfit.raw(x, y, deg = 1)),
    band = text(scb(y ~ lp(x, h = 0.5, deg = 1), ev = lfgrid(4))), vertices = text(lfeval(locfit(y ~ x))),
    preplot = text(preplot(locfit(count ~ x, family = "poisson", deg = 1), c(0.2, 0.6))),
    curve = text(summary(gcvplot(y ~ x, deg = 1, alpha = c(0.4, 0.6))))),
  names = list(fit = names(fit), preplot = names(preplot(fit)), summary = names(summary(fit)))
)
