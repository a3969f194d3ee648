# The selectors of MASS and ks, KernSmooth::bkfe, and the bars of MASS::truehist.
set.seed(6)
x = matrix(rnorm(4200), 700); x[, 2] = x[, 1] + 3 * x[, 2] + 8 * (x[, 3] > 0.5); x[, 3] = exp(x[, 3] / 3)
line = function(v) suppressWarnings(list(
  ucv = MASS::ucv(v), bcv = MASS::bcv(v), SJ = MASS::width.SJ(v), dpi = MASS::width.SJ(v, method = "dpi"),
  ucv_given = MASS::ucv(v, 500, sd(v) / 2, 3 * sd(v)), bcv_given = MASS::bcv(v, 2000, upper = 3 * sd(v)),
  SJ_given = MASS::width.SJ(v, 500, sd(v) / 20, sd(v)),
  hpi = ks::hpi(v), one_stage = ks::hpi(v, 1, bgridsize = 200), kde = ks::kde(v, binned = FALSE)$h,
  bkfe = sapply(c(0, 2, 4, 6), function(r) KernSmooth::bkfe(v, r, sd(v) / 2, range.x = c(-20, 20))),
  piled = KernSmooth::bkfe(v, 2, sd(v) / 2, 101, truncate = FALSE)))
bars = function(...) {
  seen = NULL
  suppressMessages(trace("rect", function() seen <<- mget(c("xleft", "ytop"), parent.frame()),
                         print = FALSE, where = asNamespace("MASS")))
  MASS::truehist(x[, 2], ...)
  lapply(seen, as.numeric)
}
pdf(NULL)
list(
  line = list(a = line(x[1:80, 1]), b = line(x[, 2]), c = line(x[1:300, 3])),
  counts = KernSmooth::bkfe(c(1, 4, 2, 5), 2, 1, range.x = c(0, 2), binned = TRUE),
  Hpi = sapply(c(d2 = 2, d3 = 3, d4 = 4, d5 = 5), simplify = FALSE, function(d)
    list(one = ks::Hpi(x[1:90, 1:d], 1), two = ks::Hpi(x[1:90, 1:d]))),
  binned = ks::Hpi(x[, 1:2]), unbinned = ks::Hpi(x[, 1:2], binned = FALSE),
  bars = list(default = bars(), FD = bars("FD"), five = bars(5), width = bars(h = 1.5, x0 = 0.2, prob = FALSE),
              breaks = bars(breaks = c(-20, 0, 3, 30)))
)
