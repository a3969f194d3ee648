"""Plots that compare groups: bar plots, spine plots and box plots."""

import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nprpy._base.factors import to_factor
from nprpy._base.summaries import fivenum
from nprpy._base.transforms import pretty
from nprpy._core import checks, limits
from nprpy._core.coerce import column_names, frame_columns, is_frame
from nprpy._core.named import NamedArray
from nprpy._core.printing import label
from nprpy._core.result import Result
from nprpy._core.signature import python_name, r_call
from nprpy._core.types import Array, Data, Floats, Ints
from nprpy._graphics.axes import axis
from nprpy._graphics.colours import rgb, to_rgba
from nprpy._graphics.coordinates import formula_variables, numbers_of
from nprpy._graphics.device import (
    InvisibleOnceDrawn,
    all_or_nothing,
    current_panel,
    invisibly,
    style_of,
)
from nprpy._graphics.labels import plain_texts
from nprpy._graphics.legends import legend
from nprpy._graphics.marks import draw_points, draw_segments, pick
from nprpy._graphics.palettes import gray_colors
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import (
    MARKS,
    Par,
    ParValue,
    axis_pars,
    mark_pars,
    with_defaults,
)
from nprpy._graphics.shapes import rect

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _margin_names(height: Data) -> tuple[Sequence[Any] | None, ...]:
    """The names along each axis of a table, Series or frame."""
    if isinstance(height, NamedArray):
        return height.dimnames
    if isinstance(height, pd.Series | pd.DataFrame):
        return tuple(None if isinstance(i, pd.RangeIndex) else list(i) for i in height.axes)
    return (None, None)


