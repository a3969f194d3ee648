# Limits, ticks, colours, and what the plotting functions return.
pdf(NULL)
set.seed(1)
low = rnorm(60) * 10^runif(60, -3, 4); high = low + 10^runif(60, -2, 4)
frame = function(ends, ...) { plot(ends, ends, ...); list(usr = par("usr"), ticks = axTicks(1)) }
decades = list(c(1, 5), c(1, 9), c(2, 15), c(1, 50), c(1, 500), c(1, 2000), c(1, 2e4), c(1e-10, 1e10))
heights = matrix(c(1, 4, 2, 2, 3, 1), 2); z = outer(1:3, 1:4); y = c(rexp(38), 9, NA)
list(
  low = low, high = high,
  linear = setNames(Map(function(a, b) frame(c(a, b)), low, high), seq_along(low)),
  logarithmic = setNames(lapply(decades, frame, log = "xy"), seq_along(decades)),
  special = list(zero = frame(0), constant = frame(-30), exact = frame(c(1, 8), xaxs = "i"),
                 reversed = frame(1:2, xlim = c(7, 0))["usr"], square = frame(1:2, asp = 2)),
  colours = list(named = col2rgb(c("red3", "green", "Light Blue", "gray", "grey62", "purple", "#1a2B3c")),
                 numbered = col2rgb(1:10), rgb = rgb(0:10 / 10, 0.7, 0.25, 0.5), gray = gray(0:8 / 8),
                 bytes = rgb(10.7, 20, 255, maxColorValue = 255), rainbow = rainbow(7), palette = palette()),
  bars = list(plain = barplot(c(3, 1, 2), width = 1:3), plain_usr = par("usr"),
              grouped = barplot(heights, beside = TRUE), stacked = barplot(heights, horiz = TRUE),
              stacked_usr = par("usr")),
  boxes = list(sprays = boxplot(count ~ spray, InsectSprays)[c("stats", "n", "conf", "out", "group", "names")],
               sprays_usr = par("usr"), counts = InsectSprays$count,
               gappy = boxplot(y, range = 0.5)[c("stats", "n", "out")], y = y),
  persp = list(turned = persp(1:3, 1:4, z, theta = 30, phi = 20, expand = 0.5),
               unscaled = persp(z, scale = FALSE, r = 5, d = 2, zlim = c(0, 20)))
)
