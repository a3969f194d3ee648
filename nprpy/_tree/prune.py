"""Cost-complexity pruning, its cross-validation, and snipping off branches by hand."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.coerce import to_column
from nprpy._core.limits import require_time
from nprpy._core.messages import warn
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints
from nprpy._graphics.axes import axis
from nprpy._graphics.panel import title
from nprpy._graphics.parameters import Par, axis_pars, with_defaults
from nprpy._graphics.series import plot_default
from nprpy._random.sampling import sample_positions
from nprpy._tree.api import Tree, require_tree
from nprpy._tree.grow import ROWS_PER_FOREST, Grower
from nprpy._tree.node_kernels import sum_costs_by_round, weakest_links
from nprpy._tree.nodes import TreeNodes
from nprpy._tree.report import rounded_text
from nprpy._tree.sample import Rule

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_TITLE_LINE = 2.7


_LOWEST_K = -1e100


class TreeSequence(Result):
    """Subtrees by number of leaves, each with its cost and the complexity at which it is best."""

    size: Ints
    dev: Floats
    k: Floats
    method: str

    def _report(self) -> str:
        return super()._report() + '\nattr(,"class")\n[1] "prune"         "tree.sequence"'

    def _as_frame(self) -> pd.DataFrame:
        """A row per subtree."""
        return pd.DataFrame({"size": self.size, "dev": self.dev, "k": self.k})

    @r_call("tree::plot.tree.sequence")
    def _plot(
        self, *, type: str = "l", order: str = "increasing", ax: "Axes | None" = None, **pars: Par
    ) -> None:
        """Draw `dev` against `size` in steps, with `k` along the top.

        Parameters
        ----------
        type : str
            How the corners of the steps are drawn and joined.
        order : {"increasing", "decreasing"}
            The direction of `size`.
        ax : matplotlib axes, optional
        **pars
            Graphical parameters.
        """
        ends = [self.size.min(), self.size.max()]
        if checks.option(order, "order", ("increasing", "decreasing")) == "decreasing":
            ends.reverse()
        main = pars.pop("main", None)
        pars = with_defaults(pars, xlab="size", ylab=self.method, xlim=ends)
        x, y = np.repeat(self.size, 2)[:-1], np.repeat(self.dev, 2)[1:]
        ax = plot_default(x, y, type, ax=ax, **pars)
        axis(3, at=self.size, labels=rounded_text(self.k, 2), ax=ax, **axis_pars(pars))
        if main is not None:  # above the labels of k
            title(main, line=_TITLE_LINE, ax=ax, **axis_pars(pars))


class _Losses(TypedDict, total=False):
    newdata: Data | None
    nwts: Data | None
    loss: Data | None
    eps: float


class _Scoring(_Losses, total=False):
    method: str


@overload
def prune_tree(tree: Tree, **options: Unpack[_Scoring]) -> TreeSequence: ...
@overload
def prune_tree(tree: Tree, k: float, **options: Unpack[_Scoring]) -> Tree: ...
@overload
def prune_tree(tree: Tree, *, best: float, **options: Unpack[_Scoring]) -> Tree: ...
@overload
def prune_tree(
    tree: Tree,
    k: Data | None = None,
    best: float | None = None,
    newdata: Data | None = None,
    nwts: Data | None = None,
    method: str = "deviance",
    loss: Data | None = None,
    eps: float = 1e-3,
) -> Any: ...
@r_call("tree::prune.tree")
def prune_tree(
    tree: Tree,
    k: Data | None = None,
    best: float | None = None,
    newdata: Data | None = None,
    nwts: Data | None = None,
    method: str = "deviance",
    loss: Data | None = None,
    eps: float = 1e-3,
) -> Any:
    """Cost-complexity pruning, as R's ``prune.tree``.

    Parameters
    ----------
    tree : Tree
    k : float or array_like, optional
        The cost of a leaf. One number gives the best subtree, and several give a sequence.
    best : int, optional
        Give the smallest subtree of the sequence with at least this many leaves. `k` overrides it.
    newdata : DataFrame, optional
        Rows on which to measure the sequence's `dev`. The subtrees still come from the training
        rows, so this makes no difference to a single subtree.
    nwts : array_like, optional
        The weights of those rows.
    method : {"deviance", "misclass"}
        What a subtree costs.
    loss : matrix, optional
        For ``"misclass"``, the loss by true class (row) and predicted class (column).
    eps : float
        What stands in for a probability of 0 in the deviance of new rows.

    Returns
    -------
    Tree or TreeSequence
        A sequence has `size`, `dev`, `k` and `method`, from the full tree down to the root.

    Notes
    -----
    Each round collapses the nodes whose cost per leaf removed is within 1e-4·(1 + |k|) of the
    least, k.

    References
    ----------
    Breiman, Friedman, Olshen and Stone (1984). Classification and Regression Trees. Wadsworth.

    Examples
    --------
    >>> from nprpy import data, prune_tree, summary, tree
    >>> fit = tree("Species ~ .", data("iris"))
    >>> prune_tree(fit).k.round(1)
    array([ -inf,   4.2,   4.7,  16. ,  95.7, 191. ])
    >>> summary(prune_tree(fit, k=10)).size
    4
    """
    nodes, sample = require_tree(tree, "tree")._nodes, tree._sample
    method = checks.option(method, "method", ("deviance", "misclass"))
    if method == "misclass":
        tree._require_classes('method="misclass"')
    class_costs = costs_of_classes(nodes, method, loss, checks.number(eps, "eps", at_least=0))
    if nwts is not None and newdata is None:
        raise TypeError("'nwts' weights the rows of 'newdata', which is missing")
    new = None if newdata is None else sample.coding.new_sample(newdata, nwts, response_needed=True)

    costs = nodes.training_costs(tree.where, sample.y, sample.w, class_costs, method)
    rounds, complexities = pruning_rounds(nodes, costs)
    size = 1 + nodes.count - np.bincount(rounds).cumsum()
    steps: Ints
    if k is not None:
        k = np.maximum(checks.numeric_vector(k, "k", allow="inf"), _LOWEST_K)
        steps = np.asarray(complexities.searchsorted(k, side="right")) - 1
        if len(k) == 1:
            return _after_round(tree, rounds, int(steps[0]))
    elif best is not None:
        if checks.number(best, "best", above=0) > size[0]:
            warn(f"'best' is more than the tree's {size[0]} leaves, so nothing is pruned")
        return _after_round(tree, rounds, int(np.count_nonzero(size >= best)) - 1)
    else:
        k, steps = complexities, np.arange(len(size))
    if new is not None:
        costs = nodes.costs(nodes.descend(new.columns), new.y, new.w, class_costs)
    dev = costs_by_round(nodes, costs, rounds, len(size))
    return TreeSequence(size=size[steps], dev=dev[steps], k=k, method=method)


@overload
def prune_misclass(tree: Tree, **options: Unpack[_Losses]) -> TreeSequence: ...
@overload
def prune_misclass(tree: Tree, k: float, **options: Unpack[_Losses]) -> Tree: ...
@overload
def prune_misclass(tree: Tree, *, best: float, **options: Unpack[_Losses]) -> Tree: ...
@overload
def prune_misclass(
    tree: Tree,
    k: Data | None = None,
    best: float | None = None,
    newdata: Data | None = None,
    nwts: Data | None = None,
    loss: Data | None = None,
    eps: float = 1e-3,
) -> Any: ...
@r_call("tree::prune.misclass")
def prune_misclass(
    tree: Tree,
    k: Data | None = None,
    best: float | None = None,
    newdata: Data | None = None,
    nwts: Data | None = None,
    loss: Data | None = None,
    eps: float = 1e-3,
) -> Any:
    """Pruning by the number of errors, as R's ``prune.misclass``.

    It is `prune_tree` with ``method="misclass"``, which makes `eps` irrelevant.

    Examples
    --------
    >>> from nprpy import data, prune_misclass, tree
    >>> path = prune_misclass(tree("Species ~ .", data("iris")))
    >>> path.size, path.dev
    (array([6, 4, 3, 2, 1]), array([  4.,   4.,   6.,  50., 100.]))
    """
    return prune_tree(tree, k, best, newdata, nwts, "misclass", loss, eps)


@r_call("tree::snip.tree", lacks={"xy_save": False, "digits": 4})
def snip_tree(tree: Tree, nodes: Data) -> Tree:
    """Turn nodes into leaves, as R's ``snip.tree``.

    Parameters
    ----------
    tree : Tree
    nodes : int or array_like
        Node numbers, as printed. Leaves and unknown numbers are passed over with a warning.

    Returns
    -------
    Tree
        The smaller tree, whose nodes keep their numbers.

    Examples
    --------
    >>> from nprpy import data, snip_tree, tree
    >>> snip_tree(tree("Species ~ .", data("iris")), [6, 7]).frame.index.tolist()
    [1, 2, 3, 6, 7]
    """
    positions = {number: i for i, number in enumerate(require_tree(tree, "tree")._nodes.numbers())}
    # Python's integers stay exact where a deep node's number is too large for a double.
    wanted = [
        number if type(number) is int else checks.integer(number, "nodes")
        for number in np.asarray(nodes, dtype=object).ravel().tolist()
    ]
    is_leaf = tree._nodes.is_leaf
    if unknown := [str(number) for number in wanted if number not in positions]:
        warn(f"'nodes' {', '.join(unknown)} are not in this tree")
    known = [positions[number] for number in wanted if number in positions]
    if leaves := [str(n) for n in wanted if n in positions and is_leaf[positions[n]]]:
        warn(f"'nodes' {', '.join(leaves)} are leaves")
    return _snipped(tree, [node for node in known if not is_leaf[node]])


def costs_of_classes(nodes: TreeNodes, method: str, loss: Data | None, eps: float) -> Floats | None:
    """What a row of each class costs at each node; None in regression."""
    if method == "deviance" or nodes.classes is None:
        if loss is not None:
            raise TypeError("'loss' applies only with method=\"misclass\"")
        return nodes.log_losses(eps)
    if loss is None:
        return nodes.error_losses()
    matrix, count = checks.numeric_matrix(loss, "loss"), nodes.fits.shape[1]
    if matrix.shape != (count, count):
        raise ValueError(f"'loss' must be {count} × {count}, but has shape {matrix.shape}")
    return matrix.T.take(nodes.classes, axis=0)


def pruning_rounds(nodes: TreeNodes, costs: Floats) -> tuple[Ints, Floats]:
    """The round in which each node stops being split, and each round's k. Leaves have round 0."""
    if not np.isfinite(costs).all():
        raise ValueError("'tree' has missing or infinite deviances, so it cannot be pruned")
    queue, rounds = np.empty((2, nodes.count), np.int64)
    branches, complexities = np.empty((nodes.count, 4)), np.full(nodes.count, -math.inf)
    count = weakest_links(nodes.right, costs, branches, queue, rounds, complexities[1:])
    return rounds, complexities[: count + 1]


