"""The length of the curve of unit weight vectors, measured along the curve itself.

Simpson's rule on a few nodes misses the bursts and jumps that sparse windows give the curve, and
holds a varying bandwidth still.
"""

import math

import numpy as np

from nprpy._core.types import Floats
from nprpy._locfit.engine import fit_model
from nprpy._locfit.families import contributions, is_least_squares
from nprpy._locfit.kernels.layout import BANDWIDTH, GAUSSIAN, IDENTITY
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.sample import LocfitSample
from nprpy._locfit.smoother import Functionals
from nprpy._locfit.solvers import LeastSquaresSolver
from nprpy._locfit.structures import DEFAULT_TREE
from nprpy._locfit.vertices import bandwidth_rule, require_vertices
from nprpy._locfit.windows import Windows

#: The rule is trusted if each window has this many rows per coefficient, and none is this many
#: times as wide as another.
_ENOUGH_ROWS, _UNEVEN = 4, 6.0
#: The first steps in bandwidths, the longest in radians, and how often longer ones are cut up.
_FIRST_STEP, _LONGEST, _ROUNDS = 0.25, 0.2, 2
_NUMBERS_AT_ONCE = 2**21


def is_sparse_or_skewed(windows: Windows, sites: Floats) -> bool:
    """Whether the windows at these sites on a line are too thin or too uneven for the rule."""
    x, radii = windows.table[0], sites[:, BANDWIDTH] * windows.scale[0]
    counts = x.searchsorted(sites[:, 0] + radii) - x.searchsorted(sites[:, 0] - radii)
    thin = counts.min() < _ENOUGH_ROWS * windows.basis.size
    return bool(thin or radii.max() > _UNEVEN * radii.min())


def curve_length(sample: LocfitSample, model: LocfitModel, sites: Floats) -> float:
    """The sum of the angles between close weight vectors, from the first site to the last."""
    if not is_least_squares(sample, model):  # the curvatures of the likelihood act as weights
        theta = fit_model(sample, model._replace(ev=DEFAULT_TREE, deriv=())).linear_predictor()
        curve = np.fmax(contributions(sample, model, theta).curve, 1e-100)
        sample = sample._replace(weights=curve, cens=None)
        model = model._replace(family=GAUSSIAN, link=IDENTITY)
    solver = LeastSquaresSolver(sample, model)
    x, radii = sites[:, 0], sites[:, BANDWIDTH] * model.scale[0]
    steps = np.diff(x) / (_FIRST_STEP * np.minimum(radii[:-1], radii[1:]))
    for _ in range(_ROUNDS + 1):
        pieces = np.ceil(np.clip(np.nan_to_num(steps), 1, len(sample.x[0]) + 16))
        require_vertices(pieces.sum(), 1, "use a wider bandwidth")
        x = np.interp(np.arange(pieces.sum() + 1), np.append(0, pieces.cumsum()), x)
        points = np.column_stack([x, bandwidth_rule(solver, model)(x[:, None].copy())])
        angles = _angles(Functionals(solver, sample, model._replace(dc=False), points))
        if (steps := angles / _LONGEST).max() <= 1:
            break
    return math.fsum(angles)


def _angles(functionals: Functionals) -> Floats:
    """The angle from each site's weights to the next one's. An empty window is passed over."""
    windows, count = functionals.windows, len(functionals.sites) - 1
    prior = windows.table[2] if len(windows.table) > 2 else np.ones(windows.n)
    per_root, step = 1 / np.sqrt(np.where(prior > 0, prior, 1)), _NUMBERS_AT_ONCE // windows.n + 1
    sources, cosines = functionals.sources[1:], []
    sources = np.where(sources > 0, sources, sources[sources.astype(bool).argmax()])
    for first in range(0, count - 1, step):
        which = sources[first : first + step + 1]
        start, stop = functionals.ranges[which, 0].min(), functionals.ranges[which, 1].max()
        rows = functionals.weights(which, start, stop, 1)[:, 0] * per_root[start:stop]
        norms = np.sqrt(np.vecdot(rows, rows))
        cosines.append(np.vecdot(rows[:-1], rows[1:]) / norms[:-1] / norms[1:])
    # A band is two-sided, so a change of sign is no move.
    return np.asarray(np.arccos(np.fmin(abs(np.concatenate(cosines)), 1)))
