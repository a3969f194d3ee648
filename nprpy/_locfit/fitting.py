"""A local fit from start to end: place the vertices, fit at them, and take off the global fit."""

import math

import numpy as np

from nprpy._core.messages import warn
from nprpy._core.types import Floats, Ints
from nprpy._locfit.density.estimator import LocalDensity
from nprpy._locfit.density.integral import renormalise
from nprpy._locfit.estimator import Estimator, LocalFits, invert
from nprpy._locfit.families import is_least_squares
from nprpy._locfit.kernels.layout import (
    DENSITY,
    EMPTY,
    INFEASIBLE,
    INFINITE,
    LEFT_OUT,
    NO_ROW,
    NOT_CONVERGED,
    OUT_OF_BOUNDS,
    PERFECT,
    RATE,
    STALLED,
)
from nprpy._locfit.kernels.vertices import describe, lay_sites, subtract_global
from nprpy._locfit.mesh import INTERPOLATING
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.placement import place_vertices
from nprpy._locfit.regression import LeastSquares, LocalLikelihood, Regression
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.slopes import slope_corrections
from nprpy._locfit.surface import LocfitPolynomial, LocfitSurface, column_of
from nprpy._locfit.windows import Windows

_BATCH_NUMBERS = 2**19
_TROUBLE = {
    EMPTY: "there are no points with non-zero weight {}; the bandwidth is too small",
    NOT_CONVERGED: "the local likelihood did not converge {}; raise 'maxit' or the bandwidth",
    STALLED: "the local likelihood did not converge {}: no step improves it",
    INFEASIBLE: "the local likelihood did not converge {}: every step gives an impossible mean",
    OUT_OF_BOUNDS: "the parameters ran out of bounds {}; the last estimates within them are kept",
    INFINITE: "the estimate is infinite on the link scale {}, which swamps the cells beside them",
}


def estimator_for(sample: LocfitSample, model: LocfitModel, rough: bool = False) -> Estimator:
    """What fits the model's family. With `rough` it serves the model's own bandwidth only."""
    if model.family in (DENSITY, RATE):
        return LocalDensity(sample, model, rough)
    if model.renorm:
        raise ValueError("'renorm' applies to density estimates only")
    regression = LeastSquares if is_least_squares(sample, model) else LocalLikelihood
    return regression(sample, model, rough)


def fit_surface(estimator: Estimator, sample: LocfitSample, model: LocfitModel) -> LocfitSurface:
    """Fit at the vertices of the model's evaluation structure."""
    mesh, points = place_vertices(estimator, sample, model)
    sites = vertex_sites(
        estimator, sample, model, points if mesh.pseudo is None else points[mesh.real()]
    )
    table, polynomial = fit_vertices(estimator, model, sites)
    if mesh.pseudo is not None:
        fitted, table = table, np.zeros((len(points), table.shape[1]))
        table[:, column_of("band", len(sample.x))], table[mesh.real()] = points[:, -1], fitted
    if model.renorm:
        renormalise(mesh, table, model)
    return LocfitSurface(
        mesh=mesh, table=table, polynomial=polynomial, cubic=model.deg > 0 or model.dc
    )


def vertex_sites(
    estimator: Estimator, sample: LocfitSample, model: LocfitModel, points: Floats
) -> Floats:
    """The sites of points that end in their bandwidths, after the global fit's if there is one."""
    windows, first = estimator.windows, int(estimator.has_global_fit)
    sites = np.empty((first + len(points), windows.d + 2))
    if first:
        lay_sites(sample.x, sample.weights, windows.extent, model.scale, points, sites)
    else:
        sites[:, :LEFT_OUT], sites[:, LEFT_OUT] = points, NO_ROW
    if model.ev.type == "crossval":
        sites[first + windows.order, LEFT_OUT] = np.arange(windows.n)
    return sites


