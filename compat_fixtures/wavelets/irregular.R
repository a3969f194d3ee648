library(wavethresh)
set.seed(5)
t <- c(runif(30, 0.05, 0.4), runif(20, 0.7, 0.9)); y <- 4 * sin(7 * t) + rnorm(50, sd = 0.3); x <- rnorm(80)
grid <- makegrid(t, y)
thin <- function(v) v[round(seq(1, length(v), length = 20))]
fits <- list(
  default = irregwd(grid), long = irregwd(grid, 8, "DaubLeAsymm"), symmetric = irregwd(grid, 3, bc = "symmetric"),
  fine = irregwd(makegrid(t, y, 256), 1)
)
density <- function(...) {
  p <- denproj(x, ...); w <- denwd(p)
  kept <- threshold(w, levels = nlevelsWT(w) - 1, policy = "universal", boundary = TRUE)
  list(coef = thin(p$coef), klim = p$klim, D = thin(w$D), table = w$fl.dbase,
       y = denplot(denwr(kept), p, lims = c(-1.13, 1.7), n = 9)$y)
}
pdf(NULL)
list(
  grid = unclass(grid),
  fits = lapply(fits, function(w) list(
    c = thin(w$c), level = accessc(w, 2), hard = thin(wr(threshold(w))),
    soft = thin(wr(threshold(w, type = "soft", policy = "LSuniversal", dev = madmad, levels = 2:5))),
    manual = thin(wr(threshold(w, policy = "manual", value = 1.5))), multiple = threshold(w, return.threshold = TRUE)
  )),
  divisors = plot(fits$default),
  densities = list(
    default = density(J = 2), haar = density(J = 3, filter.number = 1, family = "DaubExPhase"),
    rough = density(tau = 1.3, J = 1, filter.number = 2, family = "DaubExPhase", nT = 7),
    precise = density(J = 2, filter.number = 4, nT = 33)
  )
)
