# loess on square grids, where the last bit of each column's scale decides how the tree is cut.
set.seed(5)
lapply(setNames(nm=7:18), function(side) {
  steps = seq(0, runif(1, 0.5, 5), length=side)
  d = expand.grid(a=steps, b=3*steps)
  d$y = seq_len(side^2)^2 %% 11
  list(steps=steps, fitted=unname(fitted(loess(y ~ a + b, d, span=0.5)))[seq(1, side^2, by=13)])
})
