import functools
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import nprpy as r
from nprpy._learners import bagging
from nprpy.testing import assert_matches

IRIS, PIMA, NEW = r.data("iris"), r.data("Pima.tr"), r.data("Pima.te")
X, ILL = PIMA[["glu", "bmi"]].to_numpy(), 1 * (PIMA.type == "Yes").to_numpy()


def outcomes(fit, data):
    return fit.frame["yval"].to_numpy()[r.predict(fit, data, type="where")]


def test_bagging_is_the_vote_of_trees_on_resamples(monkeypatch):
    monkeypatch.setattr(bagging, "ROWS_PER_FOREST", 600)
    r.set_seed(1)
    resamples = [r.sample(range(200), 200, True) for _ in range(8)]
    trees = [r.tree("type ~ .", PIMA, subset=rows, mindev=0.001) for rows in resamples]
    votes = np.array([outcomes(tree, PIMA) == "Yes" for tree in trees])
    out = np.array([~np.isin(range(200), rows) for rows in resamples])
    wrong = (2 * (votes & out).sum(axis=0) > out.sum(axis=0)) != ILL
    r.set_seed(1)
    fit = pickle.loads(pickle.dumps(r.bagging("type ~ .", PIMA, 8)))
    assert_matches(r.predict(fit, type="prob")[:, "Yes"], votes.mean(axis=0))
    assert list(r.predict(fit, PIMA).codes) == list(votes.mean(axis=0) > 0.5)
    assert_matches(fit.oob_error, wrong[out.any(axis=0)].mean())


@pytest.mark.parametrize("learner", [None, r.lm])
def test_bagging_averages_regressions(learner):
    cars, single = r.data("cars"), learner or functools.partial(r.tree, mindev=0.001)
    r.set_seed(1)
    fits = [single("dist ~ speed", cars.iloc[r.sample(range(50), 50, True)]) for _ in range(5)]
    r.set_seed(1)
    fit = r.bagging("dist ~ speed", cars, 5, learner=learner)
    assert_matches(r.predict(fit, cars), np.mean([r.predict(one, cars) for one in fits], axis=0))
    assert "mean squared error" in str(fit)


@pytest.mark.parametrize("learner", [None, r.lda])
def test_adaboost_is_the_textbook_loop(learner):
    r.set_seed(1)
    w, alpha, margin = np.ones(200), [], np.zeros(len(NEW))
    for _ in range(4):
        if learner is None:
            classify = functools.partial(outcomes, r.tree("type ~ .", PIMA, w))
        else:
            fit = r.lda("type ~ .", PIMA.iloc[r.sample(range(200), 200, True, w)])
            classify = lambda data, fit=fit: r.predict(fit, data).class_  # noqa: E731
        wrong = np.asarray(classify(PIMA)) != PIMA.type.to_numpy()
        alpha.append(np.log(w[~wrong].sum() / w[wrong].sum()))
        margin += alpha[-1] * (classify(NEW) == "Yes")
        w = w * np.exp(alpha[-1] * wrong)
        w *= 200 / w.sum()
    r.set_seed(1)
    boosted = r.adaboost("type ~ .", PIMA, 4, learner=learner)
    assert_matches(boosted.alpha, alpha)
    assert_matches(r.predict(boosted, NEW, type="prob")[:, 1], margin / sum(alpha))
    assert_matches(boosted.training_errors[-1], np.mean(r.predict(boosted) != PIMA.type.values))


