"""Axes, the frame and the grid."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from nprpy._core import checks
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.coordinates import numbers_of
from nprpy._graphics.device import all_or_nothing, current_panel, keep, panel_state, style_of
from nprpy._graphics.labels import plain_texts
from nprpy._graphics.marks import draw_segments, line_properties, text_properties
from nprpy._graphics.parameters import (
    AXES,
    LOOKS,
    ParValue,
    Style,
    check_parameter,
)
from nprpy._graphics.shapes import abline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIDES = {1: "bottom", 2: "left", 3: "top", 4: "right"}
_BOXES = {"o": "1234", "l": "12", "7": "34", "c": "123", "u": "124", "]": "134", "n": ""}


def side_number(side: object) -> int:
    """One of R's sides: 1 is the bottom, and they go round clockwise."""
    return checks.integer(side, "side", at_least=1, at_most=4)


def side_limits(ax: "Axes", side: int) -> tuple[float, float]:
    """The ends of the panel along a side."""
    return ax.get_xlim() if side % 2 else ax.get_ylim()


def is_parallel(side: int, las: int) -> bool:
    """Whether text in a margin runs along its side."""
    return las in (0, 1 if side % 2 else 3)


def has_users_dates(ax: "Axes", side: int) -> bool:
    """Whether the user has put dates on an axis through matplotlib, which counts them in days."""
    from matplotlib.dates import DateLocator

    return isinstance((ax.xaxis if side == 1 else ax.yaxis).get_major_locator(), DateLocator)


def in_axis_units(ax: "Axes", side: int, values: Floats, per_day: int) -> Floats:
    """Times, of which `per_day` units make a day, as such an axis counts them."""
    from nprpy._graphics.artists import epoch

    return epoch() + values / per_day if per_day and has_users_dates(ax, side) else values


def on_time_axis(ax: "Axes", x: Floats, per_day: int) -> Floats:
    """A fit's times, of which `per_day` units make a day, as the x axis counts them."""
    if per_day and (own := panel_state(ax).units_per_day[0]) not in (0, per_day):
        return x * own / per_day
    return in_axis_units(ax, 1, x, per_day)


def _locator(ax: "Axes", side: int, style: Style) -> Any:
    from nprpy._graphics.artists import DateTicks, RoundTicks

    if per_day := panel_state(ax).units_per_day[1 - side % 2]:
        return DateTicks(per_day)
    scale = ax.get_xscale() if side % 2 else ax.get_yscale()
    return RoundTicks(min(style["lab"][1 - side % 2], 1000), scale == "log")


def _style_spine(spine: Any, style: Style) -> None:
    line = line_properties(spine.axes, style)
    spine.set(visible=True, edgecolor=line["color"], linewidth=line["linewidth"])
    spine.set_linestyle(line["linestyle"])
    if line["linestyle"] != "solid":
        spine.set_capstyle("round")


def draw_box(ax: "Axes", style: Style) -> None:
    """The sides of the frame that `bty` names."""
    for side in map(int, _BOXES[style["bty"].lower()]):
        spine = ax.spines[SIDES[side]]
        _style_spine(spine, style)
        if spine.get_bounds() is not None:
            spine.set_bounds(*side_limits(ax, side))


