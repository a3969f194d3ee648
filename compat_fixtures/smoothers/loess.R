# loess over formulas and options. Each case stores its own arguments, which the test replays.
set.seed(11)
n = 90
d = data.frame(a=runif(n), b=rnorm(n, sd=5), c=runif(n), e=runif(n), w=runif(n, 0.2, 3))
d$y = sin(5*d$a) + d$a*d$b/5 + d$c^2 + rnorm(n, sd=0.3) + 3*(runif(n) < 0.06)
d = round(d, 5)
d$tied = floor(14*d$a)
d$ranked = floor(d$b)
d$two = as.numeric(d$c > 0.5)
d$gaps = replace(d$a, c(3, 40), NA)
d$some = replace(d$w, c(5, 17, 60), 0)
new = data.frame(a=c(0.3, 0.55, 0.8, 1.3), b=c(-2, 0.5, 4, 1), c=c(0.4, 0.7, 0.2, 0.5),
                 e=c(0.5, 0.2, 0.6, 0.5), tied=c(2.5, 7, 11, 20), ranked=c(-3, 0, 2.5, 1),
                 two=c(0, 1, 1, 0), gaps=c(0.3, NA, 0.8, 0.5))

case = function(formula, ..., weights=NULL) {
  args = list(...)
  fit = suppressWarnings(do.call(loess, c(list(as.formula(formula), d), args,
                                          if (!is.null(weights)) list(weights=d[[weights]]))))
  p = suppressWarnings(predict(fit, new, se=TRUE))
  list(args=c(list(formula=formula), args, weights=weights),
       out=list(fitted=unname(fitted(fit))[seq(1, 88, by=8)], new=unname(suppressWarnings(predict(fit, new))),
                trace=fit$trace.hat, one=fit$one.delta, two=fit$two.delta, s=fit$s,
                se=unname(p$se.fit)))
}

cases = list()
formulas = c("y ~ a", "y ~ tied", "y ~ a + b", "y ~ a * b * c", "y ~ a + b + c + e")
for (formula in formulas) for (surface in c("interpolate", "direct")) {
  cases = c(cases, list(
    case(formula, surface=surface),
    case(formula, surface=surface, degree=1, span=0.4, weights="w"),
    case(formula, surface=surface, family="symmetric", span=0.6),
    case(formula, surface=surface, statistics="exact", span=1.7, weights="w")))
}
cases = c(cases, list(
  case("y ~ a", degree=0, statistics="exact"),
  case("y ~ a + b", degree=0, statistics="exact", surface="direct"),
  case("y ~ a", span=0.15, cell=0.4),
  case("y ~ a", enp.target=7, trace.hat="approximate"),
  case("y ~ a", family="symmetric", iterations=2, weights="w"),
  case("y ~ gaps", span=0.5),
  case("y ~ log(a) + I(b^3)", span=0.9, surface="direct"),
  case("y ~ a + b", normalize=FALSE, span=0.5),
  case("y ~ a + b", span=0.3, degree=1, statistics="exact"),
  case("y ~ tied + ranked", span=0.5),
  case("y ~ a + b", parametric="a"),
  case("y ~ a + b", parametric="a", drop.square="a", surface="direct"),
  case("y ~ a + b", drop.square="b", enp.target=8),
  case("y ~ a + b + c", parametric="b", drop.square="c", trace.hat="approximate"),
  case("y ~ a + two", parametric="two", drop.square="two"),
  case("y ~ a + two", span=0.9, surface="direct"),
  case("y ~ a + two", span=0.9)))
names(cases) = seq_along(cases)

usual = loess(dist ~ speed, cars)
data = cars
rough = loess(dist ~ speed, data, span=0.3)
linear = loess(dist ~ speed, data, span=0.5, degree=1)
plane = loess(y ~ a + b, d)
data = d
list(data=d, new=new, cases=cases,
     zero_weights=unname(fitted(loess(y ~ a, d, weights=some))),
     grid=unname(predict(plane, expand.grid(a=c(0.2, 0.4, 0.6), b=c(-1, 1)))),
     kd=plane$kd[c("a", "xi", "vert")], divisor=unname(plane$divisor),
     robust=loess(y ~ a, d, family="symmetric")$robust,
     anova=capture.output(anova(linear, rough)),
     summary=capture.output(summary(linear)),
     robust_summary=capture.output(summary(
       loess(y ~ a + b, data, parametric="b", family="symmetric", surface="direct"))),
     curve=loess.smooth(cars$speed, cars$dist, evaluation=7))