def test_boosting_stops_at_a_perfect_or_useless_member():
    d = {"x": np.arange(20), "y": np.arange(20) // 10, "same": np.ones(20)}
    perfect = r.adaboost("y ~ x", d)
    assert perfect.alpha.tolist() == [np.inf]
    assert list(r.predict(perfect, d)) == list(d["y"])
    assert len(r.adaboost("I(x > 4) ~ same", d).alpha) == 1
    with pytest.warns(UserWarning, match="50%"):
        assert list(r.predict(r.adaboost("y ~ same", d))) == [0] * 20


def test_ensembles_beat_one_tree():
    x = np.random.default_rng(1).normal(size=(3000, 6))
    y = (x**2).sum(axis=1) > 5.35
    r.set_seed(1)
    one, bagged, boosted = (
        r.holdout_error(learner, x, y, range(1000)).error
        for learner in (r.tree, r.bagging, r.adaboost)
    )
    assert max(bagged, boosted) < 0.8 * one


def test_cross_validation_is_a_loop_over_rs_folds():
    r.set_seed(1)
    folds = r.sample(r.rep(r.seq(7), length_out=200))
    wrong = [
        r.predict(r.lda(X[folds != k], ILL[folds != k]), X[folds == k]).class_ != ILL[folds == k]
        for k in range(1, 8)
    ]
    rates = [np.mean(fold) for fold in wrong]
    r.set_seed(1)
    expected = {"error": np.concatenate(wrong).mean(), "se": r.sd(rates) / 7**0.5, "folds": folds}
    assert_matches(r.cv_error(r.lda, X, ILL, K=7), expected)


@pytest.mark.filterwarnings("ignore:the perceptron")
@pytest.mark.parametrize(
    ("learner", "arguments"),
    [
        (r.qda, {}),
        (r.svm, {}),
        (r.tree, {"mindev": 0.05}),
        (r.knn, {"k": 15}),
        (r.nnet, {"size": 1, "decay": 0.1, "trace": False}),
        (r.glm, {"family": "binomial"}),
        (r.lm, {}),
        (r.bagging, {"nbagg": 5}),
        (r.density_classifier, {"h": 0.7}),
        (r.perceptron, {"maxit": 20}),
        (lambda x, y: r.regression_classifier(r.local_polynomial(x, y, 1.5)), {}),
        (lambda x, y: lambda new: 1 * (new[:, 0] > 2), {}),
    ],
)
def test_any_classifier_can_be_assessed(learner, arguments):
    x = np.random.default_rng(1).normal(size=(200, 2)) + 4 * np.outer(ILL, [1, 0])
    r.set_seed(1)
    result = r.holdout_error(learner, x, ILL, np.arange(200) < 120, **arguments)
    assert result.error < 0.1
    assert_matches(result.error, np.mean(result.predicted[120:] != ILL[120:]))
    assert_matches(result.se, np.sqrt(result.error * (1 - result.error) / 80))


def test_training_positions_count_the_incomplete_rows():
    d = pd.concat([PIMA[:10].assign(glu=np.nan), PIMA])
    gaps = r.holdout_error(r.lda, "type ~ .", d, range(5, 110))
    assert gaps.error == r.holdout_error(r.lda, "type ~ .", PIMA, range(100)).error


def test_what_is_drawn():
    r.set_seed(1)
    r.plot(bagged := r.bagging("Species ~ .", IRIS, 6))
    assert_matches(plt.gca().lines[0].get_ydata(), bagged.oob_errors)
    r.plot(boosted := r.adaboost("type ~ .", PIMA, 5))
    assert_matches(plt.gca().lines[0].get_ydata(), boosted.training_errors)
    assert_matches(plt.gca().lines[1].get_ydata(), boosted.errors)
    r.plot(rate := r.cv_error(r.lda, X, ILL))
    assert_matches(plt.gca().collections[0].get_offsets()[:, 1], rate.fold_errors)
    r.plot(net := r.nnet("type ~ glu", PIMA, size=2, trace=False))
    assert len(plt.gca().collections[0].get_segments()) == len(net.wts)
    assert [text.get_text() for text in plt.gca().texts] == ["bias", "glu", "type"]


@pytest.mark.parametrize("n", [1, 2, 5])
def test_bagging_few_rows(n):
    fit = r.bagging("y ~ x", {"x": np.arange(n), "y": np.full(n, 2.0)}, 3)
    assert r.predict(fit).tolist() == [2] * n


BAD = {
    "'K'": lambda: r.cv_error(r.lda, X, ILL, K=201),
    "'learner'": lambda: r.cv_error("lda", X, ILL),
    "must be classes": lambda: r.cv_error(r.lda, X, X[:, 1]),
    "'y' has missing": lambda: r.cv_error(r.lda, X, ILL * np.nan),
    "unequal lengths": lambda: r.cv_error(r.lda, X, ILL[1:]),
    "which is no class": lambda: r.cv_error(lambda x, y: lambda new: new[:, 0], X, ILL),
    "leave some": lambda: r.holdout_error(r.lda, X, ILL, range(200)),
    "column of the data": lambda: r.bagging("ILL ~ glu", PIMA, learner=r.lm),
    "make the response a factor": lambda: r.bagging("y ~ glu", PIMA.assign(y=ILL), learner=r.lda),
    "'nbagg'": lambda: r.bagging("type ~ .", PIMA, 10**12),
    "Did you mean 'mfinal'": lambda: r.adaboost("type ~ .", PIMA, mfinl=3),
    "only one class": lambda: r.adaboost("Species ~ .", IRIS[:50]),
    "no rows": lambda: r.bagging("Species ~ .", IRIS[:0]),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_is_named(message):
    with pytest.raises((TypeError, ValueError), match=message):
        BAD[message]()
