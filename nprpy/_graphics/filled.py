"""R's filled contour plot, with its key."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from nprpy._core.types import Floats
from nprpy._graphics.axes import axis
from nprpy._graphics.device import PanelState, keep, next_panel, panel_state, subpanel
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import Par, with_defaults

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def filled_contours(
    grid: tuple[Floats, Floats, Floats],
    levels: Floats,
    colours: Floats,
    band_names: Sequence[str] | None,
    ax: "Axes | None",
    pars: dict[str, Par],
) -> "Axes":
    """Colour the bands between `levels` of heights whose rows follow x, and return the panel."""
    x, y, z = grid
    ax = next_panel(ax, margins=(5.1, 4.1, 4.1, 7.7))
    new_panel(x, y, ax=ax, **with_defaults(pars, xaxs="i", yaxs="i"))
    keep(ax.contourf(x, y, z.T, levels, colors=colours))

    state = panel_state(ax)
    line = state.line_height / 72 * ax.figure.dpi / ax.bbox.width
    key = subpanel(ax, (1 + 2 * line, 0, 2 * line, 1), PanelState(state.pointsize, 1, (0, 0, 0, 0)))
    new_panel([0, 1], levels, ax=key, axes=False, frame_plot=True, xaxs="i", yaxs="i")
    key.bar(0.5, np.diff(levels), 1, levels[:-1], color=colours, edgecolor="black", lw=0.75)
    if band_names is None:
        axis(4, ax=key, las=1)
    else:
        axis(4, (levels[1:] + levels[:-1]) / 2, list(band_names), ax=key)
    return next_panel(ax)
