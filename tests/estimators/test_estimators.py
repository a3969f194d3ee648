import joblib
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from sklearn.base import is_classifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import nprpy as r
from nprpy import estimators as e
from nprpy.testing import assert_matches

# The checks have up to ten columns, which is more than these take.
NARROW = ("LocfitClassifier", "LocfitRegressor", "LoessRegressor", "SmoothSplineRegressor")
NARROW += ("FitCurveClassifier", "FitCurveRegressor")
ESTIMATORS = [getattr(e, name)(**{"columns": 0} if name in NARROW else {}) for name in e.__all__]
ESTIMATORS.append(e.SvmClassifier(probability=True))


def inapplicable(estimator):
    if isinstance(estimator, e.SmoothSplineRegressor | e.FitCurveRegressor | e.FitCurveClassifier):
        return {
            "check_estimators_dtypes": "its integers have three values, and a spline needs four"
        }
    return {}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=inapplicable)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_estimators_give_the_functions_answers():
    d = r.data("ethanol")
    X, y = d[["C", "E"]], d.NOx
    pairs = [
        (e.LocfitRegressor(nn=0.5), r.locfit("NOx ~ lp(C, E, nn=0.5, scale=TRUE)", d)),
        (e.SmoothSplineRegressor(df=6, columns="E"), r.smooth_spline(d.E, y, df=6)),
        (e.LocalPolynomialRegressor(0.05, columns=1), r.local_polynomial(d.E, y, 0.05)),
        (e.LoessRegressor(), r.loess("NOx ~ C + E", d, surface="direct")),
        (e.TreeRegressor(best=3), r.prune_tree(r.tree("NOx ~ C + E", d), best=3)),
        (e.SvmRegressor(cost=3), r.svm(X, y, cost=3)),
    ]
    for estimator, fit in pairs:
        expected = r.predict(fit) if isinstance(estimator, e.TreeRegressor) else r.fitted(fit)
        assert_matches(estimator.fit(X, y).predict(X), expected)


def test_probabilities_follow_the_order_of_the_classes():
    iris = r.data("iris")[::-1]
    X, y = iris.iloc[:, :4], np.asarray(iris.Species)
    for estimator in (e.SvmClassifier(probability=True), e.LdaClassifier(), e.TreeClassifier()):
        likeliest = estimator.fit(X, y).classes_[estimator.predict_proba(X).argmax(axis=1)]
        assert (likeliest == y).mean() > 0.95


def test_random_state_is_rs_seed_and_leaves_the_stream_alone():
    X, y = np.zeros((40, 1)), np.arange(40) % 2
    r.set_seed(3)
    expected = np.asarray(r.knn(X, X, y))
    r.set_seed(1)
    assert (e.KnnClassifier(random_state=3).fit(X, y).predict(X) == expected).all()
    for estimator in (e.KnnClassifier(), e.SvmClassifier(probability=True), e.TreeClassifier()):
        estimator.fit(X + np.arange(40)[:, None] // 20, y).predict(X)
    assert r.runif(1) == pytest.approx(0.26550866)


def search():
    iris = r.data("iris")
    pipeline = make_pipeline(StandardScaler(), e.KnnClassifier(random_state=1))
    folds = KFold(3, shuffle=True, random_state=0)
    grid = GridSearchCV(pipeline, {"knnclassifier__k": [2, 4, 30]}, cv=folds)
    return grid.fit(iris.iloc[:, :4], iris.Species).cv_results_["mean_test_score"]


def bootstrap():
    crash = r.data("mcycle")
    r.set_seed(1)
    samples = [crash.iloc[r.sample(range(len(crash)), replace=True)] for _ in range(6)]
    jobs = (joblib.delayed(r.smooth_spline)(d.times, d.accel, df=10) for d in samples)
    return [r.predict(fit, [15, 30]).y for fit in joblib.Parallel()(jobs)]


@pytest.mark.slow
def test_a_dask_cluster_gives_the_serial_answers():
    serial = search(), bootstrap()
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client, joblib.parallel_config("dask", n_jobs=-1):
        assert_matches(search(), serial[0], tol=0)
        assert_matches(bootstrap(), serial[1], tol=0)
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


CLASSIFIERS = [model for model in ESTIMATORS if is_classifier(model)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", [*CLASSIFIERS, e.KnnClassifier(k=15)], ids=repr)
@pytest.mark.parametrize("first", ["No", "Yes"])
def test_every_classifier_has_an_roc_curve(model, first):
    pima = r.data("Pima.tr").sort_values("type", ascending=first == "No", kind="stable")
    areas = cross_val_score(model, pima[["glu"]], pima.type, scoring="roc_auc", cv=3)
    assert areas.mean() > (0.55 if getattr(model, "k", 0) == 1 else 0.6)


def test_the_scores_of_several_classes_agree_with_the_vote():
    iris = r.data("iris").sample(frac=1, random_state=3)
    X = iris.iloc[:, :4]
    model = e.SvmClassifier().fit(X, iris.Species)
    assert (model.classes_[model.decision_function(X).argmax(axis=1)] == model.predict(X)).all()


def test_tied_neighbours_share_the_votes():
    X, y = [[0], [1], [1], [-1], [5]], ["a", "b", "b", "c", "c"]
    assert_matches(e.KnnClassifier(2).fit(X, y).predict_proba([[0]]), [[1 / 4, 1 / 2, 1 / 4]])
    shares = e.KnnClassifier(2, use_all=False).fit(X, y).predict_proba([[0]])
    assert_matches(shares, [[1 / 2, 1 / 3, 1 / 6]])


@pytest.mark.parametrize("name", ["blood sugar", "y", "log(x)", "type"])
@pytest.mark.parametrize(
    "kind", [e.TreeClassifier, e.LdaClassifier, e.GamClassifier, e.FitCurveClassifier]
)
def test_the_model_keeps_the_names_of_columns_and_classes(kind, name):
    pima = r.data("Pima.tr")
    X = pima[["glu"]].set_axis([name], axis=1)
    model = kind().fit(X, pima.type)
    assert name in str(model.model_)
    table = r.class_probabilities(model.model_, X)
    assert list(table) == ["No", "Yes"]
    assert_matches(table.to_numpy(), model.predict_proba(X))


def test_a_curve_through_two_values_stays_in_their_units():
    pima = r.data("Pima.tr")
    y = np.where(pima.type == "Yes", 30.0, 10.0)
    fitted = e.FitCurveRegressor().fit(pima[["glu"]], y).predict(pima[["glu"]])
    assert fitted.mean() == pytest.approx(y.mean(), rel=0.02)
