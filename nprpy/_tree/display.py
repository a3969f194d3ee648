"""The public functions that print, draw and count the errors of a fitted tree."""

from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
import pandas as pd

from nprpy._base.factors import cut, level_labels, to_factor
from nprpy._core import checks
from nprpy._core.limits import require_memory
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, OrNone
from nprpy._formula.variable import to_variable
from nprpy._graphics.axes import axis
from nprpy._graphics.device import all_or_nothing, current_panel
from nprpy._graphics.generics import lines, plot, text
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import Par, axis_pars, mark_pars, with_defaults
from nprpy._graphics.shapes import rect, segments
from nprpy._tree.api import Tree, require_tree
from nprpy._tree.plot import (
    TreeLayout,
    add_labels,
    fit_into_cells,
    node_labels,
)
from nprpy._tree.report import tree_text
from nprpy._tree.sample import with_gap_level

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDENING = 0.025

#: The longest bar, as a share of the distance between leaves.
_LONGEST = 0.45


@r_call("tree::plot.tree")
def plot_tree(x: Tree, *args: Any, **kwargs: Any) -> TreeLayout:
    """Draw a tree's branches, as R's ``plot.tree``. It is `plot` of a tree.

    Parameters
    ----------
    x : Tree
    *args, **kwargs
        `type`: ``"proportional"`` makes each branch as long as the fall in deviance at its split,
        and ``"uniform"`` makes all alike. Also `ax` and graphical parameters.

    Returns
    -------
    TreeLayout
        The `x` and `y` of each row of the frame.

    Examples
    --------
    >>> from nprpy import data, plot_tree, tree
    >>> plot_tree(tree("Species ~ .", data("iris")), type="u").y[:4]
    array([ 0., -1., -1., -2.])
    """
    layout: TreeLayout = plot(require_tree(x, "x"), *args, **kwargs)
    return layout


@r_call("tree::text.tree")
def text_tree(x: Tree, *args: Any, **kwargs: Any) -> None:
    """Label the tree that was last drawn, as R's ``text.tree``. It is `text` of a tree.

    Parameters
    ----------
    x : Tree
    *args, **kwargs
        `splits`, `label`, `all`, `pretty`, `digits`, `ax` and graphical parameters.

    Notes
    -----
    Labels that would overlap or leave the page are nudged, and if need be all are made smaller.

    Examples
    --------
    >>> from nprpy import data, plot_tree, text_tree, tree
    >>> fit = tree("Species ~ .", data("iris"))
    >>> _ = plot_tree(fit); text_tree(fit, pretty=0, cex=1.3)
    """
    text(require_tree(x, "x"), *args, **kwargs)


@r_call("tree::partition.tree")
@all_or_nothing()
def partition_tree(
    tree: Tree,
    label: str = "yval",
    add: bool = False,
    ordvars: Data | None = None,
    *,
    ax: "Axes | None" = None,
    **pars: Par,
) -> TreeLayout | OrNone:
    """Draw the regions of a tree on one or two numeric predictors, as R's ``partition.tree``.

    Parameters
    ----------
    tree : Tree
    label : str
        With two predictors, the column of the frame, or the class, that labels each region.
    add : bool
        Draw on the current plot.
    ordvars : sequence of str, optional
        The two predictors, the horizontal one first. By default, in the order of their first split.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters.

    Returns
    -------
    TreeLayout or None
        With one predictor, the `x` and `y` of the step function: the leaves' means, or their
        probabilities of the first class.

    Examples
    --------
    >>> from nprpy import data, partition_tree, tree
    >>> partition_tree(tree("Species ~ Petal.Length + Petal.Width", data("iris")))
    """
    coding = require_tree(tree, "tree")._sample.coding
    used = [j for j in dict.fromkeys(tree._nodes.variable.tolist()) if j >= 0]
    if ordvars is not None:
        given = [
            checks.option(name, "ordvars", coding.names)
            for name in np.asarray(ordvars).ravel().tolist()
        ]
        chosen = [coding.names.index(name) for name in dict.fromkeys(given)]
        if len(chosen) != 2 or not set(used) <= set(chosen):
            raise ValueError("'ordvars' must name two predictors, and all that the tree splits on")
        used = chosen
    used = used or list(range(len(coding.names)))
    if len(used) not in (1, 2):
        raise ValueError(f"'tree' must split on one or two predictors, but uses {len(used)}")
    if factors := [coding.names[j] for j in used if coding.levels[j]]:
        raise ValueError(f"'tree' must split on numeric predictors, but {factors[0]!r} is a factor")

    values = np.ma.masked_invalid(tree._sample.columns[used])
    box = np.array([values.min(axis=1), values.max(axis=1)])
    panel = current_panel(ax) if checks.flag(add, "add") else None
    if len(used) == 1:
        return _draw_steps(tree, used[0], box[:, 0], panel, ax, pars)
    box += np.ptp(box, axis=0) * [[-_WIDENING], [_WIDENING]]
    if panel is None:
        xlab, ylab = (coding.names[j] for j in used)
        defaults = with_defaults(pars, xlab=xlab, ylab=ylab, xaxs="i", yaxs="i")
        panel, pars = new_panel(*box.T, ax=ax, **defaults), mark_pars(pars)
    _draw_cells(tree, used, label, panel, pars)
    return None


