# Local likelihood. Each name is the arguments of the call, in a spelling that Python reads too.
suppressMessages(library(locfit))
set.seed(8)
n <- 200
x <- runif(n); z <- rnorm(n); w <- sample(5, n, replace = TRUE); b <- rnorm(n, sd = 0.2)
m <- exp(1 + sin(5 * x) / 2)
hit <- rbinom(n, 1, m / 6); hits <- rbinom(n, w, m / 6)
count <- rpois(n, m); counts <- rpois(n, w * m)
life <- rexp(n) * m; wait <- floor(rexp(n) * m * w)
level <- m + rnorm(n, sd = 0.3); share <- m / 6 + rnorm(n, sd = 0.05)
cut <- runif(n) < 0.25; step <- as.numeric(x + rnorm(n, sd = 0.03) > 0.5)
new <- data.frame(x = c(0.02, 0.3, 0.55, 0.8, 0.97), z = c(1, -0.7, 0.2, 0, -1.5))

calls <- c(
  sprintf('hit ~ x, family="binomial", deg=%d', 0:3),
  sprintf('hits ~ x, weights=w, family="qbinomial", link="%s", deg=1', c("logit", "ident", "arcsin")),
  sprintf('counts ~ x, weights=w, family="qpoisson", link="%s"', c("log", "sqrt", "ident")),
  sprintf('life ~ x, family="qgamma", link="%s", deg=1', c("log", "inverse", "ident", "canonical")),
  sprintf('wait ~ x, weights=w, family="geometric", link="%s", deg=1', c("log", "ident")),
  'life ~ x, weights=w, family="gamma"', 'level ~ x, link="log", weights=w', 'share ~ x, link="logit"',
  sprintf('%s, base=b, alpha=0.5', c('hit ~ x, family="logistic"', 'count ~ x, family="poisson"', 'life ~ x, family="gamma"')),
  sprintf('%s, cens=cut', c('life ~ x, family="gamma"', 'life ~ x, family="gamma", weights=w',
    'count ~ x, family="poisson"', 'counts ~ x, family="poisson", weights=w',
    'wait ~ x, family="geometric", weights=w')),
  sprintf('count ~ x + z, family="poisson", scale=TRUE, ev=%s', c("rbox()", "lfgrid(4)", 'rbox(type="kdtree")', "dat()")),
  'hit ~ x + z, family="binomial", kt="prod", kern="gauss"', 'hit ~ x, family="binomial", ev=dat(cv=TRUE)',
  'count ~ x, family="poisson", maxit=2', 'count ~ x, family="poisson", deriv=1', 'count ~ x, family="qpoisson", deriv=1',
  'count ~ x, family="poisson", dc=TRUE, alpha=c(0, 0.3)', 'count ~ x, family="poisson", xlim=c(0.1, 0.9)',
  'step ~ x, family="binomial", alpha=0.8, deg=1',
  'count ~ x, family="poisson", alpha=c(0, 0, 2), acri="cp", deg=1, ev=lfgrid(10)'
)
# Where a Pearson residual is undefined, R returns 0.1278433, its internal code for NA.
size <- function(residuals) sum(abs(residuals[residuals != 0.1278433]))
describe <- function(call) {
  fit <- suppressWarnings(eval(parse(text = sprintf("locfit(%s)", call))))
  at <- function(what) {
    if (grepl("dat(", call, fixed = TRUE)) predict(fit, what = what)[1:5] else predict(fit, new, what = what)
  }
  types <- c("deviance", "pearson", "raw", "ldot", "lddot")
  list(coef = at("coef"), nlx = at("nlx"), like = at("like"), lk = fit$dp[[5]], df = unname(fit$dp[6:7]),
       rv = fit$dp[[8]], nv = fit$nvc[["nv"]],
       residuals = if (grepl("deriv", call)) 0 else sapply(types, function(type) size(residuals(fit, type = type)), USE.NAMES = FALSE))
}
sapply(calls, describe, simplify = FALSE)
