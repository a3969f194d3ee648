"""Box plots."""

import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nprpy._base.factors import to_factor
from nprpy._base.summaries import fivenum
from nprpy._core import checks, limits
from nprpy._core.coerce import column_names, frame_columns, is_frame
from nprpy._core.printing import label
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Floats, Ints
from nprpy._graphics.axes import axis
from nprpy._graphics.coordinates import formula_variables, numbers_of
from nprpy._graphics.device import (
    InvisibleOnceDrawn,
    all_or_nothing,
    current_panel,
    invisibly,
    style_of,
)
from nprpy._graphics.marks import draw_points, draw_segments, pick
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import MARKS, Par, axis_pars, mark_pars, plain_texts, with_defaults
from nprpy._graphics.shapes import rect

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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


@r_call("graphics::boxplot", lacks=("width", "notch", "staplewex", "outwex", "na_action", "drop"))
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
    **pars: Par,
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
