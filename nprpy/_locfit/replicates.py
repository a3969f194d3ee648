"""Many small fixed-bandwidth fits at once, where each alone would cost mostly Python's overhead.

The samples are laid end to end, more than a bandwidth apart, so that one pass fits all their
vertices and one surface interpolates them all.
"""

import numpy as np

from nprpy._core.types import Floats
from nprpy._locfit.basis import basis_for
from nprpy._locfit.fit import locfit_raw
from nprpy._locfit.mesh import LocfitMesh
from nprpy._locfit.model import read_model
from nprpy._locfit.regression import LeastSquares
from nprpy._locfit.sample import array_sample
from nprpy._locfit.surface import LocfitSurface

_HIGHEST_DEGREE = 3


def replicate_curves(samples: Floats, y: Floats, h: float, deg: int, grid: Floats) -> Floats:
    """``predict(locfit_raw(x, y, alpha=(0, h), deg=deg), grid)`` for each row x of `samples`."""
    if (
        1 <= deg <= _HIGHEST_DEGREE
        and (curves := _end_to_end(samples, y, h, deg, grid)) is not None
    ):
        return curves
    return np.array([locfit_raw(x, y, alpha=(0.0, h), deg=deg)._predict(grid) for x in samples])


def _end_to_end(samples: Floats, y: Floats, h: float, deg: int, grid: Floats) -> Floats | None:
    """None if some window is empty or singular, which the fits must then handle one by one."""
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

    estimator = LeastSquares(sample, model, rough=True)
    fits = estimator.fit_at(estimator.windows.sites(vertices[:, None], 1.0))
    if fits.status.any() or not fits.regular:
        return None
    mesh = LocfitMesh(kind="tree", box=estimator.windows.extent, vertices=vertices[:, None])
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
