"""The fast sums against the textbook formulas."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nprpy import (
    confidence_band,
    fitted,
    hatvalues,
    kernel_regression,
    local_average,
    local_polynomial,
    predict,
    regressogram,
    smoother_matrix,
)
from nprpy.testing import assert_matches

pytestmark = pytest.mark.filterwarnings("ignore:the fit is")

KERNELS = {
    "boxcar": lambda u: 1.0 * (u < 1),
    "gaussian": lambda u: np.exp(-(u**2 - (u**2).min()) / 2),
    "epanechnikov": lambda u: np.maximum(1 - u**2, 0),
    "tricube": lambda u: np.maximum(1 - u**3, 0) ** 3,
}
DESIGNS = {
    "uniform": lambda rng, n: rng.random(n),
    "tied": lambda rng, n: rng.integers(40, size=n) / 40,
    "clustered": lambda rng, n: rng.integers(25, size=n) / 25 + 1e-4 * rng.random(n),
    "skewed": lambda rng, n: rng.random(n) ** 2,
}
seeds = st.integers(0, 2**31)


def naive_rows(x, at, h, deg, kernel, deriv=0):
    rows = []
    for point in at:
        u = (x - point) / h
        root = np.sqrt(KERNELS[kernel](np.abs(u)))
        unit = min(1, np.abs(u).max())
        basis = root[:, None] * (u[:, None] / unit) ** np.arange(deg + 1)
        rows.append(
            np.linalg.pinv(basis)[deriv] * root * math.factorial(deriv) / (h * unit) ** deriv
        )
    return np.array(rows)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("design", DESIGNS)
@given(seeds, st.sampled_from([200, 3000]), st.integers(0, 4), st.sampled_from([0.23, 0.6, 40]))
def test_fit_leverage_and_variance(kernel, design, seed, n, deg, h):
    rng = np.random.default_rng(seed)
    x = DESIGNS[design](rng, n)
    y, noise = np.sin(6 * x) + rng.normal(size=n), rng.lognormal(size=n)
    h = h / 6 if kernel == "gaussian" else h
    fit = local_polynomial(x, y, h, deg, kernel)
    some = np.array([x.argmin(), x.argmax(), 0, 1, 2])
    rows = naive_rows(x, x[some], h, deg, kernel)
    assert_matches(fitted(fit)[some], rows @ y)
    assert_matches(hatvalues(fit)[some], rows[range(5), some])
    assert_matches(smoother_matrix(fit, x[some]), rows)
    band = confidence_band(fit, simultaneous=False, variance=noise, correct=False)
    assert_matches(band.se[some] ** 2, rows**2 @ noise)
    at, deriv = rng.random(4), int(rng.integers(deg + 1))
    assert_matches(predict(fit, at, deriv=deriv), naive_rows(x, at, h, deg, kernel, deriv) @ y)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("h", [2e-4, 0.02, 3])
def test_many_points_on_several_threads(kernel, h):
    rng = np.random.default_rng(1)
    x = rng.random(60_000)
    y = np.sin(6 * x) + rng.normal(size=len(x))
    some = np.array([x.argmin(), x.argmax(), 0, 1])
    fit = local_polynomial(x, y, h, 2, kernel)
    assert_matches(fitted(fit)[some], naive_rows(x, x[some], h, 2, kernel) @ y)


def exact_fit(x, y, point, h, deg):
    """The Gaussian local polynomial in rational arithmetic, however graded its weights."""
    weights = [Fraction(w) for w in KERNELS["gaussian"]((x - point) / h)]
    u = [Fraction(value) - Fraction(point) for value in x]
    terms = list(zip(weights, u, map(Fraction, y), strict=True))
    system = [
        [sum(w * d ** (j + k) for w, d, _ in terms) for k in range(deg + 1)]
        + [sum(w * d**j * v for w, d, v in terms)]
        for j in range(deg + 1)
    ]
    for k in range(deg, 0, -1):
        for j in range(k):
            ratio = system[j][k] / system[k][k]
            system[j] = [a - ratio * b for a, b in zip(system[j], system[k], strict=True)]
    return float(system[0][-1] / system[0][0])


@pytest.mark.parametrize("deg", [0, 1, 2, 3])
def test_gaussian_weights_of_very_different_sizes(deg):
    x = np.array([0, 0.3, 0.5, 1.1, 1.2, 9, 14, 15, 24])
    y = np.cos(x)
    at = [*x, -9, 3, 5.1, 11, 20, 27]
    expected = [exact_fit(x, y, point, 1.0, deg) for point in at]
    np.testing.assert_allclose(predict(local_polynomial(x, y, 1, deg), at), expected, rtol=1e-9)


@pytest.mark.parametrize("deg", [1, 2])
def test_a_tight_cluster_beside_outliers(deg):
    rng = np.random.default_rng(2)
    x = np.append(1e-4 * rng.normal(size=20_000), [-0.4, 0.3, 0.9])
    y = rng.normal(size=len(x))
    some = [0, 1, -3, -2, -1]
    rows = naive_rows(x, x[some], 1.0, deg, "gaussian")
    assert_matches(fitted(local_polynomial(x, y, 1, deg))[some], rows @ y)


@pytest.mark.parametrize("kernel", KERNELS)
@given(seeds, st.integers(2, 3), st.integers(0, 2), st.booleans())
def test_several_predictors(kernel, seed, d, deg, with_matrix):
    rng = np.random.default_rng(seed)
    x, y = rng.random((150, d)), rng.normal(size=150)
    x[:10] = x[10:20]
    h = 0.2 if kernel == "gaussian" else 0.7
    H = h * h * (np.eye(d) + 0.5 * with_matrix)
    fit = local_polynomial(x, y, deg=deg, kernel=kernel, **({"H": H} if with_matrix else {"h": h}))
    centred = x - x[0]
    root = np.sqrt(KERNELS[kernel](np.sqrt((centred @ np.linalg.inv(H) * centred).sum(axis=1))))
    squares = [centred[:, j] * centred[:, k] for j in range(d) for k in range(j, d)]
    basis = np.column_stack([np.ones(150), *centred.T, *squares])[:, : math.comb(d + deg, d)]
    rows = np.linalg.pinv(root[:, None] * basis) * root
    assert_matches(smoother_matrix(fit)[0], rows[0])
    assert_matches([fitted(fit)[0], hatvalues(fit)[0]], [rows[0] @ y, rows[0, 0]])
    if deg:
        assert_matches(predict(fit, x[0], deriv=np.eye(d)[1]), rows[2] @ y)
    if deg == 2:
        assert_matches(predict(fit, x[0], deriv=2 * np.eye(d)[0]), 2 * rows[d + 1] @ y)


@given(seeds, st.sampled_from([0.1, 0.2, 0.35, 2]))
def test_windows_are_closed_and_the_boxcar_is_open(seed, h):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(20, size=80) / 20, rng.normal(size=80)
    distance = np.abs(x - x[:, None])
    for fit, inside in (
        (local_average(x, y, h), distance <= h / 2),
        (kernel_regression(x, y, h, "boxcar"), distance < h),
    ):
        rows = inside / inside.sum(axis=1, keepdims=True)
        assert_matches(fitted(fit), rows @ y)
        assert_matches(smoother_matrix(fit), rows)
        assert fit._smoother().distinct_rows(x[:, None]) == len(np.unique(rows, axis=0))


@given(seeds, st.sampled_from([1, 2, 3, 5, 50]), st.sampled_from([0, -1, 7]))
def test_bins(seed, width, origin):
    rng = np.random.default_rng(seed)
    whole, y = rng.integers(21, size=80), rng.normal(size=80)
    bins = (whole - origin) // width
    bins[(whole == whole.max()) & ((whole - origin) % width == 0)] -= 1
    rows = (bins == bins[:, None]) / (bins == bins[:, None]).sum(axis=1)
    fit = regressogram(whole / 10, y, width / 10, origin / 10)
    assert_matches(fitted(fit), rows @ y)
    assert_matches(predict(fit, whole / 10), rows @ y)
    assert_matches(smoother_matrix(fit), rows)
    assert_matches(confidence_band(fit, variance=1, correct=False).se ** 2, rows.diagonal())


@pytest.mark.parametrize(
    "method", [regressogram, local_average, kernel_regression, local_polynomial]
)
@pytest.mark.parametrize(("shift", "scale"), [(2.0**30, 1), (0, 2.0**-500), (0, 2.0**500)])
def test_shift_scale_and_order_do_not_matter(method, shift, scale):
    rng = np.random.default_rng(3)
    x = rng.integers(2**20, size=1500) / 2**20
    y = np.round((np.sin(6 * x) + rng.normal(size=1500)) * 2**20) / 2**20
    order = rng.permutation(1500)
    plain, moved = method(x, y), method(x[order] * scale + shift, y[order] * scale + shift)
    assert moved.h / scale == pytest.approx(plain.h, rel=1e-6)
    # Near 2**30 a double resolves only 2e-7.
    assert_matches((fitted(moved) - shift) / scale, fitted(plain)[order], tol=1e-6)
    bands = [confidence_band(fit) for fit in (plain, moved)]
    assert_matches(bands[1].se / scale, bands[0].se[order], tol=1e-6)
    assert bands[1].crit == pytest.approx(bands[0].crit, rel=1e-5)
