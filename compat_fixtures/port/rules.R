# What R makes of a snippet for each of the porter's rules, one to a line. Its value is that of the
# expression, or else of the variable v that it assigns.
setup <- r"---(
x <- c(2.5, 1, 4, 0.5)
k <- c(3L, 1L, 2L, 3L)
g <- c(1, NA, 3, 2)
e <- numeric(0)
n <- c(a = 1, b = 2, c = 3)
b <- c(TRUE, FALSE, TRUE, FALSE)
l <- g > 1
s <- c("b", "a", "B", "ab")
sn <- c("a", NA, "b", "a")
f <- factor(c("v", "u", "v", "u"))
fn <- factor(c("v", NA, "v", "u"))
o <- factor(c("mid", "low", "high"), levels = c("low", "mid", "high"), ordered = TRUE)
m <- matrix(1:6, 2)
q <- matrix(c(2, 1, 1, 3), 2)
nm <- rbind(r1 = c(A = 1, B = 3), r2 = c(2, 5))
d <- data.frame(x, k, f, s)
L <- list(alpha = c(1, 2), beta = 3)
U <- list(1, c(2, 3), 4)
)---"

ported <- r"---(
# Constants
c(TRUE, FALSE, T, F)
NULL
c(Inf, -Inf, NA, NaN, NA_real_, NA_integer_, pi)
letters[2:3]
LETTERS[26]
c(month.abb[5:6], month.name[12])

# Arithmetic
x + k
x - 1
2 * n
g / 2
k / 0L
x^2
k^k
2^k
(k * 1000)^8
k^-1
(-8)^(1/3)
(-x)^0.5
g^0
1^g
(-Inf)^0.5
x %% 2
-k %% 3
k %% -3
k %% 0
x %/% 2
-k %/% 3
k %/% 0
Inf %/% 2
1 %/% 0.1
1 %% 0.1
b + b
l + 1
b * x
-b
-l
-n
+x
e + 1
NULL + 1
1:6 + c(10, 20)
m + m
m / c(1, 2)
m * 1:3
nm - 1
q + nm
n + k[1:3]
k[1:3] + n
n + 1:6
d[, 1:2] * 2
d[, 1:2] + d[, 1:2]
d[, 1:2] / c(1, 2, 3, 4)
table(f) / 4
100000 * 100000 * 100000 * 100000
(k * 100000) * (k * 100000) * 100000 * 100000
TRUE + TRUE
NA + 1

# Comparisons and logic
x > 2
x >= 2.5
g < 3
g <= 1
k == 3
g != 1
n > 1
nm > 2
s == "a"
s < "b"
sn == "a"
k == "3"
b == "TRUE"
l == TRUE
f == "u"
f != "u"
fn == "u"
f == f
o > "low"
o <= o[1]
factor(k) == 3
e > 1
NA > 1
d[, 1:2] > 2
b & l
b | l
b & b
k & 0
l & NA
NA & FALSE
NA | TRUE
!b
!l
!k
!NA
!(n > 1)
TRUE && FALSE
FALSE || 2 > 1
2 && 3
if (k[1]) "yes" else "no"
xor(b, l)
xor(TRUE, FALSE)
isTRUE(TRUE)
isTRUE(b)
isTRUE(NA)
isTRUE(1)
isTRUE(NULL)

# Sequences, matching and sets
1:4
3:1
1:0
0.5:3
-1:1
1:length(e)
2:k[1]
k %in% c(1, 3)
g %in% NA
s %in% "a"
f %in% c("u", "z")
k %in% "3"
l %in% TRUE
l %in% 1
sn %in% NA
e %in% k
k %in% NULL
3 %in% k
m %in% 2:3
match(c(3, 9), k)
match("b", s)
match(f, c("v", "u"))
match(9, k, nomatch = 0)
x[match(e, k)]
setdiff(k, 1)
setdiff(s, "a")
setdiff(k, k)
intersect(k, 1:3)
intersect(s, c("b", "z"))
intersect(k, "3")
union(k, 5:3)
union(s, "z")
union(NULL, k)

# Subscripts of vectors
x[2]
x[0]
x[9]
x[2:3]
x[3:6]
x[-1]
x[-c(1, 3)]
x[-9]
x[-(1:2)]
x[c(0, 2)]
x[2.9]
x[]
x[b]
x[l]
x[c(TRUE, FALSE)]
x[TRUE]
x[FALSE]
x[c(b, TRUE)]
x[c(2, NA)]
x[e]
x[NULL]
x[f]
x[-which(x > 99)]
x[which(b)]
x[order(x)]
x[length(x)]
g[g > 1]
g[!is.na(g)]
n[2:3]
n["b"]
n[c("c", "a")]
n[-1]
n[n > 1]
n[["b"]]
x[[2]]
s[2]
s[9]
s[c(1, 9)]
b[c(1, 9)]
l[1]
l[2]
l[c(1, 3)]
x[l[c(1, 3)]]
f[2]
f[-1]
f[c(1, 9)]
f[[1]]
e[1]
NULL[1]
table(f)["u"]
table(f)[2:1]
table(f)[[2]]
paste(sn[2])
is.na(sn[2])
n["z"]

