"""Values on a grid, as colours and as contour lines."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nprpy._base.transforms import pretty
from nprpy._core import checks
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.axes import axis
from nprpy._graphics.colours import to_rgba
from nprpy._graphics.coordinates import component, name_of
from nprpy._graphics.device import (
    PanelState,
    all_or_nothing,
    current_panel,
    next_panel,
    panel_state,
    style_of,
    subpanel,
)
from nprpy._graphics.labels import markup, plain_texts, set_label
from nprpy._graphics.marks import finish, line_properties, text_properties
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import (
    MARKS,
    Par,
    ParValue,
    check_parameter,
    mark_pars,
    with_defaults,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


#: R's ``hcl.colors(12, "YlOrRd", rev=TRUE)``.
_HEAT = (
    *("#FFFFC8", "#FFF4B7", "#FBE49A", "#F8D074", "#F7BA3C", "#F5A100"),
    *("#F28400", "#ED6200", "#E13C00", "#C32200", "#A20706", "#7D0025"),
)


def surface(x: Any, y: Any, z: Any, *, edges: bool = False) -> tuple[Floats, Floats, Floats]:
    """Increasing `x` and `y`, perhaps the cells' `edges`, and a matrix whose rows follow `x`."""
    if z is None and component(x, "z") is not None:
        x, y, z = (component(x, name) for name in "xyz")
    elif z is None:
        if x is None or y is not None:
            raise TypeError("'z' is missing: give a matrix, or something with an x, a y and a z")
        x, z = None, x
    elif component(x, "y") is not None:
        x, y = component(x, "x"), component(x, "y")
    heights = checks.numeric_matrix(z, "z", allow="any", copy=True)
    heights[np.isinf(heights)] = np.nan
    if np.ndim(z) != 2 or min(heights.shape) < (1 if edges else 2):
        least = "one row and column" if edges else "two rows and columns"
        raise ValueError(f"'z' must be a matrix of at least {least}, but has shape {np.shape(z)}")
    axes = []
    for name, values, count in zip("xy", (x, y), heights.shape, strict=True):
        grid = np.linspace(0, 1, count) if values is None else checks.numeric_vector(values, name)
        if len(grid) not in (count, count + edges):
            part = "rows" if name == "x" else "columns"
            raise ValueError(f"{name!r} has {len(grid)} values, but 'z' has {count} {part}")
        if (np.diff(grid) <= 0).any():
            raise ValueError(f"{name!r} must increase")
        axes.append(grid.copy())
    return axes[0], axes[1], heights


def height_range(z: Floats, zlim: Data | None) -> Floats:
    """The given limits of the heights, or else their range."""
    if zlim is not None:
        ends: Floats = check_parameter("xlim", zlim, "zlim")
        if ends[0] > ends[1]:
            raise ValueError("'zlim' must not decrease")
        return ends
    if np.isnan(z).all():
        raise ValueError("'z' has no finite values")
    return np.array([np.nanmin(z), np.nanmax(z)])


def _cell_edges(grid: Floats, count: int) -> Floats:
    if len(grid) > count:
        return grid
    halves = np.diff(grid) / 2 if count > 1 else np.array([0.4 * abs(grid[0]) or 1.0])
    edges: Floats = np.r_[
        grid[0] - halves[0], grid[:-1] + halves[: count - 1], grid[-1] + halves[-1]
    ]
    return edges


