"""Fits that are repeated with less weight on large residuals."""

import numpy as np

from nprpy._locfit.estimate import LocfitEstimate, estimate
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.sample import LocfitSample
from nprpy._numerics.selection import median_of

ITERATIONS = 3
#: A residual this many times the median one gets no weight.
_REJECTED = 6.0


def robust_estimate(sample: LocfitSample, model: LocfitModel, iterations: int) -> LocfitEstimate:
    """The last of ``iterations + 1`` fits. Its sample holds the final weights."""
    fit = estimate(sample, model)
    for _ in range(iterations):
        residuals = np.abs(fit.residuals("raw"))
        if not (typical := median_of(residuals)):
            break
        weights = np.maximum(1 - (residuals / (_REJECTED * typical)) ** 2, 0) ** 2
        weights *= 1.0 if sample.weights is None else sample.weights
        if not weights.any():
            break
        fit = estimate(sample._replace(weights=weights), model)
    return fit
