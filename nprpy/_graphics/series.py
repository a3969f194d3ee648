"""Plots of points and lines: one series, several, a function, or a scatterplot matrix."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from nprpy._core import checks, limits
from nprpy._core.coerce import column_names, frame_columns, is_frame, units_per_day
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._formula.variable import to_variable
from nprpy._graphics.axes import axis, has_users_dates, in_axis_units
from nprpy._graphics.coordinates import formula_variables, name_of, numbers_of, xy_coordinates
from nprpy._graphics.device import (
    LINE_SPACING,
    Invisible,
    PanelState,
    all_or_nothing,
    current_panel,
    existing_panel,
    next_panel,
    panel_state,
    size_in_points,
    style_of,
    subpanel,
)
from nprpy._graphics.labels import function_label, plain_texts
from nprpy._graphics.marks import draw_points, draw_series, pick, plot_type
from nprpy._graphics.panel import axis_limits, draw_titles, new_panel
from nprpy._graphics.parameters import (
    AXES,
    MARKS,
    WINDOW,
    Par,
    ParValue,
    axis_pars,
    mark_pars,
    with_defaults,
)
from nprpy._graphics.shapes import strwidth, text_default

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_COLUMN_SYMBOLS = list("1234567890abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")


class CurvePoints(Invisible, Result):
    """The points through which a function was drawn."""

    x: Floats
    y: Floats

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"x": self.x, "y": self.y})


def time_units(x: Data | None, y: Data | None) -> tuple[int, int]:
    """`units_per_day` across and up, for coordinates in any form."""
    if isinstance(x, Result):
        return getattr(x, "_time_unit", 0), 0
    return (0, units_per_day(x)) if y is None else (units_per_day(x), units_per_day(y))


def dated_panel(
    x: Floats, y: Floats, dates: tuple[int, int], ax: "Axes | None", pars: dict[str, Par]
) -> "Axes":
    """`new_panel` for values that may be times, with their units per day in `dates`."""
    ax = next_panel(ax)
    limits = {
        name: in_axis_units(ax, side, numbers_of(pars[name], name), per_day)
        for side, name in ((1, "xlim"), (2, "ylim"))
        if (per_day := units_per_day(pars.get(name)))
    }
    x, y = in_axis_units(ax, 1, x, dates[0]), in_axis_units(ax, 2, y, dates[1])
    dates = dates[0] * (not has_users_dates(ax, 1)), dates[1] * (not has_users_dates(ax, 2))
    return new_panel(x, y, dates, ax=ax, **pars | limits)


@r_call("graphics::plot.default")
@all_or_nothing()
def plot_default(
    x: Data,
    y: Data | None = None,
    type: str = "p",
    xlim: Data | None = None,
    ylim: Data | None = None,
    *,
    ax: "Axes | None" = None,
    **pars: Par,
) -> "Axes":
    """A new panel with one series on it. Returns its axes."""
    dates = time_units(x, y)
    x, y, xlab, ylab = xy_coordinates(() if x is None else x, y)
    kind, style = plot_type(type), style_of(mark_pars(pars), MARKS)
    pars = with_defaults(pars, xlab=xlab, ylab=ylab) | {"xlim": xlim, "ylim": ylim}
    ax = dated_panel(x, y, dates, ax, pars)
    x, y = in_axis_units(ax, 1, x, dates[0]), in_axis_units(ax, 2, y, dates[1])
    draw_series(ax, x, y, kind, style)
    return ax


@r_call("MASS::eqscplot")
@all_or_nothing()
def eqscplot(
    x: Data | Result,
    y: Data | None = None,
    ratio: float = 1,
    tol: float = 0.04,
    uin: Data | None = None,
    *,
    ax: "Axes | None" = None,
    **pars: Par,
) -> None:
    """Plot with the same scale on both axes, as MASS's ``eqscplot``.

    Parameters
    ----------
    x, y : array_like
        Coordinates, in any form that `lines` takes.
    ratio : float
        The length of a unit of y, in units of x.
    tol : float
        The share by which the range of the data, or of ``xlim`` and ``ylim``, is widened.
    uin : float or pair, optional
        The inches that a unit takes; by default as many as fit.
    ax : matplotlib axes, optional
    **pars
        ``type`` and graphical parameters.

    Examples
    --------
    >>> from nprpy import eqscplot, par
    >>> eqscplot([0, 10], [0, 1], tol=0)
    >>> par("usr")[:2].tolist()
    [0.0, 10.0]
    """
    at, ratio = xy_coordinates(x, y), checks.number(ratio, "ratio", above=0)
    window = style_of({name: pars.get(name) for name in ("xlim", "ylim")}, WINDOW)
    window |= {"xaxs": "i", "yaxs": "i"}
    ends = np.array([axis_limits(at.x, "x", window), axis_limits(at.y, "y", window)])
    spans = (ends[:, 1] - ends[:, 0]) * (1 + checks.number(tol, "tol", at_least=0))
    if uin is not None:
        inches = checks.numeric_vector(uin, "uin")
        if len(inches) not in (1, 2) or inches.min() <= 0:
            raise ValueError("'uin' must be one or two positive numbers")
        inches = inches * (1, ratio) if len(inches) == 1 else inches
        room = size_in_points(ax := next_panel(ax)) / 72 / inches
        if (room < np.abs(spans)).any():
            raise ValueError("'uin' is too large for the plot to fit")
        spans, ratio = np.copysign(room, spans), inches[1] / inches[0]
    xlim, ylim = ends.mean(axis=1, keepdims=True) + np.outer(spans, (-0.5, 0.5))
    own = with_defaults(pars, xlim=xlim, ylim=ylim, xlab=at.xlab, ylab=at.ylab, xaxs="i", yaxs="i")
    own |= {k: v for k, v in (("xlim", xlim), ("ylim", ylim)) if window[k] is not None}
    own["asp"] = ratio
    plot_default(at.x, at.y, ax=ax, **own)


@r_call("graphics::matplot", lacks={"verbose": False})
@all_or_nothing()
def matplot(
    x: Data,
    y: Data | None = None,
    type: Iterable[str] = "p",
    *,
    add: bool = False,
    ax: "Axes | None" = None,
    **pars: ParValue,
) -> None:
    """Plot the columns of one matrix against those of another, as R's ``matplot``.

    Parameters
    ----------
    x, y : array_like
        Vectors or matrices with equal numbers of rows. One alone is drawn against its index.
    type : str or array_like
        A letter for each column, recycled.
    add : bool
        Whether to draw on the current panel.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters, recycled over the columns. By default ``lty`` runs from 1 to 5,
        ``col`` from 1 to 6, and the symbols are the columns' numbers.

    Examples
    --------
    >>> from nprpy import matplot
    >>> matplot([1, 2, 3], [[1, 2], [3, 3], [2, 5]], type="l")
    """
    labels = {"xlab": name_of(x, "x"), "ylab": name_of(y, "y")}
    ys = checks.numeric_matrix(*((x, "x") if y is None else (y, "y")), allow="any", copy=True)
    if y is None:
        x, labels = np.arange(1.0, len(ys) + 1), {"xlab": "", "ylab": labels["xlab"]}
    xs = checks.numeric_matrix(x, "x", allow="any", copy=True)
    checks.same_length(x=xs, y=ys)
    widths = sorted((xs.shape[1], ys.shape[1]))
    if widths[0] not in (1, widths[1]):
        raise ValueError("'x' and 'y' must have one column, or equal numbers of columns")
    kinds = [plot_type(kind) for kind in type]
    pars = with_defaults(pars, lty=range(1, 6), col=range(1, 7), pch=_COLUMN_SYMBOLS)
    if isinstance(pars["pch"], str):
        pars["pch"] = list(pars["pch"])
    if checks.flag(add, "add"):
        ax, style = current_panel(ax), style_of(pars, MARKS)
    else:
        style = style_of(mark_pars(pars), MARKS)
        ax = new_panel(xs, ys, ax=ax, **with_defaults(pars, **labels))
    for j in range(widths[1]):
        own: dict[str, Par] = {
            k: pick(style[k], np.array([j])) for k in ("col", "bg", "pch", "cex", "lty", "lwd")
        }
        own["label"] = style["label"] and [style["label"][j % len(style["label"])]]
        kind = kinds[j % len(kinds)] if kinds else "p"
        draw_series(ax, xs[:, j % xs.shape[1]], ys[:, j % ys.shape[1]], kind, style | own)


@r_call("graphics::matlines")
def matlines(x: Data, y: Data | None = None, type: Iterable[str] = "l", **pars: Par) -> None:
    """Add a line for each column of a matrix, as R's ``matlines``.

    Parameters
    ----------
    x, y, type, **pars
        As for `matplot`.

    Examples
    --------
    >>> from nprpy import matlines, plot
    >>> plot([1, 3, 2]); matlines([1, 3], [[1, 2], [2, 3]], col="blue", lty=3)
    """
    matplot(x, y, type, add=True, **pars)


@r_call("graphics::curve")
@all_or_nothing()
def curve(
    expr: Callable[[Floats], Data],
    from_: float | None = None,
    to: float | None = None,
    n: int = 101,
    add: bool = False,
    type: str = "l",
    xname: str = "x",
    *,
    ax: "Axes | None" = None,
    **pars: Par,
) -> CurvePoints:
    """Draw a function, as R's ``curve``.

    Parameters
    ----------
    expr : callable
        Takes an array, and returns one of the same length.
    from_, to : float, optional
        The ends: by default ``xlim``, or those of the panel when adding, or else 0 and 1.
    n : int
        The number of points, evenly spaced along the axis.
    add : bool
        Whether to draw on the current panel.
    type : str
    xname : str
        The variable's name in the labels.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters.

    Returns
    -------
    CurvePoints
        `x` and `y`.

    Examples
    --------
    >>> from nprpy import curve
    >>> curve(lambda x: x**2, 0, 2, n=3).y.tolist()
    [0.0, 1.0, 4.0]
    """
    if not callable(expr):
        raise TypeError("'expr' must be a function, such as lambda x: x**2")
    n = checks.integer(n, "n", at_least=1, truncate=True)
    limits.require_memory(20 * n, "the curve", "lower 'n'")
    add, ends, logarithmic = checks.flag(add, "add"), (0.0, 1.0), "x" in str(pars.get("log"))
    if add:
        ax = current_panel(ax)
        logarithmic, ends = ax.get_xscale() == "log", _unpadded(ax)
    elif ax is None and from_ is None and to is None and (last := existing_panel()) is not None:
        ends = _unpadded(last)
    if (xlim := pars.pop("xlim", None) if add else pars.get("xlim")) is not None:
        ends = tuple(style_of({"xlim": xlim}, {"xlim": None})["xlim"])
    first, final = (
        checks.number(default if end is None else end, name, above=0 if logarithmic else None)
        for name, end, default in zip(("from_", "to"), (from_, to), ends, strict=True)
    )
    x = (np.geomspace if logarithmic else np.linspace)(first, final, n)
    y = checks.numeric_vector(expr(x.copy()), "expr(x)", allow="any", copy=True)
    if len(y) != n:
        raise ValueError(f"'expr' must return {n} values, one for each x, but returned {len(y)}")
    if add:
        draw_series(current_panel(ax), x, y, plot_type(type), style_of(pars, MARKS))
    else:
        pars = with_defaults(pars, xlab=xname, ylab=function_label(expr, xname))
        plot_default(x, y, type, ax=ax, **pars)
    return CurvePoints(x=x, y=y)


def _unpadded(ax: "Axes") -> tuple[float, float]:
    """The x range of a panel without the 4% that was added at each end."""
    corners = ax.transScale.transform(ax.viewLim.get_points())
    if style_of({})["xaxs"] == "r":
        corners += np.outer((1, -1), corners[1] - corners[0]) / 27
    first, last = ax.transScale.inverted().transform(corners)[:, 0]
    return first, last


_MOST_VARIABLES = 30


@r_call(
    "graphics::pairs",
    lacks=dict.fromkeys(("horInd", "verInd", "text_panel", "label_pos"), ...)
    | {"line_main": 3, "row1attop": True, "log": ""},
)
@all_or_nothing()
def pairs(
    x: Data,
    labels: Data | None = None,
    panel: Callable[..., object] | None = None,
    *,
    data: Data | None = None,
    subset: Data | None = None,
    lower_panel: Callable[..., object] | Literal["panel"] | None = "panel",
    upper_panel: Callable[..., object] | Literal["panel"] | None = "panel",
    diag_panel: Callable[..., object] | None = None,
    cex_labels: float | None = None,
    font_labels: int = 1,
    gap: float = 1,
    ax: "Axes | None" = None,
    **pars: ParValue,
) -> None:
    """Plot every column against every other, as R's ``pairs``.

    Parameters
    ----------
    x : frame, matrix or formula
        From 2 to 30 variables. Factors are drawn by their codes.
    labels, cex_labels, font_labels
        The names on the diagonal.
    panel, lower_panel, upper_panel : callable, optional
        ``panel(x, y, **pars)`` draws on a panel in place of `points`. None as the lower or upper
        one leaves that triangle out.
    diag_panel : callable, optional
        ``diag_panel(x, **pars)`` draws on the diagonal.
    data, subset
        With a formula.
    gap : float
        The space between panels, in lines of text.
    ax : matplotlib axes, optional
        The axes whose space the panels share.
    **pars
        Graphical parameters, and ``main``.

    Examples
    --------
    >>> from nprpy import pairs
    >>> pairs([[1, 2, 3], [2, 1, 5], [4, 4, 1]], labels=["a", "b", "c"], pch=16)
    """
    if isinstance(x, str):
        if data is None and is_frame(labels):
            data, labels = labels, None
        response, predictors, pars = formula_variables(x, data, subset, pars)
        named = [(v.name, v.values) for v in (response, *predictors) if v is not None]
    elif data is not None or subset is not None:
        raise TypeError("'data' and 'subset' need a formula")
    elif is_frame(x):
        named = [(str(k), to_variable(v, str(k)).values) for k, v in frame_columns(x)]
    else:
        matrix = checks.numeric_matrix(x, "x", allow="any").T
        names = column_names(x) or [f"var {j + 1}" for j in range(len(matrix))]
        named = list(zip(names, matrix, strict=True))
    if not 2 <= (count := len(named)) <= _MOST_VARIABLES:
        raise ValueError(f"'x' must have from 2 to {_MOST_VARIABLES} columns, but has {count}")
    columns = [numbers_of(values, name) for name, values in named]
    texts = [name for name, _ in named] if labels is None else plain_texts(labels, "labels")
    checks.same_length(x=columns, labels=texts)
    style, marks = style_of(pars, MARKS, AXES, {"main": None}), mark_pars(pars)

    cells = _grid(ax, count, checks.number(gap, "gap", at_least=0), style)
    diagonal = []
    for i, j in np.ndindex(count, count):
        draw = diag_panel if i == j else lower_panel if i > j else upper_panel
        if draw is None and i != j:
            continue
        cell = new_panel(columns[j], columns[i], ax=cells(i, j), axes=False, frame_plot=True)
        # The axes take turns between opposite sides, so that their labels never meet.
        edges = (i == count - 1 and j % 2 == 0, j == 0 and i % 2, i == 0 and j % 2)
        for side, shown in enumerate((*edges, j == count - 1 and i % 2 == 0), 1):
            if shown and style["xaxt" if side % 2 else "yaxt"] != "n":
                axis(side, ax=cell, **axis_pars(pars))
        draw = panel if isinstance(draw, str) else draw
        if i == j:
            diagonal.append(cell)
        if draw is not None:
            draw(*((columns[j],) if i == j else (columns[j], columns[i])), **marks)
        elif i != j:
            draw_points(cell, columns[j], columns[i], style)
    _name_variables(diagonal, texts, cex_labels, font_labels, 0.5 if diag_panel is None else 0.83)


def _grid(
    ax: "Axes | None", count: int, gap: float, style: dict[str, Par]
) -> Callable[[int, int], "Axes"]:
    """Take the space of one panel, and return what makes the axes of a row and column within it."""
    titled = style["main"] is not None
    whole = next_panel(ax, margins=(3, 3, 5.5 if titled else 3, 3))
    whole.set_axis_off()
    draw_titles(whole, style, line=3 if titled else None)
    pointsize, scale = panel_state(whole).pointsize, 0.83 if count == 2 else 0.66
    points = size_in_points(whole)
    space = np.minimum(gap * LINE_SPACING * pointsize * scale / points, 0.5 / count)
    size = (1 + space) / count - space

    def cell(row: int, column: int) -> "Axes":
        corner = (size + space) * (column, count - 1 - row)
        return subpanel(whole, (*corner, *size), PanelState(pointsize, scale, (0, 0, 0, 0)))

    return cell


def _name_variables(
    cells: list["Axes"], names: Sequence[Any], cex: float | None, font: int, height: float
) -> None:
    if cex is None:
        widest = np.max(strwidth(names, "inches", ax=cells[0], font=font)) * cells[0].figure.dpi
        cex = float(np.clip(0.9 * cells[0].bbox.width / max(widest, 1), 0.8, 2))
    for cell, name in zip(cells, names, strict=True):
        x, y = cell.transLimits.inverted().transform((0.5, height))
        text_default(x, y, [name], cex=cex, font=font, ax=cell)
