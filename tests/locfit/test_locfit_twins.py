"""Each fast path against the textbook formula, and the invariances of a local fit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats

import nprpy as r
from nprpy._core.smoother import Smoother

seeds, dimensions, degrees = st.integers(0, 2**32 - 1), st.integers(1, 2), st.integers(0, 2)


def draw(seed, n, d):
    rng = np.random.default_rng(seed)
    x = rng.random((n, d))
    return x, np.sin(5 * x.sum(axis=1)) + rng.normal(0, 0.3, n), rng.uniform(0.5, 2, n)


def tricube(u):
    return np.maximum(1 - u**3, 0) ** 3


def design(offsets, deg):
    d = offsets.shape[1]
    pairs = [offsets[:, j] * offsets[:, k] for j in range(d) for k in range(j, d)]
    return np.column_stack([np.ones(len(offsets)), *[*offsets.T] * (deg > 0), *pairs * (deg > 1)])


def textbook_weights(x, w, point, h, deg):
    basis = design(x - point, deg)
    weights = w * tricube(np.linalg.norm(x - point, axis=1) / h)
    return np.linalg.solve(basis.T * weights @ basis, basis.T * weights)[0]


@given(seeds, dimensions, degrees, st.sampled_from([60, 700]))
def test_vertices_hold_weighted_least_squares(seed, d, deg, n):
    x, y, w = draw(seed, n, d)
    points = x[:4] * 0.9
    fit = r.locfit_raw(x, y, w, alpha=0.6, deg=deg, ev=points.T)
    h = [np.sort(np.linalg.norm(x - point, axis=1))[int(0.6 * n) - 1] for point in points]
    rows = np.array([textbook_weights(x, w, *site, deg) for site in zip(points, h, strict=True)])
    assert_allclose(r.predict(fit, what="band"), h, rtol=1e-14)
    assert_allclose(r.predict(fit), rows @ y, atol=1e-9)
    assert_allclose(r.predict(fit, what="vari"), rows**2 @ (1 / w), rtol=1e-8)


@pytest.mark.parametrize("d", [1, 2])
def test_a_roughly_sorted_sample_gives_the_same_fit(d):
    x, y, w = draw(1, 150_000 // d, d)
    points = np.array([[0.0, 0.3], [0.41, 0.5], [1.0, 1.0]])[:, :d]
    fit = r.locfit_raw(x, y, w, alpha=[0, 0.07], deg=1, ev=points.T)
    expected = [textbook_weights(x, w, point, 0.07, 1) @ y for point in points]
    assert_allclose(r.predict(fit), expected, atol=1e-11)


@given(seeds, degrees)
def test_a_criterion_curve_is_its_fits_one_by_one(seed, deg):
    x, y, w = draw(seed, 80, 1)
    alphas = np.array([[0.3, 0], [0, 0.25], [1.5, 0], [0.2, 0.2]])
    fits = [r.locfit_raw(x, y, w, alpha=alpha, deg=deg) for alpha in alphas]
    curve = r.lcvplot(x, y, weights=w, alpha=alphas, deg=deg)
    assert_allclose(curve.df, [fit.dp["df1"] for fit in fits], rtol=1e-10)
    deviances = [r.residuals(fit, type="d2", cv=True).sum() for fit in fits]
    assert_allclose(curve.values, deviances, rtol=1e-10)


def test_empty_windows_do_not_leak_between_the_fits_of_a_curve():
    x, y, _ = draw(3, 30, 1)
    options = {"deg": 1, "ev": r.rbox(ll=-0.2, ur=1.1)}
    with pytest.warns(UserWarning, match="no points with non-zero weight"):
        curve = r.gcvplot(x, y, alpha=[[0, 0.5], [0, 0.15], [0, 0.1]], **options)
    with pytest.warns(UserWarning, match="no points with non-zero weight"):
        alone = r.locfit_raw(x, y, alpha=[0, 0.1], **options).dp
    assert curve.values[2] == pytest.approx(-60 * alone["lk"] / (30 - alone["df1"]) ** 2)


@given(seeds, dimensions, st.sampled_from([1e-150, 1.0, 1e150]), st.sampled_from([1e-150, 1e150]))
def test_scale_and_row_order_do_not_matter(seed, d, x_unit, y_unit):
    x, y, w = draw(seed, 70, d)
    order = np.random.default_rng(seed).permutation(70)
    plain, moved = (
        r.locfit_raw(x, y, w),
        r.locfit_raw(x[order] * x_unit, y[order] * y_unit, w[order]),
    )
    assert_allclose(r.fitted(moved) / y_unit, r.fitted(plain)[order], atol=1e-9)
    assert_allclose(moved.dp[5:8], plain.dp[5:8] * [1, 1, y_unit**2], rtol=1e-8)


@given(seeds, dimensions)
def test_a_distant_origin_costs_no_digits(seed, d):
    x, y, _ = draw(seed, 70, d)
    x, y = np.round(x * 2**16) / 2**6, np.round(y * 2**10) / 2**10
    plain, moved = r.locfit_raw(x, y), r.locfit_raw(x + 2.0**30, y + 2.0**30)
    # The fit itself is rounded to 2⁻²², and so are vertices deep in the tree.
    assert_allclose(r.fitted(moved) - 2.0**30, r.fitted(plain), atol=1e-5)
    assert_allclose(*(r.predict(fit, what="like") for fit in (moved, plain)), rtol=1e-6)


def test_the_local_likelihood_keeps_its_digits_when_the_noise_is_tiny():
    x, y, _ = draw(2, 90, 1)
    noise, steep = (r.locfit_raw(x, 1e-7 * y + slope * x[:, 0], deg=1) for slope in (0, 10))
    assert_allclose(*(r.predict(fit, what="like") for fit in (steep, noise)), rtol=1e-5)


SURVIVAL = {
    "gaussian": (stats.norm.logpdf, stats.norm.logsf, lambda theta: (theta,)),
    "gamma": (stats.expon.logpdf, stats.expon.logsf, lambda theta: (0, np.exp(theta))),
    "poisson": (stats.poisson.logpmf, stats.poisson.logsf, lambda theta: (np.exp(theta),)),
    "geometric": (stats.nbinom.logpmf, stats.nbinom.logsf, lambda t: (1, 1 / (1 + np.exp(t)))),
}


@pytest.mark.parametrize("family", SURVIVAL)
def test_censored_fits_maximise_the_likelihood(family):
    rng = np.random.default_rng(4)
    x, censored = rng.random(150), rng.random(150) < 0.3
    y = rng.poisson(3 + 4 * x) + 0.5 * (family == "gamma")
    density, survival, parameters = SURVIVAL[family]
    above = y - (family in ("poisson", "geometric"))

    def loss(coefs):
        own = parameters(coefs[0] + coefs[1] * (x - 0.4))
        terms = np.where(censored, survival(above, *own), density(y, *own))
        return -tricube(abs(x - 0.4) / 0.5) @ terms

    fit = r.locfit_raw(x, y, cens=censored, family=family, alpha=[0, 0.5], deg=1, ev=0.4)
    best = optimize.minimize(loss, [1.0, 0.0], method="Nelder-Mead", tol=1e-9).x[0]
    # R's stopping rule ends Newton's method early.
    assert r.predict(fit, tr=lambda theta: theta) == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize("kern", ["tcub", "bisq", "gauss", "expl"])
@pytest.mark.parametrize("deriv", [[], [1]])
def test_corrected_slopes_are_the_slopes_of_the_fit(kern, deriv):
    x, y, w = draw(5, 90, 1)
    options = {"alpha": [0, 0.3], "kern": kern, "deriv": deriv}
    exact = r.predict(r.locfit_raw(x, y, w, ev=[0.5 - 1e-6, 0.5 + 1e-6], **options))
    grid = r.locfit_raw(x, y, w, ev=r.lfgrid(3, 0, 1), dc=True, **options)
    assert np.diff(r.predict(grid, [0.5 - 1e-6, 0.5 + 1e-6])) == pytest.approx(np.diff(exact), 1e-4)


@pytest.mark.parametrize(("kern", "kt"), [("bisq", "sph"), ("tcub", "prod")])
def test_the_tube_constants_of_a_surface_obey_gauss_bonnet(kern, kt):
    x, y, _ = draw(6, 150, 2)
    const = r.kappa0(
        r.locfit_raw(x, y, alpha=[0, 0.8], deg=1, kern=kern, kt=kt), ev=r.lfgrid(60)
    ).const
    assert const[2] == pytest.approx(1 - const[0] / (2 * np.pi), abs=3e-3)


def test_kappa0_is_the_length_of_the_curve_of_unit_weights():
    x, y, w = draw(7, 90, 1)
    rows = np.array([textbook_weights(x, w, v, 0.3, 1) for v in np.linspace(x.min(), x.max(), 900)])
    rows /= np.sqrt(w)
    length = np.linalg.norm(np.diff(rows.T / np.linalg.norm(rows, axis=1)), axis=0).sum()
    found = r.kappa0(r.locfit_raw(x, y, w, alpha=[0, 0.3], deg=1), ev=r.lfgrid(400))
    assert found.const[0] == pytest.approx(length, rel=1e-4)


SMOOTHERS = {
    "tree": {},
    "pseudo-vertices": {"alpha": 0.2, "deg": 1},
    "constant": {"alpha": 0.2, "deg": 0},
    "sparse": {"alpha": [0, 0.03], "deg": 1, "ev": r.lfgrid(12)},
    "corrected": {"dc": True, "alpha": 0.4},
    "data": {"ev": r.dat()},
    "left out": {"ev": r.dat(cv=True)},
    "global": {"ev": r.none()},
    "mean": {"ev": r.xbar()},
    "product": {"ev": r.lfgrid(4), "kt": "prod"},
    "k-d tree": {"ev": r.rbox(type="kdtree"), "alpha": 0.4},
    "limits": {"xlim": {"x": [0.1, 0.8]}, "kern": "gauss"},
}


@pytest.mark.filterwarnings("ignore:there are no points")
@pytest.mark.parametrize("name", SMOOTHERS)
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + z"])
def test_the_smoother_matrix_is_exact(formula, name):
    points, y, w = draw(8, 90, 2)
    w[3] = 0
    data = {"x": points[:, 0], "z": points[:, 1], "y": y}
    fit = r.locfit(formula, data, weights=w, **SMOOTHERS[name])
    view, matrix = fit._smoother(), r.smoother_matrix(fit)
    other = r.locfit(formula, data | {"y": w * y**2}, weights=w, **SMOOTHERS[name])
    assert_allclose(matrix @ y, r.fitted(fit), atol=1e-9)
    assert_allclose([matrix @ (w * y**2), view.smooth(w * y**2)], [r.fitted(other)] * 2, atol=1e-9)
    assert_allclose(r.hatvalues(fit), matrix.diagonal(), atol=1e-11)
    new = view.x[::3] * (1.2 if view.interpolates else 1)
    rows = view.rows(new)
    assert_allclose(rows @ y, view.predict(new), atol=1e-9)
    assert_allclose(view.variances(new, w), rows**2 @ w, rtol=1e-9, atol=1e-12)
    assert_allclose(view.correlations(new, w), Smoother.correlations(view, new, w), atol=1e-9)
