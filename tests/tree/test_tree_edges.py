"""Where R is wrong or stops, and hard or bad input."""

import pickle

import numpy as np
import pandas as pd
import pytest

import nprpy as r
from nprpy._core.storage import restore
from nprpy.testing import assert_matches

IRIS, CARS = r.data("iris"), r.data("cars")
SMALLEST = {"mincut": 1, "minsize": 2, "mindev": 0}


def test_a_factors_own_order_decides_how_it_splits():
    levels, y = np.repeat(["low", "mid", "top"], 10), np.repeat([0.0, 9, 1], 10)
    ranked = pd.Categorical(levels, ordered=True)
    d = pd.DataFrame({"ranked": ranked, "plain": pd.Categorical(levels), "y": y})
    assert r.tree("y ~ ranked", d).frame.loc[1, "splits.cutleft"] == ":a"
    root = r.tree("y ~ ranked + plain", d).frame.loc[1]
    assert (root["var"], root["splits.cutleft"]) == ("plain", ":ac")


def test_text_is_a_factor():
    d = {"x": ["b", "a"] * 10, "y": ["yes", "no"] * 10}
    assert list(r.predict(r.tree("y ~ x", d), type="class")) == d["y"]


def test_new_levels_are_matched_by_label():
    fit = r.tree("Petal.Width ~ Species", IRIS)
    new = pd.Categorical(["virginica", "other", "setosa"], ["virginica", "other", "setosa"])
    assert_matches(r.predict(fit, {"Species": new}), [2.026, IRIS["Petal.Width"].mean(), 0.246])


@pytest.mark.parametrize("levels", [30, 300])
def test_every_level_is_sent_down(levels):
    codes = np.repeat(np.arange(levels), 5)
    d = pd.DataFrame({"g": pd.Categorical(codes), "y": 1.0 * (codes % 3 == 0)})
    fit = r.tree("y ~ g", d)
    assert np.array_equal(r.predict(fit, d), d.y)
    assert fit.frame.loc[1, "splits.cutright"].startswith(":adg" if levels == 30 else ":0,3,6")


