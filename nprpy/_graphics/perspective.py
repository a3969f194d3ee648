"""Surfaces in perspective."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nprpy._base.transforms import pretty
from nprpy._core import checks
from nprpy._core.printing import format_numbers
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.colours import to_rgba
from nprpy._graphics.coordinates import name_of, recycled
from nprpy._graphics.device import all_or_nothing, style_of
from nprpy._graphics.marks import draw_polygons
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import MARKS, Par, ParValue, check_parameter, mark_pars
from nprpy._graphics.shapes import arrows, segments, text_default
from nprpy._graphics.surfaces import height_range, surface

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CORNERS = np.array(list(np.ndindex(2, 2, 2)))


class ProjectedPoints(Result):
    """Points in the coordinates of a perspective plot."""

    x: Floats
    y: Floats

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"x": self.x, "y": self.y})


@r_call("graphics::persp")
@all_or_nothing()
def persp(
    x: Data | Result | None = None,
    y: Data | None = None,
    z: Data | None = None,
    xlim: Data | None = None,
    ylim: Data | None = None,
    zlim: Data | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    zlab: str | None = None,
    main: str | None = None,
    sub: str | None = None,
    theta: float = 0,
    phi: float = 15,
    r: float = 3**0.5,
    d: float = 1,
    scale: bool = True,
    expand: float = 1,
    col: Data = "white",
    border: Data | None = None,
    ltheta: float = -135,
    lphi: float = 0,
    shade: float | None = None,
    box: bool = True,
    axes: bool = True,
    nticks: int = 5,
    ticktype: str = "simple",
    *,
    ax: "Axes | None" = None,
    **pars: ParValue,
) -> Floats:
    """Draw a surface in perspective, as R's ``persp``.

    Parameters
    ----------
    x, y, z
        As for `contour`.
    xlim, ylim, zlim, xlab, ylab, zlab, main, sub
        The limits of the box, and the titles.
    theta, phi : float
        The direction and elevation of the view, in degrees.
    r, d : float
        The distance of the eye, and the weakness of the perspective.
    scale, expand
        Whether each axis is stretched to the same length, and a factor on the height.
    col, border : colours
        Of the facets, recycled with x varying fastest. NaN as `border` leaves out the mesh.
    ltheta, lphi, shade : float
        The direction of a light, and the strength of its shading.
    box, axes, nticks, ticktype
        The frame. ``ticktype="detailed"`` draws ticks in place of arrows.
    ax : matplotlib axes, optional
        Ordinary flat axes.
    **pars
        Graphical parameters.

    Returns
    -------
    ndarray
        The 4 by 4 viewing matrix, for `trans3d`.

    Examples
    --------
    >>> from nprpy import persp
    >>> persp([[1, 2, 1], [2, 5, 2], [1, 2, 1]], theta=30, phi=25, col="lightblue").shape
    (4, 4)
    """
    titles = [name_of(x, "x"), name_of(y, "y"), "z"]
    for j, (name, given) in enumerate({"xlab": xlab, "ylab": ylab, "zlab": zlab}.items()):
        titles[j] = titles[j] if given is None else check_parameter("main", given, name)
    x, y, z = surface(x, y, z)
    ends = np.array(
        [
            x[[0, -1]] if xlim is None else check_parameter("xlim", xlim),
            y[[0, -1]] if ylim is None else check_parameter("ylim", ylim),
            height_range(z, zlim),
        ]
    )
    for name, (low, high) in zip("xyz", ends, strict=True):
        if low >= high:
            raise ValueError(f"the limits of {name!r} must increase; give '{name}lim'")
    halves = np.ptp(ends, axis=1) / 2
    stretch = 1 / (halves if checks.flag(scale, "scale") else np.full(3, halves.max()))
    stretch[2] *= checks.number(expand, "expand", above=0)
    turn = _rotation(checks.number(theta, "theta"), checks.number(phi, "phi"))
    distance, weakness = checks.number(r, "r", at_least=0), checks.number(d, "d", above=0)
    view = _viewing_matrix(ends.mean(axis=1), stretch[:, None] * turn, distance, weakness)
    detailed = checks.option(ticktype, "ticktype", ("simple", "detailed")) == "detailed"
    ticks = checks.integer(nticks, "nticks", at_least=1) if detailed else 0

    mesh = np.stack([*np.meshgrid(x, y, indexing="ij"), z], axis=-1)
    quarters = [mesh[:-1, :-1], mesh[1:, :-1], mesh[1:, 1:], mesh[:-1, 1:]]
    facets = np.stack(quarters, axis=2).swapaxes(0, 1).reshape(-1, 4, 3)
    fills = np.resize(to_rgba(col), (len(facets), 4))
    borders = np.resize(to_rgba("black" if border is None else border, "border"), fills.shape)
    if shade is not None and shade == shade:
        light = _rotation(checks.number(ltheta, "ltheta"), checks.number(lphi, "lphi"))[:, 2]
        strength = checks.number(shade, "shade", at_least=0)
        fills[:, :3] *= _brightness(facets * stretch, light)[:, None] ** strength
    shown = np.flatnonzero(np.isfinite(facets).all(axis=(1, 2)))
    # Over a grid, the distance along the ground decides what hides what.
    shown = shown[np.argsort(-facets[shown, :, :2].mean(axis=1) @ view[:2, 3], kind="stable")]

    corners = _project(ends[range(3), _CORNERS], view)
    ax = new_panel(*corners.T, ax=ax, axes=False, asp=1, main=main, sub=sub, **pars)
    style = style_of(mark_pars(pars), MARKS) | {"xpd": True}
    eye = ends.mean(axis=1) + turn[:, 2] * (distance + weakness) / stretch
    hidden, in_front = _box_edges(ends, eye)
    framed = checks.flag(box, "box")
    if framed:
        segments(*_project(hidden, view).reshape(-1, 4).T, ax=ax, xpd=True)
        for j in range(3) if checks.flag(axes, "axes") else ():
            _draw_scale(ax, ends, view, j, titles[j], ticks, pars)
    draw_polygons(ax, _project(facets[shown], view), fills[shown], borders[shown], style)
    if framed:
        segments(*_project(in_front, view).reshape(-1, 4).T, ax=ax, xpd=True, lty="dotted")
    return view


@r_call("grDevices::trans3d", lacks={"continuous": False, "verbose": True})
def trans3d(x: Data, y: Data, z: Data, pmat: Data) -> ProjectedPoints:
    """Where points in space fall on a perspective plot, as R's ``trans3d``.

    Parameters
    ----------
    x, y, z : array_like
        Recycled.
    pmat : matrix
        What `persp` returned.

    Returns
    -------
    ProjectedPoints
        `x` and `y`, for `points` or `lines`.

    Examples
    --------
    >>> from nprpy import persp, points, trans3d
    >>> view = persp([[1, 2], [2, 5]])
    >>> points(trans3d(1, 1, 5, view), pch=16)
    """
    view = checks.numeric_matrix(pmat, "pmat")
    if view.shape != (4, 4):
        raise ValueError(
            f"'pmat' must be the 4 by 4 matrix from persp(), not of shape {view.shape}"
        )
    across, up = _project(np.column_stack(recycled(x=x, y=y, z=z)), view).T
    return ProjectedPoints(x=across, y=up)


def _rotation(theta: float, phi: float) -> Floats:
    """Columns that point right, up and towards a viewer in the direction of the two angles."""
    (cos, cos_up), (sin, sin_up) = (
        np.cos(np.radians([theta, phi])),
        np.sin(np.radians([theta, phi])),
    )
    right, ahead, sky = np.array([cos, sin, 0]), np.array([-sin, cos, 0]), np.array([0, 0, 1])
    return np.column_stack([right, sin_up * ahead + cos_up * sky, sin_up * sky - cos_up * ahead])


def _viewing_matrix(centre: Floats, linear: Floats, distance: float, weakness: float) -> Floats:
    view = np.zeros((4, 4))
    view[:3, :3], view[3, :3] = linear, -centre @ linear - (0, 0, distance + weakness)
    view[:, 3] = (0, 0, 0, 1) - view[:, 2] / weakness
    return view


def _project(points: Floats, view: Floats) -> Floats:
    projected: Floats = points @ view[:3] + view[3]
    return projected[..., :2] / projected[..., 3:]


def _brightness(facets: Floats, light: Floats) -> Floats:
    normals = np.cross(facets[:, 2] - facets[:, 0], facets[:, 3] - facets[:, 1])
    cosines: Floats = normals @ light / np.linalg.norm(normals, axis=1)
    return np.clip((1 + cosines) / 2, 0, 1)


def _edges_along(ends: Floats, j: int) -> Floats:
    """The four edges of the box that run along axis `j`, each from its low end to its high."""
    return ends[range(3), np.stack([_CORNERS[_CORNERS[:, j] == end] for end in (0, 1)], axis=1)]


def _box_edges(ends: Floats, eye: Floats) -> tuple[Floats, Floats]:
    """The edges of the faces behind the surface, and those of the other faces alone."""
    edges = np.concatenate([_edges_along(ends, j) for j in range(3)])
    middles = edges.mean(axis=1)
    facing = ((middles == ends[:, 0]) & (eye < middles)) | (
        (middles == ends[:, 1]) & (eye > middles)
    )
    in_front = facing.sum(axis=1) == 2
    return edges[~in_front], edges[in_front]


def _draw_scale(
    ax: "Axes", ends: Floats, view: Floats, j: int, title: str, ticks: int, pars: dict[str, Par]
) -> None:
    """The arrow or ticks, and the title, of axis `j`: along its lowest or its leftmost edge."""
    edges = _edges_along(ends, j)
    if j < 2:
        edges = edges[edges[:, 0, 2] == ends[2, 0]]
    middles = _project(edges.mean(axis=1), view)
    edge = edges[np.argmin(middles[:, 1] if j < 2 else middles[:, 0])]
    outward = 0.06 * (edge.mean(axis=0) - ends.mean(axis=1))

    def beside(shares: Floats | list[float], steps: float) -> tuple[Floats, Floats]:
        flat = _project(edge[0] + np.outer(shares, edge[1] - edge[0]) + steps * outward, view)
        return flat[:, 0], flat[:, 1]

    def font(part: str) -> dict[str, Par]:
        return {name: pars.get(f"{name}_{part}") for name in ("cex", "col", "font")}

    if ticks:
        values = pretty(ends[j], ticks)
        values = values[(values >= ends[j, 0]) & (values <= ends[j, 1])]
        shares = (values - ends[j, 0]) / np.ptp(ends[j])
        segments(*beside(shares, 0), *beside(shares, 1), ax=ax, xpd=True)
        place, adj = beside(shares, 1.5 if j == 2 else 2.2), (1 if j == 2 else 0.5, 0.5)
        text_default(*place, format_numbers(values), adj, ax=ax, xpd=True, **font("axis"))
    else:
        arrows(*beside([0.1], 1), *beside([0.9], 1), length=0.1, angle=10, ax=ax, xpd=True)
    right, up = np.diff(beside([0, 1], 0))[:, 0]
    angle = (
        90 - (90 - np.degrees(np.arctan2(up, right))) % 180
        if j < 2
        else np.degrees(np.arctan2(up, right))
    )
    place = beside([0.5], 2.2 if not ticks else 6 if j == 2 else 4.2)
    text_default(*place, title, ax=ax, xpd=True, srt=angle, **font("lab"))
