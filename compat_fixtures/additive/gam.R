# gam over formulas, families and options. Each case stores its own arguments, which the test replays.
library(gam)
set.seed(21)
n = 120
data = round(data.frame(a=runif(n), b=rnorm(n), c=runif(n, 1, 9), w=runif(n, 0.3, 3)), 7)
data$tied = floor(12*data$a)
data$g = c("p", "q", "r")[sample(3, n, TRUE)]
signal = with(data, sin(5*a) + b^2/4 + (g == "q")/2)
data$y = round(signal + rnorm(n, sd=0.3), 5)
data$count = rpois(n, exp(1 + signal/2))
data$hit = rbinom(n, 1, plogis(signal))
data$hits = rbinom(n, 6, plogis(signal))
data$size = round(exp(signal/2)*rgamma(n, 8, 8), 5)
data$gaps = replace(data$c, c(4, 50), NA)
data$some = replace(data$w, c(7, 8, 90), 0)
new = data.frame(a=c(0.1, 0.5, 0.93), b=c(-1, 0.2, 1.5), c=c(2, 5, 8.5), tied=c(1, 5.5, 10),
                 g=c("q", "p", "r"), gaps=c(2, NA, 7), w=c(1, 2, 0.5))
rows = c(1, 7, 30, 61, 100)

case = function(formula, family="gaussian", ..., weights=NULL) {
  args = list(...)
  fit = suppressWarnings(do.call(gam, c(list(as.formula(formula), family, data), args,
                                        if (!is.null(weights)) list(weights=data[[weights]]))))
  S = suppressWarnings(summary(fit))
  terms = predict(fit, type="terms", se.fit=TRUE)
  list(args=c(list(formula=formula, family=family), args, weights=weights),
       names=names(coef(fit)),
       out=lapply(list(fitted=fitted(fit)[rows], coef=coef(fit), nl.df=fit$nl.df, chisq=fit$nl.chisq,
                       deviance=deviance(fit), dispersion=S$dispersion, var=fit$var[rows, ],
                       squares=S$parametric.anova[["Sum Sq"]], terms.se=terms$se.fit[rows[1:2], ],
                       se=predict(fit, type="response", se.fit=TRUE)$se.fit[rows],
                       new=predict(fit, new, type="response"),
                       new.terms=predict(fit, new, type="terms")), unname))
}

cases = list(
  case("y ~ s(a) + s(b, 3) + g"),
  case("y ~ s(tied, 6) + s(b, spar = 0.9) + c", weights="w"),
  case("y ~ s(a, 5) + s(gaps) + poly(b, 2)"),
  case("y ~ s(a) * c + s(log(w), 2)"),
  case("y ~ s(a, 12) + s(b) + offset(c/9)", bf.epsilon=1e-3),
  case("y ~ s(a) + g - 1"),
  case("y ~ lo(a) + g"),
  case("y ~ lo(tied, span = 0.7) + lo(b)", weights="w"),
  case("y ~ lo(a, degree = 2) + s(b) + lo(c, span = 0.9)"),
  case("y ~ lo(a, b) + c"),
  case("y ~ lo(a, b, span = 0.8, degree = 2)"),
  case("count ~ s(a) + s(b) + offset(log(w))", "poisson"),
  case("count ~ lo(a) + s(b, 3)", "poisson", weights="w"),
  case("count ~ s(a) + g", "quasipoisson"),
  case("hit ~ s(a, 3) + lo(b, span = 0.8)", "binomial"),
  case("cbind(hits, 6 - hits) ~ s(a) + s(b)", "binomial"),
  case("hit ~ s(a, 3) + b", "binomial", maxit=2),
  case("size ~ s(a) + s(b)", "Gamma"),
  case("y ~ s(a) + s(b)", weights="some"))
names(cases) = seq_along(cases)

printed = function(x) grep("Scoring Iterations", capture.output(x), invert=TRUE, value=TRUE)
small = gam(y ~ s(a) + gaps, data=data)
large = gam(y ~ s(a) + lo(b) + gaps + g, data=data)
counts = gam(count ~ s(a) + s(b, 2), family=poisson, data=data)
plain = gam(y ~ a + g, data=data)
probit = gam(hit ~ s(a, 3), family=binomial(link="probit"), data=data)
ranked = gam(y ~ s(ordered(tied)), data=data)
surfaces = sapply(c("y ~ lo(a, b, w) + c", "y ~ lo(a, b, c, w, span = 1.5)",
                    "y ~ lo(a, b, w, span = 0.9) + s(c)"), simplify=FALSE, function(formula) {
  fit = gam(as.formula(formula), data=data)
  unname(c(fitted(fit), predict(fit, new)))
})
list(data=data, new=new, cases=cases, surfaces=surfaces,
     fit_text=printed(large), summary_text=printed(summary(large)),
     counts_text=printed(summary(counts)), plain_text=printed(summary(plain)),
     chisq_text=printed(anova(small, large)), f_text=printed(anova(small, large, test="F")),
     cp_text=printed(anova(small, large, test="Cp")),
     criteria=c(small$aic, counts$aic, probit$aic, AIC(large), counts$null.deviance),
     ranked=unname(fitted(ranked))[rows],
     beyond=unname(predict(small, data.frame(a=c(-1, 2), gaps=1))),
     loess_beyond=unname(suppressWarnings(predict(gam(y ~ lo(a), data=data), data.frame(a=c(-0.05, 1.02))))),
     grid=unname(predict(counts, expand.grid(a=c(0.2, 0.4, 0.6), b=c(-1, 1)))))
