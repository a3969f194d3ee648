import math
import warnings

import numpy as np
import pytest

from nprpy import (
    data,
    fitted,
    names,
    predict,
    residuals,
    rnorm,
    runif,
    set_seed,
    smooth_spline,
)
from nprpy._spline.penalised import default_knot_count
from nprpy.testing import assert_matches

OPTIONS = {
    "gcv": {},
    "cv": {"cv": True},
    "df": {"df": 7},
    "spar": {"spar": 0.6},
    "lambda": {"lambda_": 1e-5, "cv": True},
    "both": {"spar": 0.4, "df": 5},
    "nknots": {"nknots": 9},
    "rule": {"nknots": lambda m: m // 50 + 6, "df": 4},
    "listed": {"all_knots": [-0.1, 0.05, 0.2, 0.5, 1.2], "lambda_": 1e-4},
    "inflated": {"penalty": 1.4, "df_offset": 1},
    "tol": {"tol": 0.03, "spar": 0.5},
    "control": {"control_spar": {"low": 0.1, "high": 0.4, "tol": 0.01}},
}


@pytest.fixture(scope="module")
def sets():
    set_seed(1)
    x, wide = runif(217), np.exp(rnorm(5000))
    return {
        "uniform": (x, np.sin(6 * x) + rnorm(217, sd=0.3), None),
        "tied": (np.round(40 * x), np.cos(5 * x) + rnorm(217, sd=0.2), None),
        "weighted": (x[:160], np.sin(9 * x[:160]) + rnorm(160, sd=0.3), [1, 4, 0, 0.5] * 40),
        "skewed": (wide, np.sin(wide) + rnorm(5000, sd=0.5), None),
    }


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("name", ["uniform", "tied", "weighted", "skewed"])
def test_data_crossed_with_options(r_output, sets, name, option):
    x, y, w = sets[name]
    with warnings.catch_warnings(action="ignore"):
        fit = smooth_spline(x, y, w, **OPTIONS[option])
    new = [x.min() - 1, *np.quantile(x, [0.2, 0.7]), x.max() + 1]
    thin = np.linspace(0, len(fit.x) - 1, 4).round().astype(int)
    found = {key: fit[key] for key in ("spar", "lambda", "df", "crit", "cv.crit", "pen.crit")}
    found |= {"iterations": fit.iparms["iter"], "y": fit.y[thin], "lev": fit.lev[thin]}
    found["slope"] = predict(fit, new, deriv=1).y
    expected, tol = dict(r_output("splines/smooth")["grid"][name][option]), 1e-8
    if not fit.iparms["ispar"]:
        # The last parabola divides by differences of nearly equal scores. Against 60-digit
        # arithmetic R's spar is off by up to 2e-6, and λ magnifies that 17 times.
        assert_matches(found["lambda"], lambda_ := expected.pop("lambda"), 1e-4)
        # The leverages and the curve follow λ closely, so they are compared at R's own.
        with warnings.catch_warnings(action="ignore"):
            at_lambda = smooth_spline(x, y, w, lambda_=lambda_, **OPTIONS[option])
            at_ours = smooth_spline(x, y, w, lambda_=fit.lambda_, **OPTIONS[option])
        assert_matches(at_lambda.y[thin], expected.pop("y"), 1e-7)
        assert_matches(fit.y, at_ours.y, 1e-7)
        assert_matches(at_lambda.lev[thin], expected.pop("lev"), 1e-7)
        tol = 1e-5
    assert_matches(found, expected, tol)


def test_fields_and_methods(r_output):
    r, cars = r_output("splines/smooth"), data("cars")
    fit = smooth_spline(cars.speed, cars.dist, cars.speed, nknots=5, spar=0.3, keep_stuff=True)
    assert_matches(fit, r["fields"])
    assert_matches(fit.fit, r["curve"])
    assert_matches(names(fit), r["names"])
    assert_matches(predict(fit.fit), r["default_points"])
    for deriv in range(4):
        found = predict(fit, [30, 4, 10, 12.5, 25, -1], deriv).y
        assert_matches(found, np.asarray(r["derivatives"])[:, deriv])
    assert not predict(fit, deriv=4).y.any()
    assert_matches(fitted(fit), r["fitted"])
    assert_matches(residuals(fit, "pearson"), r["pearson"])


def test_printed_text(r_output):
    x, y = data("cars").to_numpy().T
    with pytest.warns(UserWarning, match="non-unique 'x'"):
        press = smooth_spline(x, y, lambda_=0.01, cv=True)
    fits = {
        "searched": smooth_spline(x, y),
        "unscored": smooth_spline(x, y, spar=0.5, cv=math.nan),
        "press": press,
    }
    assert_matches({key: str(fit) for key, fit in fits.items()}, r_output("splines/smooth")["text"])


def test_default_number_of_knots(r_output):
    counts = [default_knot_count(points) for points in range(4, 5001)]
    assert counts[0] == 4
    assert_matches(4 + np.flatnonzero(np.diff(counts)), r_output("splines/smooth")["knot_steps"])
