# The same estimates from R's own functions, where it has them.
library(locfit)
times <- MASS::mcycle$times
accel <- MASS::mcycle$accel
at <- c(2.4, 9.9, 21.3, 33, 57.6)
calls <- expand.grid(kern = c("tcub", "epan", "rect", "gauss"), deg = 0:3, stringsAsFactors = FALSE)
local <- Map(function(kern, deg) {
  h <- if (kern == "gauss") 4 * 2.5 else 11.05
  fit <- function(...) predict(locfit(accel ~ lp(times, h = h, deg = deg), kern = kern, ev = at, ...))
  list(fit = fit(), slope = if (deg > 0) fit(deriv = 1) else NA)
}, calls$kern, calls$deg)
names(local) <- paste(calls$kern, calls$deg)
air <- na.omit(airquality[c("Ozone", "Wind", "Temp")])
list(
  local = local,
  plane = fitted(locfit(Ozone ~ lp(Wind, Temp, h = 15, deg = 1), air, ev = dat())),
  bins = ave(accel, cut(times, seq(0, 60, 5), right = FALSE)),
  windows = ksmooth(times, accel, "box", 4.1, x.points = at)$y
)
