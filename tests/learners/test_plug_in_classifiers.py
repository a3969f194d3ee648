import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nprpy as r
from nprpy.testing import assert_matches

IRIS, PIMA = r.data("iris"), r.data("Pima.tr")
PIMA["ill"] = 1 * (PIMA.type == "Yes")
SEEDS = st.integers(0, 10**6)


@pytest.mark.parametrize(
    "fit_and_estimate",
    [
        lambda: (fit := r.lm("ill ~ glu", PIMA), r.predict(fit, PIMA)),
        lambda: (
            fit := r.glm("ill ~ glu", "binomial", PIMA),
            r.predict(fit, PIMA, type="response"),
        ),
        lambda: (fit := r.loess("ill ~ glu", PIMA), r.predict(fit, PIMA)),
        lambda: (fit := r.tree("ill ~ glu", PIMA), r.predict(fit, PIMA)),
    ],
)
def test_a_regression_is_cut_at_one_half(fit_and_estimate):
    fit, estimate = fit_and_estimate()
    rule = pickle.loads(pickle.dumps(r.regression_classifier(fit)))
    assert list(r.predict(rule, PIMA)) == list(r.predict(rule)) == list(1 * (estimate > 0.5))
    assert_matches(r.predict(rule, PIMA, type="prob")[:, "1"], estimate.clip(0, 1))
    assert f"= {((estimate > 0.5) != PIMA.ill).sum()} / 200" in str(rule)


def test_a_regression_classifier_keeps_the_classes_and_gaps():
    rule = r.regression_classifier(r.glm("type ~ glu", "binomial", PIMA))
    assert r.predict(rule, {"glu": [50, np.nan, 200]}).codes.tolist() == [0, -1, 1]
    assert list(rule.y) == list(PIMA.type)
    spline = r.regression_classifier(r.smooth_spline(PIMA.glu, PIMA.ill, df=3))
    assert list(r.predict(spline, [60, 190])) == [0, 1]


@given(SEEDS, st.integers(1, 3), st.sampled_from([1e-150, 1.0, 1e150]))
def test_the_density_classifier_is_bayes_rule(seed, d, scale):
    rng = np.random.default_rng(seed)
    x, y, new = rng.normal(size=(40, d)), np.arange(40) ** 2 % 5, rng.normal(size=(9, d))
    weights = np.exp(-((new[:, None] - x) ** 2).sum(axis=2) / (2 * 0.6**2))
    sums = weights @ (y[:, None] == [0, 1, 4])
    fit = r.density_classifier(scale * x, y, scale * 0.6)
    assert_matches(r.predict(fit, scale * new, type="prob"), sums / sums.sum(axis=1, keepdims=True))


def test_far_points_have_a_class_unless_the_kernel_ends():
    x, y = [0, 1, 5, 6], pd.Categorical(list("aacc"), list("abc"))
    assert list(r.predict(r.density_classifier(x, y, 0.01), [-1e4, 2.9, 1e4])) == list("aac")
    with pytest.warns(UserWarning, match="1 rows lie beyond"):
        predicted = r.predict(r.density_classifier(x, y, 1, "boxcar"), [0.5, 3, np.nan])
    assert predicted.codes.tolist() == [0, -1, -1]


@given(SEEDS)
def test_the_perceptron_follows_rosenblatts_rule(seed):
    x = np.random.default_rng(seed).normal(size=(30, 3))
    signs = np.where(x[:, 0] > np.median(x[:, 0]), 1, -1)
    x[:, 0] += 0.2 * signs
    beta, rows, updates = np.full(4, 0.1), np.column_stack([np.ones(30), x]), 0
    while (signs * (rows @ beta) <= 0).any():
        for row, sign in zip(rows, signs, strict=True):
            if sign * (row @ beta) <= 0:
                beta, updates = beta + 0.5 * sign * row, updates + 1
    fit = r.perceptron(x, signs, rate=0.5, start=0.1)
    assert_matches(r.coef(fit), beta)
    assert (fit.converged, fit.mistakes.sum()) == (True, updates)
    assert list(r.predict(fit, x)) == list(signs)


def test_the_perceptron_warns_if_it_does_not_separate():
    with pytest.warns(UserWarning, match="not separated"):
        fit = r.perceptron("type ~ glu", PIMA, maxit=25_000)
    assert (fit.converged, len(fit.mistakes)) == (False, 25_000)


def test_two_predictors_are_drawn_as_regions():
    rule = r.regression_classifier(r.glm("type ~ glu + bmi", "binomial", PIMA))
    for fit, data, names in [
        (r.density_classifier(PIMA[["glu", "bmi"]], PIMA.type, 10), (), ["No", "Yes"]),
        (rule, (PIMA[["glu", "bmi"]],), ["No", "Yes"]),
        (r.perceptron({"glu": [0, 1], "bmi": [1, 0]}, ["u", "v"]), (), ["u", "v"]),
    ]:
        r.plot(fit, *data)
        ax = plt.gca()
        assert (ax.get_xlabel(), ax.get_ylabel()) == ("glu", "bmi")
        assert set(names) <= {text.get_text() for text in ax.findobj(plt.Text)}


def test_other_classifiers_are_drawn_as_curves_or_strips():
    fit = r.density_classifier("Species ~ Petal.Width", IRIS, 0.2)
    r.plot(fit)
    grid, heights = plt.gca().lines[1].get_data()
    assert_matches(heights, r.predict(fit, {"Petal.Width": grid}, type="prob")[:, 1])
    fit = r.perceptron(IRIS.iloc[:100, :4], IRIS.Species[:100])
    r.plot(fit)
    heights = np.concatenate([points.get_offsets()[:, 1] for points in plt.gca().collections])
    assert_matches(heights, r.predict(fit, type="score"))


BAD = {
    "must be 0 or 1": lambda: r.regression_classifier(r.lm("bmi ~ glu", PIMA)),
    "a regression fit": lambda: r.regression_classifier(r.lda("type ~ glu", PIMA)),
    "only one class": lambda: r.density_classifier([1, 2], ["a", "a"], 1),
    "'h'": lambda: r.density_classifier([1, 2], ["a", "b"], -1),
    "'x' has missing": lambda: r.density_classifier([1, np.nan], ["a", "b"], 1),
    "no rows": lambda: r.perceptron([], []),
    "two classes, but has 3": lambda: r.perceptron("Species ~ .", IRIS),
    "unequal lengths": lambda: r.perceptron([1, 2, 3], [0, 1]),
    "'start'": lambda: r.perceptron([1, 2], [0, 1], start=[0, 0, 0]),
    "too large": lambda: r.perceptron([-1e200, 1e200], [0, 1]),
    "'type'": lambda: r.predict(r.perceptron([-1, 1], [0, 1]), type="prob"),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_is_named(message):
    with pytest.raises((TypeError, ValueError), match=message):
        BAD[message]()
