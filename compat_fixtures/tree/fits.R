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

described <- function(fit) {
  set.seed(2)
  out <- list(printed = capture.output(fit), where = fit$where - 1, dev = fit$frame$dev,
              summary = tail(capture.output(summary(fit)), 3), prune = unclass(prune.tree(fit)),
              cv = cv.tree(fit, K = 4)$dev, scored = prune.tree(fit, newdata = new)$dev,
              new = predict(fit, new, type = "where") - 1, residuals = head(residuals(fit), 5))
  if (is.factor(fit$y)) {
    out$misclass <- unclass(prune.misclass(fit))
    out$cv_misclass <- cv.tree(fit, FUN = prune.misclass, K = 3)$dev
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
    deep = described(tree(all, d, mincut = 2, minsize = 6, mindev = 0.005, model = TRUE)),
    gaps = described(tree(all, gaps, na.action = na.pass, model = TRUE)),
    weights = described(tree(factors, d, weights = w, mindev = 0.001, model = TRUE))
  )
  if (response != "y") {
    grid[[response]]$gini <- described(tree(factors, d, split = "gini", model = TRUE))
  }
}
grid
