"""Many fits in one pass, where each alone would cost mostly Python's overhead.

`score_table` fits one sample at many bandwidths, and `replicate_curves` many samples at one.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from nprpy._core import checks
from nprpy._core.messages import progress
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats
from nprpy._locfit.api import locfit_raw
from nprpy._locfit.engine import (
    LocfitEstimate,
    fit_model,
    fit_surface,
    fit_vertices,
    solver_for,
    vertex_sites,
    with_spoilt_cells,
)
from nprpy._locfit.kernels.interpolation import sweep_scores
from nprpy._locfit.model import LocfitModel, read_model
from nprpy._locfit.sample import LocfitSample, array_sample
from nprpy._locfit.solvers import LeastSquaresSolver, Solver
from nprpy._locfit.surface import LocfitMesh, LocfitSurface
from nprpy._locfit.vertices import bounding_box, chains_for
from nprpy._locfit.windows import basis_for

_TREES_AT_ONCE = 64
#: The rows, over all its fits, that keep a batch short enough for the progress bar.
_ROWS_AT_ONCE = 2**20

_HIGHEST_DEGREE = 3


def read_bandwidths(
    sample: LocfitSample, alpha: Data | None, options: dict[str, Any]
) -> tuple[Floats, LocfitModel]:
    """The argument ``alpha`` with a row per fit, and the model of the first."""
    if alpha is None:
        raise TypeError("'alpha' is missing: give a vector of spans, or a row (nn, h) for each fit")
    alphas = checks.numeric_matrix(alpha, "alpha", copy=True)
    if not alphas.size:
        raise ValueError("'alpha' is empty")
    checks.number(float(alphas.min()), "alpha", at_least=0)
    return alphas, read_model(sample, options | {"alpha": alphas[0]})


def score_table(
    sample: LocfitSample, model: LocfitModel, alphas: Floats | None = None, cv: bool = False
) -> Floats:
    """lk, df1, df2 and, with `cv`, the cross-validated deviance: a row for each row of `alphas`,
    or for the model's own bandwidth."""
    if model.deriv or model.ev.type == "pres":
        raise ValueError(
            "a criterion needs the fit itself at the data, so it cannot go with 'deriv' or with "
            "points as 'ev'"
        )
    if alphas is None:
        return np.array([_scores(fit_model(sample, model), cv)])
    padded, solver = padded_alphas(model, alphas), solver_for(sample, model)
    if isinstance(solver, LeastSquaresSolver) and _can_sweep(solver, model):
        starts = range(0, len(padded), _TREES_AT_ONCE)
        groups = (padded[start : start + _TREES_AT_ONCE] for start in starts)
        return np.concatenate([_sweep(solver, sample, model, group) for group in groups])
    fits = fits_at_bandwidths(solver, sample, model, padded)
    return np.array([_scores(fit, cv) for fit in fits])


def _scores(fit: LocfitEstimate, cv: bool) -> list[float]:
    return [*fit.totals()[:3], fit.residuals("d2", cv=True).sum() if cv else np.nan]


def padded_alphas(model: LocfitModel, alphas: Floats) -> Floats:
    """Rows of (nn, h, adpen), in which the model supplies what `alphas` lacks."""
    padded = np.array([[model.nn, model.h, model.adpen]]).repeat(len(alphas), 0)
    padded[:, : alphas.shape[1]] = alphas
    return padded


