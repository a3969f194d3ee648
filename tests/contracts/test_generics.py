"""`summary` and `update` take every fit, and `as_data_frame` every table or curve."""

import pickle

import numpy as np
import pandas as pd
import pytest

import nprpy as r
from nprpy._core.result import Result
from nprpy._core.storage import Stored
from tests.contracts.cases import CASES, answer, fit, numbers, sample
from tests.contracts.stored import examples

pytestmark = pytest.mark.filterwarnings("ignore")

# Bases, and the part of a spline that R also predicts from.
NO_FITS = {"CurveFit", "Discriminant", "Ensemble", "SmoothSplineFit", "SvmFit"}
# Models, whose tables are their summaries and predictions; settings; and a few numbers or lines.
NO_TABLES = """
    DensityClassifier Gam Glm Lda Lm Nnet NnetSummary Perceptron Qda RegressionClassifier Svm
    SvmSummary
    Family GamControl GlmControl LocfitStructure LoessControl LoessParameters TreeControl
    TuneControl WaveletFilter
    EcdfSummary FoundMaximum FoundMinimum FoundRoot GamPlot Integral LegendBox
    LegendLabels LegendLayout LevelPositions LevelTable LocfitCells LocfitCritical LocfitPlaces
    LocfitSummary LoessCuts PolyCoefs Resolution SmoothSplineData SmoothSplineFit
    SmoothSplineMatrices TransformSummary TreeLayout TreeSummary
"""


def frame():
    data = sample()
    return pd.DataFrame({key: data[key] for key in "xzyg"}).assign(se=1 + data["z"] / 9)


def test_whatever_predicts_has_a_summary_and_an_update():
    fits = [c for c in Stored._classes.values() if issubclass(c, Result) and hasattr(c, "_predict")]
    lacking = {c.__name__ for c in fits if not (hasattr(c, "_summary") and hasattr(c, "_update"))}
    assert lacking == NO_FITS


def test_every_table_or_curve_is_a_frame():
    for result, _ in examples():
        if isinstance(result, Result) and type(result).__name__ not in NO_TABLES.split():
            table = r.as_data_frame(result)
            assert table.size, type(result)
            assert table.columns.is_unique, type(result)


@pytest.mark.parametrize("name", CASES)
def test_a_summary_prints_and_an_empty_update_changes_nothing(name):
    data = sample()
    x, z, y, g = (data[key] for key in "xzyg")  # noqa: RUF059  # a formula looks for them again
    result = fit(name, data)
    if isinstance(result, Result) and name != "denproj":
        assert str(r.summary(result))
    if hasattr(result, "_update"):
        r.set_seed(1)
        again = r.update(result)
        np.testing.assert_allclose(answer(name, again), answer(name, result), atol=1e-8)


CHANGES = [
    (r.fit_curve, {}, {"se": 3.0}),
    (r.fit_curve, {"se": 9.0}, {}),
    (r.gp_regression, {"lengthscale": 9}, {"covariance": "matern"}),
    (r.gp_regression, {"sigma": 4.0, "covariance": "spline"}, {"scale": 1}),
    (r.inverse_problem, {"k": 8, "interval": [0, 70]}, {"lambda_": 2}),
    (r.moment_regression, {"measerrvar": 2}, {"measerrvar": 9}),
    (r.bias_corrected_regression, {"measerrvar": 2, "h": 6, "deg": 2}, {"h": 8}),
    (r.deconvolution_regression, {"measerrvar": 2, "h": 2, "error": "laplace"}, {"h": 3}),
    (r.local_polynomial, {"deg": 2}, {"h": 8}),
]


@pytest.mark.parametrize(("method", "first", "change"), CHANGES)
def test_an_update_is_the_call_with_the_change(method, first, change):
    def same(updated, formula, data):
        wanted = method(formula, data=data, **first | change)
        pd.testing.assert_frame_equal(r.as_data_frame(updated), r.as_data_frame(wanted))
        assert str(updated) == str(wanted)

    d = frame()
    model = method("y ~ x", data=d, **first)
    stored = pickle.loads(pickle.dumps(model))
    same(r.update(model, **change), "y ~ x", d)
    same(r.update(model, ". ~ z", **change), "y ~ z", d)
    same(r.update(stored, data=d[9:], **change), "y ~ x", d[9:])
    plain = r.update(method(d.x, d.y, **first), **change)
    np.testing.assert_allclose(r.fitted(plain), r.fitted(r.update(model, **change)))
    with pytest.raises(TypeError, match="keeps its data"):
        r.update(plain, y=d.z)


@pytest.mark.parametrize(("method", "name"), [(r.fit_curve, "se"), (r.gp_regression, "sigma")])
def test_an_update_keeps_the_error_bars(method, name):
    d = frame()
    model = method("y ~ x", d, **{name: "se"})
    np.testing.assert_array_equal(r.update(model)[name], d.se)
    np.testing.assert_array_equal(r.update(model, subset="x > 9")[name], d.se[d.x > 9])


def test_an_update_keeps_two_classes():
    d = frame()
    for y, levels in ((r.factor(d.g, [1, 0], ["z", "a"]), ["z", "a"]), (3 + 4 * d.g, [3, 7])):
        assert list(r.class_probabilities(r.update(r.fit_curve(d.x, y)))) == levels


def test_a_density_applies_its_rule_again():
    d = frame()
    for change in ({"adjust": 2}, {"x": d.z}, {"bw": 3, "n": 9}):
        wanted = r.density(**{"x": d.y, "bw": "SJ", "cut": 1} | change)
        found = r.update(r.density(d.y, "SJ", cut=1), **change)
        np.testing.assert_array_equal(numbers(found), numbers(wanted))


def test_methods_lists_the_probabilities_of_binomial_fits(capsys):
    d = frame()
    binomial = (method("g ~ x", family="binomial", data=d) for method in (r.glm, r.gam, r.locfit))
    for model in (*binomial, r.fit_curve("g ~ x", d)):
        r.methods(model)
        assert "class_probabilities(fit" in capsys.readouterr().out
