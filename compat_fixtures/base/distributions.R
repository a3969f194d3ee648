source("calls.r")
parameters <- c(norm = "1, 2", unif = "-1, 4", exp = "3", gamma = "0.4, 2", gamma = "30, scale = 0.5", chisq = "3", t = "1.5",
                t = "40", t = "Inf", pois = "3.5", pois = "800", binom = "12, 0.3", binom = "5000, 0.9",
                beta = "2, 5", beta = "0.5, 1", beta = "300, 700", logis = "1, 2",
                cauchy = "1, 2", lnorm = "1, 0.5", weibull = "0.7, 2", weibull = "1", weibull = "3, 10")
tails <- sprintf("lower.tail = %s, log.p = %s", c(TRUE, FALSE), rep(c(FALSE, TRUE), each = 2))
at <- "c(-Inf, -50, -1, 0, 0.3, 2, 12, 790, 4510, Inf, NA)"
shares <- rep(c("c(0, 1e-30, 0.001, 0.3, 0.5, 0.99, 1, 1.1, NA)", "c(-Inf, -300, -2, -1e-9, 0, 1)"), each = 2)
each_family <- function(name, given) from_text(c(
  sprintf("d%s(%s, %s, log = %s)", name, at, given, c(FALSE, TRUE)),
  sprintf("p%s(%s, %s, %s)", name, at, given, tails),
  sprintf("q%s(%s, %s, %s)", name, shares, given, tails)))
c(
  do.call(c, unname(Map(each_family, names(parameters), parameters))),
  # R's qf loses its digits near 0, and its df is NaN at infinity.
  crossed("%s, %s)", c("df(c(-1, 0, 0.3, 2, 790, NA)", "pf(c(-1, 0, 0.3, 2, 790, Inf)", "qf(c(0, 0.03, 0.5, 0.99, 1, 2)"),
    c("3.7, 41.2", "1, 2", "2, 900")),
  crossed("%s, 3.7, 41.2, %s)", c("pf(c(1e-9, 2, 1e20)"), tails),
  calls(qf(c(1e-30, 0.1), 3, 9, lower.tail = FALSE), qf(-2, 3, 9, log.p = TRUE), df(1e20, 3, 90, log = TRUE)),
  crossed("%s%s", c("d", "p", "q"), c("norm(c(0, 0.5, 1), 0.5, 0)", "norm(0.5, 0, -1)", "unif(c(0, 0.5, 1), 0.5, c(0.5, 0.5, 0.5, 0))",
    "exp(c(0, 0.5, 1), c(2, 2, 2, -1))", "gamma(c(0, 0.5, 1), c(0, 0, 0, 1, -1))", "chisq(c(0, 0.5, 1), c(0, 0, 0, 2))",
    "t(0.5, c(0, 2, 1e12))", "pois(c(0, 1), c(0, 0, -1))", "binom(c(0, 1), 1, c(0, 0, 1, 1, 2))", "binom(c(0, 1), 0, 0.5)",
    "f(c(0, 0.2, 0.9), 4, Inf)", "f(c(0, 0.2, 0.9), Inf, 7)", "f(0.5, c(0, -1), 2)", "beta(c(0, 1, 0.5), c(1, 1, -1), 1)",
    "logis(0.3, 1, c(0, -1))", "cauchy(0.3, 1, c(0, -1))", "lnorm(c(0, 0.5, 1), 0, 0)", "weibull(0.5, c(0, 1), c(1, 0))")),
  calls(dnorm(matrix(seq(6), 2), c(0, 1)), pnorm(1, matrix(seq(4), 2)), dpois(1e10, 1e10), dbinom(5e8, 1e9, 0.5),
    dgamma(1e9, 1e9), qbinom(pbinom(seq(0, 20), 20, 0.4), 20, 0.4), qpois(ppois(seq(0, 15), 4), 4), qpois(0.3, 1e12),
    with_stream(qnorm(runif(5000))), with_stream(qpois(runif(5000), 30)), with_stream(pbinom(rpois(5000, 9), 30, 0.3)),
    with_stream(dbinom(rpois(5000, 9), 15, 0.3)), with_stream(qbinom(runif(500), rpois(500, 40), runif(500))),
    pt(-1e5, 200, log.p = TRUE), shown(pnorm(c(a = 1, b = 2))))
)
