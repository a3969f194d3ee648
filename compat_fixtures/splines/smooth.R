set.seed(1)
x <- runif(217); wide <- rlnorm(5000)
sets <- list(
  uniform = list(x = x, y = sin(6 * x) + rnorm(217, sd = 0.3)),
  tied = list(x = round(40 * x), y = cos(5 * x) + rnorm(217, sd = 0.2)),
  weighted = list(x = x[1:160], y = sin(9 * x[1:160]) + rnorm(160, sd = 0.3), w = rep(c(1, 4, 0, 0.5), 40)),
  skewed = list(x = wide, y = sin(wide) + rnorm(5000, sd = 0.5))
)
options <- list(
  gcv = list(), cv = list(cv = TRUE), df = list(df = 7), spar = list(spar = 0.6),
  lambda = list(lambda = 1e-5, cv = TRUE), both = list(spar = 0.4, df = 5),
  nknots = list(nknots = 9), rule = list(nknots = function(m) m %/% 50 + 6, df = 4),
  listed = list(all.knots = c(-0.1, 0.05, 0.2, 0.5, 1.2), lambda = 1e-4),
  inflated = list(penalty = 1.4, df.offset = 1), tol = list(tol = 0.03, spar = 0.5),
  control = list(control.spar = list(low = 0.1, high = 0.4, tol = 0.01))
)
thin <- function(v) v[round(seq(1, length(v), length = 4))]
describe <- function(set, option) {
  fit <- suppressWarnings(do.call(smooth.spline, c(set, option)))
  new <- quantile(set$x, c(0.2, 0.7)) ; new <- unname(c(min(set$x) - 1, new, max(set$x) + 1))
  c(fit[c("spar", "lambda", "df", "crit", "cv.crit", "pen.crit")],
    list(iterations = fit$iparms[[3]], y = thin(fit$y), lev = thin(fit$lev),
         slope = predict(fit, new, deriv = 1)$y))
}
grid <- lapply(sets, function(set) lapply(options, function(option) describe(set, option)))

x <- cars$speed; y <- cars$dist
small <- smooth.spline(x, y, w = x, nknots = 5, spar = 0.3, keep.stuff = TRUE)
new <- c(30, 4, 10, 12.5, 25, -1)
list(
  grid = grid,
  fields = unclass(small)[c("x", "y", "w", "yin", "tol", "data", "lev", "ratio", "iparms", "auxM")],
  curve = unclass(small$fit), names = names(small), default_points = predict(small$fit),
  derivatives = sapply(0:3, function(k) predict(small, new, deriv = k)$y),
  fitted = fitted(small), pearson = residuals(small, "pearson"),
  text = list(
    searched = capture.output(smooth.spline(x, y)),
    unscored = capture.output(smooth.spline(x, y, spar = 0.5, cv = NA)),
    press = capture.output(suppressWarnings(smooth.spline(x, y, lambda = 0.01, cv = TRUE)))
  ),
  knot_steps = 3 + which(diff(sapply(4:5000, .nknots.smspl)) != 0)
)
