"""The likelihood, degrees of freedom and cross-validated deviance of fits at many bandwidths."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from nprpy._core import checks
from nprpy._core.messages import progress
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats
from nprpy._locfit.estimate import LocfitEstimate, estimate
from nprpy._locfit.estimator import Estimator
from nprpy._locfit.fitting import estimator_for, fit_surface, fit_vertices, vertex_sites
from nprpy._locfit.kernels.scores import sweep_scores
from nprpy._locfit.mesh import LocfitMesh
from nprpy._locfit.model import LocfitModel, read_model
from nprpy._locfit.placement import bounding_box, chains_for
from nprpy._locfit.regression import LeastSquares
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.surface import LocfitSurface

_TREES_AT_ONCE = 64
#: The rows, over all its fits, that keep a batch short enough for the progress bar.
_ROWS_AT_ONCE = 2**20


def read_bandwidths(
    sample: LocfitSample, alpha: Data, options: dict[str, Any]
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
        return np.array([_scores(estimate(sample, model), cv)])
    padded, estimator = padded_alphas(model, alphas), estimator_for(sample, model)
    if isinstance(estimator, LeastSquares) and _can_sweep(estimator, model):
        starts = range(0, len(padded), _TREES_AT_ONCE)
        groups = (padded[start : start + _TREES_AT_ONCE] for start in starts)
        return np.concatenate([_sweep(estimator, sample, model, group) for group in groups])
    fits = fits_at_bandwidths(estimator, sample, model, padded)
    return np.array([_scores(fit, cv) for fit in fits])


def _scores(fit: LocfitEstimate, cv: bool) -> list[float]:
    return [*fit.totals()[:3], fit.residuals("d2", cv=True).sum() if cv else np.nan]


def padded_alphas(model: LocfitModel, alphas: Floats) -> Floats:
    """Rows of (nn, h, adpen), in which the model supplies what `alphas` lacks."""
    padded = np.array([[model.nn, model.h, model.adpen]]).repeat(len(alphas), 0)
    padded[:, : alphas.shape[1]] = alphas
    return padded


def fits_at_bandwidths(
    estimator: Estimator, sample: LocfitSample, model: LocfitModel, alphas: Floats
) -> Iterator[LocfitEstimate]:
    """A fit for each row (nn, h, adpen). Small ones on a line are made in batches."""
    models = [model._replace(nn=nn, h=h, adpen=adpen) for nn, h, adpen in alphas.tolist()]
    together = _are_plain_trees(estimator, model) and not model.renorm
    step = min(_ROWS_AT_ONCE // estimator.windows.n + 1, _TREES_AT_ONCE) if together else 1
    for start in progress(range(0, len(models), step), "bandwidths"):
        group = slice(start, start + step)
        if len(models[group]) > 1:
            surfaces = _surfaces(estimator, sample, model, alphas[group])
        else:
            surfaces = [fit_surface(estimator, sample, models[start])]
        for own, surface in zip(models[group], surfaces, strict=True):
            yield LocfitEstimate(sample=sample, model=own, surface=surface)


def _are_plain_trees(estimator: Estimator, model: LocfitModel) -> bool:
    """Whether the fits are trees on a line, with bandwidths that do not depend on the response."""
    return estimator.windows.d == 1 and model.ev.type == "tree" and model.acri == "none"


def _surfaces(
    estimator: Estimator, sample: LocfitSample, model: LocfitModel, alphas: Floats
) -> list[LocfitSurface]:
    """The surfaces of plain trees, whose vertices are all fitted in one batch."""
    box = bounding_box(estimator.windows.extent, model.xlim, model.ev)
    points, _, starts = chains_for(estimator.windows, model, box, alphas.tolist())
    sites = vertex_sites(estimator, sample, model, points)
    table, polynomial = fit_vertices(
        estimator, model, sites, starts[:-1] if estimator.has_global_fit else None
    )
    return [
        LocfitSurface(
            mesh=LocfitMesh(kind="tree", box=box, vertices=points[start:stop, :1].copy()),
            table=table[start:stop],
            polynomial=polynomial,
            cubic=model.deg > 0 or model.dc,
        )
        for start, stop in itertools.pairwise(starts.tolist())
    ]


def _can_sweep(estimator: LeastSquares, model: LocfitModel) -> bool:
    """Whether the fits are trees on a line whose cells hold all the data."""
    extent = estimator.windows.extent
    if not _are_plain_trees(estimator, model) or model.dc:
        return False
    box = bounding_box(extent, model.xlim, model.ev)
    return bool(box[0, 0] <= extent[0, 0] and box[1, 0] >= extent[1, 0])


def _sweep(
    estimator: LeastSquares, sample: LocfitSample, model: LocfitModel, alphas: Floats
) -> Floats:
    """`score_table`, with the vertices of all the trees fitted in one batch."""
    windows = estimator.windows
    box = bounding_box(windows.extent, model.xlim, model.ev)
    points, order, starts = chains_for(windows, model, box, alphas.tolist())
    sites = vertex_sites(estimator, sample, model, points)
    table, polynomial = fit_vertices(estimator, model, sites, starts[:-1])
    assert polynomial is not None
    x, y, *weights = windows.table
    monomials = polynomial.monomials(x[None])
    excess = y - (np.einsum("k,km->m", polynomial.coefs, monomials) - estimator.level)
    rows = x, excess, polynomial.error(monomials), weights[0] if weights else np.ones(len(x))
    fits = order, points, table, model.deg > 0
    scores = np.empty((len(alphas), 4))
    map_blocks(
        lambda a, b: sweep_scores(*rows, *fits, starts[a : b + 1], scores[a:b]),
        len(alphas),
        cost_each=1.5 * len(x),
    )
    return scores
