library(tree)
set.seed(1)
n <- 120
d <- data.frame(a = runif(n), b = rnorm(n), g = factor(letters[sample(6, n, TRUE)]),
                h = factor(c("north", "south west")[sample(2, n, TRUE)]))
d$y <- 2 * sin(5 * d$a) + d$b + as.integer(d$g) %% 3 + rnorm(n)
d$two <- factor(d$y > 1)
d$three <- factor(1 + (d$y > 0) + (d$y > 2))
w <- runif(n, 0.5, 2)
gaps <- d
gaps$a[1:12] <- NA
gaps$g[10:20] <- NA
new <- gaps[1:24, ]

# cv.tree regrows with the default control, so a fit with other settings is regrown by hand.
crossed <- function(fit, settings, FUN, K) {
  if (is.null(settings)) return(eval(bquote(cv.tree(fit, FUN = .(substitute(FUN)), K = K)))$dev)
  folds <- sample(K, n, replace = TRUE)
  Reduce(`+`, lapply(unique(folds), function(fold) {
    own <- list(formula(fit$terms), d, subset = folds != fold, model = TRUE)
    FUN(do.call(tree, c(own, settings)), newdata = d[folds == fold, ], k = FUN(fit)$k)$dev
  }))
}
described <- function(fit, settings = NULL) {
  set.seed(2)
  out <- list(printed = capture.output(fit), where = fit$where - 1, dev = fit$frame$dev,
              summary = tail(capture.output(summary(fit)), 3), prune = unclass(prune.tree(fit)),
              cv = crossed(fit, settings, prune.tree, 4), scored = prune.tree(fit, newdata = new)$dev,
              new = predict(fit, new, type = "where") - 1, residuals = head(residuals(fit), 5))
  if (is.factor(fit$y)) {
    out$misclass <- unclass(prune.misclass(fit))
    out$cv_misclass <- crossed(fit, settings, prune.misclass, 3)
    out$class <- predict(fit, new, type = "class")
    out$shared <- predict(fit, new[9:14, ], split = TRUE)
  }
  c(out, stream = runif(1))
}
grid <- list()
for (response in c("y", "two", "three")) {
  all <- as.formula(paste(response, "~ h + a + b + g"))
  factors <- as.formula(paste(response, "~ g + h"))
  grid[[response]] <- list(
    default = described(tree(all, d, model = TRUE)),
    deep = described(tree(all, d, mincut = 2, minsize = 6, mindev = 0.005, model = TRUE),
                     list(mincut = 2, minsize = 6, mindev = 0.005)),
    gaps = described(tree(all, gaps, na.action = na.pass, model = TRUE)),
    weights = described(tree(factors, d, weights = w, mindev = 0.001, model = TRUE),
                        list(weights = w, mindev = 0.001))
  )
  if (response != "y") {
    grid[[response]]$gini <- described(tree(factors, d, split = "gini", model = TRUE),
                                       list(split = "gini"))
  }
}
grid
