set.seed(1)
n <- 14
d <- data.frame(
  y = round(rnorm(n), 2), a = round(runif(n) + 1, 2), b = round(rnorm(n), 2), my.x = 1:n,
  g = rep(c("u", "V", "w"), length.out = n), h = rep(c("no", "no", "yes", "yes"), length.out = n)
)
d$b[3] <- NA
formulas <- c(
  "y ~ a", "y ~ .", "y ~ . - b", "log(a) ~ . - g - h", "y ~ a*g", "y ~ g:a", "y ~ g:h", "y ~ g*h - 1",
  "y ~ 0 + a + g + h", "y ~ (a + b + my.x)^2", "y ~ (a + b + h)^3 - a:b", "y ~ b:a + a", "y ~ g/a",
  "y ~ a + h %in% g", "y ~ I(a^2) + log(my.x,2)", "y ~ I(b>0)", "y ~ I(b > 0 & a < 1.5) - 1",
  "y ~ factor(my.x %% 3)", "y ~ factor(g, ordered=TRUE)", "y ~ I(g=='u') + I(-a^2/.5)", "y ~ 1",
  "y ~ a + offset(b)", "y ~ (a + b):(h + my.x)", "y ~ a + (b - 1)",
  "y ~ I(g %in% c('u', 'w')) + I(!(a > 1.5))", "y ~ (. - g - h)^2", "~ a + h", "y ~ a:g + h - 1"
)
designs <- lapply(formulas, function(text) {
  x <- model.matrix(as.formula(text), d)
  list(x = x, names = colnames(x), assign = attr(x, "assign"), text = deparse(as.formula(text)))
})
list(data = d, designs = setNames(designs, formulas))
