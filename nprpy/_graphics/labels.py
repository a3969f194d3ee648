"""Text inside a panel, and its size."""

from typing import TYPE_CHECKING

import numpy as np

from nprpy._core import checks
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.coordinates import numbers_of, xy_coordinates
from nprpy._graphics.device import LINE_SPACING, current_panel, panel_state, style_of
from nprpy._graphics.marks import draw_text, drawable, shifted, text_properties
from nprpy._graphics.parameters import MARKS, Par, plain_texts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: For each `pos`, the point of the label that is placed, and the way that it is moved.
_BESIDE = {1: ((0.5, 1.0), (0, -1)), 2: ((1.0, 0.5), (-1, 0)), 3: ((0.5, 0.0), (0, 1))}
_BESIDE[4] = ((0.0, 0.5), (1, 0))
_CAPITAL_HEIGHT = 0.718


@r_call("graphics::text.default", lacks=("vfont",), aliases={"label": "labels"})
def text_default(
    x: Data,
    y: Data | None = None,
    labels: Data | None = None,
    adj: Data | None = None,
    pos: Data | None = None,
    offset: float = 0.5,
    *,
    ax: "Axes | None" = None,
    **pars: Par,
) -> None:
    """Labels at coordinates: what `text` does with anything but a result."""
    ax, style = current_panel(ax), style_of(pars | {"adj": adj}, MARKS)
    if labels is None and y is not None and np.asarray(y).dtype.kind in "OUT":
        y, labels = None, y
    x, y, *_ = xy_coordinates(x, y, recycle=True)
    texts = plain_texts(np.arange(1, len(x) + 1) if labels is None else labels, "labels")
    if not len(x):
        return
    if not texts:
        raise ValueError("'labels' is empty")
    sides = [] if pos is None else numbers_of(pos, "pos").tolist()
    beside = [_BESIDE[checks.integer(side, "pos", at_least=1, at_most=4)] for side in sides]
    step = checks.number(offset, "offset") * panel_state(ax).line_height
    across, upward = np.append(style["adj"], 0.5)[:2]
    shown = drawable(ax, x, y)
    for i in range(max(len(x), len(texts))):
        label, point = texts[i % len(texts)], i % len(x)
        if label is None or not shown[point]:
            continue
        anchor, transform = (across, upward), ax.transData
        if beside:
            anchor, (right, up) = beside[i % len(beside)]
            transform = shifted(ax, transform, step * right, step * up)
        properties = text_properties(ax, style, position=i) | {"clip_on": not style["xpd"]}
        draw_text(ax, (x[point], y[point]), label, anchor, style["srt"], transform, properties)


def _in_units(points: list[float], units: str, ax: "Axes", index: int) -> float | Floats:
    sizes = np.array(points) / 72
    if checks.option(units, "units", ("user", "inches")) == "user":
        span = np.ptp(ax.transScale.transform(ax.viewLim.get_points()), axis=0)[index]
        sizes *= span * ax.figure.dpi / ax.bbox.size[index]
    return float(sizes[0]) if len(sizes) == 1 else sizes


@r_call("graphics::strwidth", lacks=("vfont",))
def strwidth(s: Data, units: str = "user", *, ax: "Axes | None" = None, **pars: Par) -> Data:
    """The width that text would take on the current panel, as R's ``strwidth``.

    Parameters
    ----------
    s : str or array_like
    units : {"user", "inches"}
    ax : matplotlib axes, optional
    **pars
        Graphical parameters: ``cex``, ``font`` and ``family``.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> from nprpy import plot, strwidth
    >>> plot([1, 3, 2]); strwidth("wide") > strwidth("i")
    True
    """
    from nprpy._graphics.artists import text_width

    ax = current_panel(ax)
    font = text_properties(ax, style_of(pars, MARKS))["fontproperties"]
    return _in_units([text_width(text or "", font) for text in plain_texts(s, "s")], units, ax, 0)


@r_call("graphics::strheight", lacks=("vfont",))
def strheight(s: Data, units: str = "user", *, ax: "Axes | None" = None, **pars: Par) -> Data:
    """The height that text would take on the current panel, as R's ``strheight``.

    Parameters
    ----------
    s, units, ax, **pars
        As for `strwidth`.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> from nprpy import plot, strheight
    >>> plot([1, 3, 2]); round(strheight("M", "inches"), 2)
    0.12
    """
    ax = current_panel(ax)
    size = panel_state(ax).pointsize * style_of(pars, MARKS)["cex"][0]
    breaks = [(text or "").count("\n") for text in plain_texts(s, "s")]
    return _in_units([size * (_CAPITAL_HEIGHT + LINE_SPACING * n) for n in breaks], units, ax, 1)