def draw_axis(
    ax: "Axes",
    side: int,
    style: Style,
    at: Floats | None = None,
    labels: list[str] | bool = True,
    *,
    line: float = 0.0,
    pos: float | None = None,
) -> Floats:
    """An axis, and its tick positions. A side's first is matplotlib's own, if it has one there."""
    from matplotlib.ticker import FixedLocator

    from nprpy._graphics.artists import SpacedLabels

    state, name, horizontal = panel_state(ax), SIDES[side], side % 2 == 1
    line += style["mgp"][2]
    host: Any = ax
    if side > 2 or side in state.sides or line or pos is not None:
        host = keep((ax.secondary_xaxis if horizontal else ax.secondary_yaxis)(name))  # type: ignore[arg-type]
        host.minorticks_off()
        host.spines[name].set_visible(False)
        if pos is not None:
            unit = (ax.transScale + ax.transLimits).transform((pos, pos))[int(horizontal)]
            host.set_location(float(unit))
        host.spines[name].set_position(("outward", line * state.line_height))
    state.sides.add(side)
    restyled = style["asked"] & {"col", "lty", "lwd"} and style["lty"][0] != "blank"

    locator = _locator(ax, side, style) if at is None else FixedLocator(at.tolist())
    low, high = sorted(side_limits(ax, side))
    ticks = np.asarray(locator.tick_values(low, high), dtype=np.float64)
    font = text_properties(ax, style, "_axis")["fontproperties"]
    upright = state.is_users and "las" not in style["asked"]
    parallel = is_parallel(side, 1 if upright else style["las"])
    given = None if isinstance(labels, bool) else dict(zip(ticks.tolist(), labels, strict=True))
    axis = host.xaxis if horizontal else host.yaxis
    axis.set_major_locator(locator)
    axis.set_major_formatter(SpacedLabels(font, parallel, given))

    axis.set_tick_params(**{"label" + name: labels is not False})
    style_ticks(ax, axis, side, style)
    if at is None:
        ticks = ticks[(ticks >= low - 1e-9 * (high - low)) & (ticks <= high + 1e-9 * (high - low))]
    if not host.spines[name].get_visible() and len(ticks):
        _style_spine(host.spines[name], style)
        host.spines[name].set_bounds(max(ticks.min(), low), min(ticks.max(), high))
    elif len(ticks) and host is ax and restyled:  # its own look, over the frame
        first, last = np.clip([[ticks.min()], [ticks.max()]], low, high)
        edge = np.zeros(1)
        x0, y0, x1, y1 = (first, edge, last, edge) if horizontal else (edge, first, edge, last)
        frame = ax.get_xaxis_transform() if horizontal else ax.get_yaxis_transform()
        draw_segments(ax, x0, y0, x1, y1, style | {"xpd": True, "zorder": 2.6}, frame)
    return np.sort(ticks)


def style_ticks(ax: "Axes", axis: Any, side: int, style: Style) -> None:
    """R's look for the ticks and their labels. The user's own axes take only what was asked for."""
    state, stroke = panel_state(ax), line_properties(ax, style)
    text, parallel = text_properties(ax, style, "_axis"), is_parallel(side, style["las"])
    font, outward = text["fontproperties"], style["tcl"] < 0
    length = abs(style["tcl"]) * state.line_height * (0.5 if state.is_users else 1)
    gap = (style["mgp"][1] - style["mgp"][2] + (0.1 if parallel else 0)) * state.line_height
    looks: dict[str, dict[str, Any]] = {
        "tcl": {"direction": "out" if outward else "in", "length": length},
        "lwd lty": {"width": 0 if stroke["linestyle"] == "none" else stroke["linewidth"]},
        "col fg": {"color": stroke["color"]},
        "col_axis": {"labelcolor": text["color"]},
        "las": {"labelrotation": 0 if parallel == (side % 2 == 1) else 90},
        "mgp": {"pad": gap - length * outward},
        "cex_axis cex": {"labelsize": font.get_size_in_points()},
    }

    def applies(names: str) -> bool:
        return not state.is_users or not style["asked"].isdisjoint(names.split())

    axis.set_tick_params(**{k: v for by in looks if applies(by) for k, v in looks[by].items()})
    for label in axis.get_ticklabels() if applies("font font_axis family las") else ():
        if applies("font font_axis family"):
            label.set(family=font.get_family(), weight=font.get_weight(), style=font.get_style())
        if side % 2 == 0:
            label.set_verticalalignment("center" if parallel else "center_baseline")


