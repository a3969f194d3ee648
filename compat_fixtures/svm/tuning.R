library(e1071)
set.seed(1); x = matrix(rnorm(183), ncol=3, byrow=TRUE); y = x[, 1]*x[, 2] + rnorm(61, sd=0.3)
found = function(tuned) list(
  error=tuned$performances$error, best=as.numeric(rownames(tuned$best.parameters)) - 1,
  rows=sapply(tuned$train.ind, function(rows) sum((rows - 1)*seq_along(rows))), stream=runif(1))
controls = list(
  cross=tune.control(), cross7=tune.control(cross=7), fix=tune.control(sampling="fix", fix=0.5),
  bootstrap=tune.control(sampling="boot", nboot=3),
  custom=tune.control(cross=3, nrepeat=2, sampling.aggregate=max, error.fun=function(a, b) mean(abs(a - b))))
schemes = lapply(controls, function(control) {
  set.seed(2); found(tune.svm(x, y, cost=c(1, 4), gamma=c(0.2, 1), tolerance=1e-10, tunecontrol=control))
})
set.seed(2)
drawing = found(tune(svm, x, factor(y > 0), ranges=list(cost=1:2), cross=2, tunecontrol=tune.control(cross=3, nrepeat=2)))
elsewhere = found(tune(svm, x[1:40, ], y[1:40], validation.x=x[41:61, ], validation.y=y[41:61],
                       ranges=list(cost=1:2), tolerance=1e-10, tunecontrol=controls$fix))
printed = lapply(list(
  grid=summary(tune(svm, Species ~ ., data=iris, ranges=list(cost=c(0.1, 10), kernel=c("linear", "radial")))),
  single=tune(svm, Species ~ ., data=iris, tunecontrol=controls$fix)), capture.output)
sizes = expand.grid(cross=2:12, n=12:120)
fold_sizes = mapply(function(n, cross) {
  stub = function(x, y) 0
  tuned = tune(stub, matrix(0, n), rep(0, n), predict.func=function(m, x) rep(0, nrow(x)), tunecontrol=tune.control(cross=cross))
  sum((n - lengths(tuned$train.ind))*(1:cross))
}, sizes$n, sizes$cross)
list(schemes=schemes, drawing=drawing, elsewhere=elsewhere, printed=printed, fold_sizes=fold_sizes)
