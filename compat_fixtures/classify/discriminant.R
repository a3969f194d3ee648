library(MASS)
clouds = function(n, p, groups) {
  set.seed(n)
  y = sample(groups, n, replace=TRUE)
  centres = matrix(rnorm(groups*p), groups, byrow=TRUE)
  list(x=centres[y, , drop=FALSE] + matrix(rnorm(n*p), n, byrow=TRUE)*(0.7 + 0.2*y), y=y)
}
first = function(p) list(posterior=head(p$posterior, 3), classes=sum(as.integer(p$class)*seq_along(p$class)))
shapes = list(line=c(40, 1, 2), short=c(60, 3, 4), tall=c(3000, 6, 3))
grid = lapply(shapes, function(shape) lapply(list(moment="moment", mle="mle"), function(method) {
  d = clouds(shape[1], shape[2], shape[3]); prior = 1:shape[3]/sum(1:shape[3])
  linear = lda(d$x, d$y, prior, method=method); quadratic = qda(d$x, d$y, prior, method=method)
  methods = list("plug-in"="plug-in", predictive="predictive", debiased="debiased")
  list(scaling=linear$scaling, svd=linear$svd, roots=quadratic$scaling[, , 2], ldet=quadratic$ldet,
       scores=head(predict(linear, prior=rev(prior), dimen=1)$x, 3),
       lda=lapply(methods, function(m) first(predict(linear, d$x, dimen=1, method=m))),
       qda=lapply(methods, function(m) first(predict(quadratic, d$x, prior=rev(prior), method=m))),
       lda_cv=first(lda(d$x, d$y, method=method, CV=TRUE)), qda_cv=first(qda(d$x, d$y, method=method, CV=TRUE)),
       stream=runif(1))
}))
data = transform(iris, size=cut(Sepal.Width, c(0, 2.8, 3.2, 5), c("s", "m", "l")))
formulas = c("Species ~ .", "Species ~ log(Petal.Length)*size")
two = suppressWarnings(lda(Species ~ ., iris[c(1:50, 101:150), ], prior=c(0.2, 0.3, 0.5)))
x = unname(as.matrix(iris[, 1:2])); grouping = iris$Species
list(grid=grid,
     formulas=setNames(lapply(formulas, function(f) {
       fit = lda(as.formula(f), data, subset=Sepal.Length > 4.5)
       list(scaling=fit$scaling, names=rownames(fit$scaling), posterior=predict(fit, data[c(1, 71, 134), ])$posterior)
     }), formulas),
     empty_level=predict(two, iris[70:73, ])$posterior,
     printed=list(lda=capture.output(lda(Species ~ ., data=data)), matrix=capture.output(lda(x, grouping)),
                  qda=capture.output(qda(Species ~ Sepal.Length, data=data))))
