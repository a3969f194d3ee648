"""The generics `plot`, `lines`, `points` and `text`. The kind of data picks the picture."""

from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar, overload

import numpy as np
import pandas as pd

from nprpy._base.factors import level_labels, to_factor
from nprpy._core import checks
from nprpy._core.coerce import (
    frame_columns,
    is_frame,
    reads_as_number,
    require_same_times,
)
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.types import Data
from nprpy._graphics.axes import axis, in_axis_units, on_time_axis
from nprpy._graphics.coordinates import formula_variables, name_of, xy_coordinates
from nprpy._graphics.device import all_or_nothing, current_panel, panel_state, style_of
from nprpy._graphics.groups import barplot, draw_groups, spine_plot
from nprpy._graphics.marks import draw_series, plot_type
from nprpy._graphics.parameters import MARKS, Par, axis_pars, with_defaults
from nprpy._graphics.series import curve, pairs, plot_default, time_units
from nprpy._graphics.shapes import text_default

if TYPE_CHECKING:
    from matplotlib.axes import Axes


P = ParamSpec("P")
R_co = TypeVar("R_co", covariant=True)


class HasPlot(Protocol[P, R_co]):
    def _plot(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


class HasLines(Protocol[P, R_co]):
    def _lines(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


class HasPoints(Protocol[P, R_co]):
    def _points(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


class HasText(Protocol[P, R_co]):
    def _text(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@overload
def plot(x: HasPlot[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co: ...
@overload
def plot(x: object, *args: Any, **kwargs: Any) -> Any: ...
@r_call("base::plot")
@all_or_nothing()
def plot(x: Any, *args: Any, **kwargs: Any) -> Any:
    """Start a panel and draw on it, as R's ``plot``.

    Parameters
    ----------
    x : object
        A result, whose own method is on its reference page; a vector, with a second, `y`, or
        against its index; a matrix or frame; a factor or table; a formula, with `data` and
        `subset`; a function, with `from_` and `to`; or anything with an `x` and a `y`.
    *args, **kwargs
        `y`; `type`, one of the letters of ``plbcohsSn``; `ax`; and graphical parameters.

    Returns
    -------
    object
        What R returns invisibly, which for points and lines is None.

    Examples
    --------
    >>> from nprpy import plot
    >>> plot([1, 2, 3], [2, 4, 3], type="b", pch=16, col="red3", xlab="dose")
    """
    if hasattr(type(x), "_plot"):
        return x._plot(*args, **kwargs)
    return plot_data(x, *args, **kwargs)


@overload
def lines(x: HasLines[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co: ...
@overload
def lines(x: object, *args: Any, **kwargs: Any) -> Any: ...
@r_call("graphics::lines")
@all_or_nothing()
def lines(x: Any, *args: Any, **kwargs: Any) -> Any:
    """Add a line to the current panel, as R's ``lines``.

    Parameters
    ----------
    x : object
        A result, or coordinates in any form that `plot` takes. A NaN breaks the line.
    *args, **kwargs
        `y`, `type`, `ax` and graphical parameters.

    Examples
    --------
    >>> from nprpy import lines, plot
    >>> plot([1, 3, 2]); lines([1, 3], [1, 2], col=2, lwd=3, lty="dashed")
    """
    if hasattr(type(x), "_lines"):
        return x._lines(*args, **kwargs)
    return add_data("l", x, *args, **kwargs)


@overload
def points(x: HasPoints[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co: ...
@overload
def points(x: object, *args: Any, **kwargs: Any) -> Any: ...
@r_call("graphics::points")
@all_or_nothing()
def points(x: Any, *args: Any, **kwargs: Any) -> Any:
    """Add points to the current panel, as R's ``points``.

    Parameters
    ----------
    x : object
        A result, or coordinates in any form that `plot` takes.
    *args, **kwargs
        `y`, `type`, `ax` and graphical parameters, which are recycled over the points.

    Examples
    --------
    >>> from nprpy import plot, points
    >>> plot([1, 3, 2]); points([1.5, 2.5], [2, 2], pch=21, bg=["gold", "skyblue"], cex=2)
    """
    if hasattr(type(x), "_points"):
        return x._points(*args, **kwargs)
    return add_data("p", x, *args, **kwargs)


@overload
def text(x: HasText[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co: ...
@overload
def text(x: object, *args: Any, **kwargs: Any) -> Any: ...
@r_call("graphics::text")
@all_or_nothing()
def text(x: Any, *args: Any, **kwargs: Any) -> Any:
    """Add labels to the current panel, as R's ``text``.

    Parameters
    ----------
    x : object
        A result such as a tree, or coordinates in any form that `plot` takes.
    *args, **kwargs
        `y`; `labels`, which are plain text; `adj`, the point of each label that is placed, from
        0 to 1 across and up; or `pos`, the side (1 to 4) on which it stands, `offset` lines away;
        `ax`; and graphical parameters such as ``cex``, ``col``, ``font`` and ``srt``.

    Examples
    --------
    >>> from nprpy import plot, text
    >>> plot([1, 3, 2]); text(2, 3, "peak", pos=4)
    """
    if hasattr(type(x), "_text"):
        return x._text(*args, **kwargs)
    return text_default(x, *args, **kwargs)


def plot_data(x: Any, y: Any = None, *args: Any, **pars: Par) -> Any:
    """`plot` of anything but a result."""
    if isinstance(x, str):
        return _plot_formula(x, y, *args, **pars)
    if callable(x):
        return curve(x, *([] if y is None else [y]), *args, **pars)
    if y is None and is_frame(x):
        columns = frame_columns(x)
        if len(columns) > 2:
            return pairs(x, *args, **pars)
        if len(columns) == 2:
            (xlab, x), (ylab, y) = ((str(name), _text_as_factor(v)) for name, v in columns)
            pars = with_defaults(pars, xlab=xlab, ylab=ylab)
        elif columns:
            x = _text_as_factor(columns[0][1])
    if y is None and isinstance(x, NamedArray) and x.headings and x.ndim == 1:
        return _plot_table(x, *args, **pars)
    if _is_factor(x):
        return _plot_factor(x, y, *args, **pars)
    plot_default(x, y, *args, **pars)
    return None


def add_data(
    default_type: str,
    x: Data,
    y: Data | None = None,
    type: str | None = None,
    *,
    data: Data | None = None,
    subset: Data | None = None,
    ax: "Axes | None" = None,
    **pars: Par,
) -> None:
    """`lines` or `points` of anything but a result."""
    if isinstance(x, str):
        data = y if data is None else data
        response, predictors, pars = formula_variables(x, data, subset, pars, as_times=True)
        if response is None or len(predictors) != 1:
            raise ValueError(f"the formula {x!r} must have one variable on each side of the ~")
        x, y = predictors[0].values, response.values
    elif data is not None or subset is not None:
        raise TypeError("'data' and 'subset' need a formula")
    at = xy_coordinates(x, y)
    kind = plot_type(default_type if type is None else type)
    ax = current_panel(ax)
    across, up = panel_state(ax).units_per_day
    require_same_times(up if y is None else across, x, "x")
    require_same_times(up, y, "y")
    per_day = time_units(x, y)
    xs, ys = on_time_axis(ax, at.x, per_day[0]), in_axis_units(ax, 2, at.y, per_day[1])
    draw_series(ax, xs, ys, kind, style_of(pars, MARKS))


def _is_factor(value: object) -> bool:
    return isinstance(getattr(value, "dtype", None), pd.CategoricalDtype)


def _text_as_factor(column: Data) -> Data:
    return to_factor(column, "x") if np.asarray(column).dtype.kind in "OUT" else column


def _plot_formula(
    formula: str,
    frame: Data | None = None,
    *,
    data: Data | None = None,
    subset: Data | None = None,
    **pars: Par,
) -> None:
    """A panel for each predictor. With no response, the variables against each other."""
    data = frame if data is None else data
    response, predictors, pars = formula_variables(formula, data, subset, pars, as_times=True)
    if response is None:
        plot_data(pd.DataFrame({v.name: v.values for v in predictors}), **pars)
        return
    if not predictors:
        plot_data(response.values, **with_defaults(pars, ylab=response.name))
    for predictor in predictors:
        labelled = with_defaults(pars, xlab=predictor.name, ylab=response.name)
        if _is_factor(response.values) and not _is_factor(predictor.values):
            spine_plot(predictor.values, to_factor(response.values, "y"), **labelled)
        else:
            plot_data(predictor.values, response.values, **labelled)


def _plot_factor(x: Data | None, y: Data | None, **pars: Par) -> Any:
    factor = to_factor(x, "x")
    names = level_labels(factor)
    if y is None:
        counts = np.bincount(factor.codes[factor.codes >= 0], minlength=len(names))
        return barplot(NamedArray(counts, names), **pars)
    pars = with_defaults(pars, xlab=name_of(x, "x"), ylab=name_of(y, "y"))
    if _is_factor(y):
        return spine_plot(factor, to_factor(y, "y"), **pars)
    values = checks.numeric_vector(y, "y", allow="any")
    checks.same_length(x=factor, y=values)
    return draw_groups(values, [factor], **pars)


def _plot_table(counts: NamedArray, type: str = "h", **pars: Par) -> None:
    names = counts.dimnames[0] or ()
    numeric = all(map(reads_as_number, names))
    at = np.array(names, dtype=np.float64) if numeric else np.arange(1.0, len(names) + 1)
    heading, top = (counts.headings or ("",))[0], counts.values.max(initial=0)
    own = with_defaults(pars, type=type, lwd=2, ylim=(0, top), xlab=heading, ylab="x")
    own["xaxt"] = "n"
    ax = plot_default(at, counts.values, **own)
    if pars.get("axes", True) and pars.get("xaxt") != "n":
        axis(1, at, names, ax=ax, **axis_pars(pars))
