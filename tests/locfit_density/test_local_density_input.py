"""Bad and hard input to local densities, and what their plots draw."""

import contextlib
import pickle
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pytest

import nprpy as r

X = np.random.default_rng(0).normal(size=80)
PLANE = X.reshape(40, 2)
BAD = [
    (lambda: r.locfit_raw(X, X, family="density"), TypeError, "ignore the response"),
    (lambda: r.locfit_raw(X, base=X), TypeError, "ignore 'base'"),
    (lambda: r.locfit_raw(X, dc=True), TypeError, "ignore 'dc'"),
    (lambda: r.locfit_raw(X, cens=X > 0), NotImplementedError, "'cens'"),
    (lambda: r.locfit_raw(X, acri="cp"), NotImplementedError, "'acri'"),
    (lambda: r.locfit_raw(X, itype="mult"), NotImplementedError, "'itype'"),
    (lambda: r.locfit_raw(X, deg=3, kern="gauss"), NotImplementedError, "deg=3"),
    (lambda: r.locfit_raw(X, deg=4), ValueError, "at most 3"),
    (lambda: r.locfit_raw(X, kern="expl"), ValueError, "'kern'"),
    (lambda: r.locfit_raw(X, ev=r.none()), ValueError, "'ev'"),
    (lambda: r.locfit_raw(X, deg=3, mint=4), ValueError, "too few points"),
    (lambda: r.locfit_raw(PLANE, mint=10**6), ValueError, "lower 'mint'"),
    (lambda: r.locfit_raw(np.ones(9)), ValueError, "bandwidth is 0"),
    (lambda: r.locfit_raw(X, family="rate", renorm=True), ValueError, "densities only"),
    (lambda: r.locfit_raw(X, renorm=True, ev=[0]), ValueError, "two or more"),
    (lambda: r.locfit_raw(PLANE, renorm=True), NotImplementedError, "one variable"),
    (lambda: r.lscv(PLANE), NotImplementedError, "one variable"),
    (lambda: r.lscv(X, X), ValueError, "densities only"),
    (lambda: r.lscv(X, ev=r.dat(cv=True)), ValueError, "leaves each"),
    (lambda: r.lscv(X, h=1), TypeError, "inside lp"),
    (lambda: r.lscv("~ X", exact=True), TypeError, "only the sample"),
    (lambda: r.lscvplot(X), TypeError, "'alpha' is missing"),
    (lambda: r.lscv_exact(X), ValueError, "'h' must be positive"),
    (lambda: r.lscv_exact(X, 1e-300), ValueError, "'h'"),
    (lambda: r.lscv_exact(r.lp(X, h=1), 2), TypeError, "beside lp"),
    (lambda: r.kdeb([1, np.nan, 3]), ValueError, "missing"),
    (lambda: r.kdeb(np.ones(9)), ValueError, "constant"),
    (lambda: r.kdeb(X, 2, 1), ValueError, "'h0' must be below"),
    (lambda: r.kdeb(X, meth="UCV"), ValueError, "'meth'"),
    (lambda: r.kdeb(X, kern="epan"), NotImplementedError, "'kern'"),
    (lambda: r.kdeb(X, gf=1), TypeError, "ignore 'gf'"),
    (lambda: r.sjpi([0] * 9 + [1], 1), ValueError, "quartiles"),
    (lambda: r.sjpi(X, [1, 0]), ValueError, "'a' must be positive"),
    (lambda: r.density_lf(X, width=np.inf), ValueError, "'width'"),
    (lambda: r.density_lf(X, from_=9), ValueError, "'from_' must be below"),
    (lambda: r.density_lf(X, n=1e11), ValueError, "limit"),
    (lambda: r.density_lf(X, kern="epan"), TypeError, "window="),
    (lambda: r.density_lf(PLANE), ValueError, "vector"),
]


@pytest.mark.parametrize(("call", "error", "message"), BAD)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("x", [*(X[:n] for n in range(6)), np.sign(X), np.round(X), np.ones(7)])
@pytest.mark.parametrize("kern", ["tcub", "gauss"])
def test_tiny_and_tied_samples_give_numbers_or_a_clear_error(x, kern):
    calls = [
        *(lambda d=d: r.fitted(r.locfit_raw(x, deg=d, kern=kern)) for d in range(3)),
        *(lambda d=d: r.fitted(r.locfit_raw(x, deg=d, kern=kern, alpha=[0, 1])) for d in range(3)),
        lambda: r.fitted(r.locfit_raw(np.column_stack([x, x]), kern=kern, alpha=[0, 2])),
        lambda: r.density_lf(x, window=kern).y,
        lambda: r.lscv(x, kern=kern, deg=1),
        lambda: r.lscv_exact(x, 1),
        lambda: r.kdeb(x),
        lambda: r.sjpi(x, 1),
    ]
    for call in calls:
        with warnings.catch_warnings(), contextlib.suppress(ValueError):
            warnings.simplefilter("ignore", UserWarning)
            warnings.simplefilter("error", RuntimeWarning)
            assert not np.isnan(call()).any()


