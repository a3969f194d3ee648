"""Points, lines, polygons and text as matplotlib artists, from clean coordinates and a style."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.types import Array, Bools, Floats, Ints
from nprpy._graphics.device import FONT_SCALE, LINE_SPACING, keep, panel_state
from nprpy._graphics.labels import markup, set_label, text_width
from nprpy._graphics.parameters import (
    SYMBOL_RADIUS,
    Style,
    dashes,
    is_default_ink,
    symbol_paints,
    symbol_path,
)

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.collections import PathCollection
    from matplotlib.font_manager import FontProperties
    from matplotlib.text import Text
    from matplotlib.transforms import Transform

#: The width in points of ``lwd=1``.
LINE_WIDTH = 0.75

_TYPES = "plbcohsSn"
_FAMILIES = {"": None, "sans": ["sans-serif"], "serif": ["serif"], "mono": ["monospace"]}
#: From this many marks on, speed matters more than their exact order and vector output.
_MANY = 50_000
_MOST_GROUPS = 2000


def plot_type(value: object) -> str:
    """R's `type`, of which only the first letter counts."""
    return checks.option(value[:1] if isinstance(value, str) else value, "type", tuple(_TYPES))


def pick(values: Array, positions: Ints) -> Array:
    """A recycled parameter at some positions. One value stays one value."""
    return values if len(values) == 1 else values[positions % len(values)]


def drawable(ax: "Axes", x: Floats, y: Floats) -> Bools:
    """Which points are finite, and positive on a logarithmic axis."""
    shown = np.isfinite(x) & np.isfinite(y)
    for values, scale in ((x, ax.get_xscale()), (y, ax.get_yscale())):
        if scale == "log":
            shown &= values > 0
    return shown


def inked(ax: "Axes", colours: Floats) -> Floats:
    """The colours, but white for the default black on dark axes of the user's."""
    if panel_state(ax).is_users and is_default_ink(colours):
        *ground, opacity = np.array(ax.get_facecolor())
        if opacity > 0.5 and np.mean(ground) < 0.4:
            return np.ones((1, 4))
    return colours


def finish(ax: "Axes", artist: "Artist", style: Style, *, unclipped: bool | None = None) -> None:
    """Give a mark that was just added its order, its opacity and its entry for a legend."""
    keep(artist, unclipped=style["xpd"] if unclipped is None else unclipped)
    artist.set_zorder(style["zorder"])
    if style["alpha"] is not None:
        _fade(artist, style["alpha"])
    if style["label"] and style["label"][0]:
        _name(ax, artist, markup(style["label"][0]), style)


def _fade(artist: Any, alpha: float) -> None:
    from matplotlib.collections import Collection, QuadMesh

    if isinstance(artist, Collection) and not isinstance(artist, QuadMesh):
        fills, edges = np.array(artist.get_facecolor()), np.array(artist.get_edgecolor())
        if not (fills[:, 3].all() and edges[:, 3].all()):  # set_alpha would paint what is clear
            for colours in (fills, edges):
                colours[:, 3] = alpha * (colours[:, 3] > 0)
            artist.set(facecolor=fills, edgecolor=edges)
            return
    artist.set_alpha(alpha)


def _name(ax: "Axes", artist: "Artist", label: str, style: Style) -> None:
    """A picture of many marks has one entry, which shows the first."""
    from matplotlib.collections import LineCollection, PathCollection, PolyCollection
    from matplotlib.lines import Line2D

    if any(other.get_label() == label for other in (*ax.lines, *ax.collections)):
        return
    if not isinstance(artist, Line2D | LineCollection | PathCollection | PolyCollection):
        stand_in = Line2D([], [], alpha=style["alpha"], **line_properties(ax, style))
        artist = keep(ax.add_line(stand_in))  # a legend cannot show contours, cells or text
    artist.set_label(label)


def draw_series(ax: "Axes", x: Floats, y: Floats, kind: str, style: Style) -> None:
    """A series as one of R's plot types."""
    if kind in "losS":
        draw_line(ax, x, y, style, {"s": "steps-post", "S": "steps-pre"}.get(kind, "default"))
    elif kind in "bc":
        _draw_broken_line(ax, x, y, style)
    elif kind == "h":
        floor = min(ax.get_ylim()) if ax.get_yscale() == "log" else 0.0
        draw_segments(ax, x, np.full_like(y, floor), x, y, style)
    if kind in "pbo":
        draw_points(ax, x, y, style)


def line_properties(ax: "Axes", style: Style, position: int = 0) -> dict[str, Any]:
    """The keywords of a `Line2D` in a style."""
    style = style | {"col": inked(ax, style["col"])}
    col, lwd, lty = (style[name][position % len(style[name])] for name in ("col", "lwd", "lty"))
    return {
        "color": tuple(col),
        "linewidth": LINE_WIDTH * lwd,
        "linestyle": "none" if lty == "blank" or lwd == 0 else dashes(lty),
        "solid_capstyle": style["lend"],
        "dash_capstyle": "round",
        "solid_joinstyle": "round",
        "marker": "none",
    }


