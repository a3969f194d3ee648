"""Each fast path against the textbook formula, and the invariances of each smoother."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

from nprpy import (
    hatvalues,
    ksmooth,
    loess,
    lowess,
    predict,
    runmed,
    smoothEnds,
    smoother_matrix,
    supsmu,
)

seeds = st.integers(0, 2**32 - 1)


def sample(seed, n, d=1):
    rng = np.random.default_rng(seed)
    x = rng.random((n, d))
    return x, np.sin(5 * x).sum(axis=1) + 0.3 * rng.standard_normal(n), rng.uniform(0.3, 2, n)


def tricube(u):
    return np.maximum(1 - np.abs(u) ** 3, 0) ** 3


def local_value(x, y, w, z, q, degree):
    u = x - z
    distance = np.linalg.norm(u, axis=1)
    root = np.sqrt(w * tricube(distance / np.sort(distance)[q - 1]))
    columns = [np.ones(len(x)), *(u.T if degree else [])]
    if degree == 2:
        columns += [u[:, a] * u[:, b] for a, b in zip(*np.triu_indices(x.shape[1]), strict=True)]
    return np.linalg.lstsq((np.array(columns) * root).T, y * root)[0][0]


@given(seeds, st.integers(1, 3), st.integers(0, 2), st.sampled_from([60, 700]))
def test_direct_loess_is_weighted_least_squares(seed, d, degree, n):
    x, y, w = sample(seed, n, d)
    fit = loess("y ~ x", weights=w, span=0.5, degree=degree, normalize=False, surface="direct")
    points = np.array([x[0], np.full(d, 0.5), np.full(d, 1.5)])
    expected = [local_value(x, y, w, z, n // 2, degree) for z in points]
    assert_allclose(predict(fit, points), expected, rtol=1e-8, atol=1e-9)


def test_an_ill_conditioned_window_keeps_its_digits():
    x, y, w = sample(1, 600)
    fit = loess("y ~ x", weights=w, span=0.5, surface="direct")
    expected = local_value(x, y, w, np.array([30.0]), 300, 2)
    assert_allclose(predict(fit, [30.0]), expected, rtol=1e-8)


@pytest.mark.parametrize("surface", ["interpolate", "direct"])
@pytest.mark.parametrize(
    ("d", "n", "span", "cell"),
    [
        (1, 80, 0.4, 0.2),
        (1, 1200, 0.02, 0.08),
        (2, 150, 0.3, 0.2),
        (2, 600, 0.2, 0.03),
        (3, 90, 0.7, 0.2),
    ],
)
def test_loess_statistics_are_those_of_its_matrix(surface, d, n, span, cell):
    x, y, w = sample(n, n, d)
    fit = loess("y ~ x", weights=w, span=span, cell=cell, surface=surface, statistics="exact")
    matrix = np.asarray(smoother_matrix(fit))
    assert_allclose(matrix @ y, fit.fitted, atol=1e-9)
    assert_allclose(hatvalues(fit), matrix.diagonal(), atol=1e-10)
    squares = (np.eye(n) - matrix) @ (np.eye(n) - matrix).T
    assert_allclose([fit.one_delta, fit.two_delta], [squares.trace(), np.square(squares).sum()])
    errors = predict(fit, x, se=True).se_fit
    assert_allclose(errors, fit.s * np.sqrt(matrix**2 @ (1 / w)), rtol=1e-8)


def test_the_plane_is_continuous_between_leaves():
    x, y, _ = sample(3, 300, 2)
    fit = loess("y ~ x", {"x": x, "y": y}, span=0.2)
    line = np.column_stack([np.linspace(0.1, 0.9, 40001), np.linspace(0.8, 0.15, 40001)])
    assert np.abs(np.diff(predict(fit, line), 2)).max() < 1e-6  # a step along the line is 1e-4


@given(seeds, st.sampled_from([0.01, 0.2, 5.0]), st.sampled_from([30, 1500]), st.booleans())
def test_ksmooth_is_a_weighted_mean(seed, bandwidth, n, tied):
    x, y, _ = sample(seed, n)
    x = x[:, 0].round(2 if tied else 15)
    for kernel, reach in (("box", bandwidth / 2), ("normal", 4 * (0.3706506 * bandwidth))):
        curve = ksmooth(x, y, kernel, bandwidth, range_x=(-0.2, 1.2), n_points=400)
        at = curve.x[:, None]
        weights = (x >= at - reach) & (x <= at + reach)
        if kernel == "normal":
            weights = weights * np.exp(-8 * ((x - at) / reach) ** 2)
        with np.errstate(invalid="ignore"):
            assert_allclose(curve.y, weights @ y / weights.sum(axis=1), atol=1e-11)


@given(seeds, st.floats(0.2, 1))
def test_lowess_is_a_local_line(seed, f):
    x, y, _ = sample(seed, 50)
    expected = [local_value(x, y, 1, z, int(f * 50 + 1e-7), 1) for z in np.sort(x, axis=0)]
    # lowess rounds weights near 0 and 1, which moves them by up to 3e-8.
    assert_allclose(lowess(x, y, f, iter=0, delta=0).y, expected, atol=1e-6)


@given(seeds, st.floats(0.05, 1))
def test_supsmu_of_fixed_span_is_a_running_line(seed, span):
    x, y, w = sample(seed, 61)
    x = np.arange(61) + x[:, 0] / 2
    half = max(int(span * 61 / 2 + 0.5), 2)
    size = min(2 * half + 1, 61)
    expected = []
    for i in range(61):
        rows = slice(start := min(max(i - half, 0), 61 - size), start + size)
        expected.append(np.polyfit(x[rows] - x[i], y[rows], 1, w=np.sqrt(w[rows]))[1])
    assert_allclose(supsmu(x, y, w, span).y, expected, atol=1e-10)


@pytest.mark.parametrize("k", [3, 7, 41, 43, 301])
@given(seeds, st.sampled_from([301, 777, 30_000]), st.sampled_from([0, 1, 9]))
def test_runmed_is_the_median_of_each_window(k, seed, n, digits):
    rng = np.random.default_rng(seed)
    n = min(n, 300_000 // k)
    x = (rng.standard_normal(n) + np.arange(n) * rng.choice([0, 0.02])).round(digits)
    x[rng.integers(n, size=n // 4)] = rng.choice([np.inf, -np.inf, 0.0])
    expected = np.sort(sliding_window_view(x, k), axis=1)[:, k // 2]
    assert_array_equal(runmed(x, k, "keep")[k // 2 : n - k // 2], expected)


@pytest.mark.parametrize("k", [45, 121])
def test_runmed_of_a_long_series_agrees_with_that_of_its_ends(k):
    x = np.random.default_rng(k).standard_normal(150_000).round(3)
    whole = runmed(x, k, "keep")
    for part in (slice(20_000), slice(-20_000, None)):
        assert_array_equal(whole[part][k:-k], runmed(x[part], k, "keep")[k:-k])


@given(seeds, st.sampled_from([5, 9, 31]))
def test_smooth_ends_takes_ever_wider_medians(seed, k):
    y = np.random.default_rng(seed).integers(6, size=40).astype(float)
    expected = [np.median(y[: 2 * i + 1]) for i in range(1, k // 2)]
    assert_array_equal(smoothEnds(y, k)[1 : k // 2], expected)


SMOOTHERS = {
    "loess": lambda x, y, unit: predict(loess("y ~ x"), np.sort(x)),
    "robust": lambda x, y, unit: predict(loess("y ~ x", family="s"), np.sort(x), se=True).se_fit,
    "plane": lambda x, y, unit: np.sort(loess("y ~ x + I(y * 0 + cos(x / unit * 99))").fitted),
    "lowess": lambda x, y, unit: lowess(x, y, delta=0).y,
    "ksmooth": lambda x, y, unit: ksmooth(x, y, "normal", 0.3 * unit).y,
    "supsmu": lambda x, y, unit: supsmu(x, y).y,
}


@pytest.mark.parametrize("name", SMOOTHERS)
@given(seeds, st.sampled_from([2.0**-500, 1.0, 2.0**500]), st.sampled_from([1e-150, 1.0, 1e150]))
def test_scale_and_row_order_do_not_matter(name, seed, unit, y_unit):
    x, y, _ = sample(seed, 70)
    x, order = x[:, 0], np.random.default_rng(seed).permutation(70)
    moved = SMOOTHERS[name](x[order] * unit, y[order] * y_unit, unit)
    assert_allclose(moved / y_unit, SMOOTHERS[name](x, y, 1.0), atol=1e-9)


@pytest.mark.parametrize("name", ["loess", "lowess", "ksmooth", "supsmu"])
def test_a_large_offset_does_not_matter(name):
    x, y, _ = sample(5, 70)
    x = x[:, 0] + 1e9 - 1e9
    # Points between the observations are rounded to 1e-7.
    assert_allclose(SMOOTHERS[name](x + 1e9, y, 1.0), SMOOTHERS[name](x, y, 1.0), atol=1e-5)