@r_call("graphics::image", lacks={"oldstyle": False})
@all_or_nothing()
def image(
    x: Data | Result | None = None,
    y: Data | None = None,
    z: Data | None = None,
    zlim: Data | None = None,
    *,
    col: Data = _HEAT,
    add: bool = False,
    breaks: Data | None = None,
    useRaster: bool = False,
    ax: "Axes | None" = None,
    **pars: ParValue,
) -> None:
    """Draw a matrix as a grid of coloured cells, as R's ``image``.

    Parameters
    ----------
    x, y : array_like, optional
        The middles or the edges of the cells. `x` alone may be `z`, or hold all three, as the
        result of `kde2d` does.
    z : matrix
        Its rows follow `x`. Missing values are left blank.
    zlim : pair, optional
        The range that the colours share equally. Values outside it are left blank.
    col : colours
    add : bool
        Whether to draw on the current panel.
    breaks : array_like, optional
        The limits of the colours' classes: one more than there are colours.
    useRaster : bool
        Whether a vector file holds the cells as one image. Large grids always are.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters.

    Examples
    --------
    >>> from nprpy import gray, image
    >>> image([[1, 2], [3, 4]], col=gray([0.2, 0.5, 0.8]))
    """
    from matplotlib.colors import ListedColormap, NoNorm

    labels = {} if z is None else {"xlab": name_of(x, "x"), "ylab": name_of(y, "y")}
    x, y, z = surface(x, y, z, edges=True)
    if not (count := len(colours := to_rgba(_HEAT if col is None else col))):
        raise ValueError("'col' is empty")
    if breaks is None:
        low, high = height_range(z, zlim)
        padding = 0.0 if low < high else 0.4 * abs(low) or 1.0
        cuts = np.linspace(low - padding, high + padding, count + 1)
    elif len(cuts := np.sort(checks.numeric_vector(breaks, "breaks", allow="inf"))) != count + 1:
        raise ValueError(f"'breaks' must have one more value than the {count} of 'col'")
    classes = np.searchsorted(cuts[1:-1], z)
    hidden = ~((z >= cuts[0]) & (z <= cuts[-1]))
    x, y = _cell_edges(x, z.shape[0]), _cell_edges(y, z.shape[1])
    raster = checks.flag(useRaster, "useRaster") or z.size > 10_000
    if checks.flag(add, "add"):
        ax, style = current_panel(ax), style_of(pars, MARKS)
    else:
        style = style_of(mark_pars(pars), MARKS)
        ax = new_panel(x, y, ax=ax, **with_defaults(pars, xaxs="i", yaxs="i", **labels))
    cells = np.ma.array(classes.T, mask=hidden.T)
    palette = ListedColormap(colours)
    mesh = ax.pcolormesh(x, y, cells, cmap=palette, norm=NoNorm(), shading="flat")
    mesh.set_rasterized(raster)
    finish(ax, mesh, style)


@r_call("graphics::contour", lacks={"method": "flattest", "vfont": None})
@all_or_nothing()
def contour(
    x: Data | Result | None = None,
    y: Data | None = None,
    z: Data | None = None,
    nlevels: int = 10,
    levels: Data | None = None,
    labels: Data | None = None,
    *,
    zlim: Data | None = None,
    labcex: float = 0.6,
    drawlabels: bool = True,
    add: bool = False,
    ax: "Axes | None" = None,
    **pars: ParValue,
) -> None:
    """Draw contour lines, as R's ``contour``.

    Parameters
    ----------
    x, y, z
        As for `image`, with `x` and `y` the places of the values.
    nlevels, zlim
        About how many round levels to take, and from what range.
    levels, labels : array_like, optional
        The levels themselves, and their labels.
    labcex, drawlabels
        The size of the labels, and whether to draw them.
    add : bool
        Whether to draw on the current panel.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters: ``col``, ``lty`` and ``lwd`` are recycled over the levels.

    Examples
    --------
    >>> from nprpy import contour
    >>> contour([[1, 2, 1], [2, 5, 2], [1, 2, 1]], levels=[2.5, 4], col=[2, 4])
    """
    x, y, z = surface(x, y, z)
    if levels is None:
        levels = pretty(height_range(z, zlim), checks.integer(nlevels, "nlevels", at_least=1))
    heights = checks.numeric_vector(levels, "levels")
    names = plain_texts(heights if labels is None else labels, "labels") or [""]
    size, labelled = checks.number(labcex, "labcex", above=0), checks.flag(drawlabels, "drawlabels")
    if checks.flag(add, "add"):
        ax, style = current_panel(ax), style_of(pars, MARKS)
    else:
        style = style_of(mark_pars(pars), MARKS)
        ax = new_panel(x, y, ax=ax, **pars)
    low, high = height_range(z, None)
    order = [i for i in np.unique(heights, return_index=True)[1] if low <= heights[i] <= high]
    if low == high or not order:
        return
    looks = [line_properties(ax, style, i) for i in order]
    lines = ax.contour(x, y, z.T, heights[order], colors=[look["color"] for look in looks])
    lines.set_linewidth([look["linewidth"] * (look["linestyle"] != "none") for look in looks])
    lines.set_linestyle(
        [look["linestyle"] if look["linestyle"] != "none" else "-" for look in looks]
    )
    lines.set(capstyle="round", joinstyle="round")  # dots are nothing but caps
    finish(ax, lines, style)
    if labelled:
        font = text_properties(ax, style | {"cex": np.array([size / panel_state(ax).scale])})[
            "fontproperties"
        ]
        texts = {heights[i]: names[i % len(names)] or "" for i in order}
        shown = {level: markup(text) for level, text in texts.items()}
        originals = dict(zip(shown.values(), texts.values(), strict=True))
        for text in lines.clabel(fmt=shown, fontsize=font.get_size_in_points(), inline_spacing=2):
            set_label(text, originals[text.get_text()])
            text.set_zorder(style["zorder"])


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
    finish(ax, ax.contourf(x, y, z.T, levels, colors=colours), style_of(mark_pars(pars), MARKS))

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