# Subscripts of matrices and arrays
m[1, 2]
m[1, ]
m[, 2]
m[, 2:3]
m[, -1]
m[-1, ]
m[1, , drop = FALSE]
m[c(TRUE, FALSE), ]
m[1:2, c(1, 3)]
m[5]
m[m > 2]
m[cbind(1:2, 2:3)]
m[, 0]
m[[2, 3]]
nm["r1", ]
nm[, "B"]
nm["r2", "A"]
nm[, c("B", "A")]
nm[2:3]
nm[nm[, 1] > 1, ]
table(f, b)[1, ]
array(1:12, c(2, 3, 2))[, , 2]
array(1:12, c(2, 3, 2))[2, , ]
array(0, 3)
array(1:2, dim = c(2, 2))

# Subscripts of frames and lists
d$x
d$f
d$s
d$none
d[["k"]]
d[[1]]
d["x"]
d[1:2]
d[, 1]
d[, "f"]
d[2, 1]
d[2, "s"]
d[2, ]
d[2:3, ]
d[-1, ]
d[, -1]
d[b, ]
d[l, 1]
d[d$x > 2, c("k", "f")]
d[, 1, drop = FALSE]
d[order(d$x), ]
d[0, ]
d[-1, ]["3", "x"]
d[, c(TRUE, FALSE)]
d$x[-1] - d$x[-4]
d[2:3, 1:2] + d[1:2, 1:2]
L$alpha
L$al
L$none
L[["beta"]]
L[["al"]]
L[[2]]
L["beta"]
L[-1]
U[[2]]
U[1:2]
U[c(TRUE, FALSE)]
U[[2]][1]
with(d, x + k)
with(L, alpha * pi)
subset(d, x > 2)
subset(d, l, select = c(x, f))
subset(d, select = -s)
subset(d, select = k:s)
subset(g, g > 1)
coef(lm(x ~ k, d, subset = -1))
coef(lm(x ~ k, subset = c(1, 2, 3)))
d[l, ]$k
d[c(1, 1), "k"]
d[9, "k"]
d[d$f == "u", ]$s
d[2, ]$f
d[1, 1] + d[2, 2]
m[b[1:2], l[c(1, 3, 4)]]
m[f[1:2], ]
L[["beta"]][1]
U[-1]
L[c("beta", "alpha")]
nm[1, 1:2]
nm[, 1, drop = FALSE]
x[m[, 1]]
x[cbind(1:2)]
n[f]
n[as.character(s[1:2])]
subset(nm, c(TRUE, FALSE))

