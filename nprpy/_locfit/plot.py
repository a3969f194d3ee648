"""Pictures of local fits: curves with bands, surfaces, and panels of either."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nprpy._core import checks
from nprpy._core.printing import format_number
from nprpy._core.types import Data, Floats
from nprpy._graphics.axes import on_time_axis
from nprpy._graphics.device import current_panel
from nprpy._graphics.generics import lines, plot, points, text
from nprpy._graphics.panel import new_panel
from nprpy._graphics.par import par
from nprpy._graphics.parameters import Par, mark_pars, with_defaults
from nprpy._graphics.perspective import persp
from nprpy._graphics.series import dated_panel
from nprpy._graphics.shapes import rug, segments
from nprpy._graphics.surfaces import contour, image
from nprpy._locfit.model import axis_number, read_box
from nprpy._locfit.surface import GRID_POINTS, INTERPOLATING, LocfitMesh, margins_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CURVE_POINTS = 100
_MOST_PANELS = 64
_CENSORED_SYMBOL, _PSEUDO_SYMBOL = 3, 8


class Picture(NamedTuple):
    """What there is to draw."""

    #: m × d, and their margins if they are a grid.
    points: Floats
    margins: list[Floats] | None
    #: The fit at the points, and below it the limits of a band if there is one.
    layers: Floats
    #: The names of the predictors and then of the response.
    names: tuple[str, ...]
    data: dict[str, Floats]
    time_unit: int = 0


def panel_axes(vnames: tuple[str, ...], pv: Data | None, tv: Data | None) -> list[int]:
    """The one or two predictors that span a panel."""

    def axes(given: Any, name: str) -> list[int]:
        listed = [] if given is None else np.ravel(given).tolist()
        return [axis_number(axis, vnames, name) for axis in listed]

    across, between = axes(pv, "pv"), axes(tv, "tv")
    across = across or [j for j in range(len(vnames)) if j not in between][:2]
    if len(across) not in (1, 2) or len({*across, *between}) < len(across) + len(between):
        raise ValueError("'pv' must name one or two predictors, and 'tv' must name others")
    return across


def plot_margins(
    mesh: LocfitMesh,
    vnames: tuple[str, ...],
    xlim: Data | None,
    pv: Data | None,
    tv: Data | None,
    m: Data | None,
    mtv: Data,
) -> tuple[list[Floats] | None, list[int]]:
    """The grid to draw, None if the fit has only its vertices; and a panel's predictors, from 1."""
    across, box = panel_axes(vnames, pv, tv), mesh.box
    if xlim is not None:
        limits = read_box(xlim, vnames, "xlim")
        box = np.where(limits[0] != limits[1], checks.require_finite(limits, "xlim"), box)
    counts = np.full(len(vnames), checks.number(mtv, "mtv", at_least=1))
    usual = _CURVE_POINTS if len(across) == 1 else GRID_POINTS
    counts[across] = [len(one) for one in margins_of(box[:, across], usual if m is None else m)]
    margins = margins_of(box, counts) if mesh.kind in INTERPOLATING else None
    return margins, [j + 1 for j in across]


def draw(picture: Picture, across: list[int], ax: "Axes | None", pars: dict[str, Par]) -> None:
    """One panel, or one for each combination of the predictors that are not `across` it."""
    pars, d = dict(pars), picture.points.shape[1]
    add = checks.flag(pars.pop("add", False), "add")
    if d == 1:
        return _curve(picture, add, ax, pars)
    if picture.margins is None:
        if d > 2:
            raise ValueError(f"a fit to {d} predictors can be drawn on a grid only")
        return _labelled_points(picture, add, ax, pars)
    between = [j for j in range(d) if j not in across]
    shape = [len(margin) for margin in picture.margins]
    cube = picture.layers.reshape(-1, *shape[::-1]).T.transpose(*between, *across, d)
    count = math.prod(cube.shape[: len(between)])
    if count > _MOST_PANELS or (count > 1 and (add or ax is not None)):
        raise ValueError(
            f"this would draw {count} panels, which needs a whole figure and is limited to "
            f"{_MOST_PANELS}; lower 'mtv'"
        )
    names = (*(picture.names[j] for j in across), picture.names[-1])
    data = picture.data and picture.data | {"x": picture.data["x"][:, across]}
    own = [picture.margins[j] for j in across]
    previous = None
    if count > 1:
        columns = math.ceil(math.sqrt(count))
        previous = par(mfrow=(math.ceil(count / columns), columns))
        span = np.nanmin(cube), np.nanmax(cube)
        pars = with_defaults(pars, **{"ylim" if len(across) == 1 else "zlim": span})
    try:
        for index in np.ndindex(cube.shape[: len(between)]):
            at = (picture.margins[j][k] for j, k in zip(between, index, strict=True))
            held = [
                f"{picture.names[j]} = {format_number(x, 3)}"
                for j, x in zip(between, at, strict=True)
            ]
            titled = with_defaults(pars, main=", ".join(held)) if held else pars
            part = Picture(own[0][:, None], own, np.moveaxis(cube[index], -1, 0), names, data)
            (_curve if len(across) == 1 else _surface)(part, add, ax, titled)
    finally:
        if previous is not None:
            par(previous)
    return None


