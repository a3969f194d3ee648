library(class)
# Rounded columns give exact ties, and decimal ones give distances that differ in the last bit.
roundings = list(none=identity, whole=floor, decimal=function(x) floor(3*x)/10,
                 close=function(x) floor(x) + 1e-4*(x - floor(x)))
shapes = list(tree=c(2500, 2), product=c(150, 4), wide=c(90, 20))
digest = function(p) {
  codes = as.integer(p); codes[is.na(codes)] = 0
  c(sum(codes*seq_along(codes)), sum(attr(p, "prob")*seq_along(codes)), runif(1))
}
lapply(shapes, function(shape) lapply(roundings, function(rounded) {
  set.seed(1)
  n = shape[1]
  x = rounded(matrix(runif(2*n*shape[2], 0, if (n > 1000) 30 else 3), ncol=shape[2], byrow=TRUE))
  y = sample(4, n, replace=TRUE)
  train = x[1:n, ]; test = x[-(1:n), ]
  rows = list(digest(knn1(train, test, y)))
  for (k in c(1, 2, 5, 40)) for (l in c(0, 2)) for (all in c(TRUE, FALSE))
    rows = c(rows, list(digest(knn(train, test, y, k, l, TRUE, all)), digest(knn.cv(train, y, k, l, TRUE, all))))
  do.call(rbind, rows)
}))
