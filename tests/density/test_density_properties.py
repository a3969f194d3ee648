"""Naive twins, invariances, and the places where R is wrong."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import nprpy as r
from nprpy._numerics.binning.grids import lag_products

pytestmark = pytest.mark.filterwarnings("ignore:minimum occurred")

seeds, sizes = st.integers(0, 2**32), st.integers(30, 300)


def draw(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


def assert_close(actual, expected, tol=1e-10):
    assert_allclose(actual, expected, rtol=0, atol=tol * np.abs(expected).max())


def hats(x, grid):
    """The share of each observation at each grid point."""
    return np.maximum(1 - np.abs(x - grid[:, None]) / (grid[1] - grid[0]), 0)


@given(seeds, sizes, st.floats(0.05, 2), st.sampled_from([512, 2048]))
def test_density_is_the_kernel_sum_over_binned_data(seed, n, h, size):
    x = draw(seed, n)
    grid = np.linspace(-1 - 4 * h, 2 + 4 * h, size)
    smooth = stats.norm.pdf(grid[:, None], grid, h) @ hats(x, grid).mean(axis=1)
    fit = r.density(x, h, n=size, from_=-1, to=2)
    assert_close(fit.y, np.interp(fit.x, grid, smooth))


@given(seeds, sizes)
def test_bw_ucv_minimises_the_score_over_binned_pairs(seed, n):
    x = draw(seed, n)
    width = 1.01 * np.ptp(x) / 1000
    bins = np.trunc(x / width)
    distances = width * np.abs(bins - bins[:, None])[np.triu_indices(n, 1)]

    def score(h):
        z = (distances / h) ** 2
        return (0.5 + (np.exp(-z / 4) - np.sqrt(8) * np.exp(-z / 2)).sum() / n) / h

    h = r.bw_ucv(x, lower=0.05, upper=3, tol=1e-9)
    assert score(h) <= min(score(max(h * 0.9999, 0.05)), score(h * 1.0001)) + 1e-7


@pytest.mark.parametrize("arrange", [np.asarray, np.sort, np.round, np.sign, np.exp])
def test_large_samples_take_the_same_quartiles_and_counts(arrange):
    x = arrange(draw(1, 900_001))
    spread = min(x.std(ddof=1), np.ptp(np.quantile(x, [0.25, 0.75])) / 1.34)
    assert r.bw_nrd(x) == pytest.approx(1.06 * spread * len(x) ** -0.2, rel=1e-12)
    fit = r.hist(x, 50, right=False, fuzz=0, plot=False)
    assert_array_equal(fit.counts, np.histogram(x, fit.breaks)[0])


def test_quartiles_of_data_whose_period_defeats_the_subsample():
    x = draw(2, 64_100) / 100
    x[::41] = np.linspace(5, 6, len(x[::41]))
    spread = np.ptp(np.quantile(x, [0.25, 0.75])) / 1.34
    assert r.bw_nrd(x) == pytest.approx(1.06 * spread * len(x) ** -0.2, rel=1e-12)


@given(seeds, sizes, st.booleans())
def test_hist_counts_by_comparison(seed, n, right):
    x = np.round(draw(seed, n), 1)
    breaks = np.r_[-9, np.unique(np.round(draw(seed + 1, 30) ** 3 / 50, 1)), 9]
    expected = np.bincount(np.searchsorted(breaks, x, "left" if right else "right") - 1)
    counts = r.hist(x, breaks, right=right, fuzz=0, plot=False).counts
    assert_array_equal(np.trim_zeros(counts, "b"), expected)


@pytest.mark.parametrize("size", [1, 2, 5, 402, 1100, 1101])
def test_lag_products_count_the_ordered_pairs_at_each_distance(size):
    counts = np.random.default_rng(size).poisson(0.4, size).astype(float)
    distances = abs(np.subtract.outer(range(size), range(size)))
    expected = np.bincount(distances.ravel(), np.outer(counts, counts).ravel())
    np.testing.assert_allclose(lag_products(counts), expected, atol=1e-9)


@pytest.mark.parametrize("n", [50, 3000])
def test_ecdf_is_the_share_at_or_below(n):
    x, at = np.round(draw(3, n), 1), np.r_[np.round(draw(4, n), 1), np.inf, -np.inf]
    assert_array_equal(r.ecdf(x)(at), (x <= at[:, None]).mean(axis=1))
    assert np.isnan(r.ecdf(x)(np.r_[at, np.nan])[-1])
    assert r.ecdf(x)(9) == 1.0


@pytest.mark.parametrize("shape", [lambda x: x**9, np.sign, np.ones_like, lambda x: 1e307 * x])
@pytest.mark.parametrize("infinite", [0, 3, 400])
def test_ecdf_of_crowded_and_infinite_values(shape, infinite):
    x = np.r_[shape(draw(5, 1000) % 2 - 1), [np.inf, -np.inf] * infinite]
    at = np.r_[x, x / 2, 0, np.inf, -np.inf]
    assert_array_equal(r.ecdf(x)(at), (x <= at[:, None]).mean(axis=1))


@given(seeds, st.integers(0, 2), st.floats(0.2, 1))
def test_locpoly_is_weighted_least_squares_on_the_bins(seed, drv, h):
    x, y = np.random.default_rng(seed).random(200), draw(seed, 200)
    fit = r.locpoly(x, y, drv, bandwidth=h, gridsize=21)
    counts, sums = hats(x, fit.x).sum(axis=1), hats(x, fit.x) @ y
    for j in (0, 7, 20):
        gaps = fit.x - fit.x[j]
        weights = counts * np.exp(-((gaps / h) ** 2) / 2) * (np.abs(gaps) <= 4 * h)
        coefficients = np.polyfit(gaps, sums / counts, drv + 1, w=np.sqrt(weights))
        assert fit.y[j] == pytest.approx(np.polyder(coefficients, drv)[-1], rel=1e-7, abs=1e-7)


@given(seeds, st.integers(1, 1200), st.integers(1, 4))
def test_kde_is_the_mean_of_normal_densities(seed, n, d):
    x, at, root = draw(seed, n, d), draw(seed + 1, 5, d), draw(seed + 2, d, d)
    H = root @ root.T + 0.1 * np.eye(d)

    def exact(points):
        return [np.mean(stats.multivariate_normal(point, H).pdf(x)) for point in points]

    assert_close(r.kde(x, H, eval_points=at).estimate, exact(at))
    grid = r.kde(x, H, gridsize=2, xmin=-0.5, xmax=0.4, supp=100)
    corners = np.array(list(np.ndindex(*[2] * d))) * 0.9 - 0.5
    assert_close(grid.estimate.ravel(), exact(corners))
    assert_close(r.predict(grid, np.full((1, d), -0.05)), [grid.estimate.mean()])


@given(seeds, st.integers(1, 1200))
def test_estimates_on_a_plane(seed, n):
    x, y = draw(seed, 2, n)
    fit = r.kde2d(x, y, h=(2, 4), n=(5, 4))
    rows, columns = stats.norm.pdf(fit.x[:, None], x, 0.5), stats.norm.pdf(fit.y[:, None], y)
    assert_close(fit.z, rows @ columns.T / n)
    with pytest.warns(UserWarning, match="too coarse"):
        binned = r.bkde2D(np.c_[x, y], 0.01, (7, 9), [(-12, 12), (-8, 8)])
    assert_close(binned.fhat, hats(x, binned.x1) @ hats(y, binned.x2).T / (8 * n))


SELECTORS = [r.bw_nrd0, r.bw_nrd, r.bw_ucv, r.bw_bcv, r.bw_SJ]
SELECTORS += [lambda x: r.dpik(x, truncate=False), lambda x: r.dpih(x, truncate=False)]


@given(seeds, sizes, st.sampled_from([1e-150, 3.0, 1e150]))
def test_scale_and_order_do_not_matter(seed, n, scale):
    x = draw(seed, n)
    other = scale * x[::-1]
    for select in SELECTORS:
        assert select(other) / scale == pytest.approx(select(x), rel=1e-8)
    assert_close(r.density(other).y * scale, r.density(x).y)
    assert_close(r.kde(other, h=scale).estimate * scale, r.kde(x, h=1).estimate)
    options = {"gridsize": 51, "range_x": np.array([-6, 6])}
    expected = r.bkde(x, **options).y
    assert_close(
        r.bkde(other, **options | {"range_x": (-6 * scale, 6 * scale)}).y * scale, expected
    )


def test_a_distant_origin_does_not_matter():
    x = draw(5, 400) + 1e9
    # The ends of the grid are rounded to 1e-7 out there.
    assert_close(r.density(x).y, r.density(x - 1e9).y, 1e-6)
    assert r.bw_nrd0(x) == pytest.approx(r.bw_nrd0(x - 1e9), rel=1e-12)


def test_large_samples_that_span_zero_keep_their_bandwidth():
    x = draw(6, 100_000)
    optimal = (4 / (3 * len(x))) ** 0.2
    assert r.bw_ucv(x) == pytest.approx(optimal, rel=0.3)
    assert r.bw_SJ(x) == pytest.approx(r.bw_SJ(x + 100), rel=2e-3)


def test_a_large_offset_keeps_the_bandwidth():
    x = draw(7, 200)
    # The bins fall differently after a shift.
    assert r.bw_SJ(x + 1e8) == pytest.approx(r.bw_SJ(x + 100), rel=5e-3)


def test_coarse_bins_that_were_asked_for_are_reported():
    with pytest.warns(UserWarning, match="wider than the bandwidth"):
        r.bw_SJ(np.r_[draw(8, 1000), 1e4], nb=500)


def test_weights_of_finite_values_are_not_shrunk_twice():
    fit = r.density([0, 1, np.inf], 1, weights=[0.25, 0.25, 0.5], cut=7)
    assert np.trapezoid(fit.y, fit.x) == pytest.approx(0.5, rel=1e-6)


@pytest.fixture
def wave():
    x = np.random.default_rng(10).random(300)
    return x, np.sin(9 * x) + draw(11, 300) / 3


def test_dpill_does_not_depend_on_origin_or_scale(wave):
    x, y = wave
    h = r.dpill(x, y)
    assert r.dpill(x + 1e4, y + 1e4) == pytest.approx(h, rel=1e-8)
    assert r.dpill(x[::-1] * 1e150, y[::-1] * 1e-150) == pytest.approx(h * 1e150, rel=1e-8)


def test_dpill_does_not_count_data_outside_its_range_as_residuals(wave):
    x, y = wave
    inner = r.dpill(x, y + 10, range_x=(0.1, 0.9))
    assert inner == pytest.approx(r.dpill(x, y, range_x=(0.1, 0.9)), rel=1e-8)
    assert inner == pytest.approx(r.dpill(x, y), rel=0.1)


def test_a_gap_is_named(wave):
    x, y = wave
    x = x + 5 * (x > 0.5)
    with pytest.warns(UserWarning, match="a gap in 'x'"):
        fit = r.locpoly(x, y, bandwidth=0.1)
    assert np.isnan(fit.y[(fit.x > 1) & (fit.x < 5)]).all()
    assert np.isfinite(fit.y[(fit.x < 0.5) | (fit.x > 5.5)]).all()
    with pytest.raises(ValueError, match="a gap in 'x'"):
        r.dpill(x, y)


def test_kde_is_never_binned_and_is_zero_off_its_grid():
    x = draw(12, 2000)
    fit = r.kde(x, H=0.09)
    assert_close(fit.estimate, stats.norm.pdf(fit.eval_points[:, None], x, 0.3).mean(axis=1))
    assert_array_equal(r.predict(fit, x=[-9, 9, np.nan]), [0, 0, np.nan])
