import pickle

import numpy as np
import pandas as pd
import pytest

import nprpy as r
from nprpy.testing import assert_matches

# The first row is of the second level, and the levels are not in the order of the alphabet.
PIMA = r.data("Pima.tr").assign(type=lambda d: r.factor(d.type, levels=["Yes", "No"]))
MODEL = "type ~ glu + bmi"
FITS = {
    "lda": lambda: r.lda(MODEL, PIMA),
    "qda": lambda: r.qda(MODEL, PIMA),
    "tree": lambda: r.tree(MODEL, PIMA),
    "svm": lambda: r.svm(MODEL, PIMA, probability=True),
    "nnet": lambda: r.nnet(MODEL, PIMA, size=0, skip=True, rang=0, trace=False),
    "bagging": lambda: r.bagging(MODEL, PIMA, 5),
    "adaboost": lambda: r.adaboost(MODEL, PIMA, 5),
    "density": lambda: r.density_classifier(MODEL, PIMA, h=9),
    "rule": lambda: r.regression_classifier(r.glm(MODEL, "binomial", PIMA)),
    "glm": lambda: r.glm(MODEL, "binomial", PIMA),
    "gam": lambda: r.gam("type ~ s(glu)", "binomial", PIMA),
    "curve": lambda: r.fit_curve("type ~ glu", PIMA),
    "locfit": lambda: r.locfit("I(type == 'No') ~ glu", PIMA),
}


@pytest.mark.parametrize("name", FITS)
def test_columns_are_the_levels_in_order(name):
    r.set_seed(1)
    fit, new = FITS[name](), PIMA[::-1].copy()
    new.loc[0, "glu"] = np.nan
    table = r.class_probabilities(fit, new)
    assert list(table) == ([False, True] if name == "locfit" else ["Yes", "No"])
    assert table.index.equals(new.index)
    assert_matches(table[:-1].sum(axis=1).to_numpy(), np.ones(199))
    first = table.iloc[:, 0]
    assert first[new.type == "Yes"].mean() > first[new.type == "No"].mean() + 0.15
    # A gam predicts by another sweep of backfitting, which is converged only so far.
    own, tol = r.class_probabilities(fit)[1:], 1e-4 if name == "gam" else 1e-8
    assert_matches(own.to_numpy(), table[-2::-1].to_numpy(), tol=tol)


@pytest.mark.filterwarnings("ignore:.*empty")
@pytest.mark.parametrize("name", ["lda", "svm", "nnet"])
def test_an_empty_level_has_probability_zero(name):
    iris = r.data("iris")[:49:-1]
    options = {"svm": {"probability": True}, "nnet": {"size": 1, "trace": False}}.get(name, {})
    table = r.class_probabilities(getattr(r, name)("Species ~ .", iris, **options), iris)
    assert list(table) == ["setosa", "versicolor", "virginica"]
    assert not table.setosa.any()


def test_a_fit_without_probabilities_says_why():
    with pytest.raises(TypeError, match="probability=True"):
        r.class_probabilities(r.svm(MODEL, PIMA))
    with pytest.raises(TypeError, match="make the response a factor"):
        r.class_probabilities(r.tree("glu ~ bmi", PIMA))
    with pytest.raises(TypeError, match="no binomial fit"):
        r.class_probabilities(r.glm("glu ~ bmi", data=PIMA))


def test_given_folds_keep_each_rows_own_prediction():
    gaps = PIMA.assign(glu=PIMA.glu.where(PIMA.index != 3))
    labels = np.array(["b", "a"] * 100)
    result = r.cv_error(r.lda, MODEL, data=gaps, folds=labels)
    expected = r.class_probabilities(r.lda(MODEL, gaps[::2]), gaps[1::2])
    assert_matches(result.probabilities[1::2].to_numpy(), expected.to_numpy())
    table = r.as_data_frame(pickle.loads(pickle.dumps(result)))
    assert list(table) == ["fold", "y", "predicted", "prob.Yes", "prob.No"]
    assert table.fold[:5].tolist() == [2, 1, 2, 0, 2]
    assert result.error == pytest.approx((table.y != table.predicted).drop(3).mean())
    assert r.cv_error(r.lda, MODEL, gaps, folds=result.folds).error == result.error


