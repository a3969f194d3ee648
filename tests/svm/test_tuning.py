import pickle

import numpy as np
import pytest

from nprpy import (
    data,
    lda,
    predict,
    rnorm,
    runif,
    set_seed,
    summary,
    svm,
    tune,
    tune_control,
    tune_svm,
)
from nprpy._learners.tune_control import draw_training_sets
from nprpy.testing import assert_matches

# Kernel values are in single precision, so solvers that converge by different paths differ by this.
CONVERGED = 1e-6
CONTROLS = {
    "cross": {},
    "cross7": {"cross": 7},
    "fix": {"sampling": "fix", "fix": 0.5},
    "bootstrap": {"sampling": "boot", "nboot": 3},
    "custom": {
        "cross": 3,
        "nrepeat": 2,
        "sampling_aggregate": max,
        "error_fun": lambda a, b: np.abs(a - b).mean(),
    },
}


@pytest.fixture
def rows():
    set_seed(1)
    x = rnorm(183).reshape(-1, 3)
    y = x[:, 0] * x[:, 1] + rnorm(61, sd=0.3)
    set_seed(2)
    return x, y


def found(tuned):
    return {
        "error": tuned.performances.error.to_numpy(),
        "best": tuned.best_parameters.index[0],
        "rows": [rows @ np.arange(1, len(rows) + 1) for rows in tuned.train_ind],
        "stream": runif(1),
    }


@pytest.mark.parametrize("scheme", CONTROLS)
def test_training_sets_and_errors_are_rs(r_output, rows, scheme):
    control = tune_control(**CONTROLS[scheme])
    tuned = tune_svm(*rows, cost=[1, 4], gamma=[0.2, 1], tolerance=1e-10, tunecontrol=control)
    assert_matches(found(tuned), r_output("svm/tuning")["schemes"][scheme], CONVERGED)


def test_methods_that_draw_validation_sets_and_printed_text_are_rs(r_output, rows):
    (x, y), expected, iris = rows, r_output("svm/tuning"), data("iris")
    ranges, fix = {"cost": [1, 2]}, tune_control(**CONTROLS["fix"])
    tuned = tune(
        svm, x, y > 0, ranges=ranges, cross=2, tunecontrol=tune_control(cross=3, nrepeat=2)
    )
    assert_matches(found(tuned), expected["drawing"])
    tuned = tune(
        "svm", x[:40], y[:40], None, x[40:], y[40:], ranges, tunecontrol=fix, tolerance=1e-10
    )
    assert_matches(found(tuned), expected["elsewhere"], CONVERGED)
    tuned = tune(
        svm, "Species ~ .", iris, ranges={"cost": [0.1, 10], "kernel": ["linear", "radial"]}
    )
    restored = pickle.loads(pickle.dumps(tuned))
    assert str(summary(restored)).split("\n") == list(expected["printed"]["grid"])
    tuned = tune(svm, "Species ~ .", data=iris, tunecontrol=fix)
    assert str(tuned).split("\n") == list(expected["printed"]["single"])


def test_folds_are_cut_where_r_cuts_them(r_output):
    def digest(n, cross):
        sets, _ = draw_training_sets(tune_control(cross=cross), n, validates_elsewhere=False)
        return sum((n - len(rows)) * fold for fold, rows in enumerate(sets, start=1))

    digests = [digest(n, cross) for n in range(12, 121) for cross in range(2, 13)]
    np.testing.assert_array_equal(digests, r_output("svm/tuning")["fold_sizes"])


def test_the_path_for_svms_agrees_with_that_for_any_method():
    def run(method):
        set_seed(1)
        ranges, control = {"cost": [1, 5]}, tune_control(cross=3)
        return tune(
            method,
            "medv ~ . - chas + factor(chas)",
            data("Boston"),
            ranges=ranges,
            tunecontrol=control,
        )

    assert run(svm).performances.equals(run(lambda *a, **k: svm(*a, **k)).performances)


def test_incomplete_rows_are_left_out_of_the_validation():
    air = data("airquality")
    tuned = tune(svm, "Ozone ~ Solar.R", air, tunecontrol=tune_control(sampling="fix"))
    held_out = air.drop(tuned.train_ind[0]).dropna()
    prediction = predict(svm("Ozone ~ Solar.R", air, subset=tuned.train_ind[0]), held_out)
    assert_matches(tuned.best_performance, ((prediction - held_out.Ozone) ** 2).mean())


def test_random_tries_that_many_points(rows):
    tuned = tune_svm(*rows, cost=range(1, 9), tunecontrol=tune_control(random=3, cross=2))
    assert tuned.performances.cost.nunique() == tuned.nparcomb == 3


def test_a_dict_of_class_weights_is_one_candidate():
    weights = {"setosa": 2, "virginica": 3}
    tuned = tune_svm("Species ~ .", data("iris"), class_weights=weights)
    assert list(tuned.performances.class_weights) == [weights]


def test_leave_one_out_tuning_of_lda_is_its_own_cross_validation():
    iris, prior = data("iris")[::3], [1 / 3] * 3
    tuned = tune(lda, "Species ~ .", iris, prior=prior, tunecontrol=tune_control(cross=50))
    left_out = lda("Species ~ .", iris, prior, CV=True).class_
    assert_matches(tuned.best_performance, np.mean(left_out != iris.Species))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"METHOD": "forest"}, TypeError, "'METHOD' must be a function"),
        ({"train_y": None}, ValueError, "'train_y' is missing"),
        ({"train_y": [1, 2]}, ValueError, "unequal lengths"),
        ({"ranges": {"cost": []}}, ValueError, "some values"),
        ({"ranges": {"cots": [1]}}, TypeError, "Did you mean 'cost'"),
        ({"ranges": {"cost": range(10**4), "nu": range(10**4)}}, ValueError, "limit"),
        ({"tunecontrol": tune_control(cross=62)}, ValueError, "only 61 rows"),
        ({"tunecontrol": tune_control(sampling="fix", fix=1)}, ValueError, "left to validate"),
        ({"validation_x": [[1, 2, 3]], "validation_y": [1]}, TypeError, "R would ignore"),
        ({"predict_func": lambda fit, x: x}, ValueError, "one value per row"),
    ],
)
def test_bad_input_to_tune_is_named(rows, arguments, error, message):
    with pytest.raises(error, match=message):
        tune(**{"METHOD": svm, "train_x": rows[0], "train_y": rows[1]} | arguments)
