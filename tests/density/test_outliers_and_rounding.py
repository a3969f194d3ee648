"""Far outliers, rounded data and columns in other units leave the defaults right."""

from functools import partial

import numpy as np
import pytest

import nprpy as r

pytestmark = pytest.mark.filterwarnings("ignore:minimum occurred")

X, Y = np.random.default_rng(1).normal(size=(2, 1000))
FAR = [150, -999, 1e7, -1e12]
SELECTORS = [r.bw_SJ, partial(r.bw_SJ, method="dpi"), r.bw_ucv, r.bw_bcv, r.dpik, r.dpih]


@pytest.mark.parametrize("far", [*FAR, 1e99])
@pytest.mark.parametrize("select", SELECTORS)
def test_a_far_outlier_moves_no_bandwidth(select, far):
    assert select(np.r_[X, far]) == pytest.approx(select(X), rel=0.12)


@pytest.mark.parametrize("far", FAR)
@pytest.mark.parametrize(
    "estimate",
    [r.density, partial(r.density, kernel="rect"), r.bkde, partial(r.bkde, kernel="epanech")],
)
def test_a_far_outlier_spoils_no_curve(estimate, far):
    fit, clean = estimate(np.r_[X, far]), estimate(X)
    assert np.trapezoid(fit.y, fit.x) == pytest.approx(1, abs=0.05)
    assert np.interp(clean.x, fit.x, fit.y) == pytest.approx(clean.y, abs=0.04)


@pytest.mark.parametrize("far", FAR)
def test_a_far_outlier_does_not_flatten_density_lf(far):
    assert r.density_lf(np.r_[X, far]).y == pytest.approx(r.density_lf(X).y, abs=1e-3)


@pytest.mark.parametrize("far", FAR)
def test_kdeb_withstands_a_far_outlier(far):
    assert r.kdeb(np.r_[X, far]).values == pytest.approx(r.kdeb(X).values, rel=0.1)


@pytest.mark.parametrize("step", [0.25, 0.5])
def test_kdeb_withstands_rounding(step):
    best = 2.5 * 1.06 * len(X) ** -0.2
    assert r.kdeb((X / step).round() * step).values == pytest.approx(best, rel=0.4)


def test_a_given_grid_is_kept_and_its_values_are_right():
    x = np.r_[-1e3, X, 1e3]
    fit = r.density(x, 0.3, n=101)
    assert fit.y == pytest.approx(r.predict(r.kernel_density(x, 0.3), fit.x), abs=1e-3)
    assert len(fit.x) == 101


@pytest.mark.parametrize("far", FAR)
@pytest.mark.parametrize("estimate", [r.kde2d, lambda x, y: r.bkde2D(r.cbind(x, y), 0.27)])
def test_a_far_outlier_spoils_no_surface(estimate, far):
    fit = estimate(np.r_[X, far], np.r_[Y, far])
    assert np.trapezoid(np.trapezoid(fit[2], fit[1]), fit[0]) == pytest.approx(1, abs=0.02)
    assert fit[2].max() == pytest.approx(estimate(X, Y)[2].max(), rel=0.1)


@pytest.mark.parametrize(("n", "sd"), [(300, 2), (1000, 3), (5000, 6), (100_000, 3), (1000, 0.8)])
@pytest.mark.parametrize("select", SELECTORS[:-1])
def test_rounded_data_keep_their_bandwidth(select, n, sd):
    x = np.random.default_rng(2).normal(50, sd, n)
    best = max(1.06 * sd * n**-0.2, 0.5)
    assert 0.6 * best < select(x.round()) < 1.4 * best


@pytest.mark.parametrize("n", [8000, 30_000])
@pytest.mark.parametrize("step", [0.5, 0.6, 0.8, 1])
def test_a_plug_in_below_its_bins_is_not_left_there(step, n):
    x = (np.random.default_rng(0).normal(size=n) / step).round() * step
    assert [r.dpik(x), r.hpi(x), r.dpih(x) / 2] == pytest.approx([step / 2] * 3, rel=0.1)


def test_cross_validation_goes_below_its_range():
    assert r.bw_ucv(np.r_[X, X + 300]) == pytest.approx(r.bw_ucv(X), rel=0.1)


def test_a_heap_of_ties_does_not_collapse_cross_validation():
    assert r.bw_ucv(np.r_[X, np.full(100, 0.5)]) > 0.12
    assert r.bw_ucv(np.r_[X, X]) > 0.12
    assert r.bw_ucv(r.data("geyser").duration) > 0.05


def test_each_column_has_its_own_bandwidth():
    points, units = r.cbind(X, Y)[:300], np.array([1, 60])
    plain, stretched = r.kernel_density(points), r.kernel_density(points * units)
    assert 60 * r.fitted(stretched) == pytest.approx(r.fitted(plain), rel=1e-2)


@pytest.mark.parametrize("step", [1, 2.5])
def test_a_rounded_column_does_not_collapse_the_plug_in_matrix(step):
    points = r.cbind((X / step).round() * step, Y)
    widths = np.sqrt(r.Hpi(points).diagonal())
    assert widths == pytest.approx([step / 2, np.sqrt(r.Hpi(r.cbind(X, Y))[1, 1])], rel=0.1)
    assert r.Hpi(points[::-1]) == pytest.approx(r.Hpi(points))


@pytest.mark.parametrize("far", FAR[1:])
def test_a_far_outlier_gets_a_bin_of_its_own(far):
    breaks = r.hist_cv(np.r_[X, far]).breaks
    assert breaks == pytest.approx(np.sort(np.r_[r.hist_cv(X).breaks, far]))
    assert r.hist(np.r_[X, far], breaks, plot=False).counts.max() < 200
