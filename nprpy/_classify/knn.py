"""Classification by nearest neighbours: `knn`, `knn_cv` and `knn1`."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from nprpy._classify.classes import like
from nprpy._classify.kernels import TIE, cast_ballots, drop_crowded_out, vote, vote_of_nearest
from nprpy._classify.search import Neighbours, Search
from nprpy._core import checks
from nprpy._core.attributes import with_attributes
from nprpy._core.coerce import column_names, require_same_times, units_per_day
from nprpy._core.messages import warn
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Data, Floats, Ints
from nprpy._formula.features import matching_columns
from nprpy._formula.variable import to_classes
from nprpy._random.state import stream

_WORK_BETWEEN_PAUSES = 1e8
#: The most neighbours that are held at once, over all rows.
_MOST_BALLOTS = 2**26


class Ballots(NamedTuple):
    """The classes of some test rows' neighbours."""

    #: Per test row: its start and stop in `cast`, and how many neighbours are nearer than a tie.
    spans: Ints
    cast: Array


@r_call("class::knn")
def knn(
    train: Data,
    test: Data,
    cl: Data,
    k: float = 1,
    l: float = 0,  # noqa: E741 (R's name)
    prob: bool = False,
    use_all: bool = True,
) -> pd.Categorical:
    """Classify rows by the vote of their k nearest training rows, as R's ``class::knn``.

    Parameters
    ----------
    train : array_like or DataFrame
        The training rows. A vector is one column. Columns are not scaled.
    test : array_like or DataFrame
        The rows to classify. A vector is one row.
    cl : array_like
        The class of each training row.
    k : int
        The number of neighbours. One above the number of rows is lowered, with a warning.
    l : int
        The fewest votes that decide a class. With fewer the result is missing.
    prob : bool
        Whether to attach the winner's share of the votes, as the attribute ``"prob"``.
    use_all : bool
        Whether all rows that tie with the k-th vote. Otherwise exactly k do.

    Returns
    -------
    pandas.Categorical
        A class per test row, with the levels of `cl`.

    Notes
    -----
    Squared Euclidean distances within a relative 1e-4 are ties. Tied votes are settled by the draws
    that R makes, so the result repeats after `set_seed`. There is no limit on `k` or on ties.

    References
    ----------
    Ripley, B. D. (1996). *Pattern Recognition and Neural Networks*. Cambridge University Press.

    Examples
    --------
    >>> from nprpy import attr, knn
    >>> vote = knn([1, 2, 3, 8, 9], [[2.5], [7]], ["a", "a", "a", "b", "b"], k=3, prob=True)
    >>> list(vote), attr(vote, "prob").round(2)
    (['a', 'b'], array([1.  , 0.67]))
    """
    x, classes = _training_rows(train, cl)
    return _classify(x, _test_rows(test, train, x), classes, k, l, prob, use_all)


@r_call("class::knn.cv")
def knn_cv(
    train: Data,
    cl: Data,
    k: float = 1,
    l: float = 0,  # noqa: E741 (R's name)
    prob: bool = False,
    use_all: bool = True,
) -> pd.Categorical:
    """Classify each row by its k nearest other rows, as R's ``class::knn.cv``.

    Parameters
    ----------
    train, cl, k, l, prob, use_all
        As in `knn`.

    Returns
    -------
    pandas.Categorical
        The leave-one-out class of each row. Only the row itself is left out, not its duplicates.

    Examples
    --------
    >>> from nprpy import knn_cv
    >>> list(knn_cv([1, 2, 4, 8, 9], ["a", "a", "b", "b", "b"]))
    ['a', 'a', 'a', 'b', 'b']
    """
    x, classes = _training_rows(train, cl)
    if len(x) < 2:
        raise ValueError("'train' needs at least two rows, since one is left out")
    return _classify(x, None, classes, k, l, prob, use_all)


@r_call("class::knn1")
def knn1(train: Data, test: Data, cl: Data) -> pd.Categorical:
    """Classify rows by their nearest training row, as R's ``class::knn1``.

    Parameters
    ----------
    train, test, cl
        As in `knn`.

    Returns
    -------
    pandas.Categorical
        A class per test row, with the levels of `cl`.

    Notes
    -----
    It differs from ``knn(k=1)`` in which near ties vote, and in what it draws from the stream.

    Examples
    --------
    >>> from nprpy import knn1
    >>> list(knn1([[0, 0], [5, 5]], [[1, 1], [4, 6]], ["near", "far"]))
    ['near', 'far']
    """
    x, classes = _training_rows(train, cl)
    search = Search(x, _test_rows(test, train, x), 1, 1 + 3 * TIE)
    codes, votes = _codes_and_counters(classes)
    winners = np.empty(len(search.test), np.int64)
    with stream() as state:
        for batch in search.batches(Neighbours.compact):
            # A row with ties may need a scan of all the training rows.
            step = int(_WORK_BETWEEN_PAUSES / search.scan_cost) + 1
            for start in range(0, len(batch.kth), step):
                first = batch.first + start
                rest = search.columns, search.test[first:], winners[first:]
                vote_of_nearest(state, codes, votes, *batch.part(start, start + step), *rest)
    return like(classes, winners)


