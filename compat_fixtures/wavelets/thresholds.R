library(wavethresh)
set.seed(4)
y <- DJ.EX(256, rsnr = 3, noisy = TRUE)$bumps
thin <- function(v) v[round(seq(1, length(v), length = 16))]
transforms <- list(
  periodic = wd(y, 4), symmetric = wd(y, 2, "DaubExPhase", bc = "symmetric"),
  station = wd(y, 4, type = "station"), packets = wst(y, 4)
)
options <- list(
  default = list(), sure = list(policy = "sure", levels = 6:7), universal = list(policy = "universal", type = "hard"),
  by_level = list(policy = "universal", by.level = TRUE), var = list(policy = "LSuniversal", dev = var, levels = c(2, 5, 7)),
  manual = list(policy = "manual", value = 1:5), boundary = list(policy = "universal", boundary = TRUE),
  forced = list(policy = "sure", force.sure = TRUE, levels = 7), probability = list(policy = "probability", value = 0.8),
  quantiles = list(policy = "probability", value = c(0.5, 0.9), levels = 6:7, by.level = TRUE),
  mannum = list(policy = "mannum", value = 30), fdr = list(policy = "fdr", Q = 0.1),
  fdr_boundary = list(policy = "fdr", boundary = TRUE, levels = 2:5), bayes = list(policy = "BayesThresh"),
  bayes_levels = list(policy = "BayesThresh", levels = 2:6, alpha = 1, beta = 0.5, dev = var),
  bayes_chance = list(policy = "BayesThresh", C2 = 3), bayes_given = list(policy = "BayesThresh", C1 = 900, C2 = 20),
  cv = list(policy = "cv"), cv_hard = list(policy = "cv", type = "hard", levels = 2:7, cvtol = 0.001)
)
allowed <- list(periodic = names(options), symmetric = names(options), station = head(names(options), -2), packets = head(names(options), 6))
shrunk <- function(w, option) {
  result <- do.call(threshold, c(list(w), option))
  details <- if (inherits(w, "wst")) convert(result)$D else result$D
  list(size = sum(abs(details)), fit = thin(if (inherits(w, "wst")) AvBasis(result) else if (w$type == "station") AvBasis(convert(result)) else wr(result))[c(3, 7, 13)])
}
list(
  grid = sapply(names(transforms), function(k) lapply(options[allowed[[k]]], function(o) shrunk(transforms[[k]], o)), simplify = FALSE),
  sure_by_level = threshold(transforms$periodic, by.level = TRUE, return.threshold = TRUE),
  packets_sure_by_level = threshold(transforms$packets, policy = "sure", by.level = TRUE, return.threshold = TRUE),
  fdr_by_level = threshold(transforms$periodic, policy = "fdr", by.level = TRUE, levels = 6:7, return.threshold = TRUE)
)
