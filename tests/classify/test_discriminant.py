import pickle

import numpy as np
import pandas as pd
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

from nprpy import coef, data, lda, na_omit, predict, qda, rnorm, runif, sample, set_seed, update
from nprpy.testing import assert_matches

SHAPES = {"line": (40, 1, 2), "short": (60, 3, 4), "tall": (3000, 6, 3)}
METHODS = ("plug-in", "predictive", "debiased")
either = pytest.mark.parametrize("analysis", [lda, qda])


def clouds(n, p, groups):
    set_seed(n)
    y = sample(groups, n, replace=True)
    centres = rnorm(groups * p).reshape(groups, p)
    return centres[y - 1] + rnorm(n * p).reshape(n, p) * (0.7 + 0.2 * y[:, None]), y


def first(prediction):
    codes = prediction.class_.codes + 1
    return {"posterior": prediction.posterior[:3], "classes": codes @ np.arange(1, len(codes) + 1)}


@pytest.fixture
def iris():
    iris = data("iris")
    size = pd.cut(iris["Sepal.Width"], [0, 2.8, 3.2, 5], labels=["s", "m", "l"])
    return iris.assign(size=size.cat.as_unordered())


@pytest.mark.parametrize("method", ["moment", "mle"])
@pytest.mark.parametrize("shape", SHAPES)
def test_fits_signs_posteriors_and_draws_are_rs(r_output, shape, method):
    x, y = clouds(*SHAPES[shape])
    prior = np.unique(y) / np.unique(y).sum()
    linear, quadratic = lda(x, y, prior, method=method), qda(x, y, prior, method=method)
    found = {
        "scaling": coef(linear),
        "svd": linear.svd,
        "roots": quadratic.scaling[:, :, 1],
        "ldet": quadratic.ldet,
        "scores": predict(linear, prior=prior[::-1], dimen=1).x[:3],
        "lda": {m: first(predict(linear, x, dimen=1, method=m)) for m in METHODS},
        "qda": {m: first(predict(quadratic, x, prior=prior[::-1], method=m)) for m in METHODS},
        "lda_cv": first(lda(x, y, method=method, CV=True)),
        "qda_cv": first(qda(x, y, method=method, CV=True)),
        "stream": runif(1),
    }
    assert_matches(found, r_output("classify/discriminant")["grid"][shape][method])


def test_formulas_are_coded_as_in_r(r_output, iris):
    for formula, expected in r_output("classify/discriminant")["formulas"].items():
        fit = lda(formula, iris, subset="Sepal.Length > 4.5")
        posterior = predict(fit, iris.iloc[[0, 70, 133]]).posterior
        names = list(fit.scaling.dimnames[0])
        assert_matches({"scaling": fit.scaling, "names": names, "posterior": posterior}, expected)


def test_an_empty_level_keeps_its_place_among_the_classes(r_output):
    iris = data("iris")
    with pytest.warns(UserWarning, match="empty groups are dropped: 'versicolor'"):
        fit = lda("Species ~ .", iris[iris.Species != "versicolor"], prior=[0.2, 0.3, 0.5])
    prediction = predict(fit, iris[69:73])
    assert_matches(prediction.posterior, r_output("classify/discriminant")["empty_level"])
    assert_matches(fit.prior, [2 / 7, 5 / 7])
    assert list(prediction.class_) == ["virginica"] * 4


def test_printed_text_is_rs(r_output, iris):
    fits = {
        "lda": lda("Species ~ .", data=iris),
        "matrix": lda(iris.iloc[:, :2].to_numpy(), iris.Species),
        "qda": qda("Species ~ Sepal.Length", data=iris),
    }
    for name, expected in r_output("classify/discriminant")["printed"].items():
        assert str(fits[name]).splitlines() == list(expected)


def gaussian_posterior(x, y, new, *, pooled, prior):
    parts = [x[y == g] for g in np.unique(y)]
    scatters = [np.atleast_2d(np.cov(part.T)) * (len(part) - 1) for part in parts]
    logs = [
        scipy.stats.multivariate_normal.logpdf(
            new,
            part.mean(axis=0),
            sum(scatters) / (len(x) - len(parts)) if pooled else scatter / (len(part) - 1),
        )
        for part, scatter in zip(parts, scatters, strict=True)
    ]
    return scipy.special.softmax(np.transpose(logs) + np.log(prior), axis=-1)


@either
@given(st.integers(80, 900), st.integers(1, 6), st.integers(2, 4))
def test_posteriors_are_those_of_gaussian_densities(analysis, n, p, groups):
    x, y = clouds(n, p, groups)
    model = {"pooled": analysis is lda, "prior": np.bincount(y)[1:] / n}
    assert_matches(predict(analysis(x, y)).posterior, gaussian_posterior(x, y, x, **model))
    left_out = gaussian_posterior(x[1:], y[1:], x[0], **model)
    assert_matches(analysis(x, y, CV=True).posterior[0], left_out)


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e-150), (0, 1e150), (0, 1e200)])
@pytest.mark.parametrize("analysis", [lambda x, y: lda(x, y, tol=0), qda])
def test_posteriors_ignore_shift_scale_and_row_order(analysis, shift, scale):
    x, y = clouds(500, 3, 3)
    moved = predict(analysis((x * scale + shift)[::-1], y[::-1])).posterior[::-1]
    # Adding 1e9 rounds the data themselves to about 1e-7.
    assert_matches(moved, predict(analysis(x, y)).posterior, tol=1e-6 if shift else 1e-8)


