# hist() and ecdf().
set.seed(2)
samples = list(normal = rnorm(400), skewed = rexp(900, 0.01), tenths = sample(40, 200, TRUE) / 10,
               spike = c(rep(2, 180), rnorm(20)), pair = c(-1, 1e6))
fields = function(...) hist(..., plot = FALSE)[c("breaks", "counts", "density", "mids", "equidist")]
x = samples$tenths
list(
  rules = lapply(samples, function(x) sapply(list(sturges = "St", scott = "scott", fd = "FD", seven = 7),
    simplify = FALSE, function(b) list(ends = range(hist(x, b, plot = FALSE)$breaks),
      right = hist(x, b, plot = FALSE)$counts, left = hist(x, b, right = FALSE, plot = FALSE)$counts))),
  given = list(
    two = fields(x, c(0, 4)), four = fields(x, c(4, 0.1, 0.3, 1.7)),
    open = fields(x, seq(0, 4, 0.4), include.lowest = FALSE),
    left = fields(x, seq(0.1, 4, 0.3), right = FALSE), sharp = fields(x, seq(0, 4.2, 0.3), fuzz = 0),
    endless = fields(x, c(0, 2, Inf)), by_function = fields(x, function(v) quantile(v, 0:3 / 3)),
    nclass = fields(x, nclass = 3), constant = fields(c(5, 5))),
  printed = capture.output(hist(x, 3, plot = FALSE)),
  ecdf = list(values = ecdf(x)(c(-1, 0.1, 2.05, 4, NA)), knots = knots(ecdf(x)),
              quantiles = unname(quantile(ecdf(x), c(0.1, 0.55))), printed = capture.output(ecdf(x)),
              summary = capture.output(summary(ecdf(x))),
              short = capture.output(ecdf(1:4 / 3))[3])
)