# Replacements
v <- x; v[2] <- 0
v <- x; v[2] <- 0; v <- x
v <- k; v[2] <- 0.5
v <- x; v[6] <- 1
v <- x; v[-1] <- 0
v <- x; v[b] <- c(8, 9)
v <- x; v[l] <- 0
v <- x; v[] <- 1:2
v <- x; v[e] <- 1
v <- x; v[2] <- "a"
v <- x; v[2] <- NA
v <- x; v[2] <- TRUE
v <- x; v[[2]] <- 7
v <- g; v[is.na(v)] <- 0
v <- b; v[2] <- NA
v <- b; v[2] <- 2
v <- b; v[6] <- TRUE
v <- l; v[2] <- FALSE
v <- s; v[2] <- NA
v <- s; v[2] <- 1.5
v <- f; v[2] <- "u"
v <- f; v[2] <- NA
v <- x; v[1:2] <- f[1:2]
v <- n; v["b"] <- 0
v <- n; v["z"] <- 0
v <- n; v[5] <- 0
v <- NULL; v[3] <- 1
v <- NULL; v["a"] <- 1
v <- e; v[1] <- TRUE
v <- NULL; v[1:2] <- b[1:2]
v <- c(); v[1] <- "a"
v <- rep(NA, 3); v[2] <- TRUE
v <- rep(NA, 3); v[2] <- "a"
v <- rep(NA, 2); v[1:2] <- b[1:2]; v <- x[v]
v <- rep(NA, 2); v[1] <- TRUE; v[2] <- FALSE; v <- x[v]
v <- b; v[2] <- NA; v[c(1, 3, 4)] <- NA; v[1] <- 2
v <- m; v[1, 2] <- 0
v <- m; v[1, ] <- 7:9
v <- m; v[, 2:3] <- 1:4
v <- m; v[, 2:3] <- 1:2
v <- m; v[v > 2] <- 0
v <- m; v[v > 2] <- 11:14
v <- m; v[cbind(1:2, 2:3)] <- 0
v <- m; v[1, 1] <- "a"
v <- nm; v["r1", "B"] <- 0
v <- array(0, c(2, 2, 2)); v[, 1, 2] <- 1:2
v <- d; v$z <- 4:1
v <- d; v$z <- 0
v <- d; v$z <- n[c(1:3, 1)]
v <- d; v$z <- scale(x)[, 1]
v <- d; v$f[1] <- "u"
v <- d; v$s[b] <- "z"
v <- d; v[v$x > 2, "k"] <- NA
v <- d; v[b, 1:2] <- m[, 1:2]
v <- L; v[["alpha"]][[1]] <- 5
v <- L; v$p$q <- 1
v <- table(f); v["u"] <- 0
v <- m; v[, 2] <- x[1:2]
v <- x; v[-(1:2)] <- x[1:2]
v <- k; v[b] <- v[b] / 2
v <- m; v[3] <- 0
v <- matrix(NA, 2, 2); v[1, ] <- 1:2
v <- matrix(NA, 2, 2); v[1, 1] <- TRUE
v <- f; v[5] <- "u"
v <- d; v$z <- "a"
v <- d; v$z <- l
v <- d; v$z <- l; v <- v$z
v <- d; v$x <- NULL
v <- d; v$x[2] <- 0
v <- d; v[["z"]] <- 1:2
v <- d; v[2, "x"] <- 0
v <- d; v[2, 1:2] <- c(8, 9)
v <- d; v[, 1:2] <- 0
v <- d; v[b, "f"] <- "v"
v <- d; v[, "z"] <- x
v <- d; v[1, ] <- d[2, ]
v <- d[1:2]; v[v > 2] <- NA
v <- d; v[1:2] <- lapply(d[1:2], rev)
v <- d[4:1, ]; v$z <- d$x
v <- L; v$new <- 1
v <- L; v$alpha <- NULL
v <- L; v$alpha[2] <- 0
v <- L; v[[1]] <- "a"
v <- U; v[[4]] <- 1
v <- U; v[[1]] <- NULL
v <- list(); v$a <- 1
v <- list(); v[[2]] <- x
v <- NULL; v$a <- 1
v <- vector("list", 2); v[[1]] <- x

# Names and levels
names(n)
names(d)
names(L)
names(table(f))
rownames(nm)
rownames(d[2:3, ])
row.names(d)
colnames(nm)
colnames(d)
dimnames(nm)
dimnames(nm)[[2]][1]
v <- x; names(v) <- s
v <- n; names(v) <- NULL
v <- n; names(v)[2] <- "z"
v <- d; names(v)[1] <- "z"
v <- U; names(v) <- c("p", "q", "r")
v <- m; rownames(v) <- c("p", "q")
v <- m; colnames(v) <- 1:3
v <- nm; colnames(v) <- NULL
v <- d; row.names(v) <- letters[1:4]
v <- d[3:4, ]; rownames(v) <- NULL
v <- d; colnames(v) <- letters[1:4]
v <- f; levels(v) <- c("p", "q")
v <- o; levels(v) <- c("p", "p", "q")
v <- f; levels(v)[1] <- "z"
v <- f; levels(v) <- c(levels(v), "z")
v <- m; diag(v) <- 0
v <- nm; diag(v) <- c(8, 9)
v <- 1:6; dim(v) <- c(2, 3)
v <- m; dim(v) <- NULL
setNames(1:2, c("p", "q"))
unname(n)
unname(nm)
levels(f)
levels(f)[2]
levels(f)[f]
levels(factor(k))
levels(factor(b))
levels(x)
as.numeric(levels(factor(k)))
f == levels(f)[1]
nlevels(f)
gl(2, 3)
gl(2, 1, 5, labels = c("p", "q"))
make.names(c("a b", "1"))[1]

