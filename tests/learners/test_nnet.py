import pickle

import numpy as np
import pandas as pd
import pytest

import nprpy as r
from nprpy._classify.nnet.network import Criterion, wire
from nprpy.testing import assert_matches

IRIS = r.data("iris")
X = IRIS.iloc[::5, :3].to_numpy()
INDICATORS = np.asarray(r.class_ind(IRIS.Species[::5]))
EITHER = np.maximum(INDICATORS, np.asarray(r.class_ind([1, 2, 3] * 10)))
SHARES = np.column_stack([IRIS["Petal.Width"][::5] / 3, INDICATORS[:, 0]])
STARTS = {
    "logistic": (SHARES, {"size": 2}),
    "linear": (SHARES, {"size": 2, "linout": True, "skip": True, "decay": 0.1}),
    "entropy": (SHARES, {"size": 2, "entropy": True, "rang": 0.3}),
    "softmax": (2 * EITHER, {"size": 2, "softmax": True, "skip": True}),
    "censored": (EITHER, {"size": 2, "censored": True}),
    "saturated": (SHARES[:, 0], {"size": 3, "linout": True, "rang": 4}),
}
CONVEX = {
    "two": ("type ~ ped + npreg", r.data("Pima.tr"), {}),
    "three": ("Species ~ Petal.Width + Sepal.Width", IRIS, {}),
    "linear": ("Sepal.Length ~ Species + Petal.Width", IRIS, {"linout": True}),
    "masked": (
        "Sepal.Length ~ Petal.Width",
        IRIS,
        {"linout": True, "Wts": [4, 0], "mask": [False, True]},
    ),
}


@pytest.mark.parametrize("name", STARTS)
def test_the_untrained_network_is_rs(name, r_output):
    expected = r_output("learners/nnet")["start"][name]
    y, options = STARTS[name]
    r.set_seed(1)
    fit = r.nnet(X, y, [1, 2, 3] * 10, maxit=0, Hess=True, trace=False, **options)
    actual = {key: fit[key] for key in r.names(fit)}
    actual |= {"Hessian": fit.Hessian[[0, 2, 5, -1]], "names": r.names(fit), "stream": r.runif(1)}
    assert_matches(actual | {"printed": str(fit), "summary": str(r.summary(fit))}, expected)


@pytest.mark.parametrize("name", CONVEX)
def test_a_unique_minimum_is_rs(name, r_output):
    formula, data, options = CONVEX[name]
    settings = {"size": 0, "skip": True, "decay": 0.3, "maxit": 5000, "reltol": 1e-15}
    fit = r.nnet(formula, data, trace=False, **settings, **options)
    actual = {"wts": fit.wts, "value": fit.value, "printed": str(fit), "names": r.names(fit)}
    # A minimum found to 1e-15 in the criterion fixes the weights to about its square root.
    expected = r_output("learners/nnet")["convex"][name]
    assert_matches(actual | {"coef": r.names(r.coef(fit))}, expected, tol=1e-6)
    assert fit.convergence == 0


def test_tied_classes_are_drawn_as_in_r(r_output):
    r.set_seed(2)
    fit = r.nnet("Species ~ .", IRIS, size=2, rang=0, maxit=0, trace=False)
    actual = {"class": r.predict(fit, IRIS[::5], type="class"), "stream": r.runif(1)}
    assert_matches(actual, r_output("learners/nnet")["tied"])


@pytest.mark.parametrize("kind", range(5))
@pytest.mark.parametrize("n", [7, 600])
def test_derivatives_agree_with_differences(kind, n):
    rng = np.random.default_rng(kind)
    y = np.maximum(np.eye(3)[rng.integers(3, size=n)], np.eye(3)[rng.integers(3, size=n)]).T.copy()
    wiring = wire(2, 3, 3, True, kind)
    criterion = Criterion(wiring, rng.normal(size=(2, n)), y, rng.uniform(size=n))
    wts = rng.normal(size=len(wiring.sources)) / 2

    def both(at):
        value, gradient = criterion(at)
        return np.append(value, gradient)

    slopes = (
        np.array([both(wts + step) - both(wts - step) for step in 1e-5 * np.eye(len(wts))]) / 2e-5
    )
    # Central differences are good to about 1e-8 here.
    assert_matches(both(wts)[1:], slopes[:, 0], tol=1e-6)
    assert_matches(criterion.hessian(wts), slopes[:, 1:], tol=1e-6)


def test_hidden_units_learn_a_curve_and_report_progress(capsys):
    x = np.linspace(-3, 3, 20_000)
    r.set_seed(1)
    fit = r.nnet(x, np.sin(x), size=4, linout=True, maxit=150)
    assert np.abs(np.asarray(r.residuals(fit))).max() < 0.05
    assert_matches(fit.value, (np.asarray(fit.residuals) ** 2).sum())
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "# weights:  13"
    assert lines[1].startswith("initial  value ")
    assert lines[2].startswith("iter  10 value ")
    assert lines[-1] == ("stopped after 150 iterations" if fit.convergence else "converged")


def test_there_is_no_cap_on_the_number_of_weights():
    fit = r.nnet("Species ~ .", IRIS, size=150, maxit=3, trace=False)
    assert len(fit.wts) == 1203


def test_update_refits_and_a_pickle_predicts():
    fit = r.update(r.nnet("Species ~ .", IRIS, size=1, decay=0.1, trace=False), size=2)
    assert (fit.n.tolist(), fit.decay) == ([4, 2, 3], 0.1)
    assert_matches(r.predict(pickle.loads(pickle.dumps(fit)), IRIS), np.asarray(r.fitted(fit)))


def test_classes_keep_their_levels_and_gaps():
    with pytest.warns(UserWarning, match="'setosa'"):
        fit = r.nnet("Species ~ .", IRIS, subset=range(50, 150), size=1, trace=False)
    new = IRIS.iloc[[60, 140]].assign(**{"Petal.Width": [np.nan, 2.4]})
    predicted = r.predict(fit, new, type="class")
    assert predicted.categories.equals(IRIS.Species.cat.categories)
    assert pd.isna(predicted[0])
    assert list(fit.lev) == ["versicolor", "virginica"]


@pytest.mark.parametrize("n", [1, 2, 5])
def test_few_rows_and_constant_inputs_are_fitted(n):
    fit = r.nnet(np.ones(n), np.full(n, 3.0), size=1, linout=True, trace=False)
    assert np.allclose(r.fitted(fit), 3, atol=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": None}, "'size'"),
        ({"size": 0}, "skip"),
        ({"size": 10**6}, "memory"),
        ({"Wts": [1, 2]}, "'Wts' has 2 values"),
        ({"decay": -1}, "'decay'"),
        ({"linout": True, "entropy": True}, "cannot both"),
        ({"softmax": True}, "two or more columns"),
        ({"y": X[:, 0], "entropy": True}, "between 0 and 1"),
        ({"y": X[:, 0] * 1e200, "linout": True}, "overflows"),
        ({"y": np.full(30, np.nan)}, "'y' has missing"),
        ({"y": ["a"] * 30}, "only one class"),
        ({"y": [1, 2]}, "unequal lengths"),
        ({"x": X * np.inf}, "'x' has infinite"),
        ({"x": X[:0], "y": []}, "rows"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        r.nnet(**{"x": X, "y": SHARES[:, 0], "size": 1, "trace": False} | options)