def _curve(picture: Picture, add: bool, ax: "Axes | None", pars: dict[str, Par]) -> None:
    order = picture.points[:, 0].argsort()
    x, layers, data = picture.points[order, 0], picture.layers[:, order], picture.data
    observed = data["y"] / np.where(data["sc"], data["sc"], np.nan) if "y" in data else np.zeros(0)
    kind = pars.get("type", "l")
    pars = {name: value for name, value in pars.items() if name != "type"}
    if not add:
        labelled = with_defaults(pars, xlab=picture.names[0], ylab=picture.names[1])
        heights = np.append(layers, observed if observed.size or not data else 0.0)
        ax = dated_panel(x, heights, (picture.time_unit, 0), ax, labelled)
    ax = current_panel(ax)
    x = on_time_axis(ax, x, picture.time_unit)
    style = pars if add else mark_pars(pars)
    lines(x, layers[0], type=kind, ax=ax, **style)
    for limit in layers[1:]:
        lines(x, limit, type=kind, ax=ax, **style | {"lty": 2})
    if not data:
        return
    x = on_time_axis(ax, data["x"][:, 0], picture.time_unit)
    if observed.size:
        points(x, observed, pch=np.where(data["ce"], _CENSORED_SYMBOL, 1), ax=ax)
    else:
        rug(x, ax=ax)


def _surface(picture: Picture, add: bool, ax: "Axes | None", pars: dict[str, Par]) -> None:
    pars = dict(pars)
    kind = checks.option(pars.pop("type", "contour"), "type", ("contour", "image", "persp"))
    grid = (*(picture.margins or ()), picture.layers[0])
    if not add:
        pars = with_defaults(pars, xlab=picture.names[0], ylab=picture.names[1])
    if kind == "persp":
        if add:
            raise ValueError("a perspective view cannot be added to a panel")
        persp(*grid, ax=ax, **with_defaults(pars, zlab=picture.names[2]))
        return
    (contour if kind == "contour" else image)(*grid, add=add, ax=ax, **pars)
    if picture.data:
        points(picture.data["x"], ax=ax)


def _labelled_points(picture: Picture, add: bool, ax: "Axes | None", pars: dict[str, Par]) -> None:
    """A surface that is known at scattered points only, as its values written there."""
    if not add:
        labelled = with_defaults(pars, xlab=picture.names[0], ylab=picture.names[1])
        ax = new_panel(*picture.points.T, ax=ax, **labelled)
    labels = [format_number(value, 2) for value in picture.layers[0]]
    text(*picture.points.T, labels=labels, ax=ax, **mark_pars(pars))


def add_vertices(vertices: Floats, fit: Floats, ax: "Axes | None", pars: dict[str, Par]) -> None:
    """Mark the vertices on a curve, or in the plane."""
    if (d := vertices.shape[1]) > 2:
        raise ValueError(f"points() draws a fit to one or two predictors, but this has {d}")
    points(vertices[:, 0], fit if d == 1 else vertices[:, 1], ax=ax, **pars)


def draw_vertices(
    vertices: Floats, add: bool, txt: bool, ax: "Axes | None", pars: dict[str, Par]
) -> None:
    """The vertices of a structure in the plane."""
    if (d := vertices.shape[1]) != 2:
        raise ValueError(f"plot() draws the vertices for two predictors, but this fit has {d}")
    numbered = checks.flag(txt, "txt")
    style = with_defaults(pars, type="n" if numbered else "p")
    if checks.flag(add, "add"):
        points(*vertices.T, ax=ax, **style)
    else:
        plot(*vertices.T, ax=ax, **with_defaults(style, xlab="", ylab=""))
    if numbered:
        text(*vertices.T, labels=list(map(str, range(len(vertices)))), ax=ax)


def draw_mesh(
    mesh: LocfitMesh,
    names: tuple[str, ...],
    add: bool,
    txt: bool,
    ax: "Axes | None",
    pars: dict[str, Par],
) -> None:
    """The vertices of a structure in the plane, and the edges of its cells."""
    if len(names) != 2:
        raise ValueError(f"plot_eval() draws a fit to two predictors, but 'x' has {len(names)}")
    symbols = np.full(len(mesh.vertices), _PSEUDO_SYMBOL)
    symbols[mesh.real()] = 1
    labels = {} if add else {"xlab": names[0], "ylab": names[1]}
    draw_vertices(mesh.vertices, add, txt, ax, with_defaults(pars, pch=symbols, **labels))
    if mesh.cells is not None or mesh.counts is not None:
        edges = np.unique(mesh.leaves()[:, [0, 1, 0, 2, 1, 3, 2, 3]].reshape(-1, 2), axis=0)
        segments(*mesh.vertices[edges].reshape(-1, 4).T, ax=ax)
