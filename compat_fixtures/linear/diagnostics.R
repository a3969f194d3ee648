set.seed(2)
n <- 60
d <- data.frame(x = runif(n), g = sample(c("a", "b"), n, TRUE), w = rep(c(1:4, 0), 12))
d$yes <- rbinom(n, 1, plogis(3 * d$x - 1))
d$count <- rpois(n, exp(1 + d$x))
d$time <- rgamma(n, 9, 9 / (1 + d$x))
d$x[3] <- NA  # before any weight of 0, past which R puts the gap in the wrong place
fits <- list(
  lm = lm(time ~ x + g, d, weights = w, na.action = na.exclude),
  logit = glm(yes ~ x + g, binomial, d),
  probit = glm(yes ~ x, binomial("probit"), d, weights = w),
  poisson = glm(count ~ x + I(2 * x) + offset(log(time)), poisson, d, na.action = na.exclude),
  quasipoisson = glm(count ~ x + g, quasipoisson, d),
  gamma = glm(time ~ x + g, Gamma, d)
)
described <- lapply(fits, function(fit) list(
  hat = hatvalues(fit), standard = rstandard(fit),
  other = rstandard(fit, type = if (inherits(fit, "glm")) "pearson" else "predictive"),
  resid = resid(fit), coefficients = coefficients(fit),
  limits = confint(fit), slope = confint(fit, "x", level = 0.8)))
set.seed(3)
dose <- runif(200)
ill <- rbinom(200, 1, exp(-2 + 1.8 * dose))
halved <- glm(ill ~ dose, binomial("log"), start = c(-1.5, 0))
c(described, list(data = d, trial = data.frame(dose, ill), halved = halved[c("coefficients", "boundary")]))
