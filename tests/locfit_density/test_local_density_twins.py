"""Local densities against their definitions, and where R is wrong."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import nprpy as r
from nprpy._locfit.density.bandwidths import Pairs
from nprpy._locfit.options import KERNELS
from nprpy._numerics.weights import weight

seeds = st.integers(0, 10_000)


def mixture(seed, n=120):
    rng = np.random.default_rng(seed)
    return rng.normal(size=n) + 3 * (rng.random(n) < 0.3)


def naive_fit(x, v, h, deg, kern):
    """The coefficients, influence and variance, by Newton's method on a very fine grid."""
    u = np.linspace(-1, 1, 20_001) * h * (6 if kern == "gaussian" else 1)
    nodes, rows = (np.vander(z, deg + 1, increasing=True).T for z in (u, x - v))
    w = weight(KERNELS[kern], u / h)
    s = rows @ weight(KERNELS[kern], (x - v) / h)

    def matrix(a, power):
        return integrate.simpson(nodes[:, None] * nodes * w**power * np.exp(a @ nodes), x=u)

    a = np.zeros(deg + 1)
    for _ in range(40):
        a[0] += np.log(s[0] / matrix(a, 1)[0, 0])
        step = np.linalg.solve(j := matrix(a, 1), s - j[0])
        a += step / max(1, np.abs(step[1:]).sum())
        if np.abs(step).max() < 1e-10:
            break
    inverse = np.linalg.inv(matrix(a, 1))
    return np.exp(a[0]) / len(x), inverse[0, 0], (inverse @ matrix(a, 2) @ inverse)[0, 0]


@given(seeds, st.integers(0, 2), st.sampled_from(["tricube", "epanechnikov", "gaussian"]))
def test_log_density_matches_its_definition(seed, deg, kern):
    x = mixture(seed)
    fit = r.locfit_raw(x, alpha=[0, 2], deg=deg, kern=kern, ev=[0.7])
    found = [r.predict(fit, what=what)[0] for what in ("coef", "infl", "vari")]
    np.testing.assert_allclose(found, naive_fit(x, 0.7, 2, deg, kern), rtol=1e-6)


def test_local_quadratic_with_the_triweight_kernel():
    x = mixture(1)
    fit = r.locfit_raw(x, alpha=[0, 2], kern="triweight", ev=[0.7])
    assert r.predict(fit)[0] == pytest.approx(naive_fit(x, 0.7, 2, 2, "triweight")[0], rel=1e-6)


@pytest.mark.parametrize("kern", ["rect", "tcub", "gauss"])
def test_a_very_wide_quadratic_window_fits_a_normal_density(kern):
    x, points = mixture(2), np.array([-1.0, 0.5, 4.0])
    fit = r.locfit_raw(x, alpha=[0, 400], kern=kern, ev=points, maxit=40)
    np.testing.assert_allclose(r.predict(fit), stats.norm.pdf(points, x.mean(), x.std()), rtol=2e-3)


def test_a_rectangular_window_keeps_the_nodes_on_its_edge():
    x, h = np.random.default_rng(1).normal(size=(400, 2)), 1.2345

    def density(unit=1.0, **options):
        fit = r.locfit_raw(x * unit, alpha=[0, h * unit], kern="rect", ev=[0, 0], **options)
        return r.predict(fit)[0] * unit**2

    def monomials(u, v):
        return np.array([u**0, u, v, u * u, u * v, v * v])

    # Newton's method with a polar rule, which is exact to rounding on the disc.
    nodes, masses = np.polynomial.legendre.leggauss(40)
    radii, angles = h * (nodes + 1) / 2, np.arange(64) * np.pi / 32
    basis = monomials(*(np.outer(radii, f(angles)).ravel() for f in (np.cos, np.sin)))
    areas = (masses * radii * h / 2 * np.pi / 32).repeat(64)
    totals, a = (
        monomials(*x[np.hypot(*x.T) <= h].T).sum(axis=1) / len(x),
        np.array([-2.0] + [0] * 5),
    )
    for _ in range(20):
        information = basis * areas * np.exp(a @ basis) @ basis.T
        a += np.linalg.solve(information, totals - information[0])

    assert density() == pytest.approx(np.exp(a[0]), rel=0.012)
    assert density(mint=400) == pytest.approx(np.exp(a[0]), rel=5e-4)
    np.testing.assert_allclose([density(unit) for unit in (0.1, 0.7, 3, 11)], density(), rtol=1e-9)


def test_odd_mint_is_rounded_up():
    odd, even = (r.fitted(r.locfit_raw(mixture(3), deg=3, mint=mint)) for mint in (9, 10))
    np.testing.assert_array_equal(odd, even)


