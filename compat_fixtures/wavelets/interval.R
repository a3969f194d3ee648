library(wavethresh)
set.seed(3)
y <- sin(seq(0, 9, length = 512)) + 2 * (1:512 > 200) + rnorm(512, sd = 0.3)
settings <- rbind(
  expand.grid(n = 512, N = 1:8, scale = 0, precond = 1), expand.grid(n = 64, N = 1:8, scale = 5, precond = 0),
  expand.grid(n = c(16, 128, 256), N = c(3, 6), scale = c(0, 3), precond = 0:1),
  expand.grid(n = 512, N = 5, scale = 6:8, precond = 1)
)
thin <- function(v) v[unique(round(seq(1, length(v), length = 24)))]
transforms <- lapply(seq_len(nrow(settings)), function(i) with(settings[i, ], {
  w <- wd(y[1:n], N, bc = "interval", min.scale = scale, precond = precond == 1)
  J <- log2(n); finest <- accessD(w, J - 1)
  kept <- threshold(w, levels = max(3, scale):(J - 1), policy = "universal")
  list(ends = c(head(finest, 8), tail(finest, 8)), coarse = head(w$transformed.vector, 16),
       used = w$filters.used, C = head(accessC(w, scale), 8), fit = thin(suppressWarnings(wr(kept))))
}))
w <- wd(y, 4, bc = "interval")
policies <- sapply(c("sure", "LSuniversal", "BayesThresh"), simplify = FALSE,
                   function(p) thin(suppressWarnings(wr(threshold(w, policy = p)))))
sure <- lapply(1:12, function(seed) {
  set.seed(seed); n <- c(40, 100, 300)[seed %% 3 + 1]; t <- runif(n)
  w <- irregwd(makegrid(t, seed %% 4 * doppler(t) + rnorm(n, sd = 0.15)), seed %% 5 + 1)
  by <- function(...) threshold(w, policy = "sure", type = "soft", ...)
  list(cut = by(return.threshold = TRUE), fit = thin(wr(by(dev = madmad))),
       forced = thin(wr(by(force.sure = TRUE, levels = 4:5))))
})
set.seed(4)
list(y = y, settings = unname(as.matrix(settings)), transforms = transforms, policies = policies, sure = sure,
     claw = list(draws = rclaw(60), after = runif(1), density = dclaw(seq(-3, 3, by = 0.15))),
     chirp = list(odd = simchirp(7), even = simchirp(32)))
