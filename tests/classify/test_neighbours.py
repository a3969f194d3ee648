import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nprpy import attr, knn, knn1, knn_cv, runif, sample, set_seed
from nprpy._classify.search import Neighbours, Search
from nprpy.testing import assert_matches

ROUNDINGS = {
    "none": lambda x: x,
    "whole": np.floor,
    "decimal": lambda x: np.floor(3 * x) / 10,
    "close": lambda x: np.floor(x) + 1e-4 * (x - np.floor(x)),
}
SHAPES = {"tree": (2500, 2), "product": (150, 4), "wide": (90, 20)}


def digest(classes, *, prob=True):
    places = np.arange(1, len(classes) + 1)
    shares = attr(classes, "prob") @ places if prob else 0
    return [(classes.codes + 1) @ places, shares, runif(1)[0]]


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("shape", SHAPES)
def test_votes_shares_and_draws_are_rs(r_output, shape, rounding):
    n, p = SHAPES[shape]
    set_seed(1)
    x = ROUNDINGS[rounding](runif(2 * n * p, 0, 30 if n > 1000 else 3).reshape(-1, p))
    y = sample(4, n, replace=True)
    train, test = x[:n], x[n:]
    assert (Search(train, test, 5, 1.0)._tree is not None) == (shape == "tree")
    rows = [digest(knn1(train, test, y), prob=False)]
    for k, quorum, use_all in itertools.product([1, 2, 5, 40], [0, 2], [True, False]):
        rows.append(digest(knn(train, test, y, k, quorum, True, use_all)))
        rows.append(digest(knn_cv(train, y, k, quorum, True, use_all)))
    expected = r_output("classify/neighbours")[shape][rounding]
    np.testing.assert_allclose(rows, expected, rtol=1e-12)


@given(
    st.sampled_from([(1, 1), (5, 3), (33, 1), (70, 40), (700, 5), (3000, 1), (3000, 3)]),
    st.integers(1, 80),
    st.sampled_from(list(ROUNDINGS)),
    st.sampled_from([0, 1e9]),
    st.integers(0, 99),
)
def test_search_lists_what_all_distances_would(shape, k, rounding, outlier, seed):
    rng = np.random.default_rng(seed)
    train = ROUNDINGS[rounding](3 * rng.normal(size=shape))
    test = ROUNDINGS[rounding](3 * rng.normal(size=(min(shape[0], 900), shape[1])))
    train[0] += outlier
    k = min(k, len(train))
    distances = sum((test[:, [c]] - train[:, c]) ** 2 for c in range(shape[1]))
    expected = distances <= np.sort(distances)[:, [k - 1]] * 1.0001
    found = np.zeros_like(expected)
    for first, ends, rows, _, kth in Search(train, test, k, 1.0001).batches(Neighbours.compact):
        found[first + np.repeat(np.arange(len(kth)), np.diff(ends)), rows] = True
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e-150), (0, 1e-200), (0, 1e200)])
@pytest.mark.parametrize("shape", SHAPES)
def test_classes_ignore_shift_scale_and_row_order(shape, shift, scale):
    rng = np.random.default_rng(0)
    x, y = rng.integers(10**6, size=SHAPES[shape]), rng.integers(2, size=SHAPES[shape][0])
    order = rng.permutation(len(x))
    before = attr(knn_cv(x, y, k=3, prob=True), "prob")
    after = attr(knn_cv(x[order] * scale + shift, y[order], k=3, prob=True), "prob")
    assert_matches(after, before[order])


@pytest.mark.parametrize("width", [1, 30])
def test_more_ties_than_the_usual_room_all_vote(width):
    x = np.zeros((5000, width))
    x[:1000, 0] = np.arange(1, 1001)
    classes = np.arange(5000) % 4 == 0
    shares = attr(knn(x, x[995:1400], classes, prob=True), "prob")
    assert_matches(shares, [1] * 5 + [0.75] * 400)


def test_knn_has_no_limit_on_k():
    x = np.arange(3000.0)
    vote = knn(x, [[0.0]], x < 900, k=1200, prob=True)
    assert list(vote) == [True]
    assert_matches(attr(vote, "prob"), [0.75])


def test_knn_has_no_limit_on_ties():
    y = np.arange(3000) % 4 > 0
    vote = knn_cv(np.ones((3000, 2)), y, k=5, prob=True)
    assert np.asarray(vote).all()
    assert_matches(attr(vote, "prob"), (2250 - y) / 2999)


def test_k_is_lowered_to_the_usable_rows():
    with pytest.warns(UserWarning, match="lowered to 2"):
        vote = knn_cv([1, 2, 3], ["a", "a", "b"], k=9, prob=True)
    assert_matches(attr(vote, "prob"), [0.5, 0.5, 1])


def test_columns_are_matched_by_name_and_levels_are_kept():
    train = pd.DataFrame({"u": [0, 0, 9], "v": [9, 9, 0]})
    classes = pd.Categorical(["b", "b", "a"], categories=["c", "b", "a"])
    vote = knn(train, train[["v", "u"]], classes)
    assert (vote == classes).all()
    assert len(knn(train, train[:0], classes)) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"train": [[np.nan, 1], [2, 3]]}, "'train' has missing values"),
        ({"test": [[np.inf, 1]]}, "'test' has infinite values"),
        (
            {"test": [1, 2, 3]},
            "3 columns, but the training data have 2; a vector counts as one row",
        ),
        ({"cl": ["a", None]}, "'cl' has missing values"),
        ({"cl": ["a"]}, "unequal lengths"),
        ({"train": np.empty((0, 2)), "cl": []}, "at least one row"),
        ({"k": 0}, "'k' must be at least 1"),
        ({"l": np.nan}, "'l' must be a finite number"),
    ],
)
def test_bad_input_to_knn_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        knn(**{"train": [[0, 1], [2, 3]], "test": [[1, 1]], "cl": ["a", "b"]} | arguments)


@pytest.mark.parametrize("use_all", [True, False])
@pytest.mark.parametrize("grid", [None, 300, 5])
def test_searching_in_the_trees_order_changes_no_vote_or_draw(grid, use_all, monkeypatch):
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(20_000, 2)), rng.integers(0, 3, 20_000)
    x = x if grid is None else np.round(x * grid) / grid
    assert Search(x, None, 4, 1.0).in_tree_order()

    def outcome():
        set_seed(1)
        classes = knn_cv(x, y, 4, prob=True, use_all=use_all)
        return list(classes), list(attr(classes, "prob")), list(runif(2))

    in_tree_order = outcome()
    monkeypatch.setattr(Search, "in_tree_order", lambda self: None)
    assert outcome() == in_tree_order


def test_pickled_classes_hold_nothing_of_pandas():
    votes = knn_cv([1, 2, 4, 8, 9], ["a", "a", "b", "b", "b"], k=3, prob=True)
    stored = pickle.dumps(votes)
    assert b"pandas" not in stored
    loaded = pickle.loads(stored)
    assert loaded.equals(votes)
    np.testing.assert_array_equal(attr(loaded, "prob"), attr(votes, "prob"))
