"""`legend`."""

from typing import TYPE_CHECKING, Any

import numpy as np

from nprpy._core import checks
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.colours import to_rgba
from nprpy._graphics.coordinates import xy_coordinates
from nprpy._graphics.device import (
    Invisible,
    all_or_nothing,
    current_panel,
    keep,
    panel_state,
    size_in_points,
    style_of,
)
from nprpy._graphics.labels import Tex, plain_texts, set_label
from nprpy._graphics.marks import LINE_WIDTH, inked, line_properties, shifted, text_properties
from nprpy._graphics.parameters import (
    MARKS,
    SYMBOL_RADIUS,
    Style,
    check_parameter,
    symbol_paints,
    symbol_path,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.legend import Legend
    from matplotlib.transforms import Transform

_PLACES = {
    "bottomright": (1.0, 0.0),
    "bottom": (0.5, 0.0),
    "bottomleft": (0.0, 0.0),
    "left": (0.0, 0.5),
    "topleft": (0.0, 1.0),
    "top": (0.5, 1.0),
    "topright": (1.0, 1.0),
    "right": (1.0, 0.5),
    "center": (0.5, 0.5),
}


class LegendBox(Result):
    """The width, height, and top left corner of a legend, in the panel's coordinates."""

    w: float
    h: float
    left: float
    top: float


class LegendLabels(Result):
    """Where the labels of a legend start."""

    x: Floats
    y: Floats


class LegendLayout(Invisible, Result):
    """Where a legend was drawn."""

    rect: LegendBox
    text: LegendLabels


@r_call(
    "graphics::legend",
    lacks={"angle": 45, "density": None, "adj": (0, 0.5), "text_width": None, "merge": True}
    | {"trace": False, "title_adj": 0.5, "title_cex": 1, "title_font": None},
)
@all_or_nothing()
def legend(
    x: Data,
    y: Data | None = None,
    legend: Data | None = None,
    fill: Data | None = None,
    col: Data | None = None,
    border: Data = "black",
    lty: Data | None = None,
    lwd: Data | None = None,
    pch: Data | None = None,
    *,
    bty: str = "o",
    bg: Data | None = None,
    box_lwd: float | None = None,
    box_lty: Data | None = None,
    box_col: Data | None = None,
    pt_bg: Data | None = None,
    cex: float = 1,
    pt_cex: Data | None = None,
    pt_lwd: Data | None = None,
    xjust: float = 0,
    yjust: float = 1,
    x_intersp: float = 1,
    y_intersp: float = 1,
    text_col: Data | None = None,
    text_font: Data | None = None,
    plot: bool = True,
    ncol: int = 1,
    horiz: bool = False,
    title: Data | None = None,
    inset: Data = 0,
    xpd: Data | None = None,
    title_col: Data | None = None,
    seg_len: float = 2,
    ax: "Axes | None" = None,
) -> LegendLayout:
    """Add a legend, as R's ``legend``.

    Parameters
    ----------
    x, y
        A keyword (``"topright"``, ``"bottom"``, ``"center"`` and so on), or coordinates.
    legend : array_like
        The labels, as plain text or `tex`. After a keyword they may come second. Without them,
        the legend shows the marks that were given a ``label``.
    fill, border : colours
        Draw boxes of these colours.
    col, lty, lwd, pch, pt_bg, pt_cex, pt_lwd
        Lines are drawn if `lty` or `lwd` is given, and symbols if `pch` is. NaN leaves one out.
    bty, bg, box_lwd, box_lty, box_col
        The frame; ``bty="n"`` has none.
    cex, text_col, text_font, title, title_col
        The text.
    xjust, yjust : float
        The point of the legend that stands at the coordinates, from 0 to 1 each way.
    inset : float or pair
        With a keyword, the distance from the sides, as a share of the panel.
    x_intersp, y_intersp, seg_len, ncol, horiz
        The spacing, and the columns.
    plot : bool
        If False, only measure the legend.
    xpd : bool
        Has no effect, since a legend is never clipped.
    ax : matplotlib axes, optional

    Returns
    -------
    LegendLayout
        `rect` (`w`, `h`, `left`, `top`) and `text` (`x`, `y`).

    Examples
    --------
    >>> from nprpy import legend, plot
    >>> plot([1, 3, 2], type="b")
    >>> round(legend("topleft", ["data", "fit"], lty=[1, 2], col=[1, 2]).rect.left, 2)
    0.92
    """
    from matplotlib.legend import Legend

    ax = current_panel(ax)
    if legend is None:
        y, legend = None, y
    marks: list[Any] = []
    if legend is None and all(key is None for key in (fill, col, lty, lwd, pch)):
        marks, names = ax.get_legend_handles_labels()
        legend = [Tex(name) for name in names]  # as matplotlib reads them
    if legend is None or not (labels := plain_texts(legend, "legend")):
        raise TypeError("'legend' must give at least one label, unless marks were given a 'label'")
    cex = checks.number(cex, "cex", above=0)
    pch = list(pch) if isinstance(pch, str) else pch
    keys = style_of({"col": col, "lty": lty, "lwd": lwd, "pch": pch, "cex": cex, "xpd": xpd}, MARKS)
    symbols = _restyled(keys, pt_bg=("bg", pt_bg), pt_cex=("cex", pt_cex), pt_lwd=("lwd", pt_lwd))
    plain = style_of({"cex": cex}, MARKS)
    words = _restyled(plain, text_col=("col", text_col), text_font=("font", text_font))
    heading = _restyled(words, title_col=("col", title_col))
    frame = _restyled(
        plain, box_col=("col", box_col), box_lty=("lty", box_lty), box_lwd=("lwd", box_lwd)
    )
    has_lines = lty is not None or lwd is not None or bool(marks)
    paints = None if fill is None else (to_rgba(fill, "fill"), to_rgba(border, "border"))
    handles = marks or [
        _key(ax, i, keys if has_lines else None, None if pch is None else symbols, paints)
        for i in range(len(labels))
    ]
    columns = (
        len(labels) if checks.flag(horiz, "horiz") else checks.integer(ncol, "ncol", at_least=1)
    )
    key_length = checks.number(seg_len, "seg_len", at_least=0) if has_lines else 0.8
    drawn = Legend(
        ax,
        handles,
        ["label"] * len(labels),  # matplotlib would skip a label that starts with an underscore
        loc="lower left",
        prop=text_properties(ax, words)["fontproperties"],
        ncols=columns,
        frameon=checks.option(bty, "bty", ("o", "n")) == "o",
        fancybox=False,
        shadow=False,
        framealpha=1,
        numpoints=1,
        markerscale=1,
        borderaxespad=0,
        borderpad=0.7,
        columnspacing=1,
        handlelength=key_length if has_lines or pch is not None or paints else 0,
        handletextpad=0.8 * checks.number(x_intersp, "x_intersp"),
        labelspacing=4 / 3 * checks.number(y_intersp, "y_intersp") - 1,
    )
    for i, (entry, label) in enumerate(zip(drawn.get_texts(), labels, strict=True)):
        entry.set(**text_properties(ax, words, position=i))
        set_label(entry, label or "")
    if title is not None:
        drawn.set_title(title := check_parameter("main", title, "title"))
        drawn.get_title().set(**text_properties(ax, heading))
        set_label(drawn.get_title(), title)
    edge = line_properties(ax, frame)
    ground = ax.get_facecolor() if panel_state(ax).is_users else "white"
    ground = ground if bg is None else tuple(to_rgba(bg, "bg")[0])
    drawn.get_frame().set(alpha=None, facecolor=ground, capstyle="round", edgecolor=edge["color"])
    drawn.get_frame().set(linewidth=edge["linewidth"], linestyle=edge["linestyle"])
    layout = _position(ax, drawn, *_anchor(ax, x, y, (xjust, yjust), inset))
    if checks.flag(plot, "plot"):
        _attach(ax, drawn)
    return layout


def _restyled(style: Style, **arguments: tuple[str, Data | None]) -> Style:
    """A style in which each argument that was given takes the place of a parameter."""
    return style | {
        name: check_parameter(name, value, argument)
        for argument, (name, value) in arguments.items()
        if value is not None
    }


def _key(
    ax: "Axes",
    i: int,
    line: Style | None,
    symbols: Style | None,
    paints: tuple[Floats, Floats] | None,
) -> Any:
    """The line, symbol and box that stand before label `i`."""
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    key = Line2D([], [], **(line_properties(ax, line, i) if line else {"linestyle": "none"}))
    if symbols:
        symbols = symbols | {"col": inked(ax, symbols["col"])}
        pch, col, bg, cex, lwd = (
            symbols[name][i % len(symbols[name])] for name in ("pch", "col", "bg", "cex", "lwd")
        )
        path, (outlined, solid, hollow) = symbol_path(int(pch)), symbol_paints(pch)
        reach = np.abs(path.vertices).max() * SYMBOL_RADIUS * panel_state(ax).pointsize * cex
        key.set(color=tuple(col), marker=path if reach else "none", markersize=2 * reach)
        key.set(markeredgecolor=tuple(col), markeredgewidth=LINE_WIDTH * lwd * outlined)
        key.set(markerfacecolor=tuple(col) if solid else tuple(bg) if hollow else "none")
    if paints is None:
        return key
    fill, border = (tuple(c[i % len(c)]) if len(c) else "none" for c in paints)
    box = Patch(facecolor=fill, edgecolor=border, linewidth=LINE_WIDTH)
    return (box, key) if line or symbols else box


def _anchor(
    ax: "Axes", x: Data, y: Data | None, justify: tuple[float, float], inset: Data
) -> tuple[Floats, Floats, "Transform"]:
    """A place with its transform, and the point of the legend that stands there."""
    if isinstance(x, str):
        corner = np.array(_PLACES[checks.option(x, "x", tuple(_PLACES))])
        if y is not None:
            raise TypeError("'y' has no effect when 'x' is a keyword")
        gap = np.resize(checks.numeric_vector(inset, "inset"), 2)
        return corner + gap * (1 - 2 * corner), corner, ax.transAxes
    xs, ys, *_ = xy_coordinates(x, y)
    place = np.array([checks.number(xs, "x"), checks.number(ys, "y")])
    corner = np.array([checks.number(justify[0], "xjust"), checks.number(justify[1], "yjust")])
    return place, corner, ax.transData


def _position(
    ax: "Axes", drawn: "Legend", place: Floats, corner: Floats, transform: "Transform"
) -> LegendLayout:
    ax.apply_aspect()
    # matplotlib anchors a legend by its ends and middles; the rest is a shift.
    across, up = np.clip(np.rint(2 * corner), 0, 2).astype(int)
    name: Any = f"{('lower', 'center', 'upper')[up]} {('left', 'center', 'right')[across]}"
    drawn.set_loc(name.replace("center center", "center"))
    size = size_in_points(drawn)
    shift = (np.array([across, up]) / 2 - corner) * size
    drawn.set_bbox_to_anchor(tuple(place), shifted(ax, transform, *shift))

    to_user = (ax.transLimits + ax.transAxes).inverted().transform
    (left, bottom), (right, top) = to_user(drawn.get_window_extent().get_points()).tolist()
    drawn.draw(_measuring_renderer(ax))  # only drawing moves the labels into place
    boxes = [entry.get_window_extent() for entry in drawn.get_texts()]
    xs, ys = to_user([(box.x0, box.y0 + box.height / 2) for box in boxes]).T
    box = LegendBox(w=right - left, h=top - bottom, left=left, top=top)
    return LegendLayout(rect=box, text=LegendLabels(x=xs, y=ys))


def _measuring_renderer(ax: "Axes") -> Any:
    from matplotlib.backends import backend_agg

    renderer: Any = backend_agg.RendererAgg
    return renderer(1, 1, ax.figure.dpi)


def _attach(ax: "Axes", drawn: "Legend") -> None:
    """Make this the axes' legend, or one more beside it."""
    if ax.get_legend() is None:
        ax.legend_ = drawn
        drawn._remove_method = lambda _: setattr(ax, "legend_", None)  # type: ignore[attr-defined]
    else:
        ax.add_artist(drawn)
    keep(drawn, unclipped=True).set_zorder(5)
