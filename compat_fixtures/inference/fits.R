# What R itself reports of the quantities that the inference layer derives.
set.seed(1)
d <- data.frame(x = runif(40), w = runif(40, 0.5, 2))
d$y <- sin(5 * d$x) + rnorm(40, sd = 0.3 / sqrt(d$w))
new <- data.frame(x = c(0.2, 0.5, 0.8))
line <- lm(y ~ x + I(x^2), d, weights = w)
spline <- function(cv) smooth.spline(d$x, d$y, d$w, spar = 0.8, cv = cv)
local <- loess(y ~ x, d, statistics = "exact")
list(
  data = as.list(d),
  lm = list(
    hat = unname(hatvalues(line)), variance = sigma(line)^2,
    upper = unname(predict(line, new, interval = "confidence", level = 0.9)[, "upr"])
  ),
  spline = list(cv = spline(TRUE)$cv.crit, gcv = spline(FALSE)$cv.crit, nu = spline(FALSE)$df),
  loess = list(
    nu = local$trace.hat, variance = local$s^2, se = unname(predict(local, new, se = TRUE)$se.fit)
  )
)
