# lowess, ksmooth, supsmu and runmed. Each case stores its own arguments, which the test replays.
set.seed(12)
n = 300
x = round(runif(n), 6)
d = data.frame(x=x, tied=floor(25*x)/25, y=sin(8*x) + rnorm(n, sd=0.3) + 4*(runif(n) < 0.05),
               w=runif(n, 0.2, 3))
d = round(d, 6)
d$lumped = pmax(x, 0.8)
thin = function(v) as.vector(v)[unique(round(seq(1, length(v), length=12)))]

case = function(smoother, x, ..., rows=n, weighted=FALSE) {
  out = do.call(smoother, c(list(d[[x]][1:rows], d$y[1:rows], ...), if (weighted) list(wt=d$w[1:rows])))
  list(smoother=smoother, x=x, rows=rows, weighted=weighted, args=list(...), out=lapply(out, thin))
}

cases = list()
for (x in c("x", "tied", "lumped")) {
  cases = c(cases, list(
    case("lowess", x), case("lowess", x, f=0.05, delta=0), case("lowess", x, f=3, iter=1, delta=0.2),
    case("lowess", x, f=0.001, iter=0),
    case("ksmooth", x), case("ksmooth", x, bandwidth=0.003, n.points=37),
    case("ksmooth", x, kernel="normal", bandwidth=0.3),
    case("ksmooth", x, kernel="normal", bandwidth=0.02, range.x=c(-0.1, 1.1)),
    case("supsmu", x), case("supsmu", x, bass=6, weighted=TRUE), case("supsmu", x, span=0.3),
    case("supsmu", x, periodic=TRUE), case("supsmu", x, span=1)))
}
for (rows in c(2, 3, 8, 12))
  cases = c(cases, list(case("lowess", "x", rows=rows), case("supsmu", "x", rows=rows, span=0.5)))
cases = c(cases, list(case("supsmu", "x", rows=12, span=0.9, periodic=TRUE)))
names(cases) = seq_along(cases)

series = round(d$y[1:70], 1)
gappy = replace(series, c(2, 10, 11, 12, 30, 70), NA)
medians = list()
for (k in c(3, 9, 65)) for (endrule in c("median", "keep", "constant")) {
  medians[[paste(k, endrule)]] = list(
    plain=as.vector(runmed(series, k, endrule)), plus=as.vector(runmed(gappy, k, endrule)),
    minus=as.vector(runmed(gappy, k, endrule, na.action="-Big_alternate")))
}
list(data=d, cases=cases, series=series, gappy=gappy, medians=medians,
     ends=smoothEnds(gappy, 25))
