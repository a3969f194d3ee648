library(tree)
pdf(NULL)
tiles <- function(fit, var) {
  tree.screens()
  plot(fit)
  counts <- suppressWarnings(tile.tree(fit, var))
  close.screen(all.screens = TRUE)
  list(counts = unname(counts), levels = rownames(counts), leaves = colnames(counts))
}
pima <- MASS::Pima.tr
pima$births <- cut(pima$npreg, c(-1, 0, 3, 20))
pima$births[pima$type == "Yes" & pima$bp > 70] <- NA
whole <- tree(type ~ glu + bmi, pima)
half <- tree(glu ~ age + bmi, pima, subset = seq(2, 200, 2))
replaced <- na.tree.replace(pima)
grown <- tree(type ~ births + glu, replaced)
list(
  tiles = list(
    response = tiles(whole, pima$type), numbers = tiles(whole, pima$ped),
    pruned = tiles(prune.tree(whole, best = 3), pima$age), gaps = tiles(whole, pima$births),
    subset = tiles(half, pima$type)
  ),
  replaced = list(codes = as.integer(replaced$births), levels = levels(replaced$births)),
  grown = list(printed = capture.output(grown), shares = predict(grown, replaced[1:20, ]))
)