def test_there_is_no_limit_on_classes():
    d = {"x": np.arange(200), "y": r.factor(np.arange(200) // 5)}
    assert r.misclass_tree(r.tree("y ~ x", d, mindev=0)) == 0


def test_too_many_subsets_are_refused():
    d = {"g": r.factor(np.arange(400) % 40), "y": r.factor(np.arange(400) % 3)}
    with pytest.raises(ValueError, match=r"'g' has 40 levels.*2\^39 subsets.*ordered"):
        r.tree("y ~ g", d)


@pytest.mark.parametrize(
    "x",
    [
        1e9 + np.arange(20),
        1 + np.arange(20) * 2.0**-52,
        np.repeat([-np.inf, 0], 10),
        np.repeat([0, np.inf], 10),
        np.repeat([-np.inf, np.inf], 10),
        np.repeat([1.6e308, 1.7e308], 10),
    ],
)
def test_a_cut_separates_its_training_rows(x):
    d = {"x": x, "y": np.repeat([0.0, 1], 10)}
    assert np.array_equal(r.predict(r.tree("y ~ x", d), d), d["y"])


def test_a_huge_offset_in_the_response_changes_nothing():
    fit, shifted = r.tree("dist ~ speed", CARS), r.tree("I(dist + 1e12) ~ speed", CARS)
    assert np.array_equal(shifted.where, fit.where)
    assert_matches(shifted.frame["dev"], fit.frame["dev"].to_numpy())


def test_there_is_no_limit_on_depth_or_nodes():
    d = {"x": np.arange(200), "y": r.factor(np.arange(200) % 2)}
    fit = r.tree("y ~ x", d, **SMALLEST)
    assert r.summary(fit).size == 200
    deep = max(fit.frame.index) // 2
    assert deep > 2**64
    assert r.summary(r.snip_tree(fit, deep)).size == 199


def test_a_root_alone_is_an_ordinary_tree():
    root = r.prune_tree(r.tree("dist ~ speed", CARS), best=1)
    assert_matches(r.predict(root, CARS[:2]), [42.98, 42.98])
    assert "Number of terminal nodes:  1" in str(r.summary(root))
    assert r.prune_tree(root).size.tolist() == [1]
    noise = r.tree("y ~ x", {"x": np.arange(10), "y": np.arange(10.0)})
    assert np.ptp(r.cv_tree(noise, np.arange(10)).dev) == 0  # each fold's nine rows cannot split


def test_a_pruned_tree_keeps_its_data():
    d = CARS.astype(float)
    fit = r.tree("dist ~ speed", d)
    fit = pickle.loads(pickle.dumps(r.prune_tree(fit, best=3)))
    d[:] = 0
    assert_matches(r.predict(fit) + r.residuals(fit), CARS.dist.to_numpy())
    assert r.cv_tree(fit).size.tolist() == [3, 2, 1]
    assert_matches(fit.model.to_numpy(), CARS[["dist", "speed"]].to_numpy())


def test_gini_leaves_a_regression_to_its_squares():
    assert str(r.tree("dist ~ speed", CARS, split="gini")) == str(r.tree("dist ~ speed", CARS))


def test_update_regrows():
    fit = r.update(r.tree("Species ~ .", IRIS, mincut=20), ". ~ . - Petal.Length", mindev=0.2)
    assert str(fit) == str(r.tree("Species ~ . - Petal.Length", IRIS, mincut=20, mindev=0.2))
    with pytest.raises(TypeError, match="not pruned"):
        r.update(r.prune_tree(fit, best=1))


def test_a_missing_response_has_no_residual():
    d = r.data("airquality")
    fit = r.tree("Ozone ~ Wind", d, na_action=r.na_pass)
    assert np.array_equal(np.isnan(r.residuals(fit)), d.Ozone.isna())
    assert fit.frame.loc[1, "n"] == d.Ozone.count()
    rescored = r.predict(fit, d[["Wind"]], type="tree").frame
    assert rescored["dev"].isna().all()
    assert rescored.loc[1, "n"] == len(d)


def test_regression_rows_can_be_shared_between_branches():
    fit = r.tree("dist ~ speed", CARS)
    assert_matches(r.predict(fit, {"speed": [np.nan]}, split=True), CARS.dist.mean())


@pytest.mark.parametrize("n", range(1, 6))
@pytest.mark.parametrize("formula", ["y ~ x + same", "g ~ x", "y ~ g", "y ~ 1", "same ~ x"])
def test_few_rows_and_constant_columns(n, formula):
    d = pd.DataFrame(
        {"x": np.arange(n), "y": np.arange(n) ** 2, "same": 3.0, "g": list("abcab")[:n]}
    )
    fit = r.tree(formula, d, **SMALLEST)
    assert fit.frame["n"][fit.frame["var"] == "<leaf>"].sum() == n
    assert np.array_equal(r.predict(fit, d, type="where"), fit.where)
    assert len(r.predict(fit, d[:0])) == 0
    assert "terminal nodes" in str(r.summary(fit))


def test_rows_without_weight_follow_the_others():
    d = {"g": np.repeat(list("abc"), 10), "x": np.arange(30), "y": np.repeat([0.0, 5, 9], 10)}
    for formula in ("y ~ g", "y ~ x"):
        fit = r.tree(formula, d, np.repeat([1, 0, 1], 10))
        assert fit.frame["yval"].tolist() == [4.5, 0, 9]


FLOWERS = "Species ~ ."
BAD = {
    "no rows": lambda: r.tree(FLOWERS, IRIS[:0]),
    "interaction": lambda: r.tree("dist ~ speed * log(speed)", CARS),
    "needs a response": lambda: r.tree("~ speed", CARS),
    "offset": lambda: r.tree("Species ~ Petal.Width + offset(Sepal.Width)", IRIS),
    "infinite": lambda: r.tree("dist ~ speed", CARS.assign(dist=np.inf)),
    "overflows": lambda: r.tree("I(dist * 1e200) ~ speed", CARS),
    "'weights'": lambda: r.tree(FLOWERS, IRIS, -np.ones(150)),
    "'weights' has missing": lambda: r.tree(FLOWERS, IRIS, np.full(150, np.nan), None, r.na_pass),
    "half of 'minsize'": lambda: r.tree(FLOWERS, IRIS, mincut=8, minsize=10),
    "'mindev'": lambda: r.tree(FLOWERS, IRIS, mindev=np.nan),
    "'nobs'": lambda: r.tree(FLOWERS, IRIS, control=r.tree_control(10)),
    "beside 'control'": lambda: r.tree(FLOWERS, IRIS, control=r.tree_control(150), mincut=2),
    "gini": lambda: r.tree(
        "factor(Month) ~ Ozone", r.data("airquality"), None, None, r.na_pass, split="g"
    ),
    "no column 'speed'": lambda: r.predict(r.tree("dist ~ speed", CARS), IRIS),
    "only for classification": lambda: r.prune_misclass(r.tree("dist ~ speed", CARS)),
    "'loss' must be 3": lambda: r.prune_misclass(r.tree(FLOWERS, IRIS), loss=np.eye(2)),
    "'best'": lambda: r.prune_tree(r.tree(FLOWERS, IRIS), best=0),
    "'k'": lambda: r.prune_tree(r.tree(FLOWERS, IRIS), k=np.nan),
    "row 0 of 'newdata'": lambda: r.prune_tree(
        r.tree(FLOWERS, IRIS), newdata=IRIS.assign(Species="x")
    ),
    "'rand'": lambda: r.cv_tree(r.tree(FLOWERS, IRIS), [1, 2]),
    "one fold": lambda: r.cv_tree(r.tree(FLOWERS, IRIS), np.ones(150)),
    "'FUN'": lambda: r.cv_tree(r.tree(FLOWERS, IRIS), FUN=len),
    "from tree": lambda: r.prune_tree(IRIS),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_is_named(message):
    with pytest.raises((TypeError, ValueError), match=message):
        BAD[message]()


def test_requests_that_change_nothing_warn():
    fit = r.tree(FLOWERS, IRIS)
    with pytest.warns(UserWarning, match="6 leaves"):
        assert r.summary(r.prune_tree(fit, best=7)).size == 6
    with pytest.warns(UserWarning, match="99 are not in|2 are leaves") as caught:
        assert r.summary(r.snip_tree(fit, [2, 99])).size == 6
    assert len(caught) == 2


def test_folds_are_grown_as_the_tree_was():
    r.set_seed(1)
    x = r.runif(1000)
    fit = r.tree("y ~ x", {"x": x, "y": np.sin(40 * x) + r.rnorm(1000, sd=0.1)}, mindev=1e-4)
    state = {name: value for name, value in fit._state().items() if name != "_rule"}
    for grown in (fit, r.prune_tree(fit, best=60), restore("Tree", 1, state)):
        assert r.cv_tree(grown).dev.min() < 45  # the default control scores several hundred