def draw_line(ax: "Axes", x: Floats, y: Floats, style: Style, steps: Any = "default") -> None:
    """One line, with a gap at each point that cannot be drawn."""
    from matplotlib.lines import Line2D

    from nprpy._graphics.artists import LongLine

    shown = drawable(ax, x, y)
    kind = LongLine if len(x) > _MANY else Line2D
    line = kind(x, np.where(shown, y, np.nan), drawstyle=steps, **line_properties(ax, style))
    finish(ax, ax.add_line(line), style)
    ax.autoscale_view()


def _draw_broken_line(ax: "Axes", x: Floats, y: Floats, style: Style) -> None:
    """One line that stops half a line of text short of each point."""
    ax.apply_aspect()
    gap = panel_state(ax).line_height / 2 * ax.figure.dpi / 72
    pixels = ax.transData.transform(np.c_[x, np.where(drawable(ax, x, y), y, np.nan)])
    lengths = np.hypot(*np.diff(pixels, axis=0).T)
    long = np.flatnonzero(lengths > 2 * gap)
    starts, ends = pixels[long], pixels[long + 1]
    inset = (ends - starts) * (gap / lengths[long, None])
    pieces = np.stack([starts + inset, ends - inset, np.full_like(starts, np.nan)], axis=1)
    x, y = ax.transData.inverted().transform(pieces.reshape(-1, 2)).T
    draw_line(ax, x, y, style)


def draw_points(ax: "Axes", x: Floats, y: Floats, style: Style) -> None:
    """Symbols, with `pch`, `col`, `bg`, `cex` and `lwd` recycled."""
    pointsize, style = panel_state(ax).pointsize, style | {"col": inked(ax, style["col"])}
    shown = np.flatnonzero(drawable(ax, x, y))
    for group, uniform in _style_groups(shown, style):
        symbols = _symbols(style, group, pointsize, uniform)
        symbols.set_offsets(np.c_[x[group], y[group]])
        symbols.set_offset_transform(ax.transData)
        symbols.set_rasterized(len(shown) > _MANY)
        finish(ax, ax.add_collection(symbols, autolim=ax.get_autoscale_on()), style)
    ax.autoscale_view()


def _style_groups(shown: Ints, style: Style) -> list[tuple[Ints, bool]]:
    """Points to draw together, and whether they look alike: those are stamped, ten times faster."""
    varying = [style[name] for name in ("pch", "col", "bg", "cex", "lwd") if len(style[name]) > 1]
    if len(shown) <= _MANY or not varying:
        return [(shown, len(shown) > _MANY)] if len(shown) else []
    looks = np.zeros(len(shown), dtype=np.int64)
    for values in varying:
        # Colours count as alike if they have the same bytes, and sizes if within a twentieth.
        is_colour = values.ndim == 2
        keys = np.rint(255 * values) @ 256.0 ** np.arange(4) if is_colour else np.rint(20 * values)
        codes, distinct = pd.factorize(pick(keys, shown))
        looks = pd.factorize(looks * len(distinct) + codes)[0]
    count = looks.max() + 1
    if count > _MOST_GROUPS:
        return [(shown, False)]
    # Taking turns keeps the last look from covering all the others.
    turns = max(1, 100 // count)
    keys = np.arange(len(shown)) * turns // len(shown) * count + looks
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order])) + 1
    return [(group, True) for group in np.split(shown[order], starts)]


def _symbols(style: Style, positions: Ints, pointsize: float, stamped: bool) -> "PathCollection":
    """The symbols at some positions of a style's recycled parameters, not yet placed."""
    from matplotlib.collections import PathCollection
    from matplotlib.transforms import IdentityTransform

    positions = positions[:1] if stamped else positions
    # matplotlib stamps only a symbol that has one fill and one outline, however transparent.
    pch, col, bg, cex, lwd = (pick(style[k], positions) for k in ("pch", "col", "bg", "cex", "lwd"))
    outlined, solid, hollow = (mask[:, None] for mask in symbol_paints(pch))
    return PathCollection(
        [symbol_path(code) for code in pch.tolist()],
        sizes=(SYMBOL_RADIUS * pointsize * cex) ** 2,
        facecolors=np.where(solid, col, bg * hollow)
        if stamped or (solid | hollow).any()
        else "none",
        edgecolors=col * outlined if stamped or outlined.any() else "none",
        linewidths=LINE_WIDTH * lwd * outlined[:, 0],
        joinstyle="round",
        capstyle="round",
        transform=IdentityTransform(),
        snap=False,
    )


