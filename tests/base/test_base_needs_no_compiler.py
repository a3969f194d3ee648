"""Base R and the readers compile nothing, however long their input is."""

import re
import subprocess
import sys

import nprpy as r
from tests.contracts.cases import home_of

SCRIPT = """
import io, sys
from nprpy import *

x = rev(seq(0, 1, length_out=200_000)) ** 2
g = cut(x, 5)
m = cbind(x, seq_along(x))
d = data_frame(x=x, g=g)
text = as_character(x[:5000])
for f in (
    mean, median, quantile, fivenum, sd, var, IQR, mad, summary, scale, signif, pretty, approx,
    sort, order, rank, unique, duplicated, which, which_min, which_max, is_na, complete_cases,
    na_omit, na_exclude, na_fail, na_pass, as_integer, as_vector, as_matrix, as_factor, length, c,
):
    f(x)
for f in (cov, cor, dim, nrow, ncol, colnames, rownames, dimnames, diag, as_data_frame, rbind):
    f(m)
for f in (factor, levels, nlevels, droplevels, table, summary, attributes, names, paste, paste0):
    f(g)
for f in (as_numeric, make_names, factor, sort):
    f(text)
for f in (read_table, read_csv, read_csv2, read_delim):
    f(text=paste("'a b'", text, '"c"', sep=";"))
mean(x, 0.1), weighted_mean(x, x), cor(m, method="spearman"), ifelse(x > 0.5, x, 0), summary(d)
relevel(g, 2), tapply(x, g, median), addmargins(prop_table(table(g, x > 0.5)))
matrix(rep(x, 2), 2), outer(x, numeric(2)), expand_grid(x, seq_len(2)), data("iris")
optimize(abs, [-1, 2]), uniroot(lambda t: t, [-1, 2])
integrate(approxfun(x, x), 0, 1)
saved = b"A 2 263171 131840 254 ".replace(b" ", b"\\n")
readRDS(io.BytesIO(saved)), load(io.BytesIO(b"RDA2\\n" + saved))
print("numba" in sys.modules)
"""


def test_the_script_names_every_function():
    functions = {name for name in r.__all__ if callable(getattr(r, name))}
    base = {name for name in functions if home_of(name).startswith("nprpy._base.")}
    assert {name for name in base if not isinstance(getattr(r, name), type)} <= set(
        re.findall(r"\w+", SCRIPT)
    )
    assert {"quantile", "read_table"} <= base


def test_numba_is_never_imported():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.stdout == "False\n", done.stderr