def fits_at_bandwidths(
    solver: Solver, sample: LocfitSample, model: LocfitModel, alphas: Floats
) -> Iterator[LocfitEstimate]:
    """A fit for each row (nn, h, adpen). Small ones on a line are made in batches."""
    models = [model._replace(nn=nn, h=h, adpen=adpen) for nn, h, adpen in alphas.tolist()]
    together = _are_plain_trees(solver, model) and not model.renorm
    step = min(_ROWS_AT_ONCE // solver.windows.n + 1, _TREES_AT_ONCE) if together else 1
    for start in progress(range(0, len(models), step), "bandwidths"):
        group = slice(start, start + step)
        if len(models[group]) > 1:
            surfaces = _surfaces(solver, sample, model, alphas[group])
        else:
            surfaces = [fit_surface(solver, sample, models[start])]
        for own, surface in zip(models[group], surfaces, strict=True):
            yield LocfitEstimate(sample=sample, model=own, surface=surface)


def _are_plain_trees(solver: Solver, model: LocfitModel) -> bool:
    """Whether the fits are trees on a line, with bandwidths that do not depend on the response."""
    plain = model.acri == "none" and not model.styles
    return solver.windows.d == 1 and model.ev.type == "tree" and plain


def _surfaces(
    solver: Solver, sample: LocfitSample, model: LocfitModel, alphas: Floats
) -> list[LocfitSurface]:
    """The surfaces of plain trees, whose vertices are all fitted in one batch."""
    box = bounding_box(solver.windows.extent, model.xlim, model.ev)
    points, _, starts = chains_for(solver.windows, model, box, alphas.tolist())
    sites = vertex_sites(solver, sample, model, points)
    table, polynomial, status = fit_vertices(
        solver, model, sites, starts[:-1] if solver.has_global_fit else None
    )
    surfaces, first = [], int(solver.has_global_fit)
    for (nn, h, _), (start, stop) in zip(
        alphas.tolist(), itertools.pairwise(starts.tolist()), strict=True
    ):
        surface = LocfitSurface(
            mesh=LocfitMesh(kind="tree", box=box, vertices=points[start:stop, :1].copy()),
            table=table[start:stop],
            polynomial=polynomial,
            cubic=model.deg > 0 or model.dc,
        )
        own = status[first + start : first + stop]  # on a line, the global fit spoils nothing
        surfaces.append(with_spoilt_cells(solver, sample, model._replace(nn=nn, h=h), surface, own))
    return surfaces


def _can_sweep(solver: LeastSquaresSolver, model: LocfitModel) -> bool:
    """Whether the fits are trees on a line whose cells hold all the data."""
    extent = solver.windows.extent
    if not _are_plain_trees(solver, model) or model.dc:
        return False
    box = bounding_box(extent, model.xlim, model.ev)
    return bool(box[0, 0] <= extent[0, 0] and box[1, 0] >= extent[1, 0])


def _sweep(
    solver: LeastSquaresSolver, sample: LocfitSample, model: LocfitModel, alphas: Floats
) -> Floats:
    """`score_table`, with the vertices of all the trees fitted in one batch."""
    windows = solver.windows
    box = bounding_box(windows.extent, model.xlim, model.ev)
    points, order, starts = chains_for(windows, model, box, alphas.tolist())
    sites = vertex_sites(solver, sample, model, points)
    table, polynomial, _ = fit_vertices(solver, model, sites, starts[:-1])
    assert polynomial is not None
    x, y, *weights = windows.table
    monomials = polynomial.monomials(x[None])
    excess = y - (np.einsum("k,km->m", polynomial.coefs, monomials) - solver.level)
    rows = x, excess, polynomial.error(monomials), weights[0] if weights else np.ones(len(x))
    fits = order, points, table, model.deg > 0
    scores = np.empty((len(alphas), 4))
    map_blocks(
        lambda a, b: sweep_scores(*rows, *fits, starts[a : b + 1], scores[a:b]),
        len(alphas),
        cost_each=1.5 * len(x),
    )
    return scores


def replicate_curves(samples: Floats, y: Floats, h: float, deg: int, grid: Floats) -> Floats:
    """``predict(locfit_raw(x, y, alpha=(0, h), deg=deg), grid)`` for each row x of `samples`."""
    if (
        1 <= deg <= _HIGHEST_DEGREE
        and (curves := _end_to_end(samples, y, h, deg, grid)) is not None
    ):
        return curves
    return np.array([locfit_raw(x, y, alpha=(0.0, h), deg=deg)._predict(grid) for x in samples])


def _end_to_end(samples: Floats, y: Floats, h: float, deg: int, grid: Floats) -> Floats | None:
    """None if some window is empty or singular, which the fits must then handle one by one.

    The samples are laid end to end, more than a bandwidth apart, so that one pass fits all their
    vertices and one surface interpolates them all.
    """
    lows, spans = samples.min(axis=1, keepdims=True), np.ptp(samples, axis=1, keepdims=True)
    if not h / 1000 < spans.min() <= spans.max() < h * len(y):
        return None
    # Positions are in bandwidths.
    spans, own, at = spans / h, (samples - lows) / h, (grid - lows) / h
    origins = np.arange(len(samples))[:, None] * (spans.max() + 2)
    sample = array_sample((own + origins).ravel(), np.tile(y, len(samples)), None, None, None)
    model = read_model(sample, {"alpha": (0.0, 1.0), "deg": deg})
    # With a fixed bandwidth the tree halves every cell until it is narrow enough.
    cells = 2 ** np.maximum(np.ceil(np.log2(spans[:, 0] / model.ev.cut)), 0).astype(np.int64)
    firsts = np.cumsum(cells + 1) - (cells + 1)
    owner = np.repeat(np.arange(len(samples)), cells + 1)
    shares = (np.arange(len(owner)) - firsts[owner]) / cells[owner]
    vertices = origins[owner, 0] + shares * spans[owner, 0]

    solver = LeastSquaresSolver(sample, model)
    fits = solver.fit_at(solver.windows.sites(vertices[:, None], 1.0))
    if fits.status.any() or not fits.regular:
        return None
    mesh = LocfitMesh(kind="tree", box=solver.windows.extent, vertices=vertices[:, None])
    surface = LocfitSurface(mesh=mesh, table=fits.coefs, polynomial=None, cubic=True)
    inside = at.clip(0, spans)
    beyond = at - inside
    slopes = fits.coefs[np.where(beyond < 0, firsts[:, None], (firsts + cells)[:, None]), 1]
    curves: Floats = surface.at((inside + origins).reshape(1, -1), "coef").reshape(at.shape)
    curves += beyond * slopes
    if deg > 1:  # cubics reproduce the global polynomial, so it shows only beyond the ends
        curves += _bend_of_global_fits(
            own / spans - 0.5, y, deg, inside / spans - 0.5, beyond / spans
        )
    return curves


def _bend_of_global_fits(x: Floats, y: Floats, deg: int, ends: Floats, beyond: Floats) -> Floats:
    """How far each row's global polynomial leaves its tangent at `ends`, so far `beyond` them."""
    powers = basis_for(1, deg, False).at(x.reshape(1, -1)).reshape(-1, *x.shape).swapaxes(0, 1)
    coefs = np.linalg.solve(powers @ powers.swapaxes(1, 2), powers @ (y - y.mean())[:, None])
    cubic = coefs[:, 3] if deg == 3 else 0.0
    return np.asarray(beyond**2 * (coefs[:, 2] + cubic * (3 * ends + beyond)))