# Element-wise mathematics
sin(x)
cos(k)
tan(n)
sinh(m)
cosh(g)
tanh(b)
asin(x / 9)
acos(x)
atan(l)
exp(nm)
exp(b)
expm1(x)
log1p(x)
log2(k)
log10(e)
sqrt(-x)
sqrt(d[1:2])
abs(-k)
abs(-x)
sign(x - 2.5)
floor(-x)
ceiling(x)
trunc(-x)
log(2)
log(x)
log(m)
log(0)
log(g, 2)
log(1000, base = 10)
log(n, 3)
log(8, c(2, 8))
gamma(x)
gamma(0:2)
lgamma(n)
beta(2, k)
factorial(k)
factorial(20)
choose(5, 0:6)
choose(-2, 3)
choose(50, 25)
choose(0.5, 2)
atan2(x, -1)
round(x)
round(0.15, 1)
round(-2.567, digits = 2)
round(1250, -2)
round(g / 3, 2)
round(n / 3, 1)
round(pi, 1:3)
round(d[1:2] / 3, 1)
round(table(f) / 3, 2)
is.finite(c(1, NA, Inf))
is.finite(s)
pmax(x, 2)
pmax(2, x)
pmax(m, 2)
pmax(2, m)
pmin(x, 2)
pmin(2, x)
pmin(m, 2)
pmin(2, m)
pmax(g, 2)
pmin(g, 2, na.rm = TRUE)
pmax(n, 2)
pmin(x, k, 1:2)
pmax(1, 2)
pmax(e, 1)
sapply(list(b, k), exp)

# Summaries
sum(x)
sum(m)
sum(b)
sum(l)
sum(l, na.rm = TRUE)
sum(g)
sum(e)
sum(NULL)
sum()
sum(x, k, 1)
sum(d[1:2])
sum(table(f))
prod(k)
prod(1:25)
prod(e)
prod(g, na.rm = TRUE)
max(x)
max(m)
max(g)
max(g, na.rm = TRUE)
max(e)
max(b)
max(x, 9)
max(s)
max(o)
min(x)
min(m)
min(e)
min(s)
min(n)
range(x)
range(g)
range(g, 9, na.rm = TRUE)
range(d[1:2])
any(b)
any(m > 9)
any(l)
any(l & FALSE)
any(g > 9)
any(g > 9, na.rm = TRUE)
any(e > 1)
all(b)
all(m > 0)
all(l)
all(g > 0)
all(e > 1)
all(TRUE, b)
cumsum(x)
cumsum(b)
cumsum(g)
cumsum(n)
cumsum(m)
cumsum(e)
cumprod(k)
cummax(g)
cummin(n)
diff(x)
diff(k, 2)
diff(x, differences = 2)
diff(n)
diff(b)
diff(t(m))
diff(t(nm))
diff(1)
diff(range(x))
rowSums(m)
rowSums(m > 2)
rowSums(nm)
rowSums(d[1:2])
rowSums(cbind(g, 1), na.rm = TRUE)
colSums(m)
colSums(d[1:2])
colSums(is.na(d))
colSums(array(1:8, c(2, 2, 2)))
rowMeans(m)
rowMeans(cbind(g, 1))
rowMeans(array(1:8, c(2, 2, 2)))
colMeans(m)
colMeans(cbind(g, 1), na.rm = TRUE)

# Matrices
t(m)
t(x)
t(n)
t(nm)
t(d[1:2])
t(2)
m %*% t(m)
m %*% 1:3
1:2 %*% m
x %*% x
x %*% t(x)
nm %*% nm
(m > 2) %*% t(m > 2)
crossprod(m)
crossprod(x)
crossprod(nm, 1:2)
solve(q)
solve(q, 1:2)
solve(q, m)
solve(nm)
solve(nm, 1:2)
solve(4)
qr.solve(cbind(1, x), k)
mahalanobis(t(m), 1:2, q)
mahalanobis(1:2, c(0, 0), q)
drop(x %*% x)
drop(m %*% 1:3)
drop(x)
sweep(m, 2, 1:3)
sweep(nm, 1, 1:2, "/")
sweep(m, 2, 1:3, FUN = pmax)
sweep(d[1:2], 2, 1:2)
head(x, 2)
head(x, -1)
head(n, 9)
head(f, 1)
head(m, 1)
head(d, 2)
head(L, 1)
tail(x, 1)
tail(x, -1)
tail(d, 2)
tail(nm, 1)
tail(U, 1)
tail(e)

