"""The fast density sums against the textbook formulas."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special

from nprpy import cv_score, hist_cv, kernel_density, predict
from nprpy.testing import assert_matches

KERNELS = {
    ("boxcar", 2): lambda u: (np.abs(u) < 1) / 2,
    ("gaussian", 2): lambda u: np.exp(-u * u / 2) / np.sqrt(2 * np.pi),
    ("gaussian", 4): lambda u: (3 - u * u) / 2 * np.exp(-u * u / 2) / np.sqrt(2 * np.pi),
    ("epanechnikov", 2): lambda u: 0.75 * np.maximum(1 - u * u, 0),
    ("tricube", 2): lambda u: 70 / 81 * np.maximum(1 - np.abs(u) ** 3, 0) ** 3,
}
SUPPORTS = [(None, None), (0, None), (None, 1), (0, 1)]
seeds = st.integers(0, 2**31)


def images(x, lower, upper):
    """A row for each image of the data."""
    if lower is None or upper is None:
        return np.array([x, *(2 * end - x for end in (lower, upper) if end is not None)])
    return np.array([sign * x + 2 * k for k in range(-12, 13) for sign in (1, -1)])


def lumps(x, at, h, kind, support):
    """Each observation's part in the estimate, a row per point."""
    return KERNELS[kind]((at[:, None, None] - images(x, *support)) / h).sum(axis=1) / h


@pytest.mark.parametrize("kind", KERNELS)
@pytest.mark.parametrize("support", SUPPORTS)
@given(seeds, st.sampled_from([1, 30, 700]), st.sampled_from([0.013, 0.21, 1.7]))
def test_estimate(kind, support, seed, n, h):
    rng = np.random.default_rng(seed)
    x, at = rng.random(n) ** 2, np.append(rng.uniform(-0.3, 1.3, 8), [0, 1])
    inside = (at >= (-9 if support[0] is None else 0)) & (at <= (support[1] or 9))
    expected = lumps(x, at, h, kind, support).mean(axis=1) * inside
    assert_matches(predict(kernel_density(x, h, *kind, *support), at), expected, tol=1e-10)


@pytest.mark.parametrize("kind", KERNELS)
@pytest.mark.parametrize("support", SUPPORTS)
@pytest.mark.parametrize("h", [0.07, 0.45, 1.3])
def test_cv_score(kind, support, h):
    x = np.append(np.random.default_rng(1).random(9), [0.5, 0.5, 0])
    low, high = -15 if support[0] is None else 0, support[1] or 15
    corners = images(x, *support).ravel() + np.array([[-h], [0], [h]])
    edges = np.unique(np.clip([*corners.ravel(), *np.linspace(-15, 15, 300)], low, high))
    nodes, masses = np.polynomial.legendre.leggauss(10)
    halves = np.diff(edges)[:, None] / 2
    at = (edges[:-1, None] + halves * (nodes + 1)).ravel()
    square = (halves * masses).ravel() @ lumps(x, at, h, kind, support).mean(axis=1) ** 2
    pairs = lumps(x, x, h, kind, support)
    expected = square - 2 * (pairs.sum() - pairs.trace()) / (12 * 11)
    assert cv_score(kernel_density(x, h, *kind, *support)) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("h", [0.004, 0.3])
def test_cv_score_of_many_points(h):
    x = np.random.default_rng(2).normal(size=1500)
    gaps, normal = x - x[:, None], KERNELS["gaussian", 2]
    square = normal(gaps / h / np.sqrt(2)).mean() / h / np.sqrt(2)
    others = (normal(gaps / h).sum() - 1500 * normal(0)) / h / (1500 * 1499)
    assert cv_score(kernel_density(x, h)) == pytest.approx(square - 2 * others, rel=1e-11)


def radial_kernel(kind, d):
    def shape(r):
        return (d + 2 - r * r) * np.exp(-r * r / 2) if kind[1] == 4 else KERNELS[kind](r)

    reach = 12 if kind[0] == "gaussian" else 1
    sphere = 2 * np.pi ** (d / 2) / special.gamma(d / 2)
    volume = sphere * integrate.quad(lambda r: shape(r) * r ** (d - 1), 0, reach)[0]
    return lambda r: shape(r) / volume