def _strokes(style: Style, colours: Floats, positions: Ints) -> dict[str, Any]:
    """The keywords for the lines of a collection."""
    lty, lwd = pick(style["lty"], positions), pick(style["lwd"], positions)
    visible = ((lty != "blank") & (lwd > 0))[:, None]
    return {
        "edgecolors": pick(colours, positions) * visible,
        "linewidths": LINE_WIDTH * np.where(lwd > 0, lwd, 1),
        "linestyles": [dashes(kind) for kind in lty],
        "capstyle": style["lend"] if (lty == "").all() else "round",  # dots are nothing but caps
        "joinstyle": "round",
    }


def draw_segments(
    ax: "Axes",
    x0: Floats,
    y0: Floats,
    x1: Floats,
    y1: Floats,
    style: Style,
    transform: "Transform | None" = None,
) -> None:
    """Straight segments, with `col`, `lty` and `lwd` recycled."""
    from matplotlib.collections import LineCollection

    ends = np.c_[x0, y0, x1, y1]
    in_data = transform is None
    usable = drawable(ax, x0, y0) & drawable(ax, x1, y1) if in_data else np.isfinite(ends).all(1)
    if not len(shown := np.flatnonzero(usable)):
        return
    paths: Any = ends[shown].reshape(-1, 2, 2)
    if len(shown) > _MANY and all(len(style[name]) == 1 for name in ("col", "lty", "lwd")):
        joined = np.pad(paths, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
        paths = np.split(joined, range(600, len(joined), 600))
    lines = LineCollection(paths, rasterized=len(shown) > _MANY, facecolors="none")
    lines.set(
        transform=transform or ax.transData, **_strokes(style, inked(ax, style["col"]), shown)
    )
    finish(ax, ax.add_collection(lines, autolim=in_data and ax.get_autoscale_on()), style)
    ax.autoscale_view()


def draw_polygons(
    ax: "Axes", outlines: Sequence[Floats] | Floats, fill: Floats, border: Floats, style: Style
) -> None:
    """Closed shapes, with their colours, `lty` and `lwd` recycled."""
    from matplotlib.collections import PolyCollection

    if count := len(outlines):
        positions = np.arange(count)
        shapes = PolyCollection(list(outlines), facecolors=pick(fill, positions))
        shapes.set(**_strokes(style, inked(ax, border), positions))
        finish(ax, ax.add_collection(shapes, autolim=ax.get_autoscale_on()), style)
        ax.autoscale_view()


def font_of(style: Style, size: float, face: int) -> "FontProperties":
    """The font for one of R's point sizes and faces: 1 plain, 2 bold, 3 italic and 4 both."""
    from matplotlib.font_manager import FontProperties

    return FontProperties(
        family=_FAMILIES[style["family"]],
        style="italic" if face > 2 else "normal",
        weight="normal" if face % 2 else "bold",
        size=FONT_SCALE * size,
    )


def text_properties(ax: "Axes", style: Style, part: str = "", position: int = 0) -> dict[str, Any]:
    """The keywords of a plain `Text`, in the main style or that of a `part` such as ``"_lab"``."""
    recycling = (
        inked(ax, style["col" + part]),
        np.atleast_1d(style["cex" + part]),
        style["font" + part],
    )
    col, cex, face = (values[position % len(values)] for values in recycling)
    font = font_of(style, panel_state(ax).pointsize * cex, face)
    return {"color": tuple(col), "fontproperties": font, "parse_math": False, "usetex": False}


def shifted(ax: "Axes", transform: "Transform", right: float, up: float) -> "Transform":
    """A transform moved by so many points."""
    from matplotlib.transforms import ScaledTranslation

    return transform + ScaledTranslation(right / 72, up / 72, ax.figure.dpi_scale_trans)


def draw_text(
    ax: "Axes",
    place: tuple[float, float],
    text: str,
    adj: tuple[float, float],
    angle: float,
    transform: "Transform",
    properties: dict[str, Any],
) -> "Text":
    """One label, with the point `adj` of its box, from 0 to 1 each way, at `place`."""
    font, extra_lines = properties["fontproperties"], text.count("\n")
    across, up = (int(np.clip(round(2 * share), 0, 2)) for share in adj)
    # matplotlib aligns by ends and middles only; the rest of `adj` is a shift.
    if adj != (across / 2, up / 2):
        height = font.get_size_in_points() * (0.75 + LINE_SPACING * extra_lines)
        shift = complex((across / 2 - adj[0]) * text_width(text, font), (up / 2 - adj[1]) * height)
        shift *= np.exp(1j * np.radians(angle))
        transform = shifted(ax, transform, shift.real, shift.imag)
    label = ax.text(
        *place,
        text,
        horizontalalignment=("left", "center", "right")[across],
        verticalalignment=("baseline", "center" if extra_lines else "center_baseline", "top")[up],
        rotation=angle,
        rotation_mode="anchor",
        transform=transform,
        **properties,
    )
    set_label(label, text)
    return keep(label)