# Tests and conversions
is.null(NULL)
is.null(e)
is.null(L$none)
is.numeric(x)
is.numeric(k)
is.numeric(l)
is.numeric(f)
is.numeric(d)
is.numeric(NULL)
sapply(d, is.numeric)
sapply(d, is.factor)
sapply(d, is.character)
is.character(l)
is.factor(f)
is.numeric(sn[2])
is.numeric(table(f))
is.finite(f)
is.finite(2)
is.finite(l)
is.finite(nm)
all.equal(c(1, Inf), c(1, Inf))
all.equal(0, 1e-9)
all.equal(k, k + 0)
identical(NULL, NULL)
identical(levels(f), c("u", "v"))
identical(dim(m), c(2L, 3L))
identical(d, d[4:1, ])
isTRUE(all.equal(table(f), c(u = 2, v = 2)))
as.logical(c(0, 2, NA))
as.logical(c("T", "false", "no"))
as.logical(1)
as.logical(m - 1)
as.logical(factor(b))
all.equal(x, x + 1e-10)
all.equal(1, 1.1)
all.equal(1, 1.1, tolerance = 0.2)
all.equal(L, L)
all.equal(g, g)
isTRUE(all.equal(x, g))
isTRUE(all.equal(x, x[-1]))
isTRUE(all.equal(s, rev(s)))
isTRUE(all.equal(n, c(z = 1, b = 2, c = 3)))
isTRUE(all.equal(m, 1:6))
isTRUE(all.equal(b, b + 0))
isTRUE(all.equal(f, as.character(f)))
all.equal(n, c(1, 2, 3), check.attributes = FALSE)
all.equal(b, b)
identical(x, x)
identical(x, x + 1e-12)
identical(n, c(1, 2, 3))
identical(b, b + 0)
identical(f, f)
identical(fn, fn)
identical(NULL, e)
identical(U, U[1:2])
identical(d, d)
identical(b, !b)
stopifnot(TRUE, x > 0)
vector("numeric", 2)
vector("character", 1)
vector(length = 2)
vector("list", 2)

# Lists and loops
c(x, k)
c(n, z = 1)
c(z = 1, 2)
c(b, l)
c(b, NA)
c(TRUE, NA)
c(p = TRUE, q = NA)
c(l, 2)
c(l, "a")
c(s, NA)
c(1, "a")
c(f, f)
c(m)
c()
c(NULL, 1)
c(e, b)
c(U, 1)
c(U, list(x))
c(L, list(z = 1))
c(list(), list())
c(n > 1, n > g[1:3])
unlist(U)
unlist(L)
unlist(L, use.names = FALSE)
unlist(list())
unlist(list(l, b))
unlist(list(p = l))
unlist(d[1, 1:2])
unlist(list(p = list(q = 1, r = 2:3)))
lapply(1:2, function(i) i * 2)
lapply(L, length)
lapply(n, sqrt)
lapply(e, sqrt)
lapply(d[1:2], sum, 1)
sapply(k, function(i) i^2)
sapply(k, function(i) c(i, 1))
sapply(k, function(i) c(p = i, q = 1))
sapply(k, seq_len)
sapply(s, nchar)
sapply(s, toupper, USE.NAMES = FALSE)
sapply(n, function(i) i > 1)
sapply(g, function(i) i > 1)
sapply(l, function(i) i)
sapply(f, function(i) i)
sapply(f, as.character)
sapply(e, sqrt)
sapply(d[1:2], range)
sapply(d[1:2], quantile, 0.5)
sapply(1:2, function(i) m * i)
sapply(1:2, function(i) i, simplify = FALSE)
sapply(U, "length")
vapply(k, function(i) i / 2, numeric(1))
vapply(L, length, 1L)
vapply(e, sqrt, 1)
vapply(1:2, function(i) c(i, 1), c(p = 0, q = 0))
mapply(function(i, j) i + j, k, x)
mapply(function(i, j) c(i, j), n, 2)
mapply(function(i, j) paste(i, j), s, k)
Vectorize(function(i, j) max(i, j))(k, 2)
replicate(2, x)
replicate(2, 1)
replicate(2, m)
replicate(2, n)
replicate(2, 1, simplify = FALSE)
apply(m, 1, sum)
apply(m, 2, range)
apply(m, 1, function(i) i / 2)
apply(nm, 1, max)
apply(nm, 2, rev)
apply(nm, 1, function(i) i["B"])
apply(m, 1, which.max)
apply(m > 2, 2, any)
apply(d[1:2], 2, mean)
apply(d[3:4, 1:2], 1, sum)
apply(m, 1, quantile, probs = c(0.1, 0.9))
apply(m, c(1, 2), sqrt)
apply(array(1:12, c(2, 3, 2)), 3, sum)
apply(array(1:12, c(2, 3, 2)), 1:2, mean)
split(x, f)
split(x, b)
split(x, l)
split(x, 1:2)
split(n, c(2, 10, 2))
split(d, f)
split(x, fn)
ave(x, f)
ave(k, f, FUN = cumsum)
ave(x, fn)
split(m, 1:2)
split(U, c(1, 2, 1))
sapply(split(x, f), mean)
sapply(split(d, f), nrow)
sapply(U, rev)
sapply(L, sum)
sapply(d, length)
sapply(1:2, function(i) NULL)
sapply(1:2, function(i) if (i > 1) "p" else NA)
sapply(1:2, function(i) table(f))
sapply(1:2, function(i) f[1:2])
sapply(m, sqrt)
sapply(k, abs)
lapply(s, nchar)
lapply(f, as.character)
lapply(NULL, sqrt)
unlist(lapply(1:2, function(i) f))
unlist(list("p", 1, TRUE))
unlist(x)
mapply(rep, 1:2, 2:1)
apply(m, 2, function(i) i > 2)
apply(nm, 1, function(i) i * 2)
apply(nm, 2, quantile, 0.5)
apply(cbind(g, 1) > 1, 1, any)
apply(m[1, , drop = FALSE], 1, cumsum)
Vectorize(function(i) i + 1)(n)
replicate(0, 1)
c(p = n[1:2])
c(table(f))
c(f, 1)
c(d[1:2])
c(x, NA)
c(NA, NA)
do.call(rbind, list(x, k))
do.call("cbind", list(p = x, q = k))
do.call(rbind, split(d, f))$x
do.call(rbind, lapply(1:2, function(i) data.frame(p = i, q = "a")))
do.call(c, U)
integer(2)
drop(array(1:6, c(1, 3, 1, 2)))
head(array(1:12, c(3, 2, 2)), 2)
+b
as.numeric(levels(factor(k * 10)))[factor(k * 10)]
names(which.max(table(s)))
names(which(n > 1))
rownames(rbind(d[2:3, ], d[4, ]))
rownames(rbind(d[4, ], d[1, ]))
rownames(rbind(d[1:2, ], d[1, ], d[4, ]))
rownames(cbind(d[2:3, ], z = 1))
rownames(data.frame(z = 1, d[2:3, ]))
rownames(as.matrix(dist(d[c(4, 2), 1:2])))
character(2)
logical(3)
v <- m; dimnames(v) <- list(c("a", "b"), NULL)
v <- q; dimnames(v) <- list(n = c(10, 20), method = c("p", "q"))
v <- nm; dimnames(v) <- NULL
v <- 0; for (i in x) v <- v + i
v <- ""; for (i in f) v <- paste(v, i)
v <- 0; for (i in U) v <- v + length(i)
v <- 0; for (i in NULL) v <- 1
v <- 0; for (i in 1:0) v <- v + 1
v <- x; for (j in seq_along(x)) v[j] <- j
v <- 0; for (j in seq_len(0)) v <- 1
v <- 0; for (j in seq_along(L)) v <- v + length(L[[j]])
v <- ""; for (i in levels(f)) v <- paste(v, i)
v <- 0; while (v < 3) v <- v + 2
assign("assigned", 2); v <- assigned
attach(list(attached = 2)); v <- attached
v <- expression(x^2); v <- eval(v)
switch("b", a = stop("no"), b = 2, 3)
switch("z", a = 1, 3)
switch("z", a = 1)
switch(s[1], b = , a = "either", "other")

