"""What `plot`, `lines` and `points` do with data: the kind of data picks the picture."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nprpy._base.factors import level_labels, to_factor
from nprpy._core import checks
from nprpy._core.coerce import frame_columns, is_frame, reads_as_number, require_same_times
from nprpy._core.named import NamedArray
from nprpy._core.types import Data
from nprpy._graphics.axes import axis
from nprpy._graphics.bars import barplot, spine_plot
from nprpy._graphics.boxes import draw_groups
from nprpy._graphics.coordinates import formula_variables, name_of, xy_coordinates
from nprpy._graphics.device import current_panel, panel_state, style_of
from nprpy._graphics.marks import draw_series, plot_type
from nprpy._graphics.parameters import MARKS, Par, axis_pars, with_defaults
from nprpy._graphics.scatter_matrix import pairs
from nprpy._graphics.series import curve, plot_default

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_data(x: Data, y: Data | None = None, *args: Any, **pars: Par) -> Any:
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
    draw_series(ax, at.x, at.y, kind, style_of(pars, MARKS))


def _is_factor(value: Data) -> bool:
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


def _plot_factor(x: Data, y: Data, **pars: Par) -> Any:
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
