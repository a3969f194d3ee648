x <- as.matrix(faithful)
H <- matrix(c(0.06, 0.5, 0.5, 11), 2)
set.seed(1)
part <- sample(6, 20, TRUE, prob = c(5, 1, 1, 1, 1, 1))
list(
  line = ks::kde(x[, 1], h = 0.2, eval.points = 1:6, binned = FALSE)$estimate,
  plane = ks::kde(x, H = H, eval.points = x[1:6, ], binned = FALSE)$estimate,
  histogram = sapply(1:30, function(m) {
    bins <- hist(x[, 2], seq(43, 96, length = m + 1), plot = FALSE)
    (2 - 273 * sum((bins$counts / 272)^2)) / (53 / m * 271)
  }),
  bart = rnorm(20, c(0, -1, -0.5, 0, 0.5, 1)[part], c(1, rep(0.1, 5))[part]),
  after = runif(1)
)