# nprpy's own functions on these values
ifelse(b, 1, 0)
ifelse(l, "p", "q")
ifelse(l, TRUE, FALSE)
ifelse(b, l, FALSE)
ifelse(b, TRUE, NA)
ifelse(b, "p", NA)
ifelse(b, f, 0)
ifelse(m > 2, m, 0)
ifelse(n > 1, 1, 0)
table(l)
table(l, useNA = "ifany")
table(b)
table(sn)
table(f, l)
factor(l)
as.factor(l)
tapply(x, l, sum)
tapply(x, f, max)
tapply(x, list(f, b), sum)
tapply(b, f, any)
dim(m)
dim(d)[1]
dim(x)
dim(m) * 2
length(L)
length(U)
length(d)
length(NULL)
length("abc")
nrow(d)
length(f)
length(table(f, b))
ncol(m)
c(dim(m), 1)
prod(dim(m))
dim(m) == dim(q)
array(0, dim(m))
paste(dim(m), collapse = "x")
rev(dim(m))
sapply(dim(m), sqrt)
rev(table(f))
sort(table(k))
names(sort(table(k), decreasing = TRUE))[1]
as.numeric(names(table(k)))
as.vector(table(f))
as.vector(f)
as.integer(x)
as.numeric(n)
as.numeric(m)
as.character(f[1])
as.character(e)
as.matrix(d[1:2])
as.data.frame(nm)
unique(d[2:3])
rep(n, 2)
rep("p", 0)
rep(c(TRUE, NA), 2)
rep(NA, 2)
rank(n)
order(f, -x)
is.na(d[1:2])
is.na(n)
is.na(f)
cbind(f, k)
cbind(b, b)
rbind(d[1, ], d[2, ])
rbind(n, 1)
cbind(n, p = 1)
factor(l, labels = c("p", "q"))
factor(l, levels = c(TRUE, FALSE))
table(g > 1, b)
table(d$f, d$k)
table(d[2:3])
ifelse(is.na(g), 0, g)
ifelse(NA, 1, 2)
ifelse(TRUE, x, 0)
ifelse(b, s, 0)
ifelse(e > 1, 1, 0)
tapply(l, f, sum)
tapply(x, f, length)
outer(n, n)
mean(b)
var(m)
quantile(x, 0.5) + 1
diag(2)
diag(nm)
complete.cases(g, l)
seq_len(2)
seq_along(s)
x[seq_len(0)]
x[-seq_len(0)]
x[-seq_along(e)]
x[seq_len(2)]
m[, seq_len(1)]
x[seq_len(2) + 1]
paste0(NULL)
paste(1 / 3)
paste(U[c(1, 3)])
paste(sum(b), "of", length(b))
as.numeric(l)
as.numeric(f)
as.numeric(c("1", "a"))
as.numeric(list(1, 2))
as.numeric(d[1, 1:2])
as.integer(l)
as.character(l)
as.character(b)
as.character(g)
as.character(100000)
as.character(100000L)
as.vector(l)
as.vector(nm)
rep(l, 2)
rep(b, each = 2)
rep(s, 2)
rep(f, 2)
rep(NULL, 2)
rep(list(x), 2)
rev(l)
rev(n)
rev(f)
rev(U)
rev(L)
rev(list(1, 2))
rev(NULL)
rev(d)
unique(l)
unique(b)
unique(g)
unique(sn)
unique(f)
sort(l)
sort(s)
sort(n, decreasing = TRUE)
x[na.omit(l)]
order(l)
which(l)
nchar(s[0])
x[sort(l)]
x[!duplicated(k)]
levels(f)[tapply(b, f, any)]
x[rev(l)]
rev(b)
sort(b)
matrix(b, 2)
ifelse(b, FALSE, TRUE)
ifelse(x > 0, x, stop("not reached"))
sort(sample(k[1] + c(0, 1)[1:1]))
v <- d; v$z <- l; v <- v[v$z, "x"]
which(m > 2)
which.max(g)
is.na(l)
is.na(list(1, NA))
mean(l)
mean(l, na.rm = TRUE)
paste(l)
paste(b, g)
paste0("p", k)
paste(f, sn, collapse = "+")
paste("p", NULL)
paste(e)
paste(list("p", 1))
paste(NA)
matrix(l, 2)
cbind(l, b)
cbind(x, 1)
cbind(m, z = 1:2)
rbind(x, k)
rbind(NULL, n)
cbind(d, z = 1)
cbind(s, l)
data.frame(p = 1:2, q = "a")
outer(1:2, 1:3, function(i, j) i - j)
outer(1:2, 1:2, ">")
seq_along(U)
seq_along(L)
seq_along(d)
seq_along(NULL)
x[seq(1, 4, by = 2)]
duplicated(l)
cut(x, c(0, 2, 9))

