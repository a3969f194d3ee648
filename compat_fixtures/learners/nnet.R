library(nnet)
rows <- seq(1, 150, by = 5)
x <- as.matrix(iris[rows, 1:3])
indicators <- class.ind(iris$Species[rows])
either <- pmax(indicators, class.ind(rep(1:3, 10)))
shares <- cbind(iris$Petal.Width[rows] / 3, indicators[, 1])
w <- rep(1:3, 10)

at_start <- function(y, ...) {
  set.seed(1)
  fit <- nnet(x, y, w, maxit = 0, Hess = TRUE, trace = FALSE, ...)
  c(fit[c("n", "nunits", "nconn", "conn", "nsunits", "wts", "value", "fitted.values", "residuals")],
    list(Hessian = fit$Hessian[c(1, 3, 6, length(fit$wts)), ], names = names(fit), stream = runif(1),
         printed = capture.output(fit), summary = capture.output(summary(fit))))
}
convex <- function(formula, data, ...) {
  fit <- nnet(formula, data, size = 0, skip = TRUE, decay = 0.3, maxit = 5000, reltol = 1e-15,
              trace = FALSE, ...)
  list(wts = fit$wts, value = fit$value, printed = capture.output(fit), names = names(fit),
       coef = names(coef(fit)))
}
set.seed(2)
classes <- nnet(Species ~ ., iris, size = 2, rang = 0, maxit = 0, trace = FALSE)
tied <- list(class = predict(classes, iris[rows, ], type = "class"), stream = runif(1))

list(
  start = list(
    logistic = at_start(shares, size = 2),
    linear = at_start(shares, size = 2, linout = TRUE, skip = TRUE, decay = 0.1),
    entropy = at_start(shares, size = 2, entropy = TRUE, rang = 0.3),
    softmax = at_start(2 * either, size = 2, softmax = TRUE, skip = TRUE),
    censored = at_start(either, size = 2, censored = TRUE),
    saturated = at_start(shares[, 1], size = 3, linout = TRUE, rang = 4)
  ),
  convex = list(
    two = convex(type ~ ped + npreg, MASS::Pima.tr),
    three = convex(Species ~ Petal.Width + Sepal.Width, iris),
    linear = convex(Sepal.Length ~ Species + Petal.Width, iris, linout = TRUE),
    masked = convex(Sepal.Length ~ Petal.Width, iris, linout = TRUE, Wts = c(4, 0), mask = c(FALSE, TRUE))
  ),
  tied = tied
)