def _draw_steps(
    tree: Tree, j: int, ends: Floats, panel: "Axes | None", ax: "Axes | None", pars: dict[str, Par]
) -> TreeLayout:
    nodes, sample = tree._nodes, tree._sample
    x = np.sort(np.concatenate([ends, nodes.threshold[~nodes.is_leaf]]))
    y = nodes.fits[nodes.is_leaf, 0]
    y = np.append(y, y[-1])
    if panel is None:
        coding = sample.coding
        span, ylab = sample.observed, coding.response
        if nodes.classes is not None:
            span, ylab = np.array([0.0, 1.0]), f"Prob({coding.class_names[0]})"
        defaults = with_defaults(pars, xlab=coding.names[j], ylab=ylab, xaxs="i")
        panel, pars = new_panel(x, span, ax=ax, **defaults), mark_pars(pars)
    lines(x, y, type="s", ax=panel, **pars)
    return TreeLayout(x=x, y=y)


def _draw_cells(tree: Tree, used: list[int], label: str, ax: "Axes", pars: dict[str, Par]) -> None:
    nodes = tree._nodes
    view = np.sort(ax.viewLim.get_points(), axis=0)
    cells = np.tile(view, (nodes.count, 1, 1))
    inner = np.flatnonzero(~nodes.is_leaf)
    walls = np.empty((len(inner), 2, 2))
    for wall, node in zip(walls, inner, strict=True):
        axis, left, right = used.index(nodes.variable[node]), node + 1, nodes.right[node]
        cells[left] = cells[right] = wall[:] = cells[node]
        wall[:, axis] = nodes.threshold[node]
        cut = np.clip(nodes.threshold[node], *cells[node, :, axis])
        cells[left, 1, axis] = cells[right, 0, axis] = cut
    segments(*walls.reshape(-1, 4).T, ax=ax, **pars)
    shown = np.flatnonzero(nodes.is_leaf & np.ptp(cells, axis=1).all(axis=1))
    texts = node_labels(nodes, tree._sample.coding, label, 3, shown)
    x, y = cells[shown].mean(axis=1).T
    fit_into_cells(ax, add_labels(ax, x, y, texts, pars), cells[shown])


@overload
def misclass_tree(tree: Tree, detail: Literal[False] = False) -> float: ...
@overload
def misclass_tree(tree: Tree, detail: Literal[True]) -> NamedArray: ...
@overload
def misclass_tree(tree: Tree, detail: bool) -> float | NamedArray: ...
@r_call("tree::misclass.tree")
def misclass_tree(tree: Tree, detail: bool = False) -> float | NamedArray:
    """The weight of the training rows that a tree misclassifies, as R's ``misclass.tree``.

    Parameters
    ----------
    tree : Tree
        A classification tree.
    detail : bool
        Give, for each node, the weight of the rows through it that are not of its class.

    Returns
    -------
    float or NamedArray
        With `detail`, named by node number.

    Examples
    --------
    >>> from nprpy import data, misclass_tree, tree
    >>> misclass_tree(tree("Species ~ .", data("iris")))
    4.0
    """
    passing, ending = require_tree(tree, "tree")._errors()
    if checks.flag(detail, "detail"):
        return NamedArray(passing, map(str, tree._nodes.numbers()))
    return float(ending.sum())


