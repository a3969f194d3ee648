source("calls.r")
c(
  calls(seeded(0), seeded(-7), seeded(2147483647), seeded(3.9),
    rnorm(c(5, 6, 7)), runif(2.9), rnorm(5, c(0, Inf, NA), c(1, 1, 1, -1, 0)),
    runif(5, c(0, 2, 3, -Inf), c(1, 2, 2, 0)), rexp(5, c(1, Inf, 0, -1)),
    rgamma(7, c(0, 2, -1, Inf), scale = c(1, 0, 2)), rchisq(4, c(0, 1, -1, Inf)), rt(4, c(Inf, 0, 2)),
    rpois(5, c(0, 3, -1, Inf)), rbinom(8, c(0, 5, 2.5, -1), c(0.5, 1, 0, 0.3, 2)),
    sample(c("a", "b", "c", "d")), sample(factor(c("u", "v", "w")), 5, TRUE), sample(0.5), sample(7, 3.5),
    names(sample(c(a = 1, b = 2, d = 3))), sample(matrix(seq(6), 2)), sample.int(5, 3), sample(4, 6, rep = TRUE),
    jitter(c(1, 1, 2, NA, 5)), jitter(c(3, 3)), jitter(c(0, 0)), jitter(c(1, 2, 4), 2, 0),
    jitter(c(1, 2), amount = 0.5), jitter(c(1, 1.00001, 70), 3), jitter(matrix(seq(4), 2))),
  crossed("with_stream(%s)", c("runif(2e5, -1, 3)", "rnorm(1100000)", "rexp(1e5, 3)", "rnorm(1001, seq(7), seq(3))",
    "rpois(5e4, rexp(999) * 12)", "rbinom(5e4, rpois(777, 150), runif(999))", "rgamma(5e4, rexp(999) * 5)")),
  crossed("with_stream(rgamma(1e5, %s))", c(0.01, 0.5, 1, 2, 3.686, 5, 13.022, 40, 1e6)),
  crossed("with_stream(%s(2e4, %s))", c("rt", "rchisq"), c(0.7, 2, 30)),
  crossed("with_stream(rpois(1e5, %s))", c(0.01, 1, 9.99, 10, 14.5, 200, 1e7)),
  crossed("with_stream(rbinom(5e4, %s, %s))", c(1, 7, 59, 60, 1000, 1e5, 1e8), c(1e-4, 0.3, 0.5, 0.97)),
  crossed("%s(%s)", "rounding", c("50", "1e5, 20", "9, 50, TRUE", "9, 6, prob = seq(9)", "500, 900, TRUE, seq(500)", "2e7, 9000")),
  crossed("with_stream(sample(%s))", c("1", "2", "1100000", "65536, 9", "65537, 9, TRUE", "3e9, 9", "3e9, 9, TRUE", "4e15, 3",
    "10000001, 30000", "2e7, 1", "3000, 2500, prob = runif(3000)", "40, prob = rep(1, 40)", "200, 999, TRUE, rep(1, 200)",
    "201, 999, TRUE, rep(1, 201)", "490, 999, TRUE, rep(0.1, 490)", "900, 5000, TRUE, rpois(900, 2)", "30, 20, prob = rpois(30, 3)",
    "5, 1, prob = seq(5)", "300, 1, prob = seq(300)"))
)