@r_call(
    "graphics::axis",
    lacks={"outer": False, "lwd_ticks": 1, "col_ticks": None}
    | dict.fromkeys(("hadj", "padj", "gap_axis"), np.nan),
    aliases={"label": "labels"},
)
@all_or_nothing()
def axis(
    side: int,
    at: Data | None = None,
    labels: Data = True,
    tick: bool = True,
    line: float = 0,
    pos: float | None = None,
    *,
    ax: "Axes | None" = None,
    **pars: ParValue,
) -> Floats:
    """Add an axis, as R's ``axis``.

    Parameters
    ----------
    side : {1, 2, 3, 4}
        Below, left, above or right.
    at : array_like, optional
        Where the ticks go; by default at round numbers.
    labels : bool or array_like
        Whether to label the ticks, or the labels. One that would overlap another is left out.
    tick : bool
        Whether to draw the ticks and the axis line.
    line, pos : float
        Move the axis out by lines of text, or to a coordinate.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters: ``col``, ``lwd``, ``las``, ``cex_axis`` and so on.

    Returns
    -------
    ndarray
        The tick positions.

    Examples
    --------
    >>> from nprpy import axis, plot
    >>> plot([1, 3, 2], xaxt="n")
    >>> axis(1, at=[1, 2, 3], labels=["low", "mid", "high"])
    array([1., 2., 3.])
    """
    style = style_of(pars, LOOKS, AXES)
    if pars.get("font") is not None:
        style["font_axis"] = style["font"]
    if not checks.flag(tick, "tick"):
        style["lty"] = check_parameter("lty", "blank")
        style["asked"].add("lty")
    texts: list[str] | bool = labels is not False
    ticks = None if at is None else numbers_of(at, "at")
    if labels is not None and not isinstance(labels, bool):
        if ticks is None:
            raise TypeError("'labels' needs 'at', to say where they go")
        given = plain_texts(labels, "labels")
        checks.same_length(at=ticks, labels=given)
        texts = [text or "" for text, place in zip(given, ticks, strict=True) if np.isfinite(place)]
    return draw_axis(
        current_panel(ax),
        side_number(side),
        style,
        None if ticks is None else ticks[np.isfinite(ticks)],
        texts,
        line=checks.number(line, "line"),
        pos=None if pos is None else checks.number(pos, "pos"),
    )


@r_call("graphics::box", lacks={"which": "plot"})
@all_or_nothing()
def box(*, ax: "Axes | None" = None, **pars: ParValue) -> None:
    """Draw the frame of the panel, as R's ``box``.

    Parameters
    ----------
    ax : matplotlib axes, optional
    **pars
        Graphical parameters: ``bty``, ``col``, ``lty`` and ``lwd``.

    Examples
    --------
    >>> from nprpy import box, plot
    >>> plot([1, 3, 2], axes=False); box(bty="l")
    """
    draw_box(current_panel(ax), style_of(pars, LOOKS, {"bty": None}))


@r_call("graphics::grid", lacks={"equilogs": True})
@all_or_nothing()
def grid(
    nx: float | None = None,
    ny: float | Literal["nx"] | None = "nx",
    col: Data = "lightgray",
    lty: Data = "dotted",
    lwd: Data | None = None,
    *,
    ax: "Axes | None" = None,
) -> None:
    """Add grid lines, as R's ``grid``.

    Parameters
    ----------
    nx, ny : int, optional
        The number of cells. None puts the lines at the default ticks, and NaN draws none.
        `ny` follows `nx` unless it is given.
    col, lty, lwd
        The style of the lines.
    ax : matplotlib axes, optional

    Examples
    --------
    >>> from nprpy import grid, plot
    >>> plot([1, 3, 2]); grid()
    """
    ax, places = current_panel(ax), []
    for side, name, cells in ((1, "nx", nx), (2, "ny", nx if isinstance(ny, str) else ny)):
        locator, ends = _locator(ax, side, style_of({})), side_limits(ax, side)
        if cells is None:
            places.append(locator.tick_values(*ends))
        else:
            count = 0 if cells != cells else checks.integer(cells, name, at_least=0, at_most=1000)
            places.append(
                (np.geomspace if getattr(locator, "logarithmic", False) else np.linspace)(
                    *ends, count + 1
                )[1:-1]
            )
    abline(v=places[0], h=places[1], col=col, lty=lty, lwd=lwd, ax=ax)
