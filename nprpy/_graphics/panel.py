"""Starting a panel: its limits, frame, axes and titles."""

import math
from typing import TYPE_CHECKING

import numpy as np

from nprpy._core.messages import warn
from nprpy._core.signature import r_call
from nprpy._core.types import Data
from nprpy._graphics.axes import draw_axis, draw_box
from nprpy._graphics.coordinates import numbers_of
from nprpy._graphics.device import all_or_nothing, next_panel, panel_state, style_of
from nprpy._graphics.margins import draw_titles
from nprpy._graphics.parameters import AXES, MARKS, WINDOW, Par, Style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PADDING = 0.04


@all_or_nothing()
def new_panel(
    x: Data,
    y: Data,
    units_per_day: tuple[int, int] = (0, 0),
    /,
    *,
    ax: "Axes | None" = None,
    **pars: Par,
) -> "Axes":
    """Start an empty plot that spans the values `x` and `y`, and return its axes.

    `pars` are all of a plot's graphical parameters. Those of marks are only checked.
    `units_per_day` marks the axes that show dates.
    """
    style = style_of(pars, MARKS, AXES, WINDOW)
    xlim, ylim = _limits(x, "x", style), _limits(y, "y", style)
    ax = next_panel(ax)
    if ax.has_data():  # keep what the user drew there in view
        xlim = xlim if style["xlim"] is not None else _span(*xlim, *ax.get_xlim())
        ylim = ylim if style["ylim"] is not None else _span(*ylim, *ax.get_ylim())
    for name in set(style["log"]):
        ax.set(**{f"{name}scale": "log"})
    if style["asp"] is not None and not style["log"]:
        xlim, ylim = _with_aspect(ax, xlim, ylim, style["asp"])
    ax.set(xlim=xlim, ylim=ylim)

    panel_state(ax).sides.clear()
    panel_state(ax).units_per_day = units_per_day
    ax.set(xticks=[], yticks=[])
    ax.minorticks_off()
    ax.spines[:].set_visible(False)
    frame = style | {"col": style["fg"], "lwd": np.ones(1), "lty": np.array([""])}
    if style["axes"] if style["frame_plot"] is None else style["frame_plot"]:
        draw_box(ax, frame)
    for side, name in ((1, "xaxt"), (2, "yaxt")):
        if style["axes"] and style[name] != "n":
            draw_axis(ax, side, frame)
    if style["ann"]:
        draw_titles(ax, style)
    return ax


@r_call("graphics::plot.new")
def plot_new(*, ax: "Axes | None" = None) -> None:
    """Start a blank panel from 0 to 1 each way, as R's ``plot.new``.

    Parameters
    ----------
    ax : matplotlib axes, optional

    Examples
    --------
    >>> from nprpy import legend, plot_new
    >>> plot_new(); _ = legend("center", legend=["data", "fit"], lty=[1, 2])
    """
    new_panel((0, 1), (0, 1), ax=ax, axes=False)


def _span(*values: float) -> tuple[float, float]:
    return min(values), max(values)


def _limits(data: Data, name: str, style: Style) -> tuple[float, float]:
    """The ends of an axis: the given limits or the data's range, padded as R pads them."""
    logarithmic, ends = name in style["log"], style[name + "lim"]
    if ends is None:
        values = numbers_of(data, name)
        if logarithmic and (omitted := int((values <= 0).sum())):
            warn(f"{omitted} {name} values <= 0 omitted from logarithmic plot")
            values = values[values > 0]
        if not len(values := values[np.isfinite(values)]):
            raise ValueError(f"{name!r} has no finite values to plot, and no '{name}lim' is given")
        ends = values.min(), values.max()
    elif logarithmic and min(ends) <= 0:
        raise ValueError(f"'{name}lim' must be positive on a logarithmic axis")
    first, last = map(math.log10 if logarithmic else float, ends)
    if abs(last - first) <= 1e-14 * abs(first):
        room = abs(first) * (0.4 if first == last else 0.01) or 1.0
        first, last = first - room, last + room
    padding = _PADDING * (last - first) if style[name + "axs"] == "r" else 0.0
    first, last = first - padding, last + padding
    if not math.isfinite(last - first) or (logarithmic and max(first, last) > 308):
        raise ValueError(f"the range of {name!r} is too wide to plot")
    return (10**first, 10**last) if logarithmic else (first, last)


def _with_aspect(
    ax: "Axes", xlim: tuple[float, float], ylim: tuple[float, float], asp: float
) -> tuple[tuple[float, float], tuple[float, float]]:
    """Limits widened until a unit of y is `asp` times as long as one of x."""
    ends = np.array([xlim, ylim])
    per_pixel = np.abs(ends[:, 1] - ends[:, 0]) * (1, asp) / ax.bbox.size
    middles = ends.mean(axis=1, keepdims=True)
    x, y = middles + (ends - middles) * (per_pixel.max() / per_pixel)[:, None]
    ax.set_aspect(asp)
    return (x[0], x[1]), (y[0], y[1])
