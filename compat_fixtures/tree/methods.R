library(tree)
pdf(NULL)
flowers <- tree(Species ~ ., iris)
homes <- tree(log(medv) ~ poly(lstat, 2) + rm + offset(nox), MASS::Boston, subset = crim < 5)
states <- data.frame(division = state.division, area = sqrt(state.area))
divided <- tree(area ~ division, states)
rescored <- predict(flowers, iris[seq(1, 150, 4), ], type = "tree", nwts = rep(1:2, 19), eps = 0.01)
ozone <- tree(Ozone ~ Temp, airquality)
names_to_cut <- c(state.name, rownames(mtcars))
list(
  states = c(states, list(levels = levels(state.division))),
  summary = capture.output(summary(flowers))[-3],
  summary_names = names(summary(flowers)),
  names = names(flowers),
  sequence = capture.output(prune.tree(flowers)),
  at_k = unclass(prune.tree(flowers, k = c(100, -Inf, 4.5))),
  loss = unclass(prune.misclass(flowers, loss = matrix(c(0, 1, 5, 2, 0, 1, 1, 3, 0), 3))),
  best = capture.output(prune.tree(flowers, best = 4)),
  snipped = snip.tree(flowers, c(6, 12))$where - 1,
  errors = misclass.tree(flowers, detail = TRUE),
  pearson = residuals(flowers, "pearson"),
  deviance = residuals(flowers, "deviance"),
  rescored = rescored$frame[c("n", "dev")],
  terms = capture.output(homes),
  wide = capture.output(print(flowers, spaces = 4, digits = 2)),
  letters = capture.output(print(divided, pretty = NULL)),
  short = capture.output(print(divided, pretty = 3)),
  abbreviated = list(names = names_to_cut, one = abbreviate(names_to_cut, 1), six = abbreviate(names_to_cut, 6)),
  control = tree.control(100, mincut = 8),
  proportional = plot(flowers),
  uniform = plot(flowers, type = "uniform"),
  steps = partition.tree(ozone)
)
