"""Starting a panel: its limits, frame and axes, and the text in its margins."""

import functools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from nprpy._core import checks
from nprpy._core.messages import warn
from nprpy._core.signature import r_call
from nprpy._core.types import Data
from nprpy._graphics.axes import draw_axis, draw_box, is_parallel, side_number, style_ticks
from nprpy._graphics.coordinates import numbers_of
from nprpy._graphics.device import (
    all_or_nothing,
    current_panel,
    next_panel,
    on_failure,
    panel_state,
    style_of,
)
from nprpy._graphics.labels import plain_texts, set_label
from nprpy._graphics.marks import draw_text, shifted, text_properties
from nprpy._graphics.parameters import (
    AXES,
    LOOKS,
    MARKS,
    WINDOW,
    Par,
    ParValue,
    Style,
    check_parameter,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.transforms import Transform


_ALIGNMENT = {0.0: "left", 1.0: "right"}


def _place(
    ax: "Axes", side: int, along: float, lines: float, frame: "Transform"
) -> tuple[tuple[float, float], "Transform"]:
    """A point of a side of the unit square `frame`, and the transform that moves it outwards."""
    edge = float(side > 2)
    points = (2 * edge - 1) * lines * panel_state(ax).line_height
    if side % 2:
        return (along, edge), shifted(ax, frame, 0, points)
    return (edge, along), shifted(ax, frame, points, 0)


def _baseline(side: int, line: float) -> float:
    """How far out the baseline of text lies, when it runs along a side on a line of the margin."""
    return line + (0.8 if side in (1, 4) else 0.2)


def _outer_frame(ax: "Axes") -> "Transform":
    """The unit square of the page inside its outer margins."""
    from matplotlib.transforms import Bbox, BboxTransformTo

    page = np.array(ax.figure.bbox.size) * 72 / ax.figure.dpi
    margins = style_of({})["oma"] * panel_state(ax).line_height
    inside = Bbox([margins[[1, 0]] / page, 1 - margins[[3, 2]] / page])
    return BboxTransformTo(inside) + ax.figure.transFigure


def draw_titles(ax: "Axes", style: Style, line: float | None = None, outer: bool = False) -> None:
    """Those of `main`, `sub`, `xlab` and `ylab` that a style holds."""
    margins, adj = panel_state(ax).margins, float(style["adj"][0])
    top = style["oma"][2] if outer else margins[2] if margins else 0
    lines = {"main": top / 2, "sub": style["mgp"][0] + 1}
    frame = _outer_frame(ax) if outer else ax.transAxes
    for name, side in (("main", 3), ("sub", 1), ("xlab", 1), ("ylab", 2)):
        if (text := style[name]) is None or (name not in style["asked"] and _has_title(ax, name)):
            continue
        part = "_lab" if "lab" in name else "_" + name
        properties = text_properties(ax, style, part)
        centred = name == "main" and line is None
        out = lines.get(name, style["mgp"][0]) if line is None else line
        place, transform = _place(ax, side, adj, out if centred else _baseline(side, out), frame)
        if outer or name == "sub":
            alignment = (adj, 0.5 * centred)
            if text:
                draw_text(ax, place, text, alignment, 90 * (side == 2), transform, properties)
            continue
        properties["horizontalalignment"] = _ALIGNMENT.get(adj, "center")
        label: Any
        if margins is None and line is None:
            label = ax.set_title(text) if side == 3 else _own_axis(ax, side).set_label_text(text)
            label.set(**_asked_of_title(style, part, side, properties))
        elif side == 3:
            label = ax.set_title(text, loc="center", y=1)
            label.set(**properties, x=adj, transform=transform)
            label.set_verticalalignment("center" if centred else "baseline")
        else:
            label = _own_axis(ax, side).set_label_text(text)
            label.set(**properties, verticalalignment="baseline")
            _own_axis(ax, side).set_label_coords(*place, transform=transform)
        set_label(label, text)


def _has_title(ax: "Axes", name: str) -> bool:
    if name == "main":
        return any(ax.get_title(place) for place in ("left", "center", "right"))
    return name != "sub" and bool(ax.get_xlabel() if name == "xlab" else ax.get_ylabel())


def _asked_of_title(
    style: Style, part: str, side: int, properties: dict[str, Any]
) -> dict[str, Any]:
    """On the user's own axes a title keeps matplotlib's look, but for what was asked for."""
    font, adj = properties["fontproperties"], float(style["adj"][0])
    looks: dict[str, dict[str, Any]] = {
        "col" + part: {"color": properties["color"]},
        "cex" + part: {"size": font.get_size_in_points()},
        "font" + part: {"weight": font.get_weight(), "style": font.get_style()},
        "family": {"family": font.get_family()},
        "adj": {"ha": properties["horizontalalignment"], "y" if side == 2 else "x": adj},
    }
    return {k: v for name in looks if name in style["asked"] for k, v in looks[name].items()}


def _own_axis(ax: "Axes", side: int) -> Any:
    return ax.xaxis if side == 1 else ax.yaxis


@r_call("graphics::title")
@all_or_nothing()
def title(
    main: Data | None = None,
    sub: Data | None = None,
    xlab: Data | None = None,
    ylab: Data | None = None,
    line: float | None = None,
    outer: bool = False,
    *,
    ax: "Axes | None" = None,
    **pars: ParValue,
) -> None:
    """Add titles and axis labels, as R's ``title``.

    Parameters
    ----------
    main, sub, xlab, ylab : str, optional
        Plain text, or `tex`. A title or label replaces the one that is there.
    line : float, optional
        The line of the margin, counted outwards.
    outer : bool
        Whether to use the page's margins, which ``par(oma=)`` sets.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters: ``cex_main``, ``col_lab``, ``adj`` and so on.

    Examples
    --------
    >>> from nprpy import plot, title
    >>> plot([1, 3, 2]); title("Cost in $", cex_main=1)
    """
    style = style_of(pars, LOOKS, AXES)
    for name, text in {"main": main, "sub": sub, "xlab": xlab, "ylab": ylab}.items():
        style[name] = None if text is None else check_parameter(name, text)
        style["asked"].add(name)
    line = None if line is None else checks.number(line, "line")
    draw_titles(current_panel(ax), style, line, checks.flag(outer, "outer"))


@r_call("graphics::mtext", lacks={"padj": np.nan})
@all_or_nothing()
def mtext(
    text: Data,
    side: Data = 3,
    line: Data = 0,
    outer: bool = False,
    at: Data = np.nan,
    adj: Data = np.nan,
    *,
    ax: "Axes | None" = None,
    **pars: ParValue,
) -> None:
    """Write text in a margin, as R's ``mtext``.

    Parameters
    ----------
    text : str or array_like
        Plain text. It and the other vectors are recycled.
    side : {1, 2, 3, 4}
        Below, left, above or right.
    line : float
        The line of the margin, counted outwards from 0.
    outer : bool
        Whether to use the page's margins, which ``par(oma=)`` sets.
    at : float, optional
        The coordinate along the side.
    adj : float, optional
        0 aligns the start of the text and 1 its end. Without `at` it also places the text.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters: ``cex``, ``col``, ``font`` and ``las``. As in R, ``cex`` is not
        scaled by ``par("cex")``.

    Examples
    --------
    >>> from nprpy import mtext, plot
    >>> plot([1, 3, 2]); mtext("n = 3", line=1, adj=0, cex=1.3)
    """
    ax, outer = current_panel(ax), checks.flag(outer, "outer")
    style = style_of(pars, LOOKS, {"las": None})
    style["cex"] = style["cex"] / panel_state(ax).scale
    texts = plain_texts(text, "text")
    numbers = {"side": side, "line": line, "at": at, "adj": adj}
    vectors = [numbers_of(np.nan if v is None else v, name) for name, v in numbers.items()]
    lengths = [len(texts), *map(len, vectors)]
    for i in range(max(lengths) if all(lengths) else 0):
        where, out, along, share = (float(vector[i % len(vector)]) for vector in vectors)
        edge, out = side_number(where), checks.number(out, "line")
        parallel = is_parallel(edge, style["las"])
        frame = _outer_frame(ax) if outer else ax.transAxes
        if np.isnan(along):
            along = share if parallel and np.isfinite(share) else 0.5
        elif not outer:
            frame = ax.get_xaxis_transform() if edge % 2 else ax.get_yaxis_transform()
        if not np.isfinite(share):
            share = 0.5 if parallel else float(edge <= 2)
        place, transform = _place(ax, edge, along, _baseline(edge, out) if parallel else out, frame)
        if (label := texts[i % len(texts)]) is not None:
            angle = 0 if parallel == (edge % 2 == 1) else 90
            properties = text_properties(ax, style, position=i)
            draw_text(
                ax, place, label, (share, 0 if parallel else 0.5), angle, transform, properties
            )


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
    ax = next_panel(ax)
    _set_window(ax, x, y, style)
    state = panel_state(ax)
    state.sides.clear()
    state.units_per_day = units_per_day
    frame = style | {"col": style["fg"], "lwd": np.ones(1), "lty": np.array([""])}
    frame["asked"] = style["asked"] - set(LOOKS) | style["asked"] & {"family"}
    if not state.is_users or not style["axes"] or style["asked"] & {"bty", "frame_plot", "fg"}:
        ax.spines[:].set_visible(False)
        if style["axes"] if style["frame_plot"] is None else style["frame_plot"]:
            draw_box(ax, frame)
    for side, name in ((1, "xaxt"), (2, "yaxt")):
        axis, shown = _own_axis(ax, side), style["axes"] and style[name] != "n"
        if shown and state.is_users and not (units_per_day[side - 1] or "lab" in style["asked"]):
            style_ticks(ax, axis, side, frame)
            state.sides.add(side)
            continue
        axis.set_ticks([])
        axis.set_ticks([], minor=True)
        if shown:
            draw_axis(ax, side, frame)
    if style["ann"]:
        draw_titles(ax, style)
    return ax


def _set_window(ax: "Axes", x: Data, y: Data, style: Style) -> None:
    """The scales and limits. What the user has fixed stays, and what is drawn stays in view."""
    logarithmic = {name for name in "xy" if getattr(ax, f"get_{name}scale")() == "log"}
    style = style | {"log": logarithmic | set(style["log"])}
    ends, free = {}, []
    for name, data in (("x", x), ("y", y)):
        now = getattr(ax, f"get_{name}lim")()
        sharing = getattr(ax, f"get_shared_{name}_axes")().get_siblings(ax)
        ours = any(panel_state(other).limits.get(name) == now for other in sharing)
        asked = name + "lim" in style["asked"]
        if not (asked or ours or getattr(ax, f"get_autoscale{name}_on")()):
            ends[name] = now
            continue
        free.append(name)
        ends[name] = axis_limits(data, name, style)
        if not asked and any(other.has_data() for other in sharing):
            ends[name] = _span(*ends[name], *now)
        if not asked and now[0] > now[1]:
            ends[name] = _span(*ends[name])[::-1]
    for name in style["log"] - logarithmic:
        ax.set(**{f"{name}scale": "log"})
    if style["asp"] is not None and not style["log"]:
        ends["x"], ends["y"] = _with_aspect(ax, ends["x"], ends["y"], style["asp"])
    for name in free:
        set_limits = getattr(ax, f"set_{name}lim")
        before = getattr(ax, f"get_{name}lim")(), getattr(ax, f"get_autoscale{name}_on")()
        on_failure(functools.partial(set_limits, before[0], auto=before[1]))
        chosen = set_limits(ends[name])
        panel_state(ax).limits[name] = None if name + "lim" in style["asked"] else chosen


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


def axis_limits(data: Data, name: str, style: Style) -> tuple[float, float]:
    """The ends of an axis: the given limits or the data's range, padded as R pads them."""
    logarithmic, ends = name in style["log"], style[name + "lim"]
    if logarithmic and ends is not None and min(ends) <= 0 and name + "lim" not in style["asked"]:
        ends = None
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
        spread = abs(first) * (0.4 if first == last else 0.01) or 1.0
        first, last = first - spread, last + spread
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
