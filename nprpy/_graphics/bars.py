"""Bar plots and spine plots."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nprpy._base.transforms import pretty
from nprpy._core import checks
from nprpy._core.named import NamedArray
from nprpy._core.signature import python_name, r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.axes import axis
from nprpy._graphics.colours import gray, rgb, to_rgba
from nprpy._graphics.device import all_or_nothing, current_panel
from nprpy._graphics.legends import legend
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import Par, axis_pars, mark_pars, plain_texts, with_defaults
from nprpy._graphics.shapes import rect

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _greys(count: int) -> Data:
    """Greys from dark to light, evenly spaced in brightness."""
    return np.atleast_1d(gray(np.linspace(0.3**2.2, 0.9**2.2, count) ** (1 / 2.2)))


def _margin_names(height: Data) -> tuple[Data, ...]:
    """The names along each axis of a table, Series or frame."""
    if isinstance(height, NamedArray):
        return height.dimnames
    if isinstance(height, pd.Series | pd.DataFrame):
        return tuple(None if isinstance(i, pd.RangeIndex) else list(i) for i in height.axes)
    return (None, None)


@r_call(
    "graphics::barplot",
    lacks=("density", "angle", "log", "inside", "offset"),
    aliases={"names": "names_arg", "legend": "legend_text"},
)
@all_or_nothing()
def barplot(
    height: Data,
    width: Data = 1,
    space: Data | None = None,
    names_arg: Data | None = None,
    legend_text: Data | None = None,
    beside: bool = False,
    horiz: bool = False,
    *,
    col: Data | None = None,
    border: Data | None = None,
    axisnames: bool = True,
    cex_names: float | None = None,
    plot: bool = True,
    axis_lty: Data = 0,
    add: bool = False,
    args_legend: Mapping[str, Par] | None = None,
    ax: "Axes | None" = None,
    **pars: Par,
) -> Floats:
    """Draw bars, as R's ``barplot``.

    Parameters
    ----------
    height : array_like
        A vector or table, or a matrix whose columns are stacked or grouped.
    width, space : array_like
        The bars' widths, and the gap before each as a share of the mean width. For grouped bars
        `space` may be a pair: within groups and between them.
    names_arg : array_like, optional
        Labels of the bars or groups; by default the names of `height`.
    legend_text, args_legend
        Labels of the rows, or True for their names; and arguments for `legend`.
    beside, horiz : bool
        Whether a column's bars stand side by side, and whether bars lie across.
    col, border : colours
    axisnames, cex_names, axis_lty
        Whether the labels are drawn, their size, and the type of their axis line.
    plot, add : bool
        Whether to draw at all, and whether on the current panel.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters.

    Returns
    -------
    ndarray
        The middles of the bars; a matrix for grouped bars.

    Examples
    --------
    >>> from nprpy import barplot
    >>> barplot([3, 5, 2], names_arg=["a", "b", "c"]).round(1).tolist()
    [0.7, 1.9, 3.1]
    """
    is_matrix, names = np.ndim(height) == 2, _margin_names(height)
    values = checks.numeric_matrix(height, "height", allow="nan")
    values = values if is_matrix else values.T
    if not values.size:
        raise ValueError("'height' is empty")
    rows, groups = values.shape
    grouped = checks.flag(beside, "beside") and is_matrix
    gaps = checks.numeric_vector(((0, 1) if grouped else 0.2) if space is None else space, "space")
    if grouped and len(gaps) == 2:
        gaps = np.r_[gaps[1], np.full(rows - 1, gaps[0])]
    widths = np.resize(checks.numeric_vector(width, "width"), values.size if grouped else groups)
    ends = np.cumsum(np.resize(gaps, len(widths)) * widths.mean() + widths)
    middles = ends - widths / 2
    result: Floats = middles.reshape(groups, rows).T if grouped else middles
    if not checks.flag(plot, "plot"):
        return result

    tops = (values if grouped else np.cumsum(values, axis=0)).ravel(order="F")
    bottoms = np.zeros_like(tops) if grouped else tops - values.ravel(order="F")
    left, right = (np.repeat(side, 1 if grouped else rows) for side in (ends - widths, ends))
    colours = (_greys(rows) if is_matrix else "grey") if col is None else col
    if rows > 1 and not grouped:  # each stack starts the colours afresh
        colours = rgb(*np.resize(to_rgba(colours), (rows, 4)).T)
    across = checks.flag(horiz, "horiz")
    value_axis, name_axis = "xy" if across else "yx"
    if checks.flag(add, "add"):
        ax, marks = current_panel(ax), pars
    else:
        across_span, up_span = [(left, right), (-0.01 * tops, tops)][:: -1 if across else 1]
        own = with_defaults(pars, frame_plot=False, **{value_axis + "axs": "i"})
        ax, marks = (
            new_panel(across_span, up_span, ax=ax, **own | {name_axis + "axt": "n"}),
            mark_pars(pars),
        )
    corners = (bottoms, left, tops, right) if across else (left, bottoms, right, tops)
    rect(*corners, col=colours, border=border, ax=ax, **with_defaults(marks, xpd=True))

    labels = names[int(is_matrix)] if names_arg is None else names_arg
    if labels is not None and checks.flag(axisnames, "axisnames"):
        labels = plain_texts(labels, "names_arg")
        at = middles if len(labels) == len(middles) else middles.reshape(groups, -1).mean(axis=1)
        checks.same_length(height=at, names_arg=labels)
        own = with_defaults({"cex_axis": cex_names}, **axis_pars(pars))
        axis(1 + across, at, labels, ax=ax, lty=axis_lty, **own)
    keys = names[0] if legend_text is True else None if legend_text is False else legend_text
    if keys is not None:
        order = slice(None, None, -1 if is_matrix and grouped == across else 1)
        keys = plain_texts(keys, "legend_text")
        fills = np.atleast_1d(rgb(*np.resize(to_rgba(colours), (len(keys), 4)).T))
        own = {"x": "topright", "inset": 0.04, "legend": keys[order], "fill": fills[order]}
        legend(ax=ax, **own | {python_name(k): v for k, v in (args_legend or {}).items()})
    return result


@all_or_nothing()
def spine_plot(
    x: Floats | pd.Categorical, y: pd.Categorical, *, ax: "Axes | None" = None, **pars: Par
) -> None:
    """The shares of a factor's levels in each class of `x`, in bars as wide as the classes."""
    checks.same_length(x=x, y=y)
    if isinstance(x, pd.Categorical):
        codes, names, gap = x.codes, x.categories.tolist(), 0.02
    else:
        if not len(finite := x[np.isfinite(x)]):
            raise ValueError("'x' has no finite values to plot")
        breaks = pretty(finite, np.ceil(np.log2(len(finite)) + 1), min_n=1)
        codes = np.where(np.isfinite(x), np.maximum(np.searchsorted(breaks, x) - 1, 0), -1)
        names, gap = breaks.tolist(), 0.0
    levels, complete = y.categories.tolist()[::-1], (codes >= 0) & (y.codes >= 0)
    if not complete.any():
        raise ValueError("there is no row without a missing value to plot")
    counts = np.zeros((len(names) - (gap == 0), len(levels)))
    np.add.at(counts, (codes[complete], len(levels) - 1 - y.codes[complete]), 1)
    totals = counts.sum(axis=1)
    widths = totals / totals.sum()
    right = np.cumsum(widths + gap) - gap
    shares = counts / np.maximum(totals, 1)[:, None]
    tops = shares.cumsum(axis=1)

    own = with_defaults(pars, xaxs="i", yaxs="i") | {"axes": False}
    ax = new_panel((0, right[-1]), (0, 1), ax=ax, **own)
    sides = np.repeat(right - widths, len(levels)), np.repeat(right, len(levels))
    paints = with_defaults(mark_pars(pars), col=_greys(len(levels)))
    rect(sides[0], (tops - shares).ravel(), sides[1], tops.ravel(), ax=ax, **paints)
    if pars.get("axes", True):
        at = right - widths / 2 if gap else np.r_[0, right]
        axis(1, at, names, tick=not gap, ax=ax, **axis_pars(pars))
        edges = np.r_[0, tops[np.argmax(totals > 0)]]
        if np.diff(edges).min() < 0.1:  # the first bar leaves no room for every name
            edges = np.linspace(0, 1, len(edges))
        axis(2, (edges[1:] + edges[:-1]) / 2, levels, tick=False, ax=ax, **axis_pars(pars))
        axis(4, ax=ax, **axis_pars(pars))
