"""`cv_tree`: cross-validation of the pruning sequence."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.coerce import to_column
from nprpy._core.limits import require_time
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Ints
from nprpy._random.sampling import sample_positions
from nprpy._tree.grow import ROWS_PER_FOREST, Grower, Rule
from nprpy._tree.model import Tree, require_tree
from nprpy._tree.prune import (
    costs_by_round,
    costs_of_classes,
    prune_misclass,
    prune_tree,
    pruning_rounds,
)
from nprpy._tree.sequence import TreeSequence


@r_call("tree::cv.tree")
def cv_tree(
    object: Tree,
    rand: Data | None = None,
    FUN: Callable[..., Any] = prune_tree,
    K: int = 10,
    *,
    method: str | None = None,
    loss: Data | None = None,
    eps: float = 1e-3,
) -> TreeSequence:
    """Cross-validate a tree's pruning sequence, as R's ``cv.tree``.

    Parameters
    ----------
    object : Tree
    rand : array_like, optional
        A fold label per training row. By default ``sample(K, n, replace=True)``.
    FUN : callable
        `prune_tree` or `prune_misclass`.
    K : int
        The number of folds, unless `rand` is given.
    method, loss, eps
        As for `prune_tree`.

    Returns
    -------
    TreeSequence
        The tree's own sequence, with `dev` summed over the held-out rows.

    Notes
    -----
    As in R, the trees of the folds are grown with the default control and the deviance criterion,
    whatever the fit used. They use its weights, but held-out rows are scored unweighted.

    Examples
    --------
    >>> from nprpy import cv_tree, data, set_seed, tree
    >>> set_seed(1)
    >>> path = cv_tree(tree("Species ~ .", data("iris")), method="misclass")
    >>> path.size, path.dev
    (array([6, 4, 3, 2, 1]), array([  5.,   6.,   9., 104., 119.]))
    """
    sample = require_tree(object, "object")._sample
    if FUN is not prune_tree and FUN is not prune_misclass:
        raise TypeError(f"'FUN' must be prune_tree or prune_misclass, not {FUN!r}")
    if FUN is prune_misclass and method is not None:
        raise TypeError("'method' is an argument of prune_tree, not of prune_misclass")
    method = "misclass" if FUN is prune_misclass else "deviance" if method is None else method
    path: TreeSequence = prune_tree(object, method=method, loss=loss, eps=eps)
    folds = _fold_numbers(rand, K, len(sample.y))
    count = int(folds.max()) + 1
    if np.ptp(folds[sample.w > 0]) == 0:
        raise ValueError("one fold holds all the rows that have weight; use more rows or folds")
    require_time(100.0 * count * sample.columns.size, f"{count:,} folds", "use fewer")

    grower, dev = Grower(sample), np.zeros(len(path.k))
    answered = np.ones(len(folds))
    answered[sample.unanswered] = 0.0
    batch = max(ROWS_PER_FOREST // len(folds), 2)
    for first in range(0, count, batch):
        stop = min(first + batch, count)
        resamples = [(folds != fold).nonzero()[0] for fold in range(first, stop)]
        nodes, where = grower.grow_forest(Rule(), resamples)
        class_costs = costs_of_classes(nodes, path.method, loss, eps)
        costs = nodes.training_costs(where, sample.y, sample.w, class_costs, path.method)
        rounds, complexities = pruning_rounds(nodes, costs)

        held = np.flatnonzero((folds >= first) & (folds < stop))
        held = held[folds[held].argsort(kind="stable")]
        roots = np.flatnonzero(nodes.parent < 0)[folds[held] - first]
        ends = nodes.descend(sample.columns, held, roots)
        costs = nodes.costs(ends, sample.y[held], answered[held], class_costs)
        # In the rounds of the full tree, a node is a leaf from the first whose k reaches its own.
        dev += costs_by_round(nodes, costs, path.k.searchsorted(complexities)[rounds], len(dev))
    return path._replace(dev=dev)


def _fold_numbers(rand: Data, K: int, n: int) -> Ints:
    """Each row's fold, numbered from 0 in order of first appearance."""
    if rand is None:
        labels: Any = sample_positions(checks.integer(K, "K", at_least=2, truncate=True), n, True)
    else:
        labels = to_column(rand, "rand")
        if labels.shape != (n,):
            raise ValueError(f"'rand' has shape {labels.shape}, but the tree has {n} rows")
    folds = pd.factorize(labels)[0]
    if folds.min() < 0:
        raise ValueError(f"'rand' has missing values, the first at [{folds.argmin()}]")
    return np.asarray(folds, np.int64)
