source("calls.r")
integral <- function(...) unclass(integrate(...))[c("value", "subdivisions", "message")]
values_of <- function(f) f(c(-1, 1, 1.5, 2, 3.25, 7, 9, NA))
c(
  crossed("integral(%s, rel.tol = %s)", c(
    "dnorm, -Inf, Inf", "dnorm, -1, 2, 1, 3", "dnorm, 1, Inf, sd = 4", "dt, -Inf, 0.5, df = 2",
    "bumpy, 0, 30, shift = 1", "bumpy, 2, -1", "dgamma, 0, 1, shape = 0.5", "dnorm, 1, 1",
    "dnorm, 9, 12", "approxfun(c(0, 1, 3), c(1, 4, 0)), 0, 3"), c("1e-4", "1e-9")),
  crossed("values_of(approxfun(c(2, 1, 7, 2, 4), c(3, 1, 0, 5, NA), %s, rule = %s))",
    c('"linear"', '"constant"', '"constant", f = 0.3', "yleft = 8", "ties = median"), c("1", "2", "c(1, 2)")),
  calls(
    shown(integrate(dgamma, 0, 1, shape = 0.5)), integral(bumpy, 0, 300, subdivisions = 2, rel.tol = 1e-12, stop.on.error = FALSE),
    shown(table(a = c(rep("u", 120), "v"), b = c(rep("p", 120), "q"))), shown(addmargins(table(a = rep(c(1, 2), c(99, 3)), b = rep(c(1, 2), c(99, 3))))),
    shown(summary(c(runif(5), rep(NA, 330)))), shown(summary(data.frame(x = c(runif(5) / 10, rep(NA, 33))))))
)
