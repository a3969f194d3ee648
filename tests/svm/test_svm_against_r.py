import numpy as np
import pandas as pd
import pytest

from nprpy import attr, data, factor, predict, rnorm, runif, sample, set_seed, summary, svm
from nprpy._svm.kernel_matrix import KERNELS
from nprpy._svm.machines import TYPES
from nprpy.testing import assert_matches

# Kernel values are in single precision, so solvers that converge by different paths differ by this.
CONVERGED = 1e-6


def problem(n, p, groups, type):
    set_seed(n)
    g = sample(groups, n, replace=True)
    x = rnorm(groups * p).reshape(groups, p)[g - 1] + rnorm(n * p).reshape(n, p)
    y = 10 * x[:, 0] * x[:, 1] + rnorm(n)
    return x, y if "regression" in type else None if "one" in type else factor(g)


def solution(fit):
    return {
        "count": fit.tot_nSV,
        "index": fit.index @ np.arange(1, fit.tot_nSV + 1),
        "rho": fit.rho,
        "coefs": fit.coefs[:2],
        "decisions": fit.decision_values[:2],
    }


@pytest.fixture
def iris():
    iris = data("iris")
    return iris.assign(size=pd.cut(iris["Sepal.Width"], [0, 2.8, 3.2, 5], labels=["s", "m", "l"]))


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("type", TYPES)
def test_the_solver_stops_where_rs_does(r_output, type, kernel):
    options = {"gamma": 0.1, "coef0": 0.25, "cost": 2, "nu": 0.4}
    fit = svm(*problem(130, 5, 3, type), type=type, kernel=kernel, **options)
    assert_matches(solution(fit), r_output("svm/machines")["grid"][type][kernel])


@pytest.mark.parametrize("cachesize", [1000, 5])
@pytest.mark.parametrize("type", TYPES)
def test_long_runs_follow_rs_with_any_cache(r_output, type, cachesize):
    fit = svm(*problem(1500, 3, 2, type), type=type, gamma=1, cost=10, nu=0.6, cachesize=cachesize)
    assert_matches(solution(fit), r_output("svm/machines")["long"][type])


@pytest.mark.parametrize("cachesize", [1000, 0.01])
@pytest.mark.parametrize("type", TYPES)
def test_probabilities_folds_and_draws_are_rs(r_output, type, cachesize):
    x, y = problem(90, 3, 4, type)
    options = {"nu": 0.45, "cross": 4, "tolerance": 1e-10, "cachesize": cachesize}
    fit = svm(x, y, type=type, probability=y is not None, **options)
    classifies = type in TYPES[:2]
    p = predict(fit, x[:5], probability=classifies)
    found = {"p": p.codes + 1 if classifies else p * 1.0, "stream": runif(1)}
    if classifies:
        found["probabilities"] = attr(p, "probabilities").T.ravel()
    expected = r_output("svm/machines")["held_out"][type]
    assert_matches({k: found[k] if k in found else fit[k] for k in expected}, expected, CONVERGED)


def test_formulas_are_coded_and_scaled_as_in_r(r_output, iris):
    for formula, expected in r_output("svm/machines")["formulas"].items():
        fit = svm(formula, iris, subset="Sepal.Length > 4.5", tolerance=1e-10)
        decisions = attr(predict(fit, iris.iloc[[0, 70, 133]], True), "decision.values")
        found = {"scaled": fit.scaled, "gamma": fit.gamma, "decisions": decisions}
        assert_matches(found, expected, CONVERGED)


def test_options_act_as_in_r(r_output, iris):
    def converged(formula, **options):
        return svm(formula, iris, tolerance=1e-10, **options)

    fits = {
        "some_scaled": converged("Species ~ Sepal.Length + size + Petal.Width", scale=[0, 1, 1]),
        "weighted": converged("Species ~ .", class_weights={"virginica": 5, "setosa": 0.1}),
        "inverse": converged("size ~ Species + Sepal.Length", class_weights="inverse", cost=50),
        "unshrunk": svm("Species ~ .", iris, False, None, "poly", 5, 0.01, shrinking=False),
    }
    found = {name: fit.decision_values[:3] for name, fit in fits.items()}
    assert_matches(found, r_output("svm/machines")["options"], CONVERGED)


def test_printed_text_is_rs(r_output, iris):
    set_seed(1)
    x, y = iris.iloc[:, :3], iris.iloc[:, 3]
    results = {
        "classes": summary(svm(formula="Species ~ .", data=iris, cost=2, cross=3)),
        "nu": svm("Species ~ .", iris, type="nu-classification", kernel="linear"),
        "one": summary(svm(x, cross=3)),
        "regression": summary(svm(x, y, cross=2, probability=True)),
        "sigmoid": summary(svm(x, y, type="nu-regression", kernel="sigmoid")),
    }
    for name, expected in r_output("svm/machines")["printed"].items():
        assert str(results[name]).split("\n") == list(expected)
