library(locfit)
set.seed(3)
x <- runif(400, -1, 2)
y <- sin(4 * x) + rnorm(400, sd = 0.3)
widths <- 6 / 1.2^(29:0)
best <- widths[which.min(gcvplot(y ~ x, alpha = cbind(0, widths), deg = 1, maxk = 1000)$values)]
grid <- seq(-1, 2, length = 1000)[seq(1, 1000, by = 37)]
at_grid <- function(h) predict(locfit(y ~ x, alpha = c(0, h), deg = 1, maxk = 1000), grid)
list(y = y[1:20], best = best, given = at_grid(0.9), chosen = at_grid(best), stream = runif(1))
