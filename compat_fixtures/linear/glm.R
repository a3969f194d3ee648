set.seed(1)
n <- 40
d <- data.frame(x = runif(n), g = sample(c("a", "b", "c"), n, TRUE), size = sample(5:9, n, TRUE))
d$hits <- rbinom(n, d$size, plogis(2 * d$x - 1))
d$yes <- rbinom(n, 1, plogis(3 * d$x - 1))
d$count <- rpois(n, exp(1 + d$x))
d$time <- rgamma(n, 9, 9 / (1 + d$x))
calls <- list(
  logit = quote(glm(yes ~ x + g, binomial, d)),
  probit = quote(glm(yes ~ x, binomial("probit"), d)),
  cloglog = quote(glm(cbind(hits, size - hits) ~ x * g, binomial("cloglog"), d)),
  cauchit = quote(glm(I(hits / size) ~ x, binomial("cauchit"), d, weights = size)),
  quasibinomial = quote(glm(cbind(hits, size - hits) ~ x, quasibinomial, d)),
  poisson = quote(glm(count ~ x + g + offset(log(size)), poisson, d)),
  sqrt = quote(glm(count ~ x + I(2 * x), poisson("sqrt"), d)),
  quasipoisson = quote(glm(count ~ x - 1, quasipoisson, d)),
  gamma = quote(glm(time ~ x + g, Gamma, d, weights = size)),
  gamma_log = quote(glm(time ~ x, Gamma("log"), d)),
  gaussian = quote(glm(time ~ x + g, gaussian, d, weights = size)),
  gaussian_log = quote(glm(time ~ x, gaussian("log"), d, start = c(0, 1))),
  inverse_gaussian = quote(glm(time ~ x, inverse.gaussian, d))
)
from_coefficients <- function(x) { lines <- capture.output(print(x)); lines[grep("^Coef", lines):length(lines)] }
fits <- lapply(calls, function(call) {
  fit <- eval(call)
  list(
    fields = fit[c("coefficients", "deviance", "null.deviance", "aic", "iter", "df.null", "df.residual", "weights")],
    table = coef(summary(fit)), hat = hatvalues(fit)[1:5], loglik = as.numeric(logLik(fit)),
    residuals = sapply(c("deviance", "pearson", "working", "response"), function(type) residuals(fit, type)[1:4]),
    prediction = predict(fit, d[1:4, ], type = "response", se.fit = TRUE),
    terms = predict(fit, d[1:4, ], type = "terms", se.fit = TRUE),
    anova = as.matrix(anova(fit)), printed = from_coefficients(fit), printed_summary = from_coefficients(summary(fit)),
    printed_anova = capture.output(anova(fit))
  )
})
big <- eval(calls$logit)
wide <- lm(time ~ x * g, d)
list(
  data = d, fits = fits,
  compared_glm = capture.output(anova(update(big, . ~ . - g), big)),
  compared_lm = capture.output(anova(update(wide, . ~ . - x:g), wide, update(wide, ~ . + size)))
)