@pytest.mark.parametrize("kind", KERNELS)
@given(seeds, st.integers(2, 4))
def test_several_dimensions(kind, seed, d):
    rng = np.random.default_rng(seed)
    x, at, H = rng.normal(size=(60, d)), rng.normal(size=(5, d)), np.eye(d) + 0.7
    gaps = at[:, None] - x
    r = np.sqrt((gaps @ np.linalg.inv(H) * gaps).sum(axis=2))
    expected = radial_kernel(kind, d)(r).mean(axis=1) / np.sqrt(np.linalg.det(H))
    assert_matches(predict(kernel_density(x, None, *kind, H=H), at), expected)


@pytest.mark.parametrize("kind", KERNELS)
@pytest.mark.parametrize("d", [2, 3])
def test_cv_score_in_several_dimensions(kind, d):
    x, h, kernel = np.random.default_rng(3).random((4, d)), 0.6, radial_kernel(kind, d)
    reach = 9 if kind[0] == "gaussian" else 1
    nodes, masses = np.polynomial.legendre.leggauss(60)

    def convolved(s):
        def ring(a):  # across the axis that joins the two centres
            half = np.sqrt(max(reach**2 - max(a * a, (a - s) ** 2), 0)) / 2
            r = half * (nodes + 1)
            values = kernel(np.hypot(a, r)) * kernel(np.hypot(a - s, r))
            return half * masses @ (values * (2 if d == 2 else 2 * np.pi * r))

        return 2 * integrate.quad(ring, s / 2, reach, epsabs=1e-12)[0] if s < 2 * reach else 0

    gaps = np.array([np.linalg.norm(a - b) / h for a, b in itertools.combinations(x, 2)])
    square = (4 * convolved(0) + 2 * sum(map(convolved, gaps))) / 16
    expected = (square - 2 * kernel(gaps).mean()) / h**d
    assert cv_score(kernel_density(x, h, *kind)) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("d", [1, 2])
def test_logs_stay_accurate_far_out(d):
    x = np.random.default_rng(4).normal(size=(500, d))
    at = np.outer([0, 4, 5, 6, 9, 30, 1e4], np.ones(d))
    squares = ((at[:, None] - x) ** 2).sum(axis=2) / 0.3**2
    expected = special.logsumexp(-squares / 2, axis=1) - np.log(500 * (0.18 * np.pi) ** (d / 2))
    np.testing.assert_allclose(predict(kernel_density(x, 0.3), at, log=True), expected, rtol=1e-10)


def test_a_mirror_far_from_the_data_still_doubles_the_estimate():
    plain, mirrored = (predict(kernel_density([20, 21], 1, lower=end), 0) for end in (None, 0))
    np.testing.assert_allclose(mirrored, 2 * plain)
    assert plain[0] > 0


@given(seeds, st.booleans())
def test_histogram_scores(seed, tied):
    x = np.random.default_rng(seed).integers(61 if tied else 10**6, size=300)
    scores, span = hist_cv(x / 10), np.ptp(x)
    expected = []
    for m in scores.nbins:
        shares = np.bincount(np.maximum(-(-(x - x.min()) * m // span), 1)) / 300
        expected.append((2 - 301 * (shares**2).sum()) / (span / 10 / m * 299))
    assert_matches(scores.values, expected)
    assert list(scores.nbins) == list(range(1, min(len(set(x)) // 2, 174) + 1))
    assert len(scores.breaks) == scores.best + 1 == np.argmin(expected) + 2


@pytest.mark.parametrize("d", [1, 2])
@pytest.mark.parametrize(("shift", "scale"), [(2.0**30, 1), (0, 2.0**-500), (0, 2.0**500)])
def test_shift_scale_and_order_do_not_matter(d, shift, scale):
    x = np.round(np.random.default_rng(5).normal(size=(1000 // d**2, d)) * 2**20) / 2**20
    plain, moved = kernel_density(x), kernel_density(x[::-1] * scale + shift)
    assert moved.scores.best / scale == pytest.approx(plain.scores.best, rel=1e-8)
    assert_matches(predict(moved, log=True)[::-1] + d * np.log(scale), predict(plain, log=True))
