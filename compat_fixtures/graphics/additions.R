pdf(NULL)
sizes <- c(1:13, 20, 50, 64, 100, 256)
each <- function(f, ...) unlist(lapply(sizes, f, ...))
palettes <- list(
  heat = each(heat.colors), terrain = each(terrain.colors), topo = each(topo.colors),
  gray = each(gray.colors), rainbow = each(rainbow, s = 0.6, v = 0.8, start = 0.7, end = 0.1),
  faint = each(heat.colors, alpha = 0.4, rev = TRUE),
  light = each(gray.colors, start = 1, end = 0.2, gamma = 1.5, alpha = 0.5)
)
short <- c(3, NA, 1, 1, 7, 2.5)
long <- round(sin(1:40)^3, 1)
quantiles <- list(
  short = qqnorm(short), ten = qqnorm(long[1:10]), eleven = qqnorm(long[1:11]),
  turned = qqnorm(long, datax = TRUE, ylim = c(-3, 3)), usr = par("usr")
)
scaled <- function(...) {
  MASS::eqscplot(c(1, 2, 10), c(3, 5, 4), ...)
  par("usr")
}
equal <- list(
  plain = scaled(), tol = scaled(tol = 0.2), ratio = scaled(ratio = 7), uin = scaled(uin = 0.3),
  both = scaled(uin = c(0.3, 1)), uin_ratio = scaled(uin = 0.3, ratio = 2),
  ylim = scaled(ylim = c(-20, 20)), reversed = scaled(xlim = c(20, 0))
)
list(palettes = palettes, quantiles = quantiles, equal = equal)
