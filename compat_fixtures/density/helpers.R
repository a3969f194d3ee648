# Small functions beside the densities and their pictures.
suppressMessages({library(MASS); library(locfit); library(wavethresh)})
set.seed(3)
x <- rnorm(80); z <- runif(80)
view <- matrix(c(0.9, 0.4, 0, -0.2, -0.1, 0.3, 0.8, 0.1, 0.3, -0.7, 0.4, -2, -0.3, 0.7, -0.4, 3), 4)
# On a grid so wide that there are no tails, which R's integral gets wrong.
scores <- lscvplot(~ x, alpha = cbind(0, c(1.8, 2, 2.5)), deg = 0, kern = "gauss",
                   ev = lfgrid(60, ll = -5, ur = 5))
list(
  bandwidth_nrd = bandwidth.nrd(x),
  trans3d = trans3d(x[1:5], z[1:5], 1:5 / 10, view),
  example_1 = example.1(),
  lscvplot = list(df = scores$df, values = scores$values),
  lfmarg = lfmarg(locfit(~ x + z), m = c(4, 3))
)