@given(seeds, st.sampled_from([1e-150, 1e-3, 1e150]), st.sampled_from(["log", "identity"]))
def test_change_of_scale_and_order(seed, scale, link):
    x = mixture(seed)
    fit, moved = (r.locfit_raw(z, link=link, renorm=True) for z in (x, x[::-1] * scale))
    np.testing.assert_allclose(r.fitted(moved)[::-1] * scale, r.fitted(fit), rtol=1e-8)
    if link == "log":
        np.testing.assert_allclose(moved.dp[5:7], fit.dp[5:7], rtol=1e-8)
        np.testing.assert_allclose(r.lscv(x * scale) * [scale, 1], r.lscv(x), rtol=1e-8)
    np.testing.assert_allclose(r.kdeb(x * scale) / scale, r.kdeb(x), rtol=1e-8)


def test_far_from_the_origin():
    x = np.round(mixture(4, 400) * 1024) / 1024
    np.testing.assert_allclose(
        r.fitted(r.locfit_raw(x + 1e9)), r.fitted(r.locfit_raw(x)), rtol=1e-5
    )
    np.testing.assert_allclose(r.kdeb(x + 1e9), r.kdeb(x), rtol=1e-7)


@pytest.mark.parametrize("factor", [1e-12, 1e12])
def test_the_size_of_the_weights_does_not_matter(factor):
    x, w = mixture(5), np.linspace(1, 3, 120)
    plain, scaled = (r.fitted(r.locfit_raw(x, weights=v)) for v in (w, w * factor))
    np.testing.assert_allclose(scaled, plain, rtol=1e-9)
    np.testing.assert_allclose(r.lscv(x, weights=w * factor), r.lscv(x, weights=w), rtol=1e-9)


def test_identity_link_has_the_variance_and_df_of_a_kernel_estimate():
    x, h = mixture(6), 1.5
    terms = stats.norm.pdf(x[:, None], x, h / 2.5)
    options = {"alpha": [0, h], "deg": 0, "kern": "gauss", "link": "identity"}
    fit = r.locfit_raw(x, ev=r.dat(), **options)
    np.testing.assert_allclose(r.fitted(fit), terms.mean(axis=1))
    np.testing.assert_allclose(r.fitted(fit, what="infl"), terms.diagonal())
    np.testing.assert_allclose(r.fitted(fit, what="vari"), (terms**2).mean(axis=1) / len(x))
    np.testing.assert_allclose(r.fitted(fit, cv=True), (terms - np.diag(terms.diagonal())).mean(1))
    assert fit.dp["df1"] == pytest.approx(r.lscv_exact(x, h)[1])
    on_grid = r.lscv(x, ev=r.lfgrid(3000, -7, 10), **options)
    np.testing.assert_allclose(on_grid, r.lscv_exact(x, h), rtol=1e-4)


@pytest.mark.parametrize("link", ["log", "identity"])
def test_renorm_integrates_to_one(link):
    fit = r.locfit_raw(mixture(7), link=link, renorm=True, xlim=[-2, 4], ev=r.rbox(cut=0.05))
    grid = np.linspace(-2, 4, 2001)
    assert integrate.simpson(r.predict(fit, grid), x=grid) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("n", [30, 700])
@pytest.mark.parametrize("sd", [0.002, 0.05, 3])
def test_pair_sums_match_their_definition(n, sd):
    pairs = Pairs(np.append(mixture(8, n), 40))
    squares = ((pairs.x[:, None] - pairs.x) / sd) ** 2
    logs = np.where(np.eye(n + 1), -np.inf, -squares / 2)
    expected = [(np.exp(logs) * squares**k).sum() for k in range(4)]
    np.testing.assert_allclose(pairs.totals(sd), expected, rtol=1e-8)
    lcv = (n + 1) * np.log(sd) - np.logaddexp.reduce(logs, axis=1).sum()
    assert pairs.lcv(sd)[0] == pytest.approx(lcv, rel=1e-9)


@pytest.mark.parametrize("name", ["aic", "lcv", "lscv", "bcv"])
def test_criteria_come_with_their_slopes(name):
    criterion = getattr(Pairs(mixture(9)), name)
    low, high = (criterion(0.02 * np.exp(step))[0] for step in (-1e-5, 1e-5))
    assert criterion(0.02)[1] == pytest.approx((high - low) / 2e-5, rel=1e-6)


@given(seeds, st.sampled_from(["sph", "prod"]))
def test_a_window_needs_enough_points(seed, kt):
    rng = np.random.default_rng(seed)
    x, points = rng.normal(size=(40, 2)), rng.normal(size=(30, 2)) * 2
    offsets = np.abs(points[:, None] - x) / 0.6
    distances = np.linalg.norm(offsets, axis=2, keepdims=True) if kt == "sph" else offsets
    empty = (weight(KERNELS["tcub"], distances).prod(axis=2) <= 1e-5).all(axis=1)
    fit = r.locfit_raw(x, alpha=[0, 0.6], deg=0, kt=kt, ev=points.T)
    np.testing.assert_array_equal(r.predict(fit) == 0, empty)
