import pickle
import statistics
import threading
import time
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nprpy import (
    attr,
    coef,
    data,
    fitted,
    kernel_matrix,
    na_exclude,
    na_omit,
    predict,
    residuals,
    set_seed,
    svm,
    update,
)
from nprpy._svm.kernel_matrix import KERNELS
from nprpy._svm.machines import TYPES
from nprpy._svm.solver import map_solves, stop_if_abandoned
from nprpy.testing import assert_matches


def points(n, p, seed=0):
    return np.random.default_rng(seed).normal(size=(n, p))


def textbook_kernel(x, z, kernel, gamma, degree=3, coef0=0):
    return {
        "linear": x @ z.T,
        "polynomial": (gamma * x @ z.T + coef0) ** degree,
        "radial": np.exp(-gamma * ((x[:, None] - z) ** 2).sum(axis=2)),
        "sigmoid": np.tanh(gamma * x @ z.T + coef0),
    }[kernel]


@pytest.mark.parametrize("kernel", KERNELS)
@given(
    st.integers(1, 140),
    st.integers(1, 140),
    st.integers(1, 9),
    st.sampled_from([1e-12, 0.01, 1]),
    st.sampled_from([0, 1, 2, 3, 6, 15, 16, 21]),
    st.sampled_from([0, -0.5]),
)
def test_kernel_matrix_is_the_textbook_formula(kernel, n, m, p, gamma, degree, coef0):
    x, z = points(n, p), points(m, p, 1)
    parameters = kernel, gamma, degree, coef0
    assert_matches(kernel_matrix(x, z, *parameters), textbook_kernel(x, z, *parameters), 1e-12)


def test_kernel_matrix_has_svms_defaults_and_refuses_what_cannot_fit():
    x = points(7, 4)
    assert_matches(kernel_matrix(x), textbook_kernel(x, x, "radial", 0.25))
    assert kernel_matrix(x, x[:0]).shape == (7, 0)
    with pytest.raises(ValueError, match="GB of memory"):
        kernel_matrix(np.zeros(10**6))


@pytest.mark.parametrize("kernel", KERNELS[:3])
@given(st.integers(10, 1200), st.integers(1, 6), st.sampled_from([0.1, 3]))
def test_solutions_meet_the_optimality_conditions(kernel, n, p, cost):
    x = points(n, p)
    y = x[:, 0] + points(n, 1, 1)[:, 0] > 0
    y[:2] = True, False
    fit = svm(x, y, scale=False, kernel=kernel, cost=cost, degree=2)
    decisions = textbook_kernel(x, x[fit.index], kernel, 1 / p, 2) @ fit.coefs - fit.rho
    assert_matches(fit.decision_values, decisions)
    margins, alpha = np.where(y, 1, -1) * decisions[:, 0], np.zeros(n)
    alpha[fit.index] = np.abs(fit.coefs[:, 0])
    assert abs(fit.coefs.sum()) < 1e-9
    assert alpha.max() <= cost
    assert (margins[alpha < cost] > 1 - 1.1e-3).all()
    assert (margins[alpha > 0] < 1 + 1.1e-3).all()


def test_each_pair_of_many_classes_is_a_fit_of_its_own():
    x = points(1500, 3)
    y = (2 * x[:, 0]).round().clip(-2, 2).astype(int)
    fit = svm(x, y, scale=False, type="C")
    first, second = fit.levels[fit.labels[[1, 3]] - 1]
    pair = np.concatenate([np.flatnonzero(y == first), np.flatnonzero(y == second)])
    alone = svm(x[pair], y[pair], scale=False, type="C")
    together = attr(predict(fit, x, True), "decision.values")[:, f"{first}/{second}"]
    assert_matches(together, attr(predict(alone, x, True), "decision.values")[:, 0])


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e-150), (0, 1e150), (0, 1e200)])
def test_regression_follows_shift_scale_and_row_order(shift, scale):
    x, y = points(80, 2), points(80, 1, 1)[:, 0]
    moved = svm((x * scale + shift)[::-1], (y * scale + shift)[::-1], tolerance=1e-9)
    # Single-precision kernel values, and data rounded by adding 1e9, limit the agreement.
    assert_matches((moved.fitted[::-1] - shift) / scale, svm(x, y, tolerance=1e-9).fitted, 1e-5)


def test_an_unscaled_radial_kernel_is_right_far_from_the_origin():
    x = (points(80, 2) * 64).round() / 64
    y = x[:, 0] * x[:, 1] > 0
    assert_matches(svm(x + 1e9, y, False).decision_values, svm(x, y, False).decision_values)


@pytest.mark.parametrize("type", ["C", "eps"])
def test_an_unscaled_linear_kernel_is_right_far_from_the_origin(type):
    x = (points(80, 2) * 64).round() / 64
    y = (x[:, 0] + points(80, 1, 1)[:, 0] / 2).round().clip(-1, 1)
    far, near = (svm(z, y, False, type, "linear", tolerance=1e-8) for z in (x + 1e9, x))
    # The intercept is near 1e9, so its last bit is 1e-7.
    assert_matches(far.decision_values, near.decision_values, 1e-5)


