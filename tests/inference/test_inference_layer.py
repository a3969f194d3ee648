"""Every inference function on every linear smoother, against its matrix found by refitting."""

import functools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import nprpy as r
from nprpy.testing import assert_matches

N = 40
_rng = np.random.default_rng(1)
X = _rng.permutation(np.append(np.linspace(0, 1, N - 4) ** 1.3, [0.5, 0.5, 0, 0.8]))
Z, W = _rng.random(N), _rng.uniform(0.5, 2, N)
Y = np.sin(5 * X) + _rng.normal(0, 0.2 + 0.3 * X)
SOME_ZERO = np.where(np.arange(N) % 13 == 5, 0, W)
NEW = pd.DataFrame({"x": [0.7, 0.05, 0.33], "z": [0.4, 0.5, 0.6]})
DESIGN = pd.DataFrame({"x": X, "z": Z})


def by_formula(function, formula, **options):
    return lambda y, w: function(formula, data={"x": X, "z": Z, "y": y}, **options, **w)


UNWEIGHTED = {
    "regressogram": by_formula(r.regressogram, "y ~ x", h=0.2),
    "local_average": by_formula(r.local_average, "y ~ x", h=0.2),
    "kernel_regression": by_formula(r.kernel_regression, "y ~ x", h=0.15, kernel="epanechnikov"),
    "local_polynomial": by_formula(r.local_polynomial, "y ~ x", h=0.1, deg=2),
    "local_polynomial 2d": by_formula(r.local_polynomial, "y ~ x + z", h=0.3),
}
WEIGHTED = {
    "spline": lambda y, w: r.smooth_spline(X, y, w.get("weights"), lambda_=1e-3),
    "loess": by_formula(r.loess, "y ~ x", span=0.6),
    "loess direct": by_formula(r.loess, "y ~ x", degree=1, surface="direct"),
    "loess 2d": by_formula(r.loess, "y ~ x + z", degree=1),
    "locfit": by_formula(r.locfit, "y ~ lp(x, nn=0.5)"),
    "locfit linear": by_formula(r.locfit, "y ~ lp(x, h=0.3, deg=1)", kern="gauss"),
    "locfit 2d": by_formula(r.locfit, "y ~ lp(x, z, deg=1)"),
    "lm": by_formula(r.lm, "y ~ poly(x, 3)"),
    "lm 2d": by_formula(r.lm, "y ~ x * z"),
}
WEIGHTS = {"none": None, "positive": W, "some zero": SOME_ZERO}
CASES = [(name, "none") for name in UNWEIGHTED] + [(n, w) for n in WEIGHTED for w in WEIGHTS]


def predictions(fit, new):
    return r.predict(fit, new["x"]).y if hasattr(fit, "spar") else r.predict(fit, new)


@functools.cache
def worked_out(name, weights):
    """The fit, its weights, L, and its rows at NEW."""
    w = WEIGHTS[weights]
    make = functools.partial((UNWEIGHTED | WEIGHTED)[name], w={} if w is None else {"weights": w})
    units = [make(unit) for unit in np.eye(N)]
    L, rows = (np.array([predictions(fit, at) for fit in units]).T for at in (DESIGN, NEW))
    return make(Y), np.ones(N) if w is None else w, L, rows


def new_for(name):
    return NEW["x"] if name == "spline" else NEW


def inverse(w):
    return np.divide(1, w, np.zeros(N), where=w > 0)


@pytest.mark.parametrize(("name", "weights"), CASES)
def test_matrix_and_scores(name, weights):
    fit, w, L, rows = worked_out(name, weights)
    n, e, nu, nutilde = np.count_nonzero(w), Y - L @ Y, L.trace(), w @ L**2 @ inverse(w)
    assert_matches(r.smoother_matrix(fit), L)
    assert_matches(r.smoother_matrix(fit, new_for(name)), rows)
    assert_matches(r.effective_df(fit), [nu, nutilde])
    assert_matches(r.cv_score(fit), np.average((e / (1 - L.diagonal())) ** 2, weights=w))
    assert_matches(r.gcv_score(fit), np.average(e**2, weights=w) / (1 - nu / n) ** 2)
    assert_matches(r.residual_variance(fit), w @ e**2 / (n - 2 * nu + nutilde))
    hat = r.hatvalues(fit)  # as in R, those of an lm leave out zero weights
    assert_matches(hat, L.diagonal()[w > 0] if len(hat) < N else L.diagonal())


