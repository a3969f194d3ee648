"""The cells that a diverged vertex spoils, in which the fit is made directly.

Where a window has no events, or its classes are separated, the fit runs off to infinity on the link
scale. Its mean is still right, but a cubic through it is not.
"""

from collections.abc import Callable

import numpy as np

from nprpy._core.types import Bools, Floats, Ints
from nprpy._locfit.families import mean_of
from nprpy._locfit.kernels.layout import (
    EMPTY,
    FITTED,
    GAUSSIAN,
    INVERSE,
    LOG,
    LOGIT,
    POINT_PROCESSES,
)
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.surface import LocfitMesh, LocfitSurface, column_of, grid_points

#: Makes exact fits at d × m points, as a surface that has them for its vertices.
Fitter = Callable[[Floats], LocfitSurface]

#: A standard error on the link scale beyond which a fit that converged is suspect too.
_VAGUE = 3.0
#: The same for the slope of a log density, per bandwidth. Windows of neighbours reach far from the
#: tails to the data, so ordinary fits in them are both vague and steep.
_STEEP, _STEEPER = 20.0, 60.0
_MOST_PROBED_ROWS = 100
#: About so many points of a suspect cell are interpolated, to find its peak.
_SCANNED = 32
#: The share of the mean by which interpolation may miss. A mean counts as at least that share of
#: the highest one.
_TOLERANCE = 0.1
#: This far below the highest on the link scale, a mean is 0 whether or not it has converged.
_NEGLIGIBLE = 10.0
#: With more rows than this, direct fits are made on a lattice with so many steps per bandwidth.
_MANY_ROWS, _STEPS = 2000, {1: 64, 2: 16, 3: 6}


def at_end_of_range(theta: Floats, status: Ints, model: LocfitModel) -> Bools:
    """Which fits have a mean of 0, or a probability of 1, that more iteration could not change."""
    if model.deriv or model.link not in (LOG, LOGIT):
        return np.zeros(len(theta), np.bool_)
    if model.link == LOGIT:
        return abs(theta) > _NEGLIGIBLE
    return np.asarray(theta < theta.max(where=status == FITTED, initial=-600.0) - _NEGLIGIBLE)


def spoilt_cells(
    surface: LocfitSurface, status: Ints, model: LocfitModel, x: Floats, fit_at: Fitter
) -> Ints | None:
    """The numbers of the cells that touch a diverged vertex and stray from the direct fit.

    `status` is that of the global fit if there is one, and then of each real vertex. `x` holds
    the d × n rows.
    """
    mesh = surface.mesh
    if model.link not in (LOG, LOGIT, INVERSE) or mesh.kind not in ("tree", "kdtree", "grid"):
        return None
    real, d = mesh.real(), mesh.box.shape[1]
    failed = (status != FITTED) & (status != EMPTY)
    suspect = failed[-len(real) :] | _running_off(surface.table[real], model)
    overall = surface.polynomial is not None and failed[0] and d > 1
    if not (overall or np.count_nonzero(suspect)):
        return None
    corners = mesh.leaves()
    corners = corners if overall else corners[_marked(mesh, real[suspect])[corners].any(axis=1)]
    if model.deriv:
        return np.unique(mesh.leaf_numbers(corners))
    link = model.link
    sound = mean_of(link, surface.at(None, "coef")[0, real[~suspect]])
    least = _TOLERANCE * _size(link, sound).max(initial=0.0)
    with np.errstate(invalid="ignore"):
        wild, peaks = _swings(surface, corners, link, least)
        if not (probes := np.hstack([_probes(surface, corners, link, least, x), peaks])).size:
            return None
        probes = np.ascontiguousarray(probes)
        exact = mean_of(link, fit_at(probes).at(None, "coef")[0])
        missed = abs(mean_of(link, surface.at(probes, "coef")[0]) - exact)
        strays = missed > _TOLERANCE * np.maximum(_size(link, exact), least)
    if not strays.any():
        return None
    # A cubic that swings widely can peak between any probes.
    return np.union1d(mesh.cell_numbers(probes)[strays], mesh.leaf_numbers(corners)[wild])


def _running_off(table: Floats, model: LocfitModel) -> Bools:
    """Which vertices' fits are on their way to infinity, though iteration has stopped."""
    d = len(model.scale)
    if model.link == INVERSE or model.family == GAUSSIAN or model.deriv:  # errors have units
        return np.zeros(len(table), np.bool_)
    vague = table[:, column_of("nlx", d)] > _VAGUE
    if model.family not in POINT_PROCESSES:
        return vague
    slopes = (
        np.maximum.reduce(abs(table[:, 1 : d + 1]) * model.scale, 1)
        * table[:, column_of("band", d)]
    )
    return np.asarray(slopes > _STEEPER if model.nn else vague | (slopes > _STEEP))


