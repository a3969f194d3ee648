"""Bad and extreme input to the binned estimators, and what their plots draw."""

import contextlib
import pickle
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nprpy as r

X = np.random.default_rng(0).normal(size=60)
PLANE = X.reshape(30, 2)
TIED = np.r_[np.ones(40), 2, 3]
ESTIMATES = {
    "density": r.density,
    "hist": lambda x: r.hist(x, "FD", plot=False),
    "ecdf": r.ecdf,
    "bkde": r.bkde,
    "locpoly": lambda x: r.locpoly(x, x, bandwidth=1),
    "kde2d": lambda x: r.kde2d(x, x[::-1]),
    "bkde2D": lambda x: r.bkde2D(np.c_[x, x[::-1]], 1),
    "kde": lambda x: r.kde(np.c_[x, x[::-1]], np.eye(2), gridsize=20),
    "kde-line": lambda x: r.kde(x, h=1),
}
SELECTORS = [r.bw_nrd0, r.bw_nrd, r.bw_ucv, r.bw_bcv, r.bw_SJ, r.dpik, r.dpih]
SELECTORS += [lambda x: r.dpill(x, np.resize(X, len(x)))]
HARD = [X[:n] for n in range(8)] + [np.r_[X, bad] for bad in (np.nan, np.inf, 1e30, 1e308)]
HARD += [np.ones(30), TIED, X + 1e15, X * 1e-300, X * 1e-320, X * 1e290, np.round(X)]