@r_call("tree::print.tree")
def print_tree(x: Tree, pretty: int | None = 0, spaces: int = 2, digits: int = 4) -> None:
    """Print a tree with other settings than ``print(x)`` uses, as R's ``print.tree``.

    Parameters
    ----------
    x : Tree
    pretty : int or None
        0 for the full names of levels, None for letters, or a length to abbreviate them to.
    spaces : int
        The indentation per level of depth.
    digits : int
        Significant digits.

    Examples
    --------
    >>> from nprpy import data, print_tree, tree
    >>> print_tree(tree("Petal.Width ~ Species", data("iris"), mindev=0.2), pretty=None)
    node), split, n, deviance, yval
          * denotes terminal node
    <BLANKLINE>
    1) root 150 86.5700 1.199
      2) Species:a 50  0.5442 0.246 *
      3) Species:bc 100 17.8600 1.676 *
    """
    spaces = checks.integer(spaces, "spaces", at_least=0, at_most=80)
    digits = checks.integer(digits, "digits", at_least=1, at_most=22)
    print(tree_text(require_tree(x, "x")._nodes, x._sample.coding, pretty, spaces, digits))


@r_call("tree::tile.tree", lacks={"screen_arg": ...})
@all_or_nothing()
def tile_tree(
    tree: Tree, var: Data | None = None, *, axes: bool = True, ax: "Axes | None" = None, **pars: Par
) -> NamedArray:
    """Draw the counts of a factor's levels in each leaf, as R's ``tile.tree``.

    The charts take the next panel, in which they stand below the leaves if the panel above holds
    the tree. So write ``par(mfrow=(2, 1))`` for R's ``tree.screens()``.

    Parameters
    ----------
    tree : Tree
    var : array_like, optional
        A value for each row of the fit, or of its data; by default the response. Numbers are cut at
        their quartiles, unless they have just two values. Missing values are the level "NA".
    axes : bool
        Whether each chart has a base line.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters. `col` fills the bars, by level.

    Returns
    -------
    NamedArray
        The unweighted counts, with a row per level and a column per leaf.

    Examples
    --------
    >>> from nprpy import data, par, plot, tile_tree, tree
    >>> fit = tree("type ~ glu", data("Pima.tr"), mindev=0.1)
    >>> _ = par(mfrow=(2, 1)); _ = plot(fit)
    >>> tile_tree(fit)
         2  3
    No  94 38
    Yes 15 53
    """
    nodes = require_tree(tree, "tree")._nodes
    factor = with_gap_level(_as_levels(tree, var))
    names, leaves = level_labels(factor), nodes.is_leaf.nonzero()[0]
    require_memory(10.0 * len(names) * nodes.count, f"bars for {len(names):,} levels", "merge them")
    cells = factor.codes.astype(np.int64) * nodes.count + tree.where
    counts = np.bincount(cells, minlength=len(names) * nodes.count)
    counts = counts.reshape(len(names), -1)[:, leaves]

    x, y = np.arange(1.0, len(leaves) + 1), np.arange(1.0, len(names) + 1)
    ax = new_panel(x, [0.5, len(names) + 0.5], ax=ax, **with_defaults(pars, axes=False))
    marks = mark_pars(pars)
    fill = np.resize(np.array(marks.pop("col", None), object), len(names))
    rows, columns = counts.nonzero()
    left = x[columns] - _LONGEST * counts[rows, columns] / counts.max()
    col = None if fill[0] is None else fill[rows].tolist()
    rect(left, y[rows] - 0.5, x[columns], y[rows] + 0.5, col=col, ax=ax, **marks | {"xpd": True})
    if checks.flag(axes, "axes"):
        segments(x, 0.4, x, len(names) + 0.6, ax=ax, **marks)
    axis(4, y, names, tick=False, ax=ax, **with_defaults(axis_pars(pars), las=0))
    numbers = nodes.numbers()
    return NamedArray(counts, names, [str(numbers[leaf]) for leaf in leaves])


def _as_levels(tree: Tree, var: Data | None) -> pd.Categorical:
    """The variable as a factor over the tree's rows."""
    values = to_variable(tree.y if var is None else var, "var").values
    n, kept = len(tree.where), tree._kept
    if kept is not None and var is not None and n != len(values) > kept.max():
        values = values[kept]
    if values.shape != (n,):
        raise ValueError(f"'var' has shape {values.shape}, but the tree has {n} rows")
    if pd.isna(values).all():
        raise ValueError("'var' is missing in every row")
    if isinstance(values, pd.Categorical):
        return values
    if len(np.unique(values[~np.isnan(values)])) <= 2:
        return to_factor(values, "var")
    breaks = np.nanquantile(checks.require_finite(values, "var", "nan"), np.arange(5) / 4)
    breaks[0] -= 1
    return cut(values, np.unique(breaks))