# Text
nchar(s)
nchar(123)
toupper(s)
toupper(sn)
tolower("AB")
toupper(f)
substr("abcdef", 2, 4)
substr(s, 0, 1)
grepl("^a", sn)
grepl(".", s, fixed = TRUE)
grepl("[[:upper:]]", s)
grep("b", s, ignore.case = TRUE)
grep("a", s, value = TRUE)
grep("a", s, invert = TRUE)
grep("a", sn, invert = TRUE)
sub("a", "z", "banana")
sub("(a)(n)", "\\2\\1", "banana")
sub("a", "z", sn)
gsub("a", "", "banana")
gsub(".", "-", "a.b", fixed = TRUE)
gsub("\\s+", " ", "a   b")
gsub("a", "z", matrix(s, 2))
strsplit("a b c", " ")
strsplit(c("ab", "c"), "")
strsplit("a,b,", ",")[[1]]
sprintf("%d", k)
sprintf("%5.1f%%", x)
sprintf("%s and %s", s, 1.5)
sprintf("%.2f", g)
sprintf("%5d", c(1L, NA))
sprintf("%e", 12345.678)
sprintf("%g", 1e-5)
sprintf("%-4s|", s)
sprintf("%03d", 7)
sprintf("%+.1f", c(Inf, -Inf, 1))
sprintf("%s", l)
sprintf("%d", b)
sprintf("%s", f)
sprintf("%s", sn)
sprintf("%s", "")
sprintf("%d", e)
format(x)
format(pi, digits = 3)
format(g)
format(2, nsmall = 2)
format(round(x / 3, 2), nsmall = 2)
format(1e6)
format(123456789)
format(n)
format(m)
sprintf("%s", 1 / 3)
sprintf("%5s", TRUE)
sprintf("%d", NA)
sprintf("%x", 255L)
sprintf("%.1f", n)
sprintf("%.1f", m)
sprintf("%.0f", 2.5)
nchar(m)
toupper(setNames(s, s))
sub("a", "z", setNames(s, s))
grep("a", setNames(s, s), value = TRUE)
sub("ab|a", "z", s)
sub("^", "p", s)
gsub("[^a]", "", s)
substr(12345, 2, 3)
strsplit("a.b", ".", fixed = TRUE)
strsplit(" a  b", " +")
format(k * 10)
format(1e-10, nsmall = 2)
formatC(x, format = "f", digits = 1)
formatC(7, width = 3, flag = "0")
formatC(pi)
formatC(pi, format = "f")
formatC(pi, format = "e")
formatC(1234.56)
formatC(12345.6)
formatC(3)
formatC(2.5, width = -6)
formatC(n, format = "e", digits = 2)
formatC(x, format = "f", digits = 1, width = 6)
formatC(k, format = "d", width = 3)
v <- lm(as.formula(paste("x ~", "k")), d); v <- coef(v)

