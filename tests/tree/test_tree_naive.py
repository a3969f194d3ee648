"""Trees against the textbook's exhaustive search, and under changes that must not matter."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nprpy as r
from nprpy._tree import grow, prune
from nprpy.testing import assert_matches

SEEDS = st.integers(0, 10**6)


def simulate(seed, classes=0, n=60, levels=4):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"a": rng.normal(size=n), "b": rng.integers(5, size=n)})
    d["g"] = pd.Categorical(rng.integers(levels, size=n))
    signal = np.sin(2 * d.a) + d.g.cat.codes % 2 + rng.normal(size=n)
    return d.assign(y=pd.qcut(signal, classes, labels=list("uvw")[:classes]) if classes else signal)


def impurity(y, w, split):
    if not isinstance(y, pd.Categorical):
        return w @ (y - np.average(y, weights=w)) ** 2
    totals = np.bincount(y.codes, w)
    shares = totals[totals > 0] / w.sum()
    return 2 * w.sum() * (1 - shares @ shares if split == "gini" else -shares @ np.log(shares))


def least_impurity(d, w, split, mincut):
    sides = [d[x] < cut for x in "ab" for cut in np.unique(d[x])]
    sides = [left for left in sides if mincut <= left.sum() <= len(d) - mincut]
    for size in (1, 2):
        subsets = (d.g.isin(levels) for levels in itertools.combinations(range(4), size))
        sides += [left for left in subsets if min(w[left].sum(), w[~left].sum()) >= mincut]
    return min(children_impurity(d, w, split, left.to_numpy()) for left in sides)


def children_impurity(d, w, split, left):
    return sum(impurity(d.y.values[side], w[side], split) for side in (left, ~left))


def check_root_split(seed, classes, split, weighted, n=60):
    d = simulate(seed, classes, n)
    w = np.random.default_rng(seed).uniform(1, 5, len(d)) if weighted else np.ones(len(d))
    fit = r.tree("y ~ .", d, w, split=split, mincut=1, minsize=2, mindev=0)
    left = fit.where < fit.frame.index.get_loc(3)
    assert_matches(children_impurity(d, w, split, left), least_impurity(d, w, split, 1))


@pytest.mark.parametrize("classes", [0, 2, 3])
@given(SEEDS)
@pytest.mark.slow
def test_the_split_is_the_best(classes, seed):
    check_root_split(seed, classes, "deviance", False)


@pytest.mark.parametrize("classes", [0, 2, 3])
@given(SEEDS)
@pytest.mark.slow
def test_unequal_weights_give_the_best_split(classes, seed):
    check_root_split(seed, classes, "deviance", True)


@given(SEEDS, st.integers(2, 3), st.booleans())
def test_gini_scores_every_candidate_alike(seed, classes, weighted):
    check_root_split(seed, classes, "gini", weighted)
    d = {"x": np.arange(30), "y": ["u"] * 5 + ["v"] * 25}
    assert r.tree("y ~ x", d, split="gini").frame["n"].tolist() == [30, 5, 25]


@pytest.mark.parametrize("split", ["deviance", "gini"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n", [400, 1100])
@pytest.mark.slow
def test_no_better_cut_hides_in_a_stretch_that_is_passed_over(n, weighted, split):
    check_root_split(n, 3, split, weighted, n)


def test_sorting_all_predictors_at_once_gives_the_same_lists(monkeypatch):
    d = simulate(3, n=700).assign(c=[0.0, -0.0, np.nan, np.inf, -1.0] * 140)
    sample = r.tree("y ~ .", d, na_action=r.na_pass)._sample
    at_once = grow.Grower(sample).lists
    monkeypatch.setattr(grow, "_FEW_ROWS", 0)
    np.testing.assert_array_equal(at_once, grow.Grower(sample).lists)


@given(SEEDS, st.sampled_from([1e-150, 1.0, 1e150]))
def test_scale_and_row_order_do_not_matter(seed, scale):
    d = simulate(seed)
    order = np.random.default_rng(seed).permutation(len(d))
    moved = d.assign(a=scale * d.a, b=d.b + 1e9, y=scale * d.y).iloc[order]
    fit, other = r.tree("y ~ .", d), r.tree("y ~ .", moved)
    assert_matches(r.predict(other, moved) / scale, r.predict(fit, d)[order])
    assert_matches(r.deviance(other) / scale**2, r.deviance(fit))


@given(SEEDS, st.floats(0.01, 20))
def test_pruning_minimises_the_penalised_cost(seed, k):
    fit = r.tree("y ~ .", simulate(seed), mincut=2, minsize=4, mindev=0)
    dev = fit.frame["dev"]

    def least(node):
        split = least(2 * node) + least(2 * node + 1) if 2 * node in dev.index else np.inf
        return min(dev[node] + k, split)

    pruned = r.summary(r.prune_tree(fit, k=k))
    # Rounds merge the complexities that lie within 1e-4 of one another.
    assert_matches(pruned.dev + k * pruned.size, least(1), tol=1e-4)


@pytest.mark.parametrize(("classes", "method"), [(0, "deviance"), (3, "deviance"), (2, "misclass")])
def test_cross_validation_is_a_loop_over_folds(classes, method, monkeypatch):
    monkeypatch.setattr(prune, "ROWS_PER_FOREST", 400)
    d, folds = simulate(1, classes, 200), np.arange(200) % 5
    path = r.cv_tree(r.tree("y ~ .", d), folds, method=method)
    scores = [
        r.prune_tree(
            r.tree("y ~ .", d[folds != fold]), path.k, newdata=d[folds == fold], method=method
        ).dev
        for fold in range(5)
    ]
    assert_matches(path.dev, np.sum(scores, axis=0))


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_tasks_and_threads_do_not_change_a_tree(classes, monkeypatch):
    d = simulate(2, classes, 30_000, levels=9)
    d.loc[::17, "a"] = np.nan
    whole = r.tree("y ~ .", d, na_action=r.na_pass, mindev=2e-4)
    monkeypatch.setattr(grow, "_STEPS_PER_TASK", 1)
    monkeypatch.setattr(grow, "_QUICK_SUBSET_LEVELS", 4)
    pieces = r.tree("y ~ .", d, na_action=r.na_pass, mindev=2e-4)
    pd.testing.assert_frame_equal(pieces.frame, whole.frame, check_exact=True)
    assert np.array_equal(r.predict(whole, d, type="where"), pieces.where)