def test_trouble_is_reported():
    with pytest.warns(UserWarning, match="did not converge"):
        r.locfit_raw(X, maxit=1)
    with pytest.warns(UserWarning, match="did not converge"):
        r.locfit_raw([1, 1, 1, 90], alpha=[0, 1], kern="gauss", ev=[1.0])
    with pytest.warns(UserWarning, match="outside 'xlim'"):
        fit = r.locfit_raw(X, xlim=[-1, 1], ev=[-2, 0])
    assert np.isnan(r.predict(fit)).tolist() == [True, False]


@pytest.mark.filterwarnings("error")
def test_an_empty_window_is_zero_without_a_warning():
    assert r.density_lf(X, 3, "tria", 1, -9, 9).y[[0, 2]].tolist() == [0, 0]


def test_exact_lscv_in_each_spelling():
    expected = r.lscv_exact(X, 0.6)
    for found in (r.lscv(r.lp(X, h=0.6), exact=True), r.lscv(X, h=0.6, exact=True)):
        np.testing.assert_array_equal(found, expected)


def test_a_pickled_fit_predicts():
    fit = r.locfit("~ X")
    np.testing.assert_array_equal(r.predict(pickle.loads(pickle.dumps(fit)), X), r.predict(fit, X))


def test_plots_draw_the_estimates():
    fit, curve, scores = r.locfit("~ X"), r.density_lf(X), r.lscvplot("~ X", alpha=[0.5, 0.9])
    _, (left, right) = plt.subplots(1, 2)
    r.plot(fit, ax=left)
    r.lines(curve, ax=left)
    r.plot(scores, type="l", ax=right)
    x, y = left.lines[0].get_data()
    np.testing.assert_allclose(y, r.predict(fit, x))
    np.testing.assert_allclose(left.lines[1].get_ydata(), curve.y)
    np.testing.assert_allclose(right.lines[0].get_data(), [scores.df, scores.values])
    assert (left.get_ylabel(), right.get_ylabel()) == ("density", "LSCV")
    np.testing.assert_allclose(scores.values[1], r.lscv(X, alpha=0.9)[0])


@pytest.mark.parametrize("link", ["log", "identity"])
@pytest.mark.parametrize("deg", [0, 1, 2])
@pytest.mark.parametrize(("d", "kt"), [(1, "sph"), (2, "sph"), (2, "prod")])
def test_the_gaussian_kernel_stops_at_the_limits(d, kt, deg, link):
    even = np.array(np.meshgrid(*[(np.arange(80) + 0.5) / 80] * d)).reshape(d, -1).T
    options = {"kern": "gauss", "kt": kt, "deg": deg, "link": link, "xlim": [0] * d + [1] * d}
    fit = r.locfit_raw(even, alpha=[0, 0.3], ev=r.lfgrid(4), **options)
    np.testing.assert_allclose(r.predict(fit), 1, atol=0.01)


def test_a_fit_out_of_bounds_is_zero():
    fit = r.locfit_raw([0.8, 0.801, 0.802], alpha=[0, 1], kern="gauss", ev=[0, 0.801])
    assert (r.predict(fit) > 0).tolist() == [False, True]


@pytest.mark.parametrize(
    "alphas",
    [
        [[0, 1.0], [0, 1.5], [0, 2.0]],
        [[0.4, 0], [0.6, 0], [1.0, 0]],
        [[0.4, 1.0], [0, 1.5], [0.7, 0]],
        [[0.5, 0], [1.3, 0], [0.001, 1.5]],
    ],
)
def test_lscvplot_gives_each_bandwidth_its_own_score(alphas):
    scores = r.lscvplot(X, alpha=alphas)
    singly = np.array([r.lscv(X, alpha=alpha) for alpha in alphas])
    np.testing.assert_allclose([scores.values, scores.df], singly.T, rtol=1e-10)
