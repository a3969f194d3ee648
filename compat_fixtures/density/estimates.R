# density() and its bandwidths, over kernels, options and shapes of data.
set.seed(1)
samples = list(normal = rnorm(90), skewed = rexp(700), tied = round(rnorm(300, 50, 8)),
               mixed = c(rnorm(1500), rnorm(500, 5, 0.3)), tiny = c(0.3, 1.9, 2.2, 7))
x = samples$normal
w = runif(90); w = w / sum(w)
gappy = replace(x, c(3, 10), NA)
kernels = c("gaussian", "epanechnikov", "rectangular", "triangular", "biweight", "cosine", "optcosine")
thin = function(d) list(x = d$x, y = d$y, bw = d$bw, n = d$n)
suppressWarnings(list(
  bandwidths = lapply(samples, function(x) list(
    nrd0 = bw.nrd0(x), nrd = bw.nrd(x), ucv = bw.ucv(x), bcv = bw.bcv(x), SJ = bw.SJ(x),
    dpi = bw.SJ(x, method = "dpi"), coarse = bw.ucv(x, nb = 150), lower = bw.bcv(x, lower = sd(x) / 50),
    upper = bw.SJ(x, upper = sd(x) / 10), exact = bw.SJ(x, nb = 5000, tol = 1e-9))),
  kernels = sapply(kernels, simplify = FALSE, function(k) list(
    plain = density(x, kernel = k, n = 16)$y,
    old = density(x, kernel = k, n = 16, old.coords = TRUE, adjust = 2)$y,
    width = density(x, window = k, width = 1.7, n = 16, cut = 0)$y,
    fine = density(x, kernel = k, n = 5000, bw = 0.9)$y[seq(1, 5000, by = 333)],
    roughness = density(x, kernel = k, give.Rkern = TRUE))),
  options = list(
    weighted = thin(density(x, 0.4, weights = w, n = 12)),
    rescaled = thin(density(gappy, 0.4, weights = w, na.rm = TRUE, n = 12)),
    window = thin(density(x, from = -0.5, to = 0.2, ext = 0, n = 12)),
    infinite = thin(density(c(x, Inf), "sj-DPI", n = 12)),
    single = thin(density(3, 1, n = 5)), point = thin(density(x, n = 1))),
  printed = capture.output(density(x, bw = 0.25, kernel = "biweight"))
))
