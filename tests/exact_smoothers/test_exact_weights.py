import pickle
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nprpy as r

pytestmark = pytest.mark.filterwarnings("ignore:the fit is")
METHODS = [r.regressogram, r.local_average, r.kernel_regression, r.local_polynomial]
RNG = np.random.default_rng(1)
X = RNG.uniform(size=120).round(2)
Y = np.sin(6 * X) + RNG.normal(0, 0.3, 120)
W = RNG.integers(0, 4, 120) * (X > 0.03)
NEW = np.linspace(0.1, 0.9, 9)


@pytest.mark.parametrize("method", METHODS)
def test_whole_weights_repeat_rows(method):
    fit = pickle.loads(pickle.dumps(method(X, Y, 0.2, weights=W * 1e200)))
    twin = method(X.repeat(W), Y.repeat(W), 0.2)
    assert_allclose(r.fitted(fit), r.predict(twin, X), atol=1e-10)


@pytest.mark.parametrize("criterion", ["cv", "gcv"])
@pytest.mark.parametrize("method", METHODS)
def test_zero_weights_leave_rows_out_of_the_choice(method, criterion):
    fit = method(X, Y, weights=7.0 * (W > 0), criterion=criterion)
    assert fit.h == pytest.approx(method(X, Y, subset=W > 0, criterion=criterion).h, rel=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_the_smoother_agrees_with_its_rows(method):
    fit = method("y ~ x", {"x": X, "y": Y, "w": W}, h=[0.2, 0.3], weights="w")
    view, noise = fit._smoother(), 1 + X
    matrix, rows = view.matrix(), view.rows(NEW[:, None])
    assert_allclose(matrix @ Y, r.fitted(fit), atol=1e-10)
    assert_allclose(view.smooth(X), matrix @ X, atol=1e-10)
    assert_allclose(view.leverages()[W > 0], matrix.diagonal()[W > 0], atol=1e-10)
    assert_allclose(view.variances(view.x, noise), matrix**2 @ noise)
    covariance = (rows * noise) @ rows.T
    sd = np.sqrt(covariance.diagonal())
    expected = covariance.diagonal(1) / sd[1:] / sd[:-1]
    assert_allclose(view.correlations(NEW[:, None], noise), expected, atol=1e-8)
    assert fit.scores.values.min() == pytest.approx(r.cv_score(fit))


@pytest.mark.parametrize("heavy", [[5], [5, 40, 77], slice(0, 120, 2)])
@pytest.mark.parametrize("h", [0.02, 0.2])
def test_weights_far_apart_against_exact_arithmetic(heavy, h):
    w, exact, expected = np.ones(120), np.vectorize(Fraction), []
    w[heavy] = 1e12
    for point in NEW:
        k, u, y = exact(w * np.exp(-(((X - point) / h) ** 2) / 2)), exact(X - point), exact(Y)
        s0, s1, s2 = k.sum(), k @ u, k @ (u * u)
        expected.append(float((s2 * (k @ y) - s1 * (k @ (u * y))) / (s0 * s2 - s1 * s1)))
    assert_allclose(r.predict(r.local_polynomial(X, Y, h, weights=w), NEW), expected, atol=1e-8)


def test_error_bars_lower_the_error():
    rng, x, errors = np.random.default_rng(2), np.linspace(0, 1, 200), np.zeros(2)
    for _ in range(20):
        se = rng.choice([0.05, 1.0], 200)
        y = np.sin(6 * x) + rng.normal(0, se)
        fits = r.local_polynomial(x, y, weights=se**-2), r.local_polynomial(x, y)
        errors += [np.mean((r.fitted(fit) - np.sin(6 * x)) ** 2) for fit in fits]
    assert errors[0] < errors[1] / 10


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        (-W, "negative"),
        (0 * W, "zero"),
        (W[1:], "length"),
        (W * np.nan, "'weights'"),
        (W + 1e-200, "orders"),
    ],
)
def test_bad_weights_are_named(weights, cause):
    with pytest.raises(ValueError, match=cause):
        r.local_polynomial(X, Y, weights=weights)
    with pytest.raises(ValueError, match=cause):
        r.kernel_density(X, 0.1, weights=weights)
