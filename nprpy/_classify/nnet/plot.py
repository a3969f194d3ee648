"""A picture of a network."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from nprpy._classify.nnet.network import Wiring
from nprpy._core.types import Floats
from nprpy._graphics.generics import points, text
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import Par, mark_pars, with_defaults
from nprpy._graphics.shapes import segments, strheight, strwidth

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_THINNEST, _THICKEST = 0.3, 4.0
#: The most of the panel's width that the names on one side may take.
_NAME_SHARE = 0.25


def draw_network(
    wiring: Wiring,
    wts: Floats,
    inputs: Sequence[str] | None,
    outputs: Sequence[str] | None,
    ax: "Axes | None",
    pars: dict[str, Par],
) -> None:
    """Layers from left to right, under the bias. Negative weights are dashed."""
    pars = with_defaults(pars, axes=False, col=[1, 2], cex=1, lwd=1)
    ax = new_panel((0, 1), (0, 1.1), ax=ax, **pars)
    layers, names = (wiring.inputs, wiring.hidden, wiring.outputs), wiring.unit_names()
    left, right = inputs or names[1 : 1 + layers[0]], outputs or names[-layers[2] :]
    widths = np.array([np.asarray(strwidth(list(side), ax=ax)).max() for side in (left, right)])
    fitting = 1 / (1.6 * np.asarray(strheight("M", ax=ax)).item() * max(layers))
    cex = min(float(np.asarray(pars["cex"]).flat[0]), fitting, _NAME_SHARE / widths.max())
    columns = np.linspace(cex * widths[0], 1 - cex * widths[1], 3)

    x = np.repeat([0.8 * columns[1] + 0.2 * columns[2], *columns], [1, *layers])
    y = np.concatenate([[1.1], *(1 - (np.arange(count) + 0.5) / count for count in layers)])
    start, end, negative = wiring.sources, wiring.targets(), (wts < 0).astype(np.int64)
    thickness = _THINNEST + (_THICKEST - _THINNEST) * np.abs(wts) / (np.abs(wts).max() or 1)
    colours = np.resize(np.array(pars["col"], object), 2)[negative].tolist()
    lwd = thickness * np.asarray(pars["lwd"]).flat[0]
    strokes = mark_pars(pars) | {"col": colours, "lwd": lwd, "lty": 1 + negative}
    segments(x[start], y[start], x[end], y[end], ax=ax, **strokes)
    points(x, y, pch=21, bg="white", cex=2 * cex, zorder=pars.get("zorder"), ax=ax)
    places = [0, *range(1, 1 + layers[0]), *range(wiring.units - layers[2], wiring.units)]
    sides = [2] * (1 + layers[0]) + [4] * layers[2]
    labels = ["bias", *left, *right]
    text(x[places], y[places], labels, pos=sides, offset=0.8 * cex, cex=cex, xpd=True, ax=ax)
