d <- data.frame(x = c(1, 4, 2, 8, 5, 7, 3, 6), g = rep(c("a", "b", "c", "d"), 2), `is big` = rep(c(TRUE, FALSE, FALSE), length.out = 8), check.names = FALSE)
codings <- c("contr.treatment", "contr.sum", "contr.helmert", "contr.poly")
designs <- lapply(codings, function(coding) {
  x <- model.matrix(~ x * g + `is big` + x:g %in% `is big`, d, contrasts.arg = list(g = coding, `is big` = coding))
  list(x = x, names = colnames(x))
})
setNames(designs, codings)