@pytest.mark.parametrize("index", [range(199, -1, -1), [7] * 200])
def test_held_out_rows_keep_the_index_of_the_data(index):
    rows, folds = PIMA.set_axis(index), np.arange(200) % 3
    expected = r.as_data_frame(r.cv_error(r.lda, MODEL, PIMA, folds=folds)).set_axis(index)
    for result in (
        r.cv_error(r.lda, MODEL, data=rows, folds=folds),
        r.cv_error(r.lda, rows[["glu", "bmi"]], rows.type, folds=folds),
    ):
        assert result.probabilities.index.equals(rows.index)
        pd.testing.assert_frame_equal(r.as_data_frame(pickle.loads(pickle.dumps(result))), expected)


def test_a_binomial_locfit_takes_a_factor():
    second = (PIMA.type == "No").astype(float)
    plain = r.locfit("second ~ glu + bmi", PIMA.assign(second=second), family="binomial")
    for fit in (
        r.locfit(MODEL, PIMA, family="binomial"),
        r.locfit_raw(PIMA[["glu", "bmi"]], PIMA.type, family="binomial"),
    ):
        assert_matches(r.class_probabilities(fit)["No"], r.fitted(plain))
        assert list(r.predict(r.regression_classifier(fit)).categories) == ["Yes", "No"]
    assert r.cv_error(r.locfit, MODEL, PIMA, family="binomial", deg=1).error < 0.35
    with pytest.raises(TypeError, match="'type' must be numeric, but is a factor"):
        r.locfit(MODEL, PIMA)


def test_stratified_folds_share_out_each_class():
    folds = r.cv_error(r.lda, MODEL, PIMA, K=7, stratified=True).folds
    counts = pd.crosstab(folds, PIMA.type).to_numpy()
    assert np.ptp(counts, axis=0).max() == np.ptp(counts.sum(axis=1)) == 1


def test_held_out_neighbours_give_their_shares_of_the_vote():
    X = PIMA[["glu", "bmi"]]
    result = r.holdout_error(r.knn, X, PIMA.type, range(100), k=9)
    shares = r.attr(r.knn(X[:100], X[100:], PIMA.type[:100], k=9, prob=True), "prob")
    assert_matches(result.probabilities[100:].max(axis=1).to_numpy(), shares)
    assert r.cv_error(r.svm, X, PIMA.type, K=2).probabilities is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"folds": [1, 2]}, "a label for each of 200 rows"),
        ({"folds": [1] * 200}, "two different"),
        ({"folds": [1, np.nan] * 100}, "missing"),
        ({"folds": [1, 2] * 100, "K": 2}, "leave out 'K'"),
        ({"data": PIMA}, "no 'y'"),
    ],
)
def test_bad_folds_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        r.cv_error(r.lda, MODEL, PIMA, **arguments)


@pytest.mark.filterwarnings("ignore:the perceptron")
@pytest.mark.parametrize(
    ("function", "kept", "changed"),
    [
        (r.lda, {"method": "mle"}, {"prior": [0.5, 0.5]}),
        (r.svm, {"gamma": 2}, {"cost": 9}),
        (r.nnet, {"size": 1, "trace": False}, {"maxit": 2}),
        (r.perceptron, {"rate": 2}, {"maxit": 3}),
        (r.density_classifier, {"h": 30}, {"kernel": "tricube"}),
        (r.bagging, {"mindev": 0.05}, {"nbagg": 3}),
        (r.adaboost, {"mindev": 0.05}, {"mfinal": 2}),
    ],
)
def test_update_keeps_the_other_arguments(function, kept, changed):
    forms = [(MODEL, PIMA), (PIMA[["glu", "bmi"]], PIMA.type)]
    for data in forms[: 1 if function in (r.bagging, r.adaboost) else 2]:
        fit = function(*data, **kept)
        r.set_seed(1)
        updated = r.update(fit, **changed)
        r.set_seed(1)
        assert str(r.summary(updated)) == str(r.summary(function(*data, **kept, **changed)))


def test_tables_become_frames():
    posterior = r.as_data_frame(r.predict(r.lda(MODEL, PIMA)))
    assert list(posterior) == ["class", "posterior.Yes", "posterior.No", "x.LD1"]
    assert len(posterior) == 200
    assert list(r.as_data_frame(r.prune_tree(r.tree(MODEL, PIMA)))) == ["size", "dev", "k"]
    assert r.as_data_frame(r.tune_svm(MODEL, PIMA, cost=[1, 2])).cost.tolist() == [1, 2]
    assert r.as_data_frame(r.bagging(MODEL, PIMA, 3)).members.tolist() == [1, 2, 3]
    assert r.as_data_frame(r.adaboost(MODEL, PIMA, 2)).shape == (2, 4)
