library(splines)
set.seed(2)
x <- c(rnorm(11), NA); z <- runif(11); tied <- c(1, 1, 1, 1, 3, 5, 5, 5, 5); new <- c(-4, 0.1, 5)
spline <- function(b) list(values = b[, , drop = FALSE], knots = attr(b, "knots"), new = predict(b, new)[, , drop = FALSE])
two <- poly(x[1:11], z, degree = 3)
frame <- data.frame(x = x[1:11], z = z, y = rnorm(11))
formulas <- c("y ~ bs(x, df = 5)", "y ~ ns(x, 3) + poly(z, 2)", "y ~ poly(x, z, degree = 2)", "y ~ poly(x, 2, raw = TRUE)")
suppressWarnings(list(
  bs = lapply(list(
    plain = bs(x), df = bs(x, df = 6), linear = bs(x, df = 3, degree = 1, intercept = TRUE),
    quintic = bs(x, knots = c(0.5, -0.5, 0.5), degree = 5), inside = bs(x, df = 5, Boundary.knots = c(1, -1)),
    shoved = bs(tied, df = 6)
  ), spline),
  ns = lapply(list(
    plain = ns(x), df = ns(x, df = 4), intercept = ns(x, df = 4, intercept = TRUE),
    inside = ns(x, knots = 0, Boundary.knots = c(-0.5, 1)), shoved = ns(tied, df = 4), single = ns(2)
  ), spline),
  stray_knots = bs(1:5, knots = c(0, 3, 5, 7))[, ],
  poly = list(values = poly(z, 5)[, ], coefs = attr(poly(z, 5), "coefs"), new = predict(poly(z, 5), new)),
  two = list(values = two[, ], names = unname(colnames(two)), degree = attr(two, "degree"), new = predict(two, cbind(new, new / 4))[, ]),
  raw = poly(cbind(x[1:11], z), degree = 2, raw = TRUE)[, ],
  models = lapply(setNames(formulas, formulas), function(f) {
    fit <- lm(as.formula(f), frame)
    list(names = names(coef(fit)), coef = coef(fit), new = predict(fit, data.frame(x = new, z = new / 4)))
  }),
  text = list(bs = capture.output(bs(1:5, df = 4)), poly = capture.output(poly(c(1, 2, 4, 8), 2)))
))