def vote_shares(
    train: Data, test: Data, cl: Data, k: float = 1, use_all: bool = True
) -> tuple[Floats, Array]:
    """Each level's share of the votes that `knn` counts, and the levels.

    Without `use_all`, the rows that tie with the k-th share the votes that are left.
    """
    x, classes = _training_rows(train, cl)
    k = min(checks.integer(k, "k", at_least=1, truncate=True), len(x))
    search = Search(x, _test_rows(test, train, x), k, 1 + TIE)
    count = len(classes.categories)
    parts: list[Array] = [np.empty((0, count))]
    for spans, cast in _all_ballots(search, classes.codes.astype(np.int64), use_all):
        starts, stops, nearer = spans.T
        rows = np.repeat(np.arange(len(spans)), stops - starts)
        ranks = np.arange(len(rows)) - rows.searchsorted(rows)
        codes = cast[starts[rows] + ranks]
        weights = 1.0 * (codes >= 0)
        if not use_all:
            tied = np.bincount(rows, weights, len(spans)) - nearer
            weights *= np.where(ranks < nearer[rows], 1.0, ((k - nearer) / tied)[rows])
        votes = np.bincount(rows * count + codes.clip(0), weights, len(spans) * count)
        parts.append(votes.reshape(-1, count))
    votes = np.concatenate(parts)
    return votes / votes.sum(axis=1, keepdims=True), classes.categories.to_numpy()


def _training_rows(train: Data, cl: Data) -> tuple[Floats, pd.Categorical]:
    x, classes = checks.numeric_matrix(train, "train"), to_classes(cl, "cl")
    checks.same_length(train=x, cl=classes)
    if x.size == 0:
        raise ValueError(f"'train' needs at least one row and one column, but has shape {x.shape}")
    if np.count_nonzero(classes.codes < 0):
        raise ValueError(f"'cl' has missing values, the first in row {classes.codes.argmin()}")
    return x, classes


def _test_rows(test: Data, train: Data, x: Floats) -> Floats:
    require_same_times(units_per_day(train), test, "test")
    rows = matching_columns(test, "test", column_names(train), x.shape[1], vector_is_row=True)
    return checks.require_finite(rows, "test")


def _codes_and_counters(classes: pd.Categorical) -> tuple[Ints, Ints]:
    """The class codes, and a counter for each level up to the last that occurs."""
    codes = classes.codes.astype(np.int64)
    return codes, np.zeros(codes.item(codes.argmax()) + 1, np.int64)


def _classify(
    train: Floats,
    test: Floats | None,
    classes: pd.Categorical,
    k: float,
    quorum: float,
    prob: bool,
    use_all: bool,
) -> pd.Categorical:
    k = checks.integer(k, "k", at_least=1, truncate=True)
    quorum = checks.integer(quorum, "l", at_least=0, at_most=2**31, truncate=True)
    prob, use_all = checks.flag(prob, "prob"), checks.flag(use_all, "use_all")
    if k > (usable := len(train) - (test is None)):
        warn(f"k = {k} exceeds the number of usable training rows, and is lowered to {usable}")
        k = usable
    search = Search(train, test, k, 1 + TIE)
    codes, votes = _codes_and_counters(classes)
    step = int(_WORK_BETWEEN_PAUSES / len(votes)) + 1  # an election looks at every class
    winners, shares = np.empty(len(search.test), np.int64), np.empty(len(search.test))

    done = 0
    with stream() as state:
        for spans, cast in _all_ballots(search, codes, use_all):
            for start in range(0, len(spans), step):
                results = winners[done + start :], shares[done + start :]
                vote(state, votes, spans[start : start + step], cast, k, quorum, use_all, *results)
            done += len(spans)
    result = like(classes, winners)
    return with_attributes(result, {"prob": shares}) if prob else result


def _all_ballots(search: Search, codes: Ints, use_all: bool) -> Iterable[Ballots]:
    """The ballots of all test rows in the user's order, which is the order of R's draws.

    A search in the tree's order is faster, but must hold all its ballots to put them back in order.
    It gives way to the plain one if ties make them too many.
    """
    most = 2 * (search.k + 1) * len(search.test)
    if most <= _MOST_BALLOTS and (ordered := search.in_tree_order()):
        spans, cast = np.empty((len(search.test), 3), np.int64), np.empty(most, np.int32)
        done = used = 0
        for part in ordered.batches(functools.partial(_ballots, ordered, codes, use_all)):
            if used + len(part.cast) > most:
                break
            spans[ordered.selves[done : done + len(part.spans)]] = part.spans + np.array(
                [used, used, 0]
            )
            cast[used : used + len(part.cast)] = part.cast
            done, used = done + len(part.spans), used + len(part.cast)
        else:
            return [Ballots(spans, cast)]
    return search.batches(functools.partial(_ballots, search, codes, use_all))


def _ballots(search: Search, codes: Ints, use_all: bool, batch: Neighbours) -> Ballots:
    if len(batch.rows) > search.k * len(batch.kth):
        _settle_ties(search, batch, use_all)
    ballots = Ballots(np.empty((len(batch.kth), 3), np.int64), np.empty(len(batch.rows), np.int32))
    cast_ballots(codes, *batch[1:], *ballots)
    return ballots


def _settle_ties(search: Search, batch: Neighbours, use_all: bool) -> None:
    """Sort the neighbours if only k are to vote, and strike out the near ties that R loses."""
    first, ends, rows, distances, _ = batch
    counts = ends[1:] - ends[:-1]
    if not use_all:
        order = np.lexsort((rows, distances, np.repeat(np.arange(len(counts)), counts)))
        rows[:], distances[:] = rows[order], distances[order]
    if crowded := int(np.count_nonzero(counts >= 2 * search.k)):
        columns = search.columns

        def replay(start: int, stop: int) -> None:
            test, selves = search.test[first + start :], search.selves[first + start :]
            drop_crowded_out(columns, test, selves, search.k, *batch.part(start, stop))

        map_blocks(replay, len(counts), cost_each=search.scan_cost * crowded / len(counts))
