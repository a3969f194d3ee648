import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

from nprpy import (
    backfit,
    fitted,
    lm,
    local_polynomial,
    loess,
    lowess,
    plot,
    predict,
    residuals,
    smooth_spline,
    smoother_matrix,
)

rng = np.random.default_rng(0)
X = rng.random((80, 2))
Y = np.sin(6 * X[:, 0]) + X[:, 1] ** 2 + 0.2 * rng.standard_normal(80)
D = {"a": X[:, 0], "b": X[:, 1], "y": Y}

SMOOTHERS = {
    "kernel": lambda x, y: local_polynomial(x, y, 0.1),
    "spline": lambda x, y: smooth_spline(x, y, df=5),
    "loess": lambda u, v: loess("v ~ u"),
    "line": lambda x, y: lm("y ~ x"),
    "curve": lambda x, y: lowess(x, y, iter=0),
}


def test_it_solves_the_estimating_equations():
    fit = backfit(X, Y, [SMOOTHERS["kernel"], SMOOTHERS["spline"]])
    first, second = ((np.eye(80) - 1 / 80) @ np.asarray(smoother_matrix(f)) for f in fit.fits)
    system = np.block([[np.eye(80), first], [second, np.eye(80)]])
    centred = Y - Y.mean()
    expected = np.linalg.solve(system, np.append(first @ centred, second @ centred))
    assert_allclose(fit.components.T.ravel(), expected, atol=1e-7)  # it stops at 1e-8
    assert fit.alpha == Y.mean()


def test_lines_give_multiple_regression():
    assert_allclose(
        fitted(backfit("y ~ a + b", D, SMOOTHERS["line"])), fitted(lm("y ~ a + b", D)), atol=1e-7
    )


@pytest.mark.parametrize("name", SMOOTHERS)
def test_any_smoother_predicts(name):
    fit = pickle.loads(pickle.dumps(backfit("y ~ a + b", data=D, smoother=SMOOTHERS[name])))
    assert_allclose(predict(fit, D), fitted(fit), atol=1e-9)
    assert_allclose(predict(fit, X, type="terms"), fit.components, atol=1e-9)
    assert_allclose(fitted(fit) + residuals(fit), Y)
    assert np.isnan(predict(fit, [[np.nan, 0.5]])).all()


def test_it_warns_at_maxit():
    with pytest.warns(UserWarning, match="'maxit' = 2"):
        fit = backfit(X, Y, SMOOTHERS["kernel"], maxit=2)
    assert "not converged" in str(fit)


@pytest.mark.parametrize("level", [0.0, 0.1, 1e9])
def test_a_constant_response_converges(level):
    assert backfit(X, np.full(80, level), SMOOTHERS["kernel"]).converged


@pytest.mark.parametrize(
    ("smoother", "error", "message"),
    [
        (None, TypeError, "must be a function"),
        ([SMOOTHERS["line"]], ValueError, "1 functions for 2"),
        (lambda x, y: y, TypeError, "must return a fit"),
        (lambda x, y: lm("y[1:] ~ x[1:]"), ValueError, "every observation"),
    ],
)
def test_bad_smoothers(smoother, error, message):
    with pytest.raises(error, match=message):
        backfit(X, Y, smoother)


def test_each_component_is_drawn():
    fit = backfit("y ~ a + b", D, SMOOTHERS["spline"])
    _, axes = plt.subplots(1, 2)
    plot(fit, ax=axes)
    x, y = axes[1].lines[-1].get_xydata().T
    assert_allclose(y, predict(fit, {"a": x, "b": x}, type="terms")[:, 1])
    assert axes[1].get_ylabel() == "partial for b"