def fit_vertices(
    estimator: Estimator, model: LocfitModel, sites: Floats, starts: Ints | None = None
) -> tuple[Floats, LocfitPolynomial | None]:
    """The vertices' table, and the global fit that has been taken off it.

    `starts` holds the first vertex of each fit, if the sites are those of several.
    """
    windows, basis, d = estimator.windows, estimator.windows.basis, estimator.windows.d
    targets, step = basis.targets(model.deriv), _BATCH_NUMBERS // basis.size**2 + 1
    table, statuses = np.zeros((len(sites), 3 * d + 8)), []
    if len(sites) > step:
        windows.pass_cost(sites, 1)  # refuses the whole job, of which each batch alone might pass
    for start in range(0, len(sites), step):
        batch, rows = sites[start : start + step], table[start : start + step]
        fits = estimator.fit_at(batch)
        if start == 0:
            opening = fits
        coefs = fits.coefs
        if model.dc and len(targets) > 1 and isinstance(estimator, Regression):
            coefs = coefs + slope_corrections(estimator, batch, fits, targets)
        describe(fits.sums, fits.inverses, coefs, batch, model.scale, targets, basis.powers, rows)
        statuses.append(fits.status)
    status = statuses[0] if len(statuses) == 1 else np.concatenate(statuses)
    if np.count_nonzero(status):
        _mend(table, status, d, starts)
        _report(status, model, estimator.has_global_fit)
    if not estimator.has_global_fit:
        return table, None
    polynomial, form = _global_fit(windows, model, sites[0], opening)
    room = np.empty((d + 1, basis.size))
    taken = polynomial.frame, polynomial.coefs, form, basis.plan.steps
    subtract_global(table, sites, status, *taken, len(targets), room)
    return table[1:], polynomial


def stand_ins(status: Ints, starts: Ints | None = None) -> Ints:
    """For each site, itself; for an empty window, the last site before it that has data.

    No answer is right there, and a search over bandwidths needs a finite one. Site 0 is the global
    fit, which stands in for a fit's first vertices.
    """
    sources = np.maximum.accumulate(np.where(status == EMPTY, 0, np.arange(len(status))))
    if starts is not None:
        firsts = np.repeat(starts, np.diff(starts, append=len(status) - 1))
        sources[1:][sources[1:] <= firsts] = 0
    return sources


def _mend(table: Floats, status: Ints, d: int, starts: Ints | None) -> None:
    """Clear what degenerate fits do not have, and give empty windows a value."""
    table[status >= EMPTY, d + 1 : column_of("band", d)] = 0.0
    table[:, : d + 1] = table[stand_ins(status, starts), : d + 1]


def _report(status: Ints, model: LocfitModel, has_global_fit: bool) -> None:
    if has_global_fit:
        overall, status = int(status[0]), status[1:]
        if overall == INFINITE:
            raise ValueError(
                "the response is at the end of its family's range throughout (all 0, say), so the "
                "estimate is infinite on the link scale"
            )
        if overall == PERFECT:
            warn("the global polynomial fits the data perfectly")
        elif overall in _TROUBLE:
            warn(_TROUBLE[overall].format("in the global fit"))
    harmless = model.ev.type not in INTERPOLATING or not has_global_fit
    for code, count in enumerate(np.bincount(status).tolist()):
        if count and code in _TROUBLE and not (code == INFINITE and harmless):
            warn(_TROUBLE[code].format(f"at {count} of {len(status)} vertices"))


def _global_fit(
    windows: Windows, model: LocfitModel, site: Floats, fits: LocalFits
) -> tuple[LocfitPolynomial, Floats]:
    """The first of `fits` as a polynomial, and the form of the standard error that is taken off.

    For a singular design, R takes off one generalised inverse and adds back another.
    """
    *centre, width, _ = site.tolist()
    units = [width * scale for scale in model.scale.tolist()]
    frame = np.array([centre, units])
    coefs = curve = fits.coefs[0].copy()
    taken = added = fits.inverses[0].copy()
    if not fits.regular:
        added = invert(fits.sums.information[:1], null=0.0)[0]
    if model.deriv:
        slopes = windows.basis.derivative(model.deriv) / math.prod(units[j] for j in model.deriv)
        coefs, taken, added = coefs @ slopes, slopes.T @ taken @ slopes, slopes.T @ added @ slopes
    polynomial = LocfitPolynomial(
        deg=model.deg, product=model.product, frame=frame, coefs=coefs, form=added, curve=curve
    )
    return polynomial, taken
