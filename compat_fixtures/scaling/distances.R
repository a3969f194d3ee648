set.seed(1)
x <- matrix(round(rnorm(36), 1) * rbinom(36, 1, 0.7), 9)
gappy <- replace(x, c(2, 11, 20, 29, 5, 15), NA)
gappy[7, ] <- gappy[8, ] <- 0
methods <- c("euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski")
scaled <- function(...) { fit <- cmdscale(...); fit$points <- abs(fit$points); fit }
list(
  x = x, gappy = gappy,
  distances = sapply(methods, function(m) as.numeric(dist(gappy, m, p = 3)), simplify = FALSE),
  printed = capture.output(dist(x[1:4, ])), printed_whole = capture.output(dist(x[1:4, ], diag = TRUE, upper = TRUE)),
  plain = scaled(dist(x, "manhattan"), k = 3, eig = TRUE, x.ret = TRUE),
  added = scaled(dist(x, "maximum"), add = TRUE)
)
