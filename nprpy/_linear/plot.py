"""Diagnostic plots of linear and generalised linear models."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
import scipy

from nprpy._core import checks
from nprpy._core.printing import format_number, label
from nprpy._core.types import Data, Floats, Ints
from nprpy._graphics.axes import axis
from nprpy._graphics.generics import lines, text
from nprpy._graphics.legends import legend
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._graphics.series import plot_default
from nprpy._graphics.shapes import abline
from nprpy._linear.model import LinearFit
from nprpy._smooth.lowess import lowess

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LACKING_IN_PLOT = {
    **dict.fromkeys(("caption", "panel", "labels_id", "iter_smooth", "cook_legendChanges"), ...),
    "sub_caption": None,
    "ask": False,
    "cex_id": 0.75,
    "qqline": True,
    "cook_col": 8,
    "cook_lty": 2,
    "label_pos": (4, 2),
    "cex_caption": 1,
    "extend_ylim_f": 0.08,
}
_GREY = 8


class Residuals(NamedTuple):
    """What the panels need of a fit, at each of its rows."""

    predicted: Floats
    pearson: Floats
    #: None for a linear model.
    deviance: Floats | None
    weights: Floats | None
    prior_weights: Floats | None


class _Panel(NamedTuple):
    x: Floats
    y: Floats
    main: str
    xlab: str
    ylab: str


def diagnostics(
    fit: LinearFit,
    parts: Residuals,
    which: Data,
    id_n: int,
    cook_levels: Data,
    add_smooth: bool,
    ax: "Axes | None",
    pars: dict[str, Par],
) -> None:
    """One panel for each of `which`, without the rows of weight 0."""
    chosen = [checks.integer(k, "which", at_least=1, at_most=6) for k in np.asarray(which).ravel()]
    if 6 in chosen:
        raise NotImplementedError("'which' picks panel 6, which is not implemented")
    if ax is not None and len(chosen) != 1:
        raise ValueError("'ax' holds one panel, so 'which' must pick one")
    count = checks.integer(id_n, "id_n", at_least=0)
    levels = checks.numeric_vector(cook_levels, "cook_levels")
    if (levels < 0).any():
        raise ValueError("'cook_levels' must not be negative")
    is_smoothed, is_lm = checks.flag(add_smooth, "add_smooth"), parts.deviance is None
    rows = np.arange(len(fit.y)) if fit._rows.kept is None else fit._rows.kept
    panels, names = _panels(fit, parts, rows), _row_names(fit, rows)
    for number in chosen:
        x, y, main, xlab, ylab = panels[number]
        shown = np.isfinite(y)
        if not shown.any():
            raise ValueError(f"panel {number} is empty: the fit has no residual variation")
        x, y, sizes = x[shown], y[shown], panels[4].y[shown] if number > 3 else np.abs(y[shown])
        own = with_defaults(pars, main=main, xlab=xlab, ylab=ylab, **_frame(number, x, y, is_lm))
        is_by_cell = number == 5 and xlab != "Leverage"
        axes = plot_default(x, y, ax=ax, **own | ({"xaxt": "n"} if is_by_cell else {}))
        if number in (1, 5):
            abline(h=0, lty=3, col="grey", ax=axes)
        if number == 2:
            _draw_quartile_line(y, is_lm, axes)
        if is_smoothed and number in (1, 3, 5):
            curve = lowess(x, y, iter=3 if is_lm and not is_by_cell else 0)
            lines(curve.x, curve.y, col=2, ax=axes)
        if is_by_cell:
            _name_cells(fit, int(x.max()) + 1, axes)
        elif number == 5:
            _draw_cook_contours(levels, fit.rank, axes)
        if len(extreme := np.argsort(-sizes)[:count]):
            sides = 3 if number == 4 else np.where(x[extreme] > (x.min() + x.max()) / 2, 2, 4)
            marks = np.asarray(names)[shown][extreme]
            text(x[extreme], y[extreme], marks, pos=sides, cex=0.75, offset=0.25, xpd=True, ax=axes)


def _panels(fit: LinearFit, parts: Residuals, rows: Ints) -> dict[int, _Panel]:
    """What each panel plots. A row that it leaves out is NaN."""
    leverages = fit._leverages(parts.weights)
    present = np.where(1 if parts.prior_weights is None else parts.prior_weights, 1.0, np.nan)
    standard = present * fit._standardised(parts.pearson, leverages)
    with np.errstate(all="ignore"):
        cook = standard**2 * leverages / (1 - leverages) / fit.rank
    if parts.deviance is None:
        raw, ordered = fit.residuals, standard
        xlab, raw_name, name = "Fitted values", "Residuals", "Standardized residuals"
        ordered_name = name
    else:
        raw, ordered = parts.pearson, present * np.abs(fit._standardised(parts.deviance, leverages))
        xlab, raw_name, name = "Predicted values", "Pearson Residuals", "Std. Pearson resid."
        ordered_name = "|Std. Deviance resid.|"
    n = np.count_nonzero(np.isfinite(ordered))
    shift = 3 / 8 if n <= 10 else 1 / 2
    shares = (ordered.argsort().argsort() + 1 - shift) / (n + 1 - 2 * shift)
    quantiles = _quantiles(shares, parts.deviance is None)
    last = _Panel(leverages, standard, "Residuals vs Leverage", "Leverage", name)
    if np.ptp(leverages) < 1e-10 * leverages.max():
        cells = np.unique(fit._x[:, ::-1], axis=0, return_inverse=True)[1].ravel().astype(float)
        last = _Panel(cells, standard, "Constant Leverage", "Factor Level Combinations", name)
    return {
        1: _Panel(parts.predicted, present * raw, "Residuals vs Fitted", xlab, raw_name),
        2: _Panel(quantiles, ordered, "Q-Q Residuals", "Theoretical Quantiles", ordered_name),
        3: _Panel(parts.predicted, np.abs(standard) ** 0.5, "Scale-Location", xlab, f"√|{name}|"),
        4: _Panel(
            np.asarray(rows, np.float64), cook, "Cook's distance", "Obs. number", "Cook's distance"
        ),
        5: last,
    }


def _quantiles(shares: Floats, is_lm: bool) -> Floats:
    """Those of the normal; for a `glm`, of its absolute value."""
    return np.asarray(scipy.special.ndtri(shares if is_lm else (1 + shares) / 2))


def _row_names(fit: LinearFit, rows: Ints) -> Data:
    """The rows' positions, or their names if the data have such."""
    data = fit._arguments.values.get("data")
    if isinstance(data, pd.DataFrame) and data.index.inferred_type == "string":
        return np.asarray(data.index)[rows] if len(data) > rows.max() else rows
    return rows