def costs_by_round(nodes: TreeNodes, costs: Floats, rounds: Ints, count: int) -> Floats:
    """The cost of what is left after each of the first `count` rounds."""
    totals = np.zeros(2 * count)
    sum_costs_by_round(nodes.parent, rounds, costs, totals)
    return totals[count:]


def _after_round(tree: Tree, rounds: Ints, last: int) -> Tree:
    nodes = tree._nodes
    collapsed = (rounds > 0) & (rounds <= last)
    highest = np.flatnonzero(collapsed & ((nodes.parent < 0) | ~collapsed[nodes.parent]))
    return _snipped(tree, highest[np.lexsort((nodes.depth[highest], rounds[highest]))].tolist())


def _snipped(tree: Tree, positions: list[int]) -> Tree:
    if not positions:
        return tree
    nodes, place = tree._nodes.without_branches(positions)
    numbers = nodes.numbers()
    listed = [f"{numbers[node]}L" for node in dict.fromkeys(place[positions].tolist())]
    written = listed[0] if len(listed) == 1 else f"c({', '.join(listed)})"
    call = f"snip.tree(tree = tree, nodes = {written})"
    return tree._replace(where=place[tree.where], call=call, _nodes=nodes, _arguments=None)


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
    The trees of the folds are grown with the fit's control, criterion and weights, where R takes
    the default control. As in R, held-out rows are scored unweighted.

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
        nodes, where = grower.grow_forest(Rule(*object._rule), resamples)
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


def _fold_numbers(rand: Data | None, K: int, n: int) -> Ints:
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
