"""Cleveland's robustness weights, which `lowess` and `loess` share."""

import math

import numpy as np

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats

_ROUNDING = 3e-14
# An outlier keeps this weight, which counts only in a neighbourhood of nothing but outliers.
_LEAST_ROBUSTNESS = 1e-30


def outlier_cutoff(residuals: Floats, y: Floats, work: Floats) -> float:
    """Six times the median size; 0 if that is rounding error in `y`, and singles out no outlier.

    `work` is as long as `residuals`, and is overwritten. `y` may be empty.
    """
    np.abs(residuals, work).partition(len(work) // 2)
    return _cutoff(work, y)


@kernel
def _cutoff(sizes: Floats, y: Floats) -> float:
    """`outlier_cutoff`, from sizes that are partitioned about the middle."""
    middle, lower, larger = len(sizes) // 2, 0.0, 0
    for i in range(middle + len(sizes) % 2):
        lower = sizes[i] if sizes[i] > lower else lower
    cutoff = 6 * ((lower + sizes[middle]) / 2)
    for i in range(len(y)):
        larger += not _ROUNDING * abs(y[i]) < cutoff
    return float(cutoff) if 2 * larger < len(sizes) else 0.0


@kernel
def biweights(residuals: Floats, cutoff: float, weights: Floats) -> None:
    """Tukey's biweight of residual / `cutoff`, rounded to 1 and 0 near its ends."""
    for i in range(len(residuals)):
        size = abs(residuals[i])
        t = 1.0 - (size / cutoff) * (size / cutoff)
        weight = t * t if size <= 0.999 * cutoff else 0.0
        weights[i] = weight if size > 0.001 * cutoff else 1.0


@kernel
def reweigh(residuals: Floats, cutoff: float, prior: Floats, robust: Floats) -> None:
    """Fill `robust` with `biweights`, and turn the residuals into the next fit's weights."""
    biweights(residuals, cutoff, robust)
    for i in range(len(robust)):
        residuals[i] = prior[i] * (robust[i] if robust[i] > 0 else _LEAST_ROBUSTNESS)


@kernel(fastmath=REORDER)
def pseudo_values(
    fitted: Floats, robust: Floats, weighted: Floats, cutoff: float, residuals: Floats
) -> None:
    """Turn the residuals into responses whose least-squares fit stands for the robust one."""
    slope = 0.0
    for i in range(len(fitted)):
        size = weighted[i] / cutoff if robust[i] > 0 else 0.0
        slope += math.sqrt(robust[i]) * (1 - 5 * size * size)
    for i in range(len(fitted)):
        residuals[i] = fitted[i] + robust[i] * residuals[i] * (len(fitted) / slope)