def _frame(number: int, x: Floats, y: Floats, is_lm: bool) -> dict[str, Par]:
    """The type and limits of a panel, with room for the labels."""
    is_size = number in (3, 4) or (number == 2 and not is_lm)
    margin = 0.08 * float(np.ptp(y))
    own: dict[str, Par] = {"ylim": (0 if is_size else y.min() - margin, y.max() + margin)}
    if number == 5:
        own["xlim"] = (0, x.max()) if x.min() > 0 else (-0.5, x.max() + 0.5)
    return own | {"type": "h" if number == 4 else "p"}


def _draw_quartile_line(y: Floats, is_lm: bool, ax: "Axes") -> None:
    quartiles = np.array([0.25, 0.75])
    (left, right), (low, high) = _quantiles(quartiles, is_lm), np.quantile(y, quartiles)
    slope = (high - low) / (right - left)
    abline(low - slope * left, slope, lty=3, col="grey50", ax=ax)


def _draw_cook_contours(levels: Floats, rank: int, ax: "Axes") -> None:
    abline(v=0, lty=3, col="grey", ax=ax)
    (low, high), right = ax.get_ylim(), min(ax.get_xlim()[1], 0.999)
    leverages = np.linspace(0, right, 101)[1:]
    for level in levels:
        for heights in np.outer((1, -1), np.sqrt(level * rank * (1 - leverages) / leverages)):
            lines(leverages, heights, lty=2, col=_GREY, ax=ax)
            if low < heights[-1] < high:
                mark = format_number(level)
                text(
                    right,
                    heights[-1],
                    mark,
                    pos=4,
                    offset=0.25,
                    cex=0.75,
                    col=_GREY,
                    xpd=True,
                    ax=ax,
                )
    if len(levels):
        legend(
            "bottomleft", legend="Cook's distance", lty=2, col=_GREY, text_col=_GREY, bty="n", ax=ax
        )


def _name_cells(fit: LinearFit, count: int, ax: "Axes") -> None:
    """Name the cells of a balanced design, if they are the levels of one unordered factor."""
    levels = [label(level) for own in fit.xlevels.values() for level in own]
    is_one_factor = len(fit.xlevels) == 1 and len(levels) == count and np.isin(fit._x, (0, 1)).all()
    axis(1, np.arange(count), levels if is_one_factor else False, ax=ax)
