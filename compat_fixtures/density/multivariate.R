# MASS::kde2d and ks::kde.
set.seed(4)
x = matrix(rnorm(240), 60); w = runif(60); w = w / mean(w); at = matrix(rnorm(24), 6) / 2
H = 0.3 * 0.5^abs(outer(1:4, 1:4, "-")) * outer(c(1, 1.5, 0.8, 1), c(1, 1.5, 0.8, 1))
fit = function(d, ...) if (d == 1) ks::kde(x[, 1], h = sqrt(H[1, 1]), binned = FALSE, ...) else
  ks::kde(x[, 1:d], H = H[1:d, 1:d], binned = FALSE, ...)
sizes = list(21, c(9, 8), c(6, 5, 4), c(3, 4, 3, 3))
list(
  kde2d = list(default = MASS::kde2d(x[, 1], x[, 2], n = 7),
               given = MASS::kde2d(x[, 1], x[, 2], 1.5, c(4, 6), c(-1, 1, 2, -3))),
  kde = sapply(c(d1 = 1, d2 = 2, d3 = 3, d4 = 4), simplify = FALSE, function(d) {
    grid = fit(d, gridsize = sizes[[d]])
    list(names = names(grid), grid = c(grid$estimate), first = unlist(grid$eval.points)[1],
         weighted = c(fit(d, gridsize = sizes[[d]], w = w, supp = 2)$estimate),
         points = fit(d, eval.points = at[, 1:d], w = w)$estimate)
  }),
  corners = fit(2, gridsize = c(5, 6), xmin = c(-1, -1), xmax = c(0.5, 1))$estimate,
  interpolated = sapply(c(d1 = 1, d2 = 2, d3 = 3), simplify = FALSE, function(d) list(
    predict = predict(fit(d), x = at[, 1:d]), cont = unname(fit(d)$cont[c(1, 25, 50, 99)])))
)
