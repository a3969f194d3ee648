# Scripts on which a literal port goes wrong without an error, each with R's value of `y`.
# All start from set.seed(1) and x <- c(5, 6, 7). Those in `refused` have no faithful port.
scripts <- function(text) grep("^(#|$)", strsplit(text, "\n")[[1]], value = TRUE, invert = TRUE)
ported <- scripts(r"---(
# Subscripts
y <- c(length(x[0]), x[c(0, 2)])
y <- x[2:4]
y <- length(x[-which(x > 9)])
none <- which(x > 9); y <- c(length(x[-none]), length(x[none]), x[-which(x > 6)])
y <- length(x[-(which(x > 9) + 1)])
i <- 2; y <- c(x[i - 2], x[i - 3], x[-i], x[i + 1])
y <- x[c(3, 1)]
m <- matrix(1:6, 3); y <- length(dim(m[x > 6, ]))
m <- matrix(1:6, 3); y <- dim(m %*% c(1, 2))
d <- data.frame(a = 1:4, len = c(2, 4, 6, 8)); len <- 2; y <- d[-len, ]$len
d <- data.frame(a = 1:4, b = 5:8)[c(1, 1, 2, 3), ]; y <- d[-1, ]$a
# Loops
n <- 0; y <- 0; for (i in 1:n) y <- y + 1
y <- 0; for (i in seq_len(0)) y <- y + 1
y <- 0; for (h in (1:4) / 10) y <- y + h
y <- 0; for (v in x) { x[3] <- 0; y <- y + v }
f <- function() sum(x[i]); y <- 0; for (i in 1:2) y <- y + f(); for (i in -1:0) y <- y + f()
L <- list(c(1, 2), c(3, 4)); for (v in L) v[1] <- 0; y <- L[[1]]
y <- 0; while (sum(sapply(x, function(v) { w <- v - y; w > 0 })) > 0) y <- y + 1
y <- 0; repeat { y <- y + 1; if (y < 3) next else if (y > 4) break }
# NA
v <- c(1, NA, 3); y <- c(sum(v > 2), v[v > 2])
# Arithmetic
y <- 1:6 + c(10, 20)
y <- matrix(1:9, 3) / x
y <- scale(x) - x
y <- (x > 2) + (x > 6)
y <- sample(30)^20 / 1e20
y <- c((-8)^(1/3), 1 / 0, 2^-1, 5 %/% 0)
y <- (1:3) * 100000 * 100000 * 100000 * 100000
y <- 1; for (i in 1:25) y <- y * i
y <- (1:3 * 10000000)^3
y <- 2 && 3
y <- round(0.15, 1)
# Assignment
y <- 1:3; y[2] <- 0.5
y <- 1; y[3] <- 5
z <- x; z[1] <- 0; y <- c(x, z)
z <- x; x[1] <- 0; y <- c(x, z)
m <- matrix(c(1, 2, 3, 4), 2); v <- m[, 1]; m[1, 1] <- 9; v[2] <- 8; y <- c(m, v)
f <- function(v) { v[1] <- 0; v }; y <- c(f(x), x)
same <- function(v) v; y <- same(x); x[1] <- 0
m <- matrix(c(1, 2, 3, 4), 2); y <- t(m); m[1, 2] <- 0
y <- if (TRUE) x else 0; x[1] <- 0
z <- if (TRUE) { x } else { 0 }; z[1] <- 0; y <- x
y <- z <- numeric(2); z[1] <- 1
y <- x[2:3] <- 0
f <- function() { v <- x; v[2:3] <- 1 + 1 }; y <- f()
y <- x; y[2] <- if (TRUE) { k <- 2; k * k } else 0
# Frames, factors and lists
d <- data.frame(v = c(1, 4, 9)); n <- 3; y <- d$v[-1] - d$v[-n]
y <- factor(c(1, 2, 1)) == "1"
y <- rownames(data.frame(x)[2:3, , drop = FALSE])
L <- list(value = 3, other = 4); y <- L$val
d <- data.frame(x = 1:3, w = 4:6); attach(d); y <- x + w
d <- data.frame(a = c(1, NA, 3), x = 1:3); k <- 0; y <- c(with(d, x + k), subset(d, a > k)$x)
# Functions
f <- function(alpha, beta) alpha - beta; y <- f(be = 1, 5)
f <- function(a, n = length(a), k = n + 1) a * k; y <- c(f(x), f(x, 1))
T <- 1; f <- function(n = T) n; T <- 2; y <- f()
f <- function(k, g = function(v) { w <- v * k; w }) g(2); k <- 100; y <- f(3)
g <- function(a = 1, b = 2) a - b; f <- function(...) g(..., 5); y <- c(f(), f(9))
args <- 2; f <- function(kwargs, ...) sum(...) * args + kwargs; y <- f(1, 2, 3)
fs <- lapply(1:3, function(i) function() i); y <- fs[[1]]()
make <- function(k) { force(k); function() k }; fs <- list(); for (i in 1:2) fs[[i]] <- make(i); y <- fs[[1]]()
counter <- function() { n <- 0; function() { n <<- n + 1; n } }; tick <- counter(); tick(); y <- tick()
y <- 0; z <- replicate(2, { y <<- 5; 1 })
c <- 2; t <- 3; mean <- mean(x); range <- range(x); y <- c(c, t(t), mean, range)
density <- approxfun(c(0, 1), c(0, 2)); y <- density(0.25)
first <- function(v) { for (k in v) if (k > 5) return(k); -1 }; y <- c(first(x), first(1))
# Random numbers
y <- sample(x[x > 6])
y <- c(ifelse(TRUE, runif(1), rnorm(1)), ifelse(x > 9, runif(3), 0), runif(1))
y <- ifelse(runif(6) < 0.5, rnorm(6), rnorm(6, 3))
f <- function(n) ifelse(n <= 1, 1, n * f(n - 1)); y <- f(5)
f <- function(v) mean(v); y <- f(runif(3))
y <- c(rnorm(rpois(1, 4), runif(1)), pmax(runif(2), runif(2)), rbinom(rpois(1, 9), 5, runif(1)))
# Models
a <- 1:6; b <- c(2, 1, 5, 3, 9, 4); y <- coef(lm(b[2:5] ~ a[2:5]))
d <- data.frame(a.b = 1:6, v = c(2, 1, 5, 3, 9, 4)); y <- coef(lm(v ~ a.b, d, subset = -2))
d <- data.frame(a = 1:6, v = c(2, 1, 5, 3, 9, 4)); k <- 1; f <- function(k) sapply(1, function(i) coef(lm(v ~ I(a^k), d))); y <- f(2)
library(tree); d <- data.frame(a = 1:30, v = (1:30 > 12) + runif(30)); y <- predict(tree(v ~ a, d), d, type = "where")
library(e1071); d <- data.frame(a = 1:12, v = sin(1:12)); y <- svm(v ~ a, d)$index
i <- 1; assign(paste0("v", i), x); y <- v1
e <- expression(x^2); y <- eval(e)
)---")
refused <- scripts(r"---(
f <- factor(c("a", "b")); y <- levels(f[1, drop = TRUE])
f <- function(a) runif(1) - a; y <- f(runif(1))
f <- function(a) 0; f(runif(1)); y <- runif(1)
f <- function(a, use) if (use) a else 0; f(runif(1), FALSE); y <- runif(1)
g <- function(i) runif(1); f <- function(a) sapply(1, g) - a; y <- f(runif(1))
a <- cor(runif(4), rnorm(4)); y <- a
y <- x; y[sample(3)] <- runif(3)
f <- function(a, b = a) { a <- 0; b }; y <- f(1)
f <- function(a = b * 2, b = length(x)) a; y <- f()
f <- function(w = length(x)) length(w); y <- f(NULL)
f <- function() { x <- x + 1; x }; y <- f()
f <- function(a) { x <<- 0; a }; y <- f(x)
make <- function(k) function() k; fs <- list(); for (i in 1:2) fs[[i]] <- make(i); y <- fs[[1]]()
f <- function(mean) mean(x); y <- f(max)
mean <- max; y <- mean(x)
attach(data.frame(T = 2:3)); y <- T
names(x) <- c("a", "b", "c"); y <- names(x[2])
y <- names(fitted(lm(x ~ c(1, 2, 4))))
a <- c(1, 2, 4); i <- 2:3; y <- coef(lm(x[i] ~ a[i]))
a <- c(1, 2, 4); y <- coef(lm(as.formula(paste("x[1:2] ~", "a[1:2]"))))
f <- function(a) x ~ a; a <- 1:3; y <- coef(lm(f(c(1, 2, 4))))
f <- function(a) function() lm(x ~ a); a <- 1:3; y <- coef(f(c(1, 2, 4))())
d <- data.frame(x, a = c(1, 2, 4), i = c(1, 2, 2)); y <- coef(lm(x ~ a, d, subset = i))
library(tree); d <- data.frame(a = 1:30, v = (1:30 > 12) + 0); k <- "where"; y <- predict(tree(v ~ a, d), d, type = k)
)---")
value <- function(script) {
  set.seed(1)
  scope <- new.env(parent = globalenv())
  scope$x <- c(5, 6, 7)
  before <- search()
  suppressMessages(suppressWarnings(eval(parse(text = script), scope)))
  for (name in setdiff(search(), before)) detach(name, character.only = TRUE)
  c(unname(scope$y))
}
list(ported = sapply(ported, value, simplify = FALSE), refused = sapply(refused, value, simplify = FALSE))