def _marked(mesh: LocfitMesh, vertices: Ints) -> Bools:
    """Flags for some vertices, and for the pseudo-vertices that rest on them."""
    marked = np.zeros(len(mesh.vertices), np.bool_)
    marked[vertices] = True
    for own, first, second in [] if mesh.pseudo is None else mesh.pseudo.tolist():
        marked[own] = marked[first] or marked[second]
    return marked


def _probe_shares(d: int) -> Floats:
    """Points that are spread over the unit cube, d × k."""
    if d == 1:
        return np.array([[0.03, 0.12, 0.3, 0.5, 0.7, 0.88, 0.97]])
    return np.column_stack([np.full(d, 0.5), grid_points([np.array([0.2, 0.8])] * d)])


def _within(mesh: LocfitMesh, corners: Ints, shares: Floats) -> Floats:
    """The d × cells × k places in some cells of d × k points of the unit cube."""
    low, high = (mesh.vertices[corners[:, end]].T[..., None] for end in (0, -1))
    return np.asarray(low + (high - low) * shares[:, None])


def _swings(surface: LocfitSurface, corners: Ints, link: int, least: float) -> tuple[Bools, Floats]:
    """In which cells the interpolant swings widely, and where their means overshoot the most."""
    d = surface.mesh.box.shape[1]
    side = max(round(_SCANNED ** (1 / d)), 1)
    points = _within(surface.mesh, corners, grid_points([(np.arange(side) + 0.5) / side] * d))
    inner = surface.at(points.reshape(d, -1), "coef").reshape(len(corners), -1)
    outer = surface.at(None, "coef")[0][corners]
    wild = (np.ptp(np.hstack([inner, outer]), 1) > 2 * _NEGLIGIBLE) & (link != INVERSE)
    means, ends = mean_of(link, inner), mean_of(link, outer)
    excess = np.maximum(means - ends.max(1)[:, None], ends.min(1)[:, None] - means)
    cells = np.flatnonzero(excess.max(1) > _TOLERANCE * least)
    return wild, points[:, cells, excess[cells].argmax(1)]


def _probes(surface: LocfitSurface, corners: Ints, link: int, least: float, x: Floats) -> Floats:
    """The points at which to check some cells: a few in each, and some of the d × n rows there."""
    mesh = surface.mesh
    spread = _within(mesh, corners, _probe_shares(len(x)))
    rows = x[:, np.isin(mesh.cell_numbers(x), mesh.leaf_numbers(corners))]
    # Direct fits are costly, and where the mean is flat only a row can raise it.
    inner = surface.at(spread.reshape(len(x), -1), "coef").reshape(len(corners), -1)
    means = mean_of(link, np.hstack([inner, surface.at(None, "coef")[0][corners]]))
    sloping = spread[:, ~(np.ptp(means, 1) < _TOLERANCE * least)].reshape(len(x), -1)
    most = max(_MOST_PROBED_ROWS * _MANY_ROWS // max(x.shape[1], _MANY_ROWS), 8)
    return np.hstack([sloping, rows[:, :: rows.shape[1] // most + 1]])


def _size(link: int, mean: Floats) -> Floats:
    """How far a mean is from the end of its range."""
    return np.minimum(mean, 1 - mean) if link == LOGIT else abs(mean)


def direct_values(
    points: Floats, whats: tuple[str, ...], fit_at: Fitter, n: int, widths: Floats
) -> Floats:
    """The quantities at d × m points, for n rows and windows at least `widths` wide.

    A fit at each of many rows would take quadratic time. Those at the nodes of a fine lattice are
    joined by straight lines instead, which cannot overshoot.
    """
    d = len(points)
    if n <= _MANY_ROWS or d not in _STEPS:
        distinct, places = np.unique(points, axis=1, return_inverse=True)
        return fit_at(distinct).at(None, *whats)[:, places.ravel()]
    step = widths[:, None] / _STEPS[d]
    cells, shares = np.divmod(points / step, 1)
    if d == 1:
        distinct, places = np.unique(cells[0], return_inverse=True)
    else:
        distinct, places = np.unique(cells, axis=1, return_inverse=True)
    ends = grid_points([np.arange(2.0)] * d)[:, :, None]
    nodes = (distinct.reshape(d, 1, -1) + ends) * step[:, None]
    values = direct_values(nodes.reshape(d, -1), whats, fit_at, 0, widths)
    weights = np.where(ends, shares[:, None], 1 - shares[:, None]).prod(axis=0)
    return np.asarray((values.reshape(len(whats), 2**d, -1)[..., places.ravel()] * weights).sum(1))