@r_call(
    "graphics::barplot",
    lacks={"density": None, "angle": 45, "log": "", "inside": True, "offset": 0},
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
    **pars: ParValue,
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
    is_matrix, names = np.asarray(height).ndim == 2, _margin_names(height)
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
    colours = (gray_colors(rows) if is_matrix else "grey") if col is None else col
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
    paints = with_defaults(mark_pars(pars), col=gray_colors(len(levels)))
    rect(sides[0], (tops - shares).ravel(), sides[1], tops.ravel(), ax=ax, **paints)
    if pars.get("axes", True):
        at = right - widths / 2 if gap else np.r_[0, right]
        axis(1, at, names, tick=not gap, ax=ax, **axis_pars(pars))
        edges = np.r_[0, tops[np.argmax(totals > 0)]]
        if np.diff(edges).min() < 0.1:  # the first bar leaves no space for every name
            edges = np.linspace(0, 1, len(edges))
        axis(2, (edges[1:] + edges[:-1]) / 2, levels, tick=False, ax=ax, **axis_pars(pars))
        axis(4, ax=ax, **axis_pars(pars))


class BoxplotStatistics(InvisibleOnceDrawn, Result):
    """The numbers behind a box plot, with a column for each group."""

    #: The lower whisker's end, the lower hinge, the median, the upper hinge and the upper end.
    stats: Floats
    n: Ints
    #: A rough 95% interval for each median.
    conf: Floats
    #: The values beyond the whiskers, and the group of each, counted from 1.
    out: Floats
    group: Ints
    names: Array

    def _as_frame(self) -> pd.DataFrame:
        columns = ["lower_whisker", "lower_hinge", "median", "upper_hinge", "upper_whisker"]
        frame = pd.DataFrame(self.stats.T, index=self.names, columns=columns, copy=True)
        return frame.assign(n=self.n, conf_lower=self.conf[0], conf_upper=self.conf[1])


@r_call(
    "graphics::boxplot",
    lacks={
        "width": None,
        "notch": False,
        "staplewex": 0.5,
        "outwex": 0.5,
        "na_action": None,
        "drop": False,
    },
)
@all_or_nothing()
def boxplot(
    x: Data,
    *more: Data,
    data: Data | None = None,
    subset: Data | None = None,
    range: float = 1.5,
    varwidth: bool = False,
    outline: bool = True,
    names: Data | None = None,
    plot: bool = True,
    border: Data | None = None,
    col: Data = "lightgray",
    boxwex: float = 0.8,
    horizontal: bool = False,
    add: bool = False,
    at: Data | None = None,
    ax: "Axes | None" = None,
    **pars: ParValue,
) -> BoxplotStatistics:
    """Draw box-and-whisker plots, as R's ``boxplot``.

    Parameters
    ----------
    x, *more
        Vectors; a frame, matrix, dict or list of them; or a formula such as ``"y ~ group"``.
    data, subset
        With a formula.
    range : float
        How far the whiskers may reach, in lengths of the box; 0 takes them to the extremes.
    varwidth, boxwex
        Whether widths follow the square roots of the group sizes, and the greatest width.
    outline : bool
        Whether to draw the values beyond the whiskers.
    names, at : array_like, optional
        The labels and places of the boxes.
    border, col : colours
    plot, horizontal, add : bool
        Whether to draw at all, across, and on the current panel.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters.

    Returns
    -------
    BoxplotStatistics
        `stats`, `n`, `conf`, `out`, `group` and `names`.

    References
    ----------
    Tukey (1977), *Exploratory Data Analysis*.

    Examples
    --------
    >>> from nprpy import boxplot
    >>> boxplot([1, 2, 3, 4, 20]).stats[:, 0].tolist()
    [1.0, 2.0, 3.0, 4.0, 4.0]
    """
    across = checks.flag(horizontal, "horizontal")
    if isinstance(x, str):
        response, factors, _ = formula_variables(x, more[0] if more else data, subset, {})
        if response is None or not factors:
            raise ValueError(f"the formula {x!r} needs a response and a grouping variable")
        groups = _split(response.numbers(), [to_factor(f.values, f.name) for f in factors])
        titles = [" : ".join(f.name for f in factors), response.name][:: -1 if across else 1]
        pars = with_defaults(pars, xlab=titles[0], ylab=titles[1])
    elif data is not None or subset is not None:
        raise TypeError("'data' and 'subset' need a formula")
    else:
        groups = _groups([x, *more] if more else x)
    labels = [name for name, _ in groups] if names is None else plain_texts(names, "names")
    places = np.arange(1.0, len(groups) + 1) if at is None else checks.numeric_vector(at, "at")
    if not checks.same_length(x=groups, names=labels, at=places):
        raise ValueError("'x' has no groups to plot")
    reach = checks.number(range, "range", at_least=0)
    result = _statistics([values for _, values in groups], labels, reach)
    if not checks.flag(plot, "plot"):
        return result

    half = np.full(len(groups), checks.number(boxwex, "boxwex", above=0) / 2)
    half *= np.diff(np.unique(places)).min() if np.ptp(places) else 0.5
    if checks.flag(varwidth, "varwidth"):
        half *= np.sqrt(result.n / max(result.n.max(), 1))
    shown = result.out if checks.flag(outline, "outline") else result.out[:0]
    if checks.flag(add, "add"):
        ax, marks = current_panel(ax), pars
    else:
        spans = [(places.min() - 0.5, places.max() + 0.5), np.r_[result.stats.ravel(), shown]]
        own = pars | {"yaxt" if across else "xaxt": "n"}
        if across:  # as in R, 'ylim' is still the range of the values
            spans, own = spans[::-1], own | {"xlim": pars.get("ylim"), "ylim": pars.get("xlim")}
        ax, marks = new_panel(*spans, ax=ax, **own), mark_pars(pars)
        named = len(groups) > 1 or names is not None
        if named and pars.get("axes", True) and pars.get("yaxt" if across else "xaxt") != "n":
            axis(1 + across, places, labels, ax=ax, **axis_pars(pars))
    _draw_boxes(ax, result, places, half, len(shown), across, col, marks | {"col": border})
    return invisibly(result)


def draw_groups(values: Floats, factors: list[pd.Categorical], **pars: Par) -> BoxplotStatistics:
    """A box plot of `values` for each combination of the factors' levels."""
    groups = _split(values, factors)
    own = with_defaults(pars, names=[name for name, _ in groups])
    return boxplot([part for _, part in groups], **own)


def _split(values: Floats, factors: list[pd.Categorical]) -> list[tuple[str, Floats]]:
    sizes = [len(factor.categories) for factor in factors]
    limits.require_memory(1000 * np.prod(sizes, dtype=float), "the boxes", "use fewer groups")
    complete = np.all([factor.codes >= 0 for factor in factors], axis=0)
    codes = np.ravel_multi_index([factor.codes[complete] for factor in factors], sizes, order="F")
    ends = np.cumsum(np.bincount(codes, minlength=np.prod(sizes)))
    parts = np.split(values[complete][np.argsort(codes, kind="stable")], ends[:-1])
    levels = itertools.product(*(map(label, f.categories.tolist()) for f in reversed(factors)))
    return [(".".join(reversed(names)), part) for names, part in zip(levels, parts, strict=True)]


def _groups(x: Data) -> list[tuple[str, Floats]]:
    if is_frame(x) or isinstance(x, Mapping):
        return [(str(name), numbers_of(values, str(name))) for name, values in frame_columns(x)]
    if isinstance(x, list | tuple) and any(np.ndim(part) for part in x):
        parts = list(x)
    else:
        parts = list(np.asarray(x).T) if np.ndim(x) == 2 else [x]
    names = column_names(x) or [str(j + 1) for j in range(len(parts))]
    return [(name, numbers_of(part, "x")) for name, part in zip(names, parts, strict=True)]


def _statistics(
    groups: list[Floats], names: Sequence[str | None], reach: float
) -> BoxplotStatistics:
    groups = [values[~np.isnan(values)] for values in groups]
    stats, beyond = np.full((5, len(groups)), np.nan), []
    for j, values in enumerate(groups):
        outside = np.zeros(len(values), dtype=bool)
        if len(values):
            five = fivenum(values)
            if reach:
                fence = reach * (five[3] - five[1])
                outside = (values < five[1] - fence) | (values > five[3] + fence)
                five[[0, 4]] = values[~outside].min(), values[~outside].max()
            stats[:, j] = five
        beyond.append(values[outside])
    sizes = np.array([len(values) for values in groups])
    error = 1.58 * (stats[3] - stats[1]) / np.sqrt(np.maximum(sizes, 1))
    return BoxplotStatistics(
        stats=stats,
        n=sizes,
        conf=np.array([stats[2] - error, stats[2] + error]),
        out=np.concatenate(beyond),
        group=np.repeat(np.arange(1, len(groups) + 1), [len(values) for values in beyond]),
        names=np.array(names, dtype=object),
    )


def _draw_boxes(
    ax: "Axes",
    result: BoxplotStatistics,
    at: Floats,
    half: Floats,
    outliers: int,
    across: bool,
    fill: Data,
    pars: dict[str, Par],
) -> None:
    def turned(*xy: Floats) -> list[Floats]:
        return [xy[i ^ across] for i in range(len(xy))]

    low, bottom, median, top, high = result.stats
    style, whisker = style_of(pars, MARKS), style_of(with_defaults(pars, lty="dashed"), MARKS)
    outline = pars | {"col": fill, "border": pars["col"]}
    rect(*turned(at - half, bottom, at + half, top), ax=ax, **outline)
    bold = style | {"lwd": 3 * style["lwd"], "lend": "butt"}
    for ends, look in (
        ((at - half, median, at + half, median), bold),
        ((at, low, at, bottom), whisker),
        ((at, high, at, top), whisker),
        ((at - half / 2, low, at + half / 2, low), style),
        ((at - half / 2, high, at + half / 2, high), style),
    ):
        x0, y0, x1, y1 = turned(*ends)
        draw_segments(ax, x0, y0, x1, y1, look)
    group = result.group[:outliers] - 1
    x, y = turned(at[group], result.out[:outliers])
    draw_points(ax, x, y, style | {k: pick(style[k], group) for k in ("col", "bg", "pch", "cex")})
