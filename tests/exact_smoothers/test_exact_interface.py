"""Arguments, bandwidth choice, hard input, printing and plots of the exact smoothers."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from nprpy import (
    cv_score,
    data,
    fitted,
    gcv_score,
    hatvalues,
    kernel_regression,
    lines,
    local_average,
    local_polynomial,
    na_exclude,
    plot,
    predict,
    regressogram,
    residuals,
)
from nprpy.testing import assert_matches

METHODS = [regressogram, local_average, kernel_regression, local_polynomial]
X = np.linspace(0, 1, 60)
Y = np.sin(7 * X) + np.random.default_rng(1).normal(0, 0.2, 60)
PAIR = np.column_stack([X, np.cos(40 * X)])


def test_against_r(r_output):
    expected, mcycle = r_output("exact_smoothers/local"), data("mcycle")
    at = [2.4, 9.9, 21.3, 33, 57.6]
    kernels = {"tcub": "tricube", "epan": "epan", "rect": "boxcar", "gauss": "gaussian"}
    for name, values in expected["local"].items():
        kernel, deg = kernels[name.split()[0]], int(name[-1])
        fit = local_polynomial(
            "accel ~ times", mcycle, 4 if kernel == "gaussian" else 11.05, deg, kernel
        )
        tol = 1e-8 if deg < 2 else 1e-6  # R's higher degrees are ill conditioned at the ends
        assert_matches(predict(fit, at), values["fit"], tol=tol)
        if deg:
            assert_matches(predict(fit, at, deriv=1), values["slope"], tol=tol)
    plane = local_polynomial("Ozone ~ Wind + Temp", data("airquality"), 15, kernel="tricube")
    assert_matches(fitted(plane), expected["plane"])
    assert_matches(fitted(regressogram(mcycle.times, mcycle.accel, 5, 0)), expected["bins"])
    assert_matches(predict(local_average(mcycle.times, mcycle.accel, 4.1), at), expected["windows"])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("criterion", "score"), [("cv", cv_score), ("gcv", gcv_score)])
def test_candidates_are_scored_in_their_own_order(method, criterion, score):
    x, candidates = X.round(1), [0.5, 0.12, 0.25]
    fit = method(x, Y, candidates, criterion=criterion)
    expected = [score(method(x, Y, h)) for h in candidates]
    assert_matches(fit.scores.values, expected)
    assert list(fit.scores.h) == candidates
    assert fit.h == candidates[np.argmin(expected)]


@pytest.mark.parametrize("kernel", ["gaussian", "tricube"])
@pytest.mark.parametrize("x", [X, PAIR])
def test_the_search_beats_a_fine_grid(kernel, x):
    found = local_polynomial(x, Y, kernel=kernel)
    grid = local_polynomial(x, Y, np.geomspace(0.02, 3, 100), kernel=kernel)
    assert found.scores.values.min() <= grid.scores.values.min() * (1 + 1e-5)
    assert found.h == found.scores.h[found.scores.values.argmin()]


def test_the_search_follows_the_score_down_in_large_data():
    x = np.linspace(0, 1, 60_000)
    assert kernel_regression(x, np.sin(3000 * x)).h < 2e-5


def test_an_isolated_x_does_not_rule_out_good_bandwidths():
    x, y = np.append(X, 50), np.append(Y, 3)
    fit = local_polynomial(x, y)
    assert fit.h == pytest.approx(local_polynomial(X, Y).h, rel=0.01)
    assert (fitted(fit)[-1], hatvalues(fit)[-1]) == pytest.approx((3, 1))
    expected = (60 * cv_score(local_polynomial(X, Y, 0.05)) + (3 - y.mean()) ** 2) / 61
    assert local_polynomial(x, y, [0.05, 1]).scores.values[0] == pytest.approx(expected)


def test_too_low_a_rank_gives_nan_with_a_warning():
    with pytest.warns(UserWarning, match="NaN at 1 of 61"):
        fit = local_polynomial(np.append(X, 5), np.append(Y, 3), 0.2, kernel="tricube")
    assert np.isnan(fitted(fit)).tolist() == [False] * 60 + [True]
    with pytest.warns(UserWarning, match="NaN at 40 of 40"):
        local_polynomial(np.outer(X[:40], [1, 2]), Y[:40], 1, kernel="tricube")
    for method in (regressogram, local_average):
        with pytest.warns(UserWarning, match="NaN at 2 of 3"):
            assert np.isnan(predict(method(X, Y, 0.2), [-1, 1, 1.2])).tolist() == [1, 0, 1]


def test_extrapolation_warns():
    with pytest.warns(UserWarning, match="unstable at 1 of 2"):
        predict(local_polynomial(X, Y, 0.05), [0.5, 1.3])


def test_far_away_kernel_regression_is_the_nearest_response():
    assert_matches(predict(kernel_regression(X, Y, 0.01), [-1e6, 40]), Y[[0, -1]])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
def test_missing_points_give_nan_quietly(method):
    fit = method(X, Y, 0.2)
    assert_matches(predict(fit, [X[9], np.nan, X[2]]), [fitted(fit)[9], np.nan, fitted(fit)[2]])
    assert np.isnan(predict(fit, np.nan)).all()
    assert predict(fit, []).shape == (0,)


def test_formulas_and_frames():
    frame = pd.DataFrame({"a": X + 1, "b": PAIR[:, 1], "y": Y})
    logs = local_polynomial("y ~ log(a)", data=frame, h=0.1)
    assert_matches(predict(logs, frame), fitted(local_polynomial(np.log(X + 1), Y, 0.1)))
    both = local_polynomial(frame[["a", "b"]], Y, 0.4)
    assert_matches(predict(both, frame[["y", "b", "a"]]), fitted(both))
    assert_matches(fitted(local_polynomial("y ~ .", frame, 0.4)), fitted(both))
    half = fitted(local_average(X, Y, 0.2, subset=X < 0.5))
    assert_matches(fitted(local_average("y ~ a", frame, 0.2, subset="a < 1.5")), half)
    frame.loc[3, "y"] = np.nan
    assert len(fitted(kernel_regression("y ~ a", frame, 0.1))) == 59
    assert np.isnan(residuals(kernel_regression("y ~ a", frame, 0.1, na_action=na_exclude))[3])


def test_a_one_by_one_matrix_is_a_squared_bandwidth():
    assert_matches(fitted(local_polynomial(X, Y, H=0.01)), fitted(local_polynomial(X, Y, 0.1)))


@pytest.mark.parametrize(
    "make",
    [*METHODS, lambda x, y: local_polynomial(np.column_stack([x, PAIR[:, 1]]), y, H=np.eye(2) / 9)],
)
def test_a_fit_keeps_its_own_data_and_pickles(make):
    x, y = X.copy(), Y.copy()
    fit = make(x, y)
    before = predict(fit, fit.x[:9])
    x[:] = y[:] = 0
    loaded = pickle.loads(pickle.dumps(fit))
    assert_matches(predict(loaded, fit.x[:9]), before)
    assert_matches(predict(fit, fit.x[:9]), before)
    assert str(loaded) == str(fit)


@pytest.mark.filterwarnings("ignore:the fit is")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", range(2, 6))
@pytest.mark.parametrize("h", [None, 1e-12, 1e300])
def test_tiny_samples_and_extreme_bandwidths_keep_a_constant(method, n, h):
    assert_matches(fitted(method(X[:n], np.full(n, 3.0), h)), np.full(n, 3.0))


def test_one_distinct_x():
    assert list(fitted(kernel_regression([2, 2], [1, 3], 1))) == [2, 2]
    assert list(fitted(regressogram([2], [1], 1))) == [1]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: local_polynomial([], [], 1), ValueError, "'x' has no observations"),
        (lambda: local_polynomial([1, 1], [1, 2], 1), ValueError, "needs 2 distinct values"),
        (lambda: local_average([1, 1], [1, 2]), ValueError, "all values of 'x' are the same"),
        (lambda: local_polynomial(X, Y[1:]), ValueError, "unequal lengths"),
        (lambda: local_polynomial(X), TypeError, "'y' is missing"),
        (lambda: local_polynomial([1, np.nan], [1, 2]), ValueError, "'x' has missing"),
        (lambda: local_polynomial([1, 2], [1, np.inf]), ValueError, "'y' has infinite"),
        (lambda: local_polynomial([-1e308, 1e308], [1, 2]), ValueError, "range of 'x'"),
        (lambda: local_polynomial(X, Y, [1, 0]), ValueError, "'h' must be positive"),
        (lambda: local_polynomial(X, Y, np.nan), ValueError, "'h' has missing"),
        (lambda: local_polynomial(X, Y, []), ValueError, "'h' is empty"),
        (lambda: local_polynomial(X, Y, deg=11), ValueError, "'deg' must be at most 10"),
        (lambda: local_polynomial(X, Y, kernel="cosine"), ValueError, "'kernel' must be"),
        (lambda: local_polynomial(X, Y, criterion="aic"), ValueError, "'criterion' must be"),
        (lambda: local_polynomial(PAIR, Y, H=[[1, 2], [2, 1]]), ValueError, "positive definite"),
        (lambda: local_polynomial(PAIR, Y, H=[[1, 1], [1, 1]]), ValueError, "positive definite"),
        (lambda: local_polynomial(PAIR, Y, H=[[1, 0.5], [0, 1]]), ValueError, "not symmetric"),
        (lambda: local_polynomial(PAIR, Y, H=np.eye(3)), ValueError, "'H' must be 2 × 2"),
        (lambda: local_polynomial(PAIR, Y, 1, H=np.eye(2)), TypeError, "either 'h' or 'H'"),
        (lambda: local_polynomial("Y ~ X", 0.1), TypeError, "pass the bandwidth as h="),
        (lambda: local_polynomial("Y ~ 1"), ValueError, "needs a predictor"),
        (lambda: local_polynomial(X, Y, data={}), TypeError, "'data' needs a formula"),
        (lambda: regressogram(PAIR, Y), ValueError, "takes one predictor"),
        (lambda: regressogram(X, Y, 1e-20), ValueError, "too small to number"),
        (lambda: regressogram(X, Y, 1, np.inf), ValueError, "'origin' must be a finite"),
        (lambda: predict(local_polynomial(X, Y, 1), X, deriv=2), ValueError, "no such derivative"),
        (lambda: predict(local_polynomial(PAIR, Y, 1), deriv=1), ValueError, "order for each"),
        (lambda: predict(local_polynomial(PAIR, Y, 1), X), ValueError, "must have 2 columns"),
        (lambda: predict(local_polynomial(X, Y, 1), np.inf), ValueError, "'newdata' has infinite"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_an_endless_fit_is_refused():
    x = np.random.default_rng(2).random((400_000, 2))
    with pytest.raises(ValueError, match="400,000 local fits"):
        local_polynomial(x, x[:, 0], 1, deg=2)


def test_plots():
    fit = local_polynomial("accel ~ times", data("mcycle"))
    plot(fit, main="Impact")
    lines(regressogram(fit.x, fit.y, 5), col=2)
    ax = plt.gca()
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_title()) == ("times", "accel", "Impact")
    x, y = ax.lines[-2].get_data()
    assert_matches(y, predict(fit, x))
    assert len(set(ax.lines[-1].get_ydata())) == 12
    plot(fit.scores)
    assert_matches(plt.gca().lines[0].get_ydata(), fit.scores.values)
    plot(local_polynomial(PAIR, Y, 0.3))
    assert plt.gca().get_ylabel() == "x2"
    with pytest.raises(ValueError, match="one or two dimensions"):
        plot(kernel_regression(np.column_stack([PAIR, Y]), Y, 1))
