"""The likelihood, degrees of freedom and cross-validated deviance of fits at many bandwidths."""

from typing import Any

import numpy as np

from nprpy._core import checks
from nprpy._core.messages import progress
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats
from nprpy._locfit.estimate import LocfitEstimate
from nprpy._locfit.fitting import estimator_for, fit_surface, fit_vertices, vertex_sites
from nprpy._locfit.kernels.scores import sweep_scores
from nprpy._locfit.model import LocfitModel, read_model
from nprpy._locfit.placement import bounding_box, forest_for
from nprpy._locfit.regression import LeastSquares
from nprpy._locfit.sample import LocfitSample

_TREES_AT_ONCE = 64


def read_bandwidths(
    sample: LocfitSample, alpha: Data, options: dict[str, Any]
) -> tuple[Floats, LocfitModel]:
    """The argument ``alpha`` with a row per fit, and the model of the first."""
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
    padded = np.array([[model.nn, model.h, model.adpen]]).repeat(
        1 if alphas is None else len(alphas), 0
    )
    if alphas is not None:
        padded[:, : alphas.shape[1]] = alphas
    estimator = estimator_for(sample, model)
    if isinstance(estimator, LeastSquares) and _can_sweep(estimator, model):
        starts = range(0, len(padded), _TREES_AT_ONCE)
        groups = (padded[start : start + _TREES_AT_ONCE] for start in starts)
        return np.concatenate([_sweep(estimator, sample, model, group) for group in groups])
    table = []
    for nn, h, adpen in progress(padded.tolist(), "bandwidths"):
        own = model._replace(nn=nn, h=h, adpen=adpen)
        fit = LocfitEstimate(sample=sample, model=own, surface=fit_surface(estimator, sample, own))
        scores = fit._replace(model=own._replace(quasi=False)).scores()
        table.append([*scores[:3], fit.residuals("d2", cv=True).sum() if cv else np.nan])
    return np.array(table)


def _can_sweep(estimator: LeastSquares, model: LocfitModel) -> bool:
    """Whether the fits are trees on a line whose cells hold all the data."""
    extent = estimator.windows.extent
    if estimator.windows.d > 1 or model.ev.type != "tree" or model.acri != "none" or model.dc:
        return False
    box = bounding_box(extent, model.xlim, model.ev)
    return bool(box[0, 0] <= extent[0, 0] and box[1, 0] >= extent[1, 0])


def _sweep(
    estimator: LeastSquares, sample: LocfitSample, model: LocfitModel, alphas: Floats
) -> Floats:
    """`score_table`, with the vertices of all the trees fitted in one batch."""
    windows = estimator.windows
    box = bounding_box(windows.extent, model.xlim, model.ev)
    points, _, cells, leaves, starts = forest_for(estimator, model, box, *alphas.T[:2].tolist())
    sites = vertex_sites(estimator, sample, model, points)
    table, polynomial = fit_vertices(estimator, model, sites, starts[:-2:2])
    assert polynomial is not None
    x, y, *weights = windows.table
    monomials = polynomial.monomials(x[None])
    excess = y - (np.einsum("k,km->m", polynomial.coefs, monomials) - estimator.level)
    rows = x, excess, polynomial.error(monomials), weights[0] if weights else np.ones(len(x))
    fits = cells.take(leaves, axis=0), sites[1:], table, model.deg > 0
    firsts, scores = starts[1::2].copy(), np.empty((len(alphas), 4))
    map_blocks(
        lambda a, b: sweep_scores(*rows, *fits, firsts[a : b + 1], scores[a:b]),
        len(alphas),
        cost_each=1.5 * len(x),
    )
    return scores