@pytest.mark.parametrize(("name", "weights"), CASES)
def test_variance_function_and_risk(name, weights):
    fit, w, L, rows = worked_out(name, weights)
    x, new = fit._smoother().x, fit._smoother().points(new_for(name))
    squares = ((Y - L @ Y) ** 2 / ((np.eye(N) - L) ** 2 @ inverse(w)))[w > 0]
    q = r.local_polynomial(x[w > 0], np.log(squares + squares.mean() / len(squares)), 0.5)
    factor = np.mean(squares * np.exp(-r.fitted(q)))
    variance = pickle.loads(pickle.dumps(r.variance_function(fit, 0.5)))
    assert_matches(r.predict(variance), factor * np.exp(r.predict(q, x)))
    assert_matches(r.predict(variance, new_for(name)), factor * np.exp(r.predict(q, new)))
    band = r.confidence_band(fit, new_for(name), 0.9, False, variance, correct=False)
    se = np.sqrt(rows**2 @ (r.predict(variance) * inverse(w)))
    assert_matches(band.lower, rows @ Y - stats.norm.isf(0.05) * se)

    f = np.cos(4 * X)
    risk = r.smoother_risk(fit, f, 0.3)
    parts = np.mean((L @ f - f)[w > 0] ** 2), 0.09 * np.mean((L**2 @ inverse(w))[w > 0])
    assert_matches([risk.bias2, risk.variance, risk.mse], [*parts, sum(parts)])


@pytest.mark.parametrize(("name", "weights"), CASES)
@pytest.mark.parametrize("known", [False, True])
def test_simultaneous_band(name, weights, known):
    fit, w, L, rows = worked_out(name, weights)
    variance = 0.1 + X if known else None
    noise = variance if known else inverse(w) * r.residual_variance(fit)
    band = r.confidence_band(fit, new_for(name), variance=variance, correct=False)
    m = 1e12 if known else w @ (np.eye(N) - L) ** 2 @ inverse(w)
    if name.endswith("2d") or name in ("regressogram", "local_average"):
        assert band.method == "sidak"
        crit = stats.t.isf((1 - 0.95 ** (1 / 3)) / 2, m)
    else:
        grid = np.linspace(0, 1, 6000)
        path = r.smoother_matrix(fit, grid if name == "spline" else {"x": grid}) * np.sqrt(noise)
        path /= np.linalg.norm(path, axis=1, keepdims=True)
        length = np.linalg.norm(np.diff(path, axis=0), axis=1).sum()

        def excess(c):
            tube = length / np.pi * np.exp(-m / 2 * np.log1p(c * c / m))
            return 2 * stats.t.sf(c, m) + tube - 0.05

        crit = optimize.brentq(excess, 1, 9)
    assert band.crit == pytest.approx(crit, rel=1e-4)  # both lengths are sums of chords
    assert_matches(band.upper, rows @ Y + band.crit * np.sqrt(rows**2 @ noise))
    assert_matches(r.confidence_band(fit, correct=False).fit, L @ Y)


def test_against_r(r_output):
    expected = r_output("inference/fits")
    d, new = expected.pop("data"), {"x": [0.2, 0.5, 0.8]}
    line = r.lm("y ~ x + I(x^2)", d, weights="w")
    spline, local = r.smooth_spline(d["x"], d["y"], d["w"], spar=0.8), r.loess("y ~ x", d)
    actual = {
        "lm": {
            "hat": r.hatvalues(line),
            "variance": r.residual_variance(line),
            "upper": r.confidence_band(line, new, 0.9, simultaneous=False, correct=False).upper,
        },
        "spline": {
            "cv": r.cv_score(spline),
            "gcv": r.gcv_score(spline),
            "nu": r.effective_df(spline)["nu"],
        },
        "loess": {
            "nu": r.effective_df(local)["nu"],
            "variance": r.residual_variance(local),
            "se": r.confidence_band(local, new, correct=False).se,
        },
    }
    assert_matches(actual, expected)
