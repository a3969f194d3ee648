"""Cleveland's robustness weights, which `lowess` and `loess` share."""

from nprpy._core.kernel import LEAN, kernel
from nprpy._core.selection import kth_smallest
from nprpy._core.types import Floats

_ROUNDING = 3e-14


@kernel(**LEAN)
def median_size(values: Floats, work: Floats) -> float:
    """The median of the absolute values. `work` is as long, and is overwritten."""
    n = len(values)
    for i in range(n):
        work[i] = abs(values[i])
    upper = kth_smallest(work, n, n // 2 + 1)
    if n % 2:
        return upper
    lower = 0.0
    for i in range(n // 2):  # the selection has left the smaller half in front
        lower = work[i] if work[i] > lower else lower
    return (lower + upper) / 2


@kernel(**LEAN)
def outlier_cutoff(residuals: Floats, y: Floats, work: Floats) -> float:
    """Six times the median residual; 0 if that is rounding error, which singles out no outlier."""
    cutoff, smaller = 6 * median_size(residuals, work), 0
    for i in range(len(y)):
        smaller += _ROUNDING * abs(y[i]) < cutoff
    return cutoff if 2 * smaller > len(y) else 0.0


@kernel(**LEAN)
def biweights(residuals: Floats, cutoff: float, weights: Floats) -> None:
    """Tukey's biweight of residual / `cutoff`, rounded to 1 and 0 near its ends."""
    for i in range(len(residuals)):
        size = abs(residuals[i])
        t = 1.0 - (size / cutoff) * (size / cutoff)
        weight = t * t if size <= 0.999 * cutoff else 0.0
        weights[i] = weight if size > 0.001 * cutoff else 1.0