@either
def test_nearly_collinear_columns_lose_no_accuracy(analysis):
    x, y = clouds(2000, 3, 2)
    mixed = x @ [[1, 1, 1], [0, 1, 1], [0, 0, 4e-4 if analysis is lda else 1e-6]]
    assert_matches(predict(analysis(mixed, y)).posterior, predict(analysis(x, y)).posterior)


def test_lda_leaves_out_a_collinear_direction():
    x, y = clouds(500, 3, 3)
    with pytest.warns(UserWarning, match="collinear"):
        fit = lda(np.column_stack([x, x.sum(axis=1)]), y)
    assert_matches(predict(fit).posterior, predict(lda(x, y)).posterior)


@either
def test_a_far_outlier_has_a_valid_posterior(analysis):
    x, y = clouds(200, 2, 2)
    far = predict(analysis(x, y), [1e140, 1e140], method="predictive").posterior
    x[0] = 1e4
    assert_matches([analysis(x, y, CV=True).posterior[0].sum(), far.sum()], [1, 1])


@either
def test_an_incomplete_new_row_is_missing_and_draws_nothing(analysis):
    fit = analysis(*clouds(60, 2, 3))
    set_seed(1)
    prediction = predict(fit, [np.nan, 1])
    assert prediction.class_.isna().all()
    assert np.isnan(prediction.posterior).all()
    assert_matches(runif(1), [0.2655086631421])


@either
def test_a_fit_is_private_picklable_and_keeps_the_type_of_its_classes(analysis):
    x, y = clouds(60, 2, 3)
    x[0, 0] = np.nan
    fit = analysis(x, y, subset=range(50), na_action=na_omit)
    before = predict(fit)
    x[:] = 0
    after = predict(pickle.loads(pickle.dumps(fit)))
    assert fit.N == 49
    assert after.class_.dtype == pd.Categorical(y).dtype
    assert_matches(after.posterior, before.posterior)


def test_lda_names_a_constant_column_and_the_way_out(iris):
    with pytest.raises(ValueError, match="column 'code' is constant within groups"):
        lda("Species ~ .", iris.assign(code=iris.Species.cat.codes))
    with pytest.raises(ValueError, match="lower 'tol'"):
        lda(iris.iloc[:, :4] * 1e-4, iris.Species)


def test_qda_names_a_small_or_deficient_group(iris):
    with pytest.raises(ValueError, match="'virginica' is too small for qda: it has 2 rows"):
        qda("Species ~ . - size", iris[:102])
    with pytest.raises(ValueError, match=r"'setosa' is rank-deficient.*'I\(2 \* Petal.Width\)'"):
        qda("Species ~ Petal.Width + I(2 * Petal.Width)", iris)


@pytest.mark.parametrize("n", [60, 9000])
def test_a_decimal_that_is_constant_in_one_group_is_noticed(n):
    x, y = clouds(n, 2, 3)
    for group in (1, 2, 3):
        with pytest.raises(ValueError, match=f"'{group}' is rank-deficient.*column 1 "):
            qda(np.column_stack([x[:, 0], np.where(y == group, 0.1, x[:, 1])]), y)
    with pytest.raises(ValueError, match="column 1 is constant"):
        lda(np.column_stack([x[:, 0], y * 1e20 / 7]), y)


@either
def test_bad_input_to_discriminants_is_named(analysis, iris):
    x, y = iris.iloc[:, :4], iris.Species
    fit = analysis("size ~ Petal.Width + I(Species == 'setosa')", iris)
    for call, message in [
        (lambda: analysis(x[:50], y[:50]), "only one class, 'setosa'"),
        (lambda: analysis(x[:0], y[:0]), "no rows"),
        (lambda: analysis(x, y[1:]), "unequal lengths"),
        (lambda: analysis(x), "'grouping' is missing"),
        (lambda: analysis("Species ~ 1", iris), "no predictors"),
        (lambda: analysis(x.mask(x > 7), y), "'x' has missing values"),
        (lambda: analysis(x.mask(x > 7, np.inf), y), "'x' has infinite values"),
        (lambda: analysis(x, y, prior=[0.5, 0.5]), "'prior' has length 2"),
        (lambda: analysis(x, y, prior=[1, 1, 1]), "sum to 1"),
        (lambda: predict(fit, x), "no column 'Species'"),
        (lambda: predict(analysis(x, y), x.iloc[:, 1:]), "no column 'Sepal.Length'"),
        (lambda: predict(lda("Species ~ size", iris), {"size": ["xl"]}), "new level 'xl'"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(TypeError, match="write newdata="):
        predict(fit, data=iris)


@either
def test_update_changes_the_formula_and_keeps_the_other_arguments(analysis):
    iris, options = data("iris"), {"prior": [0.2, 0.3, 0.5], "subset": range(5, 150)}
    updated = update(analysis("Species ~ .", iris, **options), ". ~ . - Petal.Width")
    direct = analysis(iris.iloc[:, :3], iris.Species, **options)
    assert_matches(predict(updated).posterior, predict(direct).posterior)


def test_lda_of_many_columns_is_the_textbook_rule():
    rng = np.random.default_rng(1)
    x, g = rng.normal(size=(1700, 810)), np.arange(1700) % 2
    means = np.array([x[g == k].mean(axis=0) for k in (0, 1)])
    within = x - means[g]
    slope = np.linalg.solve(within.T @ within / 1698, means[1] - means[0])
    expected = scipy.special.expit((x[:9] - means.mean(axis=0)) @ slope)
    assert_matches(predict(lda(x, g), x[:9]).posterior[:, 1], expected)