def test_memory_stays_within_the_cache():
    x = points(4000, 2)
    svm(x[:1500], x[:1500, 0] > 0)
    tracemalloc.start()
    svm(x, x[:, 0] * x[:, 1] > 0, cachesize=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 2**20  # the whole kernel matrix takes 61 MB


def test_only_rows_that_are_needed_again_are_held():
    x = points(4000, 2)
    y = x[:, 0] * x[:, 1] + points(4000, 1, 1)[:, 0] > 0
    svm(x[:1500], y[:1500])
    tracemalloc.start()
    fit = svm(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < fit.tot_nSV * 4 * len(x) / 4  # a quarter of the support vectors' rows


@pytest.mark.parametrize("cachesize", [1000, 0.5, 0.001])
@pytest.mark.parametrize("type", TYPES)
@pytest.mark.slow
def test_rows_in_batches_give_the_steps_of_rows_on_the_spot(type, cachesize):
    x = points(1000, 3)
    y = (x[:, 0] * x[:, 1] + points(1000, 1, 1)[:, 0] > 0) * 1.0
    options = {"scale": False, "type": type, "gamma": 2, "cachesize": cachesize}
    narrow, wide = svm(x, y, **options), svm(np.pad(x, [(0, 0), (0, 40)]), y, **options)
    np.testing.assert_array_equal(wide.coefs, narrow.coefs)
    np.testing.assert_array_equal(wide.rho, narrow.rho)


@pytest.mark.parametrize("type", ["C", "nu-c", "eps"])
def test_folds_that_share_rows_agree_with_those_that_do_not(type):
    x = points(1100, 2)
    y = (x[:, 0] + points(1100, 1, 1)[:, 0] > 0) * 1.0
    found = []
    for padding in 0, 40:
        set_seed(1)
        padded = np.pad(x, [(0, 0), (0, padding)])
        fit = svm(padded, y, False, type, gamma=1, nu=0.7, cross=3, probability=True)
        found.append([fit.sigma, fit.tot_MSE] if type == "eps" else [*fit.probA, fit.tot_accuracy])
    assert_matches(*found)


@pytest.mark.parametrize("type", TYPES)
def test_folds_solved_together_agree_with_folds_solved_alone(type):
    x = points(40, 2)
    y = np.r_[7, 8, 8, np.arange(37) % 2]  # some folds lack a class
    found = []
    for cachesize in 1000, 1e-4:
        set_seed(1)
        fit = svm(x, y, type=type, nu=0.05, cross=40, cachesize=cachesize)
        found.append(fit.accuracies if fit.MSE is None else fit.MSE)
    assert_matches(*found)


def test_a_stored_fit_holds_its_decision_values_and_not_its_rows():
    x = points(300, 2)
    fit = svm(x, x[:, 0] > 0)
    restored = pickle.loads(pickle.dumps(fit))
    assert restored._points is None
    assert_matches(restored.decision_values, attr(predict(fit, x, True), "decision.values"))


def test_other_solvers_give_up_once_one_fails():
    started = threading.Event()

    def task(number):
        if number == 0:
            started.wait(1)
            raise KeyboardInterrupt
        started.set()
        for _ in range(500):
            stop_if_abandoned()
            time.sleep(0.01)
        finished.append(number)

    finished = []
    with pytest.raises(KeyboardInterrupt):
        map_solves(task, [0, 1], 1e9)
    assert not finished


@pytest.mark.parametrize("type", TYPES)
@pytest.mark.parametrize("n", [2, 3, 5])
def test_tiny_samples_work(type, n):
    x, y = points(n, 2), np.arange(n) % 2
    fit = svm(x, y, type=type, cross=2, probability=type != TYPES[2])
    assert np.isfinite(fit.decision_values).all()
    assert len(predict(fit, x[:0])) == 0


def test_a_logical_response_is_classified():
    x = points(40, 2)
    prediction = predict(svm(x, x[:, 0] > 0), [[-2, 0], [2, 0]])
    assert list(prediction) == list(prediction.categories) == [False, True]


def test_coef_names_the_columns_of_factors():
    fit = svm("Sepal.Length ~ Species + Petal.Width", data("iris"), kernel="linear", scale=False)
    slopes = coef(fit)
    expected = slopes["(Intercept)"] + slopes["Speciessetosa"] + 0.2 * slopes["Petal.Width"]
    assert_matches(fit.fitted[0], expected)


def test_gaps_in_unused_columns_drop_no_rows():
    air = data("airquality")
    assert len(predict(svm("Temp ~ Wind", air), air)) == len(air)


def test_incomplete_rows_are_dropped_or_padded():
    air = data("airquality")
    fit = svm("Temp ~ Ozone", air, na_action=na_exclude)
    padded = predict(fit, air, decision_values=True)
    np.testing.assert_array_equal(np.isnan(attr(padded, "decision.values")[:, 0]), air.Ozone.isna())
    np.testing.assert_array_equal(padded, fitted(fit))
    np.testing.assert_array_equal(residuals(fit), air.Temp - fitted(fit))
    np.testing.assert_array_equal(predict(fit, air, na_action=na_omit), fit.fitted)


def test_a_tube_that_holds_every_row_gives_a_constant():
    fit = svm([1, 2, 3], [1, 2, 5], epsilon=10)
    assert fit.tot_nSV == 0
    assert_matches(predict(fit, [0, 9]), [3, 3])


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("constant", [2020.1, [0.3, 0.1 + 0.2] * 15])
def test_a_constant_column_changes_nothing(kernel, constant):
    x = pd.DataFrame({"u": 1000 * points(30, 1)[:, 0], "v": constant})
    with pytest.warns(UserWarning, match="not scaled: 'v'"):
        fit = svm(x, x.u, kernel=kernel, gamma=0.5)
    assert_matches(fit.fitted, svm(x.u, x.u, kernel=kernel, gamma=0.5).fitted)


@pytest.mark.parametrize("shift", [0, 1e9])
def test_columns_are_centred_on_their_exact_means(shift):
    x = points(200, 6) + shift
    scales = svm(x, x[:, 0]).x_scale
    assert scales["scaled:center"].values.tolist() == [statistics.mean(v) for v in x.T.tolist()]
    assert_matches(scales["scaled:scale"].values, [statistics.stdev(v) for v in x.T.tolist()])


def test_decision_values_may_be_asked_of_the_fit():
    x = points(30, 2)
    assert_matches(svm(x, x[:, 0], decision_values=True).fitted, svm(x, x[:, 0]).fitted)


def test_a_fit_is_private_and_picklable():
    iris = data("iris")
    x = iris.iloc[:, :4].copy()
    fit = svm(x, iris.Species, scale=False, probability=True)
    before = attr(predict(fit, x, probability=True), "probabilities")
    x.iloc[:] = 0
    after = predict(pickle.loads(pickle.dumps(fit)), iris.iloc[:, 3::-1], probability=True)
    assert_matches(attr(after, "probabilities"), before)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": ["a"] * 6}, "only one class, 'a'"),
        ({"y": [1.5] * 6}, "'y' is constant"),
        ({"y": [1.5, 2] * 3, "type": "C"}, "factor or whole numbers"),
        ({"y": None, "type": "eps"}, "needs a response"),
        ({"y": [1, 2]}, "unequal lengths"),
        ({"y": [np.inf] * 6}, "'y' has infinite values"),
        ({"x": [np.nan] * 6}, "no rows to fit"),
        ({"x": np.arange(6) * 1e30, "scale": False, "kernel": "linear"}, "overflow"),
        ({"kernel": "polynomial", "degree": 500}, "overflow"),
        ({"cost": 0}, "'cost' must be positive"),
        ({"gamma": -1}, "'gamma' must be zero or more"),
        ({"epsilon": np.nan}, "'epsilon' must be a finite number"),
        ({"nu": 1.5}, "'nu' must be at most 1"),
        ({"nu": 0.9, "type": "nu-c"}, "infeasible"),
        ({"cross": 7}, "'cross' must be at most 6"),
        ({"cross": 1}, "'cross' must be 0 or at least 2"),
        ({"y": None, "probability": True}, "not available for one-classification"),
        ({"class_weights": {"c": 1}}, "'c', which is not a level"),
        ({"class_weights": {"a": 0}}, "must be positive"),
        ({"scale": [True, False]}, "'scale' has 2 values"),
        ({"x": range(2000), "y": range(2000), "type": "C"}, "2,000 classes"),
    ],
)
def test_bad_input_to_svm_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        svm(**{"x": range(6), "y": list("aaaabb")} | arguments)


def test_bad_requests_of_a_fit_are_named():
    iris = data("iris")
    fit = svm("Sepal.Length > 6 ~ Species + Petal.Width", iris, fitted=False)
    for call, message in [
        (lambda: predict(fit, iris[["Species"]]), "no column 'Petal.Width'"),
        (lambda: predict(fit, iris.assign(Species="rose")), "new level 'rose'"),
        (lambda: predict(fit, iris, probability=True), "fitted with probability=True"),
        (lambda: predict(fit), "fitted=False"),
        (lambda: coef(fit), "kernel='linear'"),
        (lambda: predict(svm(points(9, 2)), [1, 2]), "a vector counts as one column"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_update_changes_some_arguments_and_keeps_the_others():
    iris = data("iris")
    updated = update(svm("Species ~ .", iris, kernel="linear"), ". ~ . - Petal.Width", cost=5)
    assert_matches(updated.rho, svm(iris.iloc[:, :3], iris.Species, kernel="linear", cost=5).rho)
