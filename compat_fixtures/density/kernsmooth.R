# KernSmooth's estimators and plug-in bandwidths.
library(KernSmooth)
set.seed(3)
x = rgamma(300, 3); u = runif(500, 2, 5); y = sin(3 * u) + rnorm(500, sd = 0.3)
kernels = c("normal", "box", "epanech", "biweight", "triweight")
# In about one sample of 30, rounding decides whether the largest value is binned.
draws = lapply(1:120, function(i) runif(30 + i))
list(
  bkde = sapply(kernels, simplify = FALSE, function(k) list(
    default = bkde(x, k, gridsize = 25)$y, dpik = dpik(x, kernel = k),
    canonical = bkde(x, k, TRUE, 0.43, 25)$y,
    dropped = bkde(x, k, bandwidth = 0.61, gridsize = 15, range.x = c(1, 5))$y,
    piled = bkde(x, k, bandwidth = 9.1, gridsize = 15, range.x = c(1, 5), truncate = FALSE)$y)),
  plug_in = sapply(c("minim", "stdev", "iqr"), simplify = FALSE, function(s) list(
    dpik = sapply(0:5, function(l) dpik(x, s, l)), dpih = sapply(0:5, function(l) dpih(x, s, l)),
    narrow = dpik(x, s, canonical = TRUE, gridsize = 150, range.x = c(0.5, 6)),
    piled = dpih(x, s, range.x = c(0.5, 6), truncate = FALSE))),
  rounding = sapply(draws, dpik),
  locpoly = list(
    constant = locpoly(u, y, degree = 0, bandwidth = 0.2, gridsize = 31),
    cubic = locpoly(u, y, drv = 2, bandwidth = 0.3, gridsize = 31),
    wide = locpoly(u, y, degree = 2, bandwidth = 50, gridsize = 31),
    inner = locpoly(u, y, bandwidth = 0.2, gridsize = 31, range.x = c(3, 4)),
    piled = locpoly(u, y, bandwidth = 0.2, gridsize = 31, range.x = c(3, 4), truncate = FALSE),
    varying = locpoly(u, y, bandwidth = seq(0.11, 0.5, length = 31), gridsize = 31, bwdisc = 4),
    slope = locpoly(x, drv = 1, bandwidth = 0.7, gridsize = 31),
    binned = locpoly(c(1, 2, 0, 3, 1), c(2, 3, 0, 1, 5), bandwidth = 1, range.x = c(0, 4), binned = TRUE)),
  dpill = list(default = dpill(u - 3, y), blocks = dpill(u - 3, y, blockmax = 2, trim = 0.1),
               many = dpill(u - 3, y, blockmax = 9, divisor = 60, proptrun = 0, gridsize = 200),
               outer = dpill(u - 3, y, range.x = c(-1, 2)),
               piled = dpill(u - 3, y, range.x = c(-0.8, 1.8), truncate = FALSE),
               skewed = dpill(x, log(x) + y[1:300]),
               crash = dpill(MASS::mcycle$times, MASS::mcycle$accel)),
  bkde2D = list(default = bkde2D(cbind(u, y), 0.3, c(9, 8)),
                inner = bkde2D(cbind(u, y), c(0.2, 3), c(7, 9), list(c(3, 4), c(-1, 0.5))))
)
