"""Pictures that estimates of several families share: curves, bands, scores and risks."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nprpy._core.coerce import units_per_day
from nprpy._core.printing import format_number
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Floats
from nprpy._graphics.axes import on_time_axis
from nprpy._graphics.colours import adjustcolor
from nprpy._graphics.coordinates import numbers_of
from nprpy._graphics.device import current_panel, panel_state
from nprpy._graphics.generics import lines, points
from nprpy._graphics.legends import legend
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import Par as Par
from nprpy._graphics.parameters import mark_pars, with_defaults
from nprpy._graphics.series import dated_panel
from nprpy._graphics.shapes import abline, polygon
from nprpy._graphics.surfaces import contour

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: A function of an m × d matrix of points.
Estimate = Callable[[Floats], Floats]

_CURVE_POINTS, _SURFACE_SIDE = 1000, 61
_DATA_COLOUR, _BAND_COLOUR = "grey55", "grey85"


class Scores(Result):
    """The score of each bandwidth that was tried."""

    h: Floats
    values: Floats
    best: float
    #: "cv" or "gcv".
    criterion: str

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the score against h, with the choice marked. The arguments are those of `plot`."""
        pars = with_defaults(pars, xlab="h", ylab=f"{self.criterion.upper()} score", log="x")
        plot_scores(self.h, self.values, self.best, ax, pars)

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"h": self.h, self.criterion: self.values})

    def _report(self) -> str:
        low, high, best = (format_number(h, 4) for h in (self.h.min(), self.h.max(), self.best))
        return (
            f"{self.criterion.upper()} scores of {len(self.h)} bandwidths from {low} to {high}\n"
            f"Best: h = {best}"
        )


def axis_names(names: tuple[str, ...] | None, d: int) -> tuple[str, ...]:
    """The names of `d` predictors, made up if they have none."""
    return names or (("x",) if d == 1 else tuple(f"x{j + 1}" for j in range(d)))


def plot_scores(
    x: Array, values: Floats, best: float, ax: "Axes | None", pars: dict[str, Par]
) -> None:
    """A criterion against a tuning parameter, with a line at the `best`."""
    order = np.argsort(x)
    ax = new_panel(x, values, ax=ax, **_without_type(pars))
    _series(x[order], values[order], ax, pars)
    abline(v=best, lty=3, ax=ax)


def plot_estimate(
    estimate: Estimate,
    x: Floats,
    y: Floats | None,
    labels: tuple[str, ...],
    ax: "Axes | None",
    pars: dict[str, Par],
    corners: Floats | None = None,
    per_day: int = 0,
) -> None:
    """A curve over the data, or contours over the design, across the range of `corners` or `x`.

    Here and below, `per_day` is the `units_per_day` of a single predictor that holds times.
    """
    if (d := x.shape[1]) > 2:
        raise ValueError(f"plot() draws an estimate in one or two dimensions, but this has {d}")
    span = x if corners is None else corners
    pars = with_defaults(pars, xlab=labels[0], ylab=labels[1])
    if d == 2:
        first, second = np.linspace(span.min(axis=0), span.max(axis=0), _SURFACE_SIDE).T
        mesh = np.column_stack([np.repeat(first, len(second)), np.tile(second, len(first))])
        ax = new_panel(first, second, ax=ax, **pars)
        _data(x[:, 0], x[:, 1], ax, pars)
        heights = estimate(mesh).reshape(len(first), -1)
        contour(first, second, heights, add=True, ax=ax, **mark_pars(pars))
        return
    xlim = pars.get("xlim")
    grid, values = _curve(estimate, span, xlim if units_per_day(xlim) == per_day else None)
    # Across a gap a fit can swing far beyond the data, which should keep the panel.
    reach = 0.0 if y is None else (y.max() - y.min()) / 4
    shown = values if y is None else values.clip(y.min() - reach, y.max() + reach)
    heights = np.concatenate([shown, [0.0] if y is None else [y.min(), y.max()]])
    ax = dated_panel(grid, heights, (per_day, 0), ax, _without_type(pars))
    if y is not None:
        _data(on_time_axis(ax, x[:, 0], per_day), y, ax, pars)
    grid = on_time_axis(ax, grid, per_day)
    _series(grid, values, ax, with_defaults(pars, lwd=1 if y is None else 2))


def add_curve(
    estimate: Estimate, x: Floats, ax: "Axes | None", pars: dict[str, Par], per_day: int = 0
) -> None:
    """Add an estimate across the range of a single predictor."""
    if x.shape[1] > 1:
        raise ValueError(f"lines() draws an estimate in one dimension, but this has {x.shape[1]}")
    ax, (grid, values) = current_panel(ax), _curve(estimate, x, None)
    lines(on_time_axis(ax, grid, per_day), values, ax=ax, **pars)


