"""Writes format_1.pickle.gz, when it is run with the release that had format 1."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pandas as pd

import nprpy as r

FILE = Path(__file__).with_suffix(".pickle.gz")
STEPS = np.arange(40.0)
DATA = {
    "x": 0.05 + STEPS * 7 % 40 / 10,
    "k": STEPS,
    "g": list("abca") * 10,
    "a b": np.cos(STEPS),
    "in": np.sin(STEPS * 3),
    "y": np.sin(STEPS),
}
FORMULAS = [
    "y ~ .",
    "y ~ I(10*k %/% 10) + I(x/(1 + 2*k %% 5)) + I(2*k %in% c(4, 10, 11))",
    "y ~ round(x, 1) + round(digits=1, x=x/3*3 + 0.1) + signif(x, digits=1)",
    "y ~ I(log(exp(scale(x)) + 1) * sqrt(abs(scale(`a b`)))) + bs(np.sqrt(k), df=4)",
    "y ~ I(not x > 2 and g != 'a' or k < 3) + I(~(k<-1) & in > 0) + factor(g) + cut(x, 3)",
    "y ~ poly(x, 2):g + I(x**2 // 1) + scale(k)[:, 0] + I(scale(x).T[0]^3) + `a b`",
    "y ~ I(x - mean(x))",
    "y ~ k + poly(x / np.mean(x), 2)",
    "y ~ x + as.numeric(factor(g))",
    "y ~ np.cumsum(x)",
    "y ~ bs(x, knots=median(k) / 10) + as.integer(factor(g, levels=c('c', 'a', 'b')))",
    "y ~ I(g > 'B'):x + I('b' < factor(g, levels=c('c', 'a', 'b'), ordered=TRUE))",
    "y ~ factor(g, levels=unique(g))",
]

if __name__ == "__main__":
    fits = [r.lm(formula, DATA) for formula in FORMULAS]
    fits += [r.gam("y ~ s(x) + lo(k)", data=DATA), r.locfit("y ~ lp(log(x), nn=0.5)", data=DATA)]
    stored = [(fit, np.asarray(r.predict(fit, pd.DataFrame(DATA)))) for fit in fits]
    FILE.write_bytes(gzip.compress(pickle.dumps(stored), mtime=0))