@pytest.mark.parametrize("call", [*ESTIMATES.values(), *SELECTORS])
def test_hard_data_give_an_answer_or_a_clear_error(call):
    for x in HARD:
        before = x.copy()
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(ValueError):
            result = call(x)
            assert not isinstance(result, float) or 0 <= result < np.inf
        assert_array_equal(x, before)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: r.density([1, np.nan]), ValueError, "na_rm=True"),
        (lambda: r.density([1]), ValueError, "at least 2"),
        (lambda: r.density(X, 0), ValueError, "'bw' must be positive"),
        (lambda: r.density(X, "silverman"), ValueError, "'nrd0'"),
        (lambda: r.density(TIED, "nrd"), ValueError, "too tied"),
        (lambda: r.density(X, weights=-np.ones(60)), ValueError, "'weights'.*negative"),
        (lambda: r.density(X, weights=[1]), ValueError, "unequal lengths"),
        (lambda: r.density(X, n=1e11), ValueError, "lower 'n'"),
        (lambda: r.density(PLANE), ValueError, "must be a vector"),
        (lambda: r.bw_nrd0([1, np.nan]), ValueError, "missing"),
        (lambda: r.bw_ucv(np.ones(9)), ValueError, "constant"),
        (lambda: r.bw_bcv(X, lower=2, upper=1), ValueError, "'lower' must be below"),
        (lambda: r.bw_SJ(TIED), ValueError, "too tied"),
        (lambda: r.bw_SJ(X, lower=5, upper=6), ValueError, "no solution"),
        (lambda: r.bw_SJ(X, nb=1e12), ValueError, "lower 'nb'"),
        (lambda: r.dpik(TIED), ValueError, "too tied"),
        (lambda: r.dpih(np.ones(9)), ValueError, "constant"),
        (lambda: r.dpik(X, level=6), ValueError, "'level'"),
        (lambda: r.hist(X, [0, 1], plot=False), ValueError, "not counted"),
        (lambda: r.hist([0, 1], [0, 1], include_lowest=False), ValueError, "not counted"),
        (lambda: r.hist(X, 0), ValueError, "'breaks'"),
        (lambda: r.hist(X, freq=True, prob=True), ValueError, "opposite"),
        (lambda: r.hist(X, break_=3, plot=False), TypeError, "'break_'"),
        (lambda: r.ecdf([np.nan]), ValueError, "not missing"),
        (lambda: r.bkde(X, range_x=(1, 0)), ValueError, "'range_x'"),
        (lambda: r.locpoly(X, X), TypeError, "'bandwidth'"),
        (lambda: r.locpoly(X, X, bandwidth=1e-5), ValueError, "too coarse"),
        (lambda: r.locpoly(X, X, 2, 1, bandwidth=1), ValueError, "'degree'"),
        (lambda: r.dpill(X, 2 * X), ValueError, "no noise"),
        (lambda: r.kde2d(TIED, TIED), ValueError, "give 'h'"),
        (lambda: r.kde2d(X, X, n=1e6), ValueError, "lower 'n'"),
        (lambda: r.bkde2D(X, 1), ValueError, "two columns"),
        (lambda: r.kde(X, h=1, binned=True), NotImplementedError, "'binned'"),
        (lambda: r.kde(PLANE, [[1, 2], [2, 1]]), ValueError, "positive definite"),
        (lambda: r.kde(X.reshape(6, 10), np.eye(10)), ValueError, "'eval_points'"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_reversed_grid_is_rejected():
    with pytest.raises(ValueError, match="'from_' must not be above 'to'"):
        r.density(X, from_=1, to=0)


def test_arguments_that_r_ignores_are_refused():
    with pytest.raises(TypeError, match="ignore 'kernel'"):
        r.locpoly(X, X, kernel="box", bandwidth=1)
    with pytest.raises(TypeError, match="ignore 'truncate'"):
        r.bkde2D(PLANE, 1, truncate=False)


def test_constant_data_have_one_class_by_every_rule():
    assert [r.hist([5], rule, plot=False).counts.tolist() for rule in ("Scott", "FD")] == [[1], [1]]


def test_warnings_about_weights():
    with pytest.warns(UserWarning, match=r"sum\(weights\) != 1"):
        r.density(X, 1, weights=np.ones(60))
    with pytest.warns(UserWarning, match="not\\* using 'weights'"):
        r.density(X, weights=X**2 / (X @ X))


@pytest.mark.parametrize("name", ESTIMATES)
def test_results_are_private_and_pickle_print_and_plot(name):
    x = X.copy()
    fit = ESTIMATES[name](x)
    printed = str(fit)
    x[:] = 0
    copy = pickle.loads(pickle.dumps(fit))
    assert str(copy) == printed
    r.plot(copy)
    assert plt.gca().has_data()


def test_density_plot():
    fit = r.density(r.data("faithful").eruptions)
    r.plot(fit, col=2)
    r.lines(fit)
    ax = plt.gca()
    assert ax.get_title() == "density(x = eruptions)"
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("N = 272   Bandwidth = 0.3348", "Density")
    for line in ax.lines[::2]:
        assert_array_equal(line.get_xydata(), np.c_[fit.x, fit.y])


@pytest.mark.parametrize(
    ("options", "field", "label"),
    [
        ({}, "counts", "Frequency"),
        ({"prob": True}, "density", "Density"),
        ({"breaks": [-3, 0, 1, 3]}, "density", "Density"),
    ],
)
def test_histogram_plot(options, field, label):
    fit = r.hist(X, col="gold", **options)
    corners = np.array([path.vertices[2] for path in plt.gca().collections[0].get_paths()])
    assert_allclose(corners, np.c_[fit.breaks[1:], fit[field]])
    assert plt.gca().get_ylabel() == label
    r.lines(fit)
    assert len(plt.gca().collections) == 2
    r.plot(fit, main=None)
    assert not plt.gca().get_title()


def test_ecdf_plot():
    r.plot(r.ecdf([1, 2, 2, 5]))
    ax = plt.gca()
    assert_array_equal(ax.collections[0].get_offsets(), [(1, 0.25), (2, 0.75), (5, 1)])
    assert_array_equal(ax.lines[0].get_xydata()[3:6], [(1, 0.25), (2, 0.25), (np.nan, np.nan)])


def test_kde_contours_enclose_shares_of_the_data():
    fit = r.kde(PLANE, np.eye(2) / 4)
    r.plot(fit, cont=(10, 80))
    assert_allclose(plt.gca().collections[0].levels, [fit.cont["20%"], fit.cont["90%"]])


@pytest.mark.parametrize("level", [0, 1e6])
def test_dpill_tells_rounding_error_from_noise(level):
    for seed in range(100):
        x = np.random.default_rng(seed).normal(size=60)
        with pytest.raises(ValueError, match="no noise"):
            r.dpill(x, level + 2 * x)