def plot_band(
    curves: Floats,
    data: tuple[Floats, Floats] | None,
    ax: "Axes | None",
    pars: dict[str, Par],
    per_day: int,
) -> None:
    """A shaded band behind the data. `curves` has rows of x, the fit and the two limits."""
    x, fit, lower, upper = curves
    finite = np.isfinite(x + lower + upper)
    seen = np.zeros((2, 0)) if data is None else np.array(data)
    if finite.any():
        seen = seen[:, (seen[0] >= x[finite][0]) & (seen[0] <= x[finite][-1])]
    limits = np.concatenate([lower, upper])
    if data is not None and (reach := np.ptp(data[1]) / 2):
        # Across a gap a band can swell far beyond the data, which should keep the panel.
        limits = limits.clip(data[1].min() - reach, data[1].max() + reach)
    ax = dated_panel(x, np.append(limits, seen[1]), (per_day, 0), ax, _without_type(pars))
    x = on_time_axis(ax, x, per_day)
    for run in np.split(np.arange(len(x)), np.flatnonzero(np.diff(finite)) + 1):
        if finite[run[0]]:
            outline = np.append(x[run], x[run][::-1]), np.append(lower[run], upper[run][::-1])
            polygon(*outline, ax=ax, **_shade(ax, pars))
    _data(on_time_axis(ax, seen[0], per_day), seen[1], ax, pars)
    _series(x, fit, ax, with_defaults(pars, lwd=2))


def _shade(ax: "Axes", pars: dict[str, Par]) -> dict[str, Par]:
    """A band is opaque, as PostScript needs, unless it may lie over what the user has drawn."""
    if not panel_state(ax).is_users and pars.get("alpha") is None:
        return {"col": _BAND_COLOUR, "border": _BAND_COLOUR, "zorder": pars.get("zorder")}
    colour = adjustcolor(with_defaults(pars, col="grey40")["col"], 0.25)
    return {"col": colour, "border": False, **_layer_pars(pars)}


def add_band(curves: Floats, ax: "Axes | None", pars: dict[str, Par], per_day: int) -> None:
    """Add the limits of a band, given as for `plot_band`."""
    ax = current_panel(ax)
    for limit in curves[2:]:
        lines(on_time_axis(ax, curves[0], per_day), limit, ax=ax, **with_defaults(pars, lty=2))


def plot_risk(
    x: Array, bias2: Floats, variance: Floats, ax: "Axes | None", pars: dict[str, Par]
) -> None:
    """The squared bias, the variance and their sum."""
    order, total = np.argsort(x), bias2 + variance
    ax = new_panel(x, np.append(1.25 * total, 0.0), ax=ax, **with_defaults(pars, ylab="Risk"))
    style = with_defaults(_line_pars(pars), col=(1, 2, 4), lty=(1, 2, 3), lwd=2)
    for k, values in enumerate((total, bias2, variance)):
        own = {name: _recycled(value, k) for name, value in style.items()}
        lines(x[order], values[order], ax=ax, label=pars.get("label"), **own, **_layer_pars(pars))
    legend("top", legend=["MSE", "Squared bias", "Variance"], bty="n", ax=ax, **style)


def _recycled(value: Par, k: int) -> Par:
    return value[k % len(value)] if np.ndim(value) else value


def _curve(estimate: Estimate, x: Floats, xlim: Par) -> tuple[Floats, Floats]:
    ends = np.array([x.min(), x.max()])
    if xlim is not None:
        ends = np.clip(np.sort(numbers_of(xlim, "xlim"))[[0, -1]], *ends)
    grid = np.linspace(ends[0], ends[1], _CURVE_POINTS)
    return grid, estimate(grid[:, None])


def _data(x: Floats, y: Floats, ax: "Axes", pars: dict[str, Par]) -> None:
    style: dict[str, Par] = {name: pars[name] for name in ("pch", "cex", "bg") if name in pars}
    points(
        x, y, ax=ax, col=_DATA_COLOUR, **with_defaults(style, pch=16, cex=0.5), **_layer_pars(pars)
    )


def _series(x: Array, y: Floats, ax: "Axes", pars: dict[str, Par]) -> None:
    lines(x, y, type=pars.get("type", "l"), ax=ax, **mark_pars(pars))


def _line_pars(pars: dict[str, Par]) -> dict[str, Par]:
    return {name: pars[name] for name in ("col", "lty", "lwd") if name in pars}


def _layer_pars(pars: dict[str, Par]) -> dict[str, Par]:
    return {name: pars.get(name) for name in ("alpha", "zorder")}


def _without_type(pars: dict[str, Par]) -> dict[str, Par]:
    return {name: value for name, value in pars.items() if name != "type"}
