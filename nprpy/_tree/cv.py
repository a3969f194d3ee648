"""`cv_tree`: cross-validation of the pruning sequence."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.coerce import to_column
from nprpy._core.limits import require_time
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints
from nprpy._random.sampling import sample_positions
from nprpy._tree.grow import Grower, Rule
from nprpy._tree.model import Tree, require_tree
from nprpy._tree.prune import prune_tree
from nprpy._tree.sequence import TreeSequence


@r_call("tree::cv.tree")
def cv_tree(
    object: Tree,
    rand: Data = None,
    FUN: Callable[..., Any] = prune_tree,
    K: int = 10,
    **arguments: Any,
) -> TreeSequence:
    """Cross-validate a tree's pruning sequence, as R's ``cv.tree``.

    Parameters
    ----------
    object : Tree
    rand : array_like, optional
        A fold label per training row. By default ``sample(K, n, replace=True)``.
    FUN : callable
        `prune_tree`, `prune_misclass`, or a function that passes its arguments on to them.
    K : int
        The number of folds, unless `rand` is given.
    **arguments
        For `FUN`, such as ``method="misclass"``.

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
    """
    sample = require_tree(object, "object")._sample
    if not callable(FUN):
        raise TypeError(f"'FUN' must be a function such as prune_misclass, not {FUN!r}")
    path = FUN(object, **arguments)
    if not isinstance(path, TreeSequence):
        raise ValueError("'FUN' must give a sequence, so pass neither 'best' nor a single 'k'")
    folds = _fold_numbers(rand, K, len(sample.y))
    count = int(folds.max()) + 1
    require_time(100.0 * count * sample.columns.size, f"{count:,} folds", "use fewer")
    grower = Grower(sample)
    # One k would give a tree, so the last is repeated.
    arguments |= {"k": np.append(path.k, path.k[-1])}

    def score(fold: int) -> Floats:
        is_held = folds == fold
        w = sample.w * ~is_held
        if not w.any():
            raise ValueError("one fold holds all the rows with weight; use more rows or folds")
        nodes, where = grower.grow(Rule(), np.flatnonzero(~is_held))
        held = np.flatnonzero(is_held)
        where[held] = nodes.count - 1  # any leaf will do for rows without weight
        fit = object._replace(where=where, _nodes=nodes, _sample=sample._replace(w=w))
        scored: TreeSequence = FUN(fit, newdata=sample.unweighted_rows(held), **arguments)
        return scored.dev[:-1]

    return path._replace(dev=np.sum(grower.map(score, range(count)), axis=0))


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
    return folds.astype(np.int64, copy=False)
