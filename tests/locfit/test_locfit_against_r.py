"""Grids of calls against R's stored answers. The fixtures name each case by its call."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nprpy as r
from nprpy.testing import assert_matches, load

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FIXTURES = Path(__file__).parents[2] / "compat_fixtures/locfit"
REGRESSION, LIKELIHOOD, TOOLS = (
    load(FIXTURES / f"{name}.R") for name in ("regression", "likelihood", "tools")
)
# R's eigenvectors lose up to half their digits when there are three coefficients or more.
SOLVER = 4e-6


def run(call, variables):
    """Evaluate a call that is written for R."""
    call = re.sub(
        r"\w+ ~ (?:[^,()]|\((?:[^()]|\([^()]*\))*\))+", lambda formula: repr(formula[0]), call
    )
    call = re.sub(r"(?<=[a-z])\.(?=[a-z])", "_", call).replace("$", ".")
    call = re.sub(r'c\(("[^)]*)\)', r"[\1]", call)
    return eval(call, {**vars(r), "__name__": "port", "TRUE": True, **variables})


def describe(call, variables, new):
    fit = run(f"locfit({call})", variables)

    def at(what):
        return r.predict(fit, what=what)[:5] if "dat(" in call else r.predict(fit, new, what=what)

    found = {what: at(what) for what in ("coef", "nlx", "like")}
    return fit, found | {"lk": fit.dp[4], "df": fit.dp[5:7], "rv": r.rv(fit), "nv": fit.nvc["nv"]}


@pytest.mark.parametrize("call", list(REGRESSION))
def test_gaussian_fits_match_r(call):
    r.set_seed(7)
    n = 120
    x, z, u = r.rnorm(n), r.runif(n, 0, 4), r.rexp(n)
    y = np.sin(2 * x) + np.cos(z) + u / 2 + r.rnorm(n, sd=0.3)
    w, b = np.floor(r.runif(n, 0, 6)) / 2, r.runif(n)
    variables = {"x": x, "z": z, "u": u, "y": y, "w": w, "b": b, "k": np.round(3 * x)}
    new = {"x": [-3, -1.1, 0.05, 0.8, 2.9], "z": [1, 3.7, 2.2, 0.4, 4.5]}
    new |= {"u": [0.2, 1, 0.6, 2, 0.1], "k": [-9, -2, 0, 1.5, 4]}
    assert_matches(describe(call, variables, pd.DataFrame(new))[1], REGRESSION[call], SOLVER)


@pytest.mark.parametrize("call", list(LIKELIHOOD))
def test_likelihood_fits_match_r(call):
    r.set_seed(8)
    n = 200
    x, z, w, b = r.runif(n), r.rnorm(n), r.sample(5, n, replace=True), r.rnorm(n, sd=0.2)
    m = np.exp(1 + np.sin(5 * x) / 2)
    variables = {"x": x, "z": z, "w": w, "b": b}
    variables |= {"hit": r.rbinom(n, 1, m / 6), "hits": r.rbinom(n, w, m / 6)}
    variables |= {"count": r.rpois(n, m), "counts": r.rpois(n, w * m)}
    variables |= {"life": r.rexp(n) * m, "wait": np.floor(r.rexp(n) * m * w)}
    variables |= {"level": m + r.rnorm(n, sd=0.3), "share": m / 6 + r.rnorm(n, sd=0.05)}
    variables |= {"cut": r.runif(n) < 0.25, "step": 1.0 * (x + r.rnorm(n, sd=0.03) > 0.5)}
    new = pd.DataFrame({"x": [0.02, 0.3, 0.55, 0.8, 0.97], "z": [1, -0.7, 0.2, 0, -1.5]})
    fit, found = describe(call, variables, new)
    types = ("deviance", "pearson", "raw", "ldot", "lddot")
    sizes = (
        0 if "deriv" in call else [np.nansum(abs(r.residuals(fit, type=kind))) for kind in types]
    )
    assert_matches(found | {"residuals": sizes}, LIKELIHOOD[call], SOLVER)


@pytest.fixture(scope="module")
def variables():
    r.set_seed(9)
    n = 70
    x, z, u, w = r.runif(n), r.runif(n), r.runif(n), r.runif(n, 0.5, 2)
    y, count = np.sin(6 * x) + z + r.rnorm(n, sd=0.3), r.rpois(n, np.exp(1 + x))
    grid = np.array([[0.3, 0], [0, 0.25], [0.2, 0.3]])
    return {"x": x, "z": z, "u": u, "w": w, "y": y, "count": count, "grid": grid}


@pytest.mark.parametrize("call", list(TOOLS["values"]))
def test_tools_match_r(call, variables):
    assert_matches(np.asarray(run(call, variables)), TOOLS["values"][call], SOLVER)


def test_global_fit_and_weights_match_r(variables):
    fit = run("locfit(y ~ x + z, weights=w)", variables)
    assert_matches(r.lfeval(fit).pc, TOOLS["global"], SOLVER)
    hat = run("hatmatrix(y ~ x + z, deg=1, alpha=0.3)", variables)
    assert_matches(hat[:2], TOOLS["hat"], SOLVER)


def test_three_predictors_have_rs_tube_constants(variables):
    found = run("kappa0(y ~ x + z + u, alpha=c(0, 1), deg=1, ev=lfgrid(10))", variables)
    assert_matches(found.const[:3], TOOLS["solid"]["const"][:3], SOLVER)
    # The last constant is exact here, given the second. R's is another quadrature.
    assert_matches(found, TOOLS["solid"], 1e-3)


def test_printed_text_and_names_match_r(variables):
    call = 'locfit(count ~ lp(x, z, nn=0.8), family="qpoisson", ev=lfgrid(mg=4))'
    fit = run(call, variables)
    others = {
        "raw": "locfit.raw(x, y, deg=1)",
        "band": "scb(y ~ lp(x, h=0.5, deg=1), ev=lfgrid(4))",
        "vertices": "lfeval(locfit(y ~ x))",
        "preplot": 'preplot(locfit(count ~ x, family="poisson", deg=1), c(0.2, 0.6))',
        "curve": "summary(gcvplot(y ~ x, deg=1, alpha=c(0.4, 0.6)))",
    }
    shown = {"fit": fit, "summary": r.summary(fit)}
    shown |= {name: run(call, variables) for name, call in others.items()}
    assert_matches({name: str(value) for name, value in shown.items()}, TOOLS["printed"])
    named = {"fit": fit, "preplot": r.preplot(fit), "summary": r.summary(fit)}
    assert_matches({name: r.names(value) for name, value in named.items()}, TOOLS["names"])
