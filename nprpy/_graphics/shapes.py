"""What is added to a panel: straight lines, arrows, rectangles, polygons and labels."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.colours import to_rgba
from nprpy._graphics.coordinates import numbers_of, recycled, xy_coordinates
from nprpy._graphics.device import (
    LINE_SPACING,
    all_or_nothing,
    current_panel,
    panel_state,
    style_of,
)
from nprpy._graphics.labels import plain_texts, text_width
from nprpy._graphics.marks import (
    draw_polygons,
    draw_segments,
    draw_text,
    drawable,
    finish,
    line_properties,
    shifted,
    text_properties,
)
from nprpy._graphics.parameters import LOOKS, MARKS, Par, ParValue, Style, with_defaults

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_SHADING = {"density": None, "angle": 45}


@r_call("graphics::abline", lacks={"untf": False})
@all_or_nothing()
def abline(
    a: Data | Result | None = None,
    b: float | None = None,
    h: Data | None = None,
    v: Data | None = None,
    reg: Result | None = None,
    coef: Data | None = None,
    *,
    ax: "Axes | None" = None,
    **pars: ParValue,
) -> None:
    """Add straight lines across the panel, as R's ``abline``.

    Parameters
    ----------
    a, b : float
        The intercept and slope, in logarithms to base 10 on a logarithmic axis. `a` alone stands
        for `reg` or `coef`.
    h, v : array_like
        The places of horizontal and vertical lines.
    reg : fit
        A regression on one predictor.
    coef : array_like
        The intercept and slope.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters: ``col``, ``lty`` and ``lwd``, recycled over the lines.

    Examples
    --------
    >>> from nprpy import abline, plot
    >>> plot([1, 3, 2]); abline(0, 1); abline(h=2, lty=2)
    """
    from matplotlib.lines import Line2D

    from nprpy._graphics.artists import EndlessLine

    ax, style = current_panel(ax), style_of(pars, MARKS)
    if pars.get("xpd"):
        raise NotImplementedError("abline(): 'xpd' is not implemented; draw it with segments()")
    lines: list[Callable[..., Line2D]] = []
    source = next((value for value in (reg, coef, a) if value is not None), None)
    if source is not None or b is not None:
        coefficients = _intercept_and_slope(source, b)
        lines.append(partial(EndlessLine, ax, *coefficients, transform=ax.transData))
    if h is not None:
        across = ax.get_yaxis_transform()
        lines += [partial(Line2D, (0, 1), (y, y), transform=across) for y in numbers_of(h, "h")]
    if v is not None:
        up = ax.get_xaxis_transform()
        lines += [partial(Line2D, (x, x), (0, 1), transform=up) for x in numbers_of(v, "v")]
    for position, make in enumerate(lines):
        line = make(**line_properties(ax, style, position))
        finish(ax, ax.add_artist(line), style, unclipped=False)


def _intercept_and_slope(source: Any, slope: float | None) -> tuple[float, float]:
    if slope is not None:
        return checks.number(source, "a"), checks.number(slope, "b")
    is_fit = hasattr(type(source), "_coef")
    numbers = checks.numeric_vector(source._coef() if is_fit else source, "coef")
    if is_fit and len(numbers) == 1:
        constant = getattr(source._coef(), "dimnames", None) == (("(Intercept)",),)
        return (numbers[0], 0.0) if constant else (0.0, numbers[0])
    if len(numbers) < 2:
        raise ValueError("abline() needs both 'a' and 'b'; for a level line, write 'h' or 'v'")
    if len(numbers) > 2:
        warn(f"only using the first two of {len(numbers)} regression coefficients")
    return numbers[0], numbers[1]


def _ends(x0: Data | None, y0: Data | None, x1: Data | None, y1: Data | None) -> list[Floats]:
    if x1 is None and y1 is None:
        raise TypeError("one of 'x1' and 'y1' must be given")
    return recycled(x0=x0, y0=y0, x1=x0 if x1 is None else x1, y1=y0 if y1 is None else y1)


@r_call("graphics::segments")
@all_or_nothing()
def segments(
    x0: Data,
    y0: Data,
    x1: Data | None = None,
    y1: Data | None = None,
    *,
    ax: "Axes | None" = None,
    **pars: ParValue,
) -> None:
    """Add line segments, as R's ``segments``.

    Parameters
    ----------
    x0, y0, x1, y1 : array_like
        The ends, recycled. One of `x1` and `y1` may be left to equal the start.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters: ``col``, ``lty`` and ``lwd``, recycled.

    Examples
    --------
    >>> from nprpy import plot, segments
    >>> plot([1, 3, 2]); segments([1, 2, 3], 0, y1=[1, 3, 2])
    """
    x0, y0, x1, y1 = _ends(x0, y0, x1, y1)
    draw_segments(current_panel(ax), x0, y0, x1, y1, style_of(pars, MARKS))


@r_call("graphics::arrows")
@all_or_nothing()
def arrows(
    x0: Data,
    y0: Data,
    x1: Data | None = None,
    y1: Data | None = None,
    length: float = 0.25,
    angle: float = 30,
    code: int = 2,
    *,
    ax: "Axes | None" = None,
    **pars: ParValue,
) -> None:
    """Add arrows, as R's ``arrows``.

    Parameters
    ----------
    x0, y0, x1, y1 : array_like
        As for `segments`.
    length : float
        The length of a head's edges, in inches.
    angle : float
        Their angle to the shaft, in degrees; 90 makes error bars.
    code : {0, 1, 2, 3}
        No head, one at the start, one at the end, or both.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters: ``col``, ``lty`` and ``lwd``, recycled.

    Examples
    --------
    >>> from nprpy import arrows, plot
    >>> plot([1, 3, 2]); arrows(3, 1.5, 3, 2.5, length=0.05, angle=90, code=3)
    """
    ax, style = current_panel(ax), style_of(pars, MARKS)
    edge = checks.number(length, "length", at_least=0) * ax.figure.dpi
    turn = np.exp(1j * np.radians(checks.number(angle, "angle")))
    code = checks.integer(code, "code", at_least=0, at_most=3)
    x0, y0, x1, y1 = _ends(x0, y0, x1, y1)
    draw_segments(ax, x0, y0, x1, y1, style)
    ax.apply_aspect()
    with np.errstate(invalid="ignore"):  # an arrow of no length has no direction, and so no head
        start, end = (ax.transData.transform(np.c_[p]) @ (1, 1j) for p in ((x0, y0), (x1, y1)))
        along = edge * (end - start) / np.abs(end - start)
    for bit, x, y, tip, back in ((1, x0, y0, start, along), (2, x1, y1, end, -along)):
        for barb in (tip + back * turn, tip + back / turn) if code & bit else ():
            barb_x, barb_y = ax.transData.inverted().transform(np.c_[barb.real, barb.imag]).T
            draw_segments(ax, x, y, barb_x, barb_y, style)


def _paints(col: Data | None, border: Data | None, style: Style) -> tuple[Floats, Floats]:
    """The colours of fills and borders. `border` may be True for the default or False for none."""
    outline = style["fg"] if border is None or border is True else to_rgba(border, "border")
    fill = to_rgba(np.nan if col is None else col)
    return fill if len(fill) else to_rgba(np.nan), outline if len(outline) else style["fg"]


@r_call("graphics::rect", lacks=_SHADING)
@all_or_nothing()
def rect(
    xleft: Data,
    ybottom: Data,
    xright: Data,
    ytop: Data,
    *,
    col: Data | None = None,
    border: Data | None = None,
    ax: "Axes | None" = None,
    **pars: ParValue,
) -> None:
    """Add rectangles, as R's ``rect``.

    Parameters
    ----------
    xleft, ybottom, xright, ytop : array_like
        The sides, recycled.
    col, border : colours, optional
        The fill and the outline, recycled. NaN is none.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters: ``lty`` and ``lwd``.

    Examples
    --------
    >>> from nprpy import plot, rect
    >>> plot([1, 3, 2]); rect(1.5, 1, 2.5, 2, col="#0000ff40")
    """
    ax, style = current_panel(ax), style_of(pars, MARKS)
    left, bottom, right, top = recycled(xleft=xleft, ybottom=ybottom, xright=xright, ytop=ytop)
    corners = np.c_[left, bottom, right, bottom, right, top, left, top].reshape(-1, 4, 2)
    corners[~(drawable(ax, left, bottom) & drawable(ax, right, top))] = np.nan
    draw_polygons(ax, corners, *_paints(col, border, style), style)


@r_call("graphics::polygon", lacks=_SHADING | {"fillOddEven": False})
@all_or_nothing()
def polygon(
    x: Data | Result,
    y: Data | None = None,
    *,
    border: Data | None = None,
    col: Data | None = None,
    ax: "Axes | None" = None,
    **pars: ParValue,
) -> None:
    """Add polygons, as R's ``polygon``.

    Parameters
    ----------
    x, y : array_like
        The corners, in any form that `lines` takes. A NaN starts another polygon.
    border, col : colours, optional
        The outline and the fill, recycled. NaN is none.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters: ``lty`` and ``lwd``.

    Examples
    --------
    >>> from nprpy import plot, polygon
    >>> plot([1, 3, 2]); polygon([1, 2, 3], [1, 3, 2], col="grey")
    """
    ax, style = current_panel(ax), style_of(pars, MARKS)
    x, y, *_ = xy_coordinates(x, y)
    gaps = np.flatnonzero(~drawable(ax, x, y))
    runs = zip([0, *(gaps + 1)], [*gaps, len(x)], strict=True)
    outlines = [np.c_[x[start:stop], y[start:stop]] for start, stop in runs if stop > start + 1]
    draw_polygons(ax, outlines, *_paints(col, border, style), style)


@r_call("graphics::rug")
@all_or_nothing()
def rug(
    x: Data,
    ticksize: float = 0.03,
    side: int = 1,
    lwd: Data = 0.5,
    col: Data | None = None,
    quiet: bool = False,
    *,
    ax: "Axes | None" = None,
    **pars: ParValue,
) -> None:
    """Mark values along a side of the panel, as R's ``rug``.

    Parameters
    ----------
    x : array_like
    ticksize : float
        The length of the marks, as a share of the panel; negative marks point outwards.
    side : {1, 2, 3, 4}
    lwd, col, **pars
        Graphical parameters.
    quiet : bool
        Whether to skip the warning about values outside the panel.
    ax : matplotlib axes, optional

    Examples
    --------
    >>> from nprpy import plot, rug
    >>> plot([1, 3, 2]); rug([1.2, 1.3, 2.8])
    """
    ax, style = current_panel(ax), style_of(with_defaults(pars, lwd=lwd, col=col), MARKS)
    side = checks.integer(side, "side", at_least=1, at_most=4)
    size, values = checks.number(ticksize, "ticksize"), numbers_of(x, "x")
    low, high = sorted(ax.get_xlim() if side % 2 else ax.get_ylim())
    inside = (values >= low) & (values <= high)
    if not checks.flag(quiet, "quiet") and (np.isfinite(values) & ~inside).any():
        warn("some values will be clipped")
    values = np.where(inside, values, np.nan)
    if abs(size) < 0.5:
        size *= min(ax.bbox.size) / ax.bbox.size[side % 2]
    foot = np.full_like(values, side > 2)
    head = foot + (-size if side > 2 else size)
    style["xpd"] = True
    if side % 2:
        draw_segments(ax, values, foot, values, head, style, ax.get_xaxis_transform())
    else:
        draw_segments(ax, foot, values, head, values, style, ax.get_yaxis_transform())


#: For each `pos`, the point of the label that is placed, and the way that it is moved.
_BESIDE = {1: ((0.5, 1.0), (0, -1)), 2: ((1.0, 0.5), (-1, 0)), 3: ((0.5, 0.0), (0, 1))}
_BESIDE[4] = ((0.0, 0.5), (1, 0))
_CAPITAL_HEIGHT = 0.718


@r_call("graphics::text.default", lacks={"vfont": None})
@all_or_nothing()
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
    if labels is None and y is not None and np.asarray(y).dtype.kind in "OUT":
        y, labels = None, y
    if labels is None:  # R's scripts abbreviate it
        labels = pars.pop("label", None)
    ax, style = current_panel(ax), style_of(pars | {"adj": adj}, MARKS)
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
        place = x[point], y[point]
        finish(ax, draw_text(ax, place, label, anchor, style["srt"], transform, properties), style)


def _in_units(points: list[float], units: str, ax: "Axes", index: int) -> float | Floats:
    sizes = np.array(points) / 72
    if checks.option(units, "units", ("user", "inches")) == "user":
        span = np.ptp(ax.transScale.transform(ax.viewLim.get_points()), axis=0)[index]
        sizes *= span * ax.figure.dpi / ax.bbox.size[index]
    return float(sizes[0]) if len(sizes) == 1 else sizes


@overload
def strwidth(s: str, units: str = ..., *, ax: "Axes | None" = ..., **pars: ParValue) -> float: ...  # type: ignore[overload-overlap]
@overload
def strwidth(s: Data, units: str = ..., *, ax: "Axes | None" = ..., **pars: ParValue) -> Floats: ...
@r_call("graphics::strwidth", lacks={"vfont": None})
@all_or_nothing()
def strwidth(
    s: Data, units: str = "user", *, ax: "Axes | None" = None, **pars: ParValue
) -> float | Floats:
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
    ax = current_panel(ax)
    font = text_properties(ax, style_of(pars, LOOKS))["fontproperties"]
    return _in_units([text_width(text or "", font) for text in plain_texts(s, "s")], units, ax, 0)


@overload
def strheight(s: str, units: str = ..., *, ax: "Axes | None" = ..., **pars: ParValue) -> float: ...  # type: ignore[overload-overlap]
@overload
def strheight(
    s: Data, units: str = ..., *, ax: "Axes | None" = ..., **pars: ParValue
) -> Floats: ...
@r_call("graphics::strheight", lacks={"vfont": None})
def strheight(
    s: Data, units: str = "user", *, ax: "Axes | None" = None, **pars: ParValue
) -> float | Floats:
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
    size = panel_state(ax).pointsize * style_of(pars, LOOKS)["cex"][0]
    breaks = [(text or "").count("\n") for text in plain_texts(s, "s")]
    return _in_units([size * (_CAPITAL_HEIGHT + LINE_SPACING * n) for n in breaks], units, ax, 1)