# Printing
capture.output(cat(x, "\n"))
capture.output(cat(pi, 1e5, 1e-5, 123456789, "\n"))
capture.output(cat(l, f, sn, g, NULL, "\n"))
capture.output(cat("p", "q", sep = ""))
capture.output(cat("p", "q", sep = "\n"))
capture.output({cat("p", "q", sep = "\n"); cat("r")})
capture.output({cat("p", sep = "\n"); cat("r")})
capture.output({cat("p", "q", sep = ",\n"); cat("r")})
capture.output(cat("p\n", "q\n"))
capture.output(cat("p", "", "q"))
capture.output(cat(100000, 100000 * k))
capture.output(print(x))
capture.output(print(pi, digits = 3))
capture.output(print.default(n))
capture.output(print(l))
capture.output(print(sn))
capture.output(print(f))
capture.output(print(m))
capture.output(print(nm))
capture.output(print(d))
capture.output(print(L))
capture.output(print(U))
capture.output(print(list(p = list(q = 1))))
capture.output(print(NULL))
capture.output(print(e))
capture.output(print(s))
capture.output(print(b))
capture.output(print(o))
capture.output(print(TRUE))
capture.output(print("p"))
capture.output(print(NA))
capture.output(print(m > 2))
capture.output(print(d[2:3, ]))
capture.output(cat(n, m, dim(m), TRUE))
capture.output(cat(1 / 3, 1e15, 0.1 + 0.2, -0))
capture.output(print(table(f)))
capture.output(writeLines(s))
message("p", 1)
warning("p", 1); v <- 1
removed <- 1; rm(removed); v <- 2
v <- length(capture.output(str(x)))
write.csv(d, "written.csv", row.names = FALSE); v <- read.csv("written.csv")$x
write.csv(d[3:4, ], "written.csv"); v <- read.csv("written.csv")$X
)---"

# R has a value for these, which the port could get wrong. So it must stop.
refused <- r"---(
x[NA]
split(x, list(f, b))
apply(d, 1, paste, collapse = "")
sub("a|ab", "z", s)
grepl("[\\.]", "\\")
names(sapply(1:2, function(i) n[i]))
c(n["a"], z = 1)["a"]
setdiff(f, "u")
as.vector(U)
data.frame(x, l)
data.frame(x, l)$l
x[l[c(2, 2)]]
which(n > 1)["b"]
switch(k[2], p = 1, q = 2)
do.call(sum, U)
formatC(g)
nchar(sn)
formatC(123456)
table(list(k, s))
formatC(x, format = "fg")
rbind(x, k, deparse.level = 0)
c(n, use.names = FALSE)
split(d, ~ f)
length(x ~ k)
model <- x ~ k; v <- as.character(model)
model <- x ~ k; v <- as.character(model[[2]])
identical(poisson(), poisson())
rownames(rbind(d[2:3, ], d[2:3, ]))
unique(U)
)---"

described <- function(v) {
  if (is.null(v)) return(NULL)
  kind <- if (is.data.frame(v)) "frame" else if (is.factor(v)) "factor" else mode(v)
  cells <- if (is.list(v)) lapply(unname(as.list(v)), described) else as.vector(v)
  names <- if (length(dim(v)) > 1) unname(dimnames(v)) else list(names(v))
  shape <- if (length(dim(v)) > 1) dim(v)
  Filter(Negate(is.null), list(
    kind = kind, cells = cells, shape = shape, levels = levels(v),
    names = if (length(unlist(names))) names
  ))
}

values <- function(block) {
  snippets <- grep("^[^#]", strsplit(block, "\n")[[1]], value = TRUE)
  sapply(snippets, simplify = FALSE, function(snippet) {
    scope <- new.env()
    value <- tryCatch(
      suppressWarnings(eval(parse(text = c(setup, snippet)), scope)),
      error = function(problem) stop(snippet, ": ", conditionMessage(problem))
    )
    described(if (grepl("v <- ", snippet)) scope$v else value)
  })
}

setwd(tempdir())
list(setup = setup, ported = values(ported), refused = values(refused))
