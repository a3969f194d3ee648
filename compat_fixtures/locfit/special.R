# Angles, conditionally parametric terms, hazard rates and repeated fits. Each name is a call.
suppressMessages(library(locfit))
set.seed(10)
n <- 150
hour <- runif(n, -10, 40); z <- runif(n); w <- runif(n, 0.5, 2); s <- 12 / pi
y <- 3 + cos(hour / s) + z^2 + rnorm(n, sd = 0.3); count <- rpois(n, y)
life <- rgamma(n, 2) * (1 + z); end <- runif(n, 1, 8); t <- pmin(life, end); out <- life > end
top <- runif(n, 3, 6); low <- pmin(y, top); over <- y > top
new <- data.frame(hour = c(-3, 0.5, 11, 23.9, 30), z = c(0.1, 0.9, 0.5, 0.3, 0.7), t = c(0.5, 1, 2, 3, 5))

calls <- c(
  sprintf("locfit(y ~ ang(hour, %s))", c("scale=s", "scale=s, nn=0.3, deg=1", "scale=s, h=1, deg=0", "nn=1.5")),
  sprintf("locfit(y ~ ang(hour, scale=s, nn=0.5), %s)", c("weights=w, base=z", 'kern="gauss"', "ev=lfgrid(9)")),
  'locfit(count ~ ang(hour, scale=s), family="poisson")',
  sprintf('locfit(y ~ lp(hour, z, style=c("ang", "n"), scale=c(s, 0.5), %s)', c("nn=0.5)", 'deg=1), kt="prod"')),
  sprintf("locfit(y ~ cpar(z, deg=%d))", 1:3),
  sprintf('locfit(y ~ lp(hour, z, style=c("n", "cpar"), %s)', c("nn=0.4)", "h=9, deg=1), weights=w", "nn=0.4), ev=lfgrid(5)")),
  'locfit(count ~ lp(z, hour, style=c("cpar", "n"), deg=1), family="poisson")',
  'locfit(y ~ lp(hour, z, style=c("ang", "cpar"), scale=c(s, 1)))',
  sprintf('locfit(~ t, cens=out, family="hazard", xlim=c(0, 100), %s)', c("deg=0", "deg=1", "deg=2",
    'kern="epan"', 'kern="rect", deg=1', "alpha=c(0, 3), deg=1", "deg=3")),
  'locfit(~ t, family="hazard", xlim=c(0, 7), deg=1)',
  sprintf('locfit(~ t + z, cens=out, family="hazard", scale=TRUE, xlim=c(0, 0, 100, 0), %s)',
    c("deg=0", "deg=1", "deg=2", 'deg=1, kt="prod"')),
  sprintf("locfit.censor(low ~ hour, cens=over, alpha=0.4, %s)", c("deg=2", "iter=1", "iter=0", "km=TRUE", "km=TRUE, iter=6, deg=1", "weights=w")),
  "locfit(low ~ hour + z, cens=over, scale=TRUE, lfproc=locfit.censor)",
  "locfit.quasi(y ~ hour, alpha=0.4)", "locfit(count ~ z, weights=w, lfproc=locfit.quasi)"
)
describe <- function(call) {
  fit <- suppressWarnings(eval(parse(text = call)))
  found <- predict(fit, new, se.fit = TRUE)
  list(fit = found$fit, se = found$se.fit, dp = unname(fit$dp[5:8]), nv = unname(fit$nvc[4]),
    fitted = fitted(fit)[1:9], residuals = if (grepl("hazard", call)) 0 else residuals(fit)[1:9])
}
# R's regband mixes its methods up, so its rules are asked of gcvplot and dpill.
widths <- seq(2, 20, by = 0.25)
bands <- list(widths = widths, gcv = gcvplot(y ~ hour, alpha = cbind(0, widths), deg = 1, kern = "gauss")$values,
  dpill = KernSmooth::dpill(hour, y))
list(fits = sapply(calls, describe, simplify = FALSE), life = km.mrl(t, out), bands = bands)
