"""Arguments, bandwidth choice, hard input, printing and plots of the exact densities."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest

from nprpy import (
    cv_score,
    data,
    dbart,
    hist_cv,
    kernel_density,
    lines,
    plot,
    predict,
    rbart,
    runif,
    set_seed,
)
from nprpy.testing import assert_matches

X = np.random.default_rng(1).normal(size=200)
PAIR = X.reshape(100, 2)


def test_against_r(r_output):
    expected, faithful = r_output("exact_densities/estimates"), data("faithful")
    plane = kernel_density(faithful, H=[[0.06, 0.5], [0.5, 11]])
    set_seed(1)
    actual = {
        "line": predict(kernel_density(faithful.eruptions, 0.2), range(1, 7)),
        "plane": predict(plane, faithful[["waiting", "eruptions"]][:6]),
        "histogram": hist_cv(faithful.waiting, range(1, 31)).values,
        "bart": rbart(20),
        "after": runif(1),
    }
    assert_matches(actual, expected)


def test_bart_is_a_density_of_any_shape():
    x = np.linspace(-9, 9, 4000)
    assert np.trapezoid(dbart(x), x) == pytest.approx(1, rel=1e-12)
    assert dbart(PAIR).shape == PAIR.shape
    assert dbart(3) == pytest.approx(np.exp(-4.5) / np.sqrt(8 * np.pi))
    assert_matches(dbart([np.nan, np.inf, -1e200]), [np.nan, 0, 0])
    assert rbart(0).shape == (0,)


@pytest.mark.parametrize("h", [None, np.arange(0.05, 6, 0.05)])
def test_ties_do_not_drag_the_bandwidth_to_zero(h):
    waiting = data("faithful").waiting
    fit = kernel_density(waiting, h)
    assert fit.h == pytest.approx(2.64, abs=0.02)
    assert cv_score(kernel_density(waiting, 0.05)) < cv_score(fit)


@pytest.mark.parametrize(
    "options",
    [{}, {"kernel": "epan"}, {"kernel": "tricube"}, {"order": 4}, {"lower": -3}, {"x": PAIR}],
)
def test_the_automatic_bandwidth_is_a_local_minimiser(options):
    options = {"x": X} | options
    fit = kernel_density(**options)
    h = fit.scores.best
    if fit.h is None:
        options["x"] = options["x"] * h / np.sqrt(fit.H.diagonal())
    around = kernel_density(h=h * np.array([0.98, 1, 1.02]), **options)
    assert around.h == h
    assert around.scores.values[1] == pytest.approx(cv_score(fit))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("d", [1, 2])
def test_rounded_clusters_are_not_smoothed_together(d):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, d)) + 10 * rng.integers(2, size=(2000, 1))
    peak = predict(kernel_density((2 * x).round() / 2), np.zeros((1, d)))
    assert peak == pytest.approx(0.5 * (2 * np.pi) ** (-d / 2), rel=0.25)


def test_ties_get_half_their_step():
    assert kernel_density(np.repeat([0.0, 1, 2], 50)).h == pytest.approx(0.5)


def test_no_local_minimum_warns():
    with pytest.warns(UserWarning, match="no local minimum.*widest"):
        assert kernel_density(np.linspace(0.01, 0.99, 50), lower=0, upper=1).h == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kernel", ["gaussian", "boxcar", "tricube"])
@pytest.mark.parametrize("n", range(2, 6))
def test_tiny_samples_integrate_to_one(kernel, n):
    fit = kernel_density(X[:n], kernel=kernel)
    at = np.linspace(X[:n].min() - 9 * fit.h, X[:n].max() + 9 * fit.h, 20_000)
    assert np.trapezoid(predict(fit, at), at) == pytest.approx(1, abs=2e-3)  # the boxcar jumps
    assert hist_cv(X[:n]).best in (1, 2)


def test_missing_points_give_nan():
    fit = kernel_density(X, 0.3, lower=-9)
    assert np.isnan(predict(fit, [np.nan, 0])).tolist() == [True, False]
    assert predict(fit, []).shape == (0,)
    assert predict(fit, -10, log=True) == -np.inf


def test_an_estimate_keeps_its_own_data_and_pickles():
    x = X.copy()
    fit = kernel_density(x, lower=-5)
    x[:] = 0
    loaded = pickle.loads(pickle.dumps(fit))
    assert_matches(predict(loaded), predict(kernel_density(X, lower=-5)))
    assert str(loaded).endswith("(by CV)\nMirrored at -5")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kernel_density([]), "'x' has no observations"),
        (lambda: kernel_density([1, 1]), "all values of 'x' are the same"),
        (lambda: kernel_density([1, np.nan], 1), "'x' has missing"),
        (lambda: kernel_density(X, -1), "'h' must be positive"),
        (lambda: kernel_density(X, order=3), "'order' must be 2 or 4"),
        (lambda: kernel_density(X, 1, "boxcar", 4), "needs the gaussian"),
        (lambda: kernel_density(X, lower=0), "below 'lower'"),
        (lambda: kernel_density(X, upper=0), "above 'upper'"),
        (lambda: kernel_density(X, lower=np.nan), "'lower' must be"),
        (lambda: kernel_density(X, lower=9, upper=-9), "'lower' must be below 'upper'"),
        (lambda: kernel_density(X, 1e9, lower=-9, upper=9), "'h' must be at most 1800"),
        (lambda: kernel_density(PAIR, lower=-9), "need a vector"),
        (lambda: kernel_density(PAIR, H=[[1, 2], [2, 1]]), "'H' must be positive definite"),
        (lambda: kernel_density(PAIR, H=-np.eye(2)), "'H' must be positive definite"),
        (lambda: cv_score(kernel_density([1], 1)), "at least 2 observations"),
        (lambda: hist_cv([]), "at least 2 distinct"),
        (lambda: hist_cv([3, 3]), "at least 2 distinct"),
        (lambda: hist_cv([3, np.inf]), "'x' has infinite"),
        (lambda: hist_cv(X, [1, 2.5, 4]), "'nbins' must be a whole number"),
        (lambda: hist_cv(X, [0]), "'nbins' must be at least 1"),
        (lambda: hist_cv(X, np.arange(1, 10**6)), "use fewer 'nbins'"),
        (lambda: rbart(-1), "'n' must be zero or more"),
        (lambda: rbart(1e13), "GB of memory"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_plots():
    fit = kernel_density(data("faithful").waiting, lower=40)
    plot(fit)
    lines(kernel_density(fit.x, 6), lty=2)
    ax = plt.gca()
    x, y = ax.lines[0].get_data()
    assert (x[0], ax.get_xlabel(), ax.get_ylabel(), len(ax.lines)) == (40, "waiting", "Density", 2)
    assert_matches(y, predict(fit, x))
    scores = hist_cv(X)
    plot(scores)
    assert_matches(plt.gca().lines[0].get_ydata(), scores.values)
    assert f"Best: {scores.best} of width" in str(scores)
    plot(kernel_density(data("faithful"), H=np.diag([0.05, 9])))
    assert plt.gca().get_ylabel() == "waiting"
