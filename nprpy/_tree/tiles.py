"""`tile_tree`: a bar chart for each leaf of a tree."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nprpy._base.factors import cut, level_labels, to_factor
from nprpy._core import checks
from nprpy._core.limits import require_memory
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.types import Data
from nprpy._formula.variable import to_variable
from nprpy._graphics.axes import axis
from nprpy._graphics.device import all_or_nothing
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import Par, axis_pars, mark_pars, with_defaults
from nprpy._graphics.shapes import rect, segments
from nprpy._tree.api import Tree, require_tree
from nprpy._tree.missing import with_gap_level

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The longest bar, as a share of the distance between leaves.
_LONGEST = 0.45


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
