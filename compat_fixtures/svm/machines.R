library(e1071)
clouds = function(n, p, groups) {
  set.seed(n)
  g = sample(groups, n, replace=TRUE)
  centres = matrix(rnorm(groups*p), groups, byrow=TRUE)
  x = centres[g, , drop=FALSE] + matrix(rnorm(n*p), n, byrow=TRUE)
  list(x=x, g=factor(g), y=10*x[, 1]*x[, 2] + rnorm(n))
}
solution = function(fit) list(
  count=fit$tot.nSV, index=sum((fit$index - 1)*seq_along(fit$index)), rho=fit$rho,
  coefs=head(fit$coefs, 2), decisions=head(fit$decision.values, 2))
response = function(d, type) switch(substr(type, 1, 4), "one-"=NULL, "eps-"=d$y, "nu-r"=d$y, d$g)
each = function(values, f) lapply(setNames(values, values), f)
types = c("C-classification", "nu-classification", "one-classification", "eps-regression", "nu-regression")

grid = each(types, function(type) each(c("linear", "polynomial", "radial", "sigmoid"), function(kernel) {
  d = clouds(130, 5, 3)
  solution(svm(d$x, response(d, type), type=type, kernel=kernel, gamma=0.1, coef0=0.25, cost=2, nu=0.4))
}))
# These take thousands of steps, with shrinking.
long = each(types, function(type) {
  d = clouds(1500, 3, 2)
  solution(svm(d$x, response(d, type), type=type, gamma=1, cost=10, nu=0.6))
})
held_out = each(types, function(type) {
  d = clouds(90, 3, 4)
  fit = svm(d$x, response(d, type), type=type, nu=0.45, cross=4, probability=type != types[3], tolerance=1e-10)
  p = predict(fit, d$x[1:5, ], probability=type %in% types[1:2])
  found = c(fit[c("accuracies", "tot.accuracy", "MSE", "tot.MSE", "scorrcoeff", if (type %in% types[4:5]) "sigma")],
            list(p=as.numeric(p), probabilities=attr(p, "probabilities"), stream=runif(1)))
  lapply(Filter(length, found), as.numeric)
})

data = transform(iris, size=cut(Sepal.Width, c(0, 2.8, 3.2, 5), c("s", "m", "l"), ordered_result=TRUE))
formulas = each(c("Species ~ .", "size ~ Species*Petal.Width", "Species ~ I(Sepal.Width > 3) + log(Petal.Width)",
                  "~ Sepal.Length + Species"), function(formula) {
  fit = svm(as.formula(formula), data, subset=Sepal.Length > 4.5, tolerance=1e-10)
  list(scaled=fit$scaled, gamma=fit$gamma,
       decisions=attr(predict(fit, data[c(1, 71, 134), ], decision.values=TRUE), "decision.values"))
})
options = list(
  some_scaled=svm(Species ~ Sepal.Length + size + Petal.Width, data, scale=c(FALSE, TRUE, TRUE), tolerance=1e-10),
  weighted=svm(Species ~ ., data, class.weights=c(virginica=5, setosa=0.1), tolerance=1e-10),
  inverse=svm(size ~ Species + Sepal.Length, data, class.weights="inverse", cost=50, tolerance=1e-10),
  unshrunk=svm(Species ~ ., data, shrinking=FALSE, scale=FALSE, kernel="poly", degree=5, gamma=0.01))

set.seed(1); x = as.matrix(iris[, 1:3]); y = iris[, 4]
printed = lapply(list(
  classes=summary(svm(formula=Species ~ ., data=data, cost=2, cross=3)),
  nu=svm(formula=Species ~ ., data=data, type="nu-classification", kernel="linear"),
  one=summary(svm(x=x, cross=3)),
  regression=summary(svm(x=x, y=y, cross=2, probability=TRUE)),
  sigmoid=summary(svm(x=x, y=y, type="nu-regression", kernel="sigmoid"))), capture.output)
list(grid=grid, long=long, held_out=held_out, formulas=formulas, printed=printed,
     options=lapply(options, function(fit) head(fit$decision.values, 3)))
