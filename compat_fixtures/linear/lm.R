air <- airquality[seq(1, 153, by = 4), ]
air$W2 <- 2 * air$Wind
air$w <- replace(air$Day / 10, 3, 0)
new <- airquality[c(2, 6, 40, 100), ]
new$W2 <- 2 * new$Wind
calls <- list(
  plain = list("Ozone ~ Wind + Temp"),
  factor = list("Temp ~ Wind * factor(Month)"),
  aliased = list("Ozone ~ Wind + W2 + Temp", weights = quote(Day)),
  origin = list("log(Ozone) ~ Solar.R - 1", subset = quote(Month > 5)),
  mean = list("Wind ~ 1"),
  offset = list("Temp ~ Wind + offset(Day / 3)"),
  zero_weight = list("Temp ~ Wind + I(Wind^2)", weights = quote(w)),
  exclude = list("Ozone ~ Solar.R", na.action = quote(na.exclude))
)
after_call <- function(x) { lines <- capture.output(print(x)); lines[-(1:which(lines == "")[2])] }
lapply(calls, function(arguments) {
  arguments[[1]] <- as.formula(arguments[[1]])
  fit <- do.call("lm", c(arguments, data = quote(air)))
  s <- summary(fit)
  p <- predict(fit, new, se.fit = TRUE, interval = "confidence", level = 0.9)
  list(
    coef = coef(fit), fitted = fitted(fit), pearson = residuals(fit, "pearson"), aic = AIC(fit), bic = BIC(fit),
    vcov = vcov(fit), confint = confint(fit), anova = as.matrix(anova(fit)), prediction = p,
    interval = predict(fit, new, interval = "prediction", weights = 2),
    summary = s[c("coefficients", "sigma", "r.squared", "adj.r.squared", "df")],
    printed = after_call(fit), printed_summary = after_call(s), printed_anova = capture.output(anova(fit))
  )
})
