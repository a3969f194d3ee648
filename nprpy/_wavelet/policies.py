"""The rules that choose a threshold from detail coefficients."""

import math
from collections.abc import Callable

import numpy as np
import scipy

from nprpy._core import checks
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._numerics.selection import MAD_CONSTANT, median_deviation
from nprpy._wavelet.layout import standard_layout
from nprpy._wavelet.objects import Wd
from nprpy._wavelet.pyramid import decompose
from nprpy._wavelet.shrink_kernels import beyond, least_risk, shrunk_error
from nprpy._wavelet.transform import wr

#: A function that estimates the variance of coefficients.
Deviance = Callable[[Floats], float]

# wavethresh's rounding of the golden ratio.
_GOLDEN = 0.61803399
_AS_GOOD_AS_ZERO = 1e-12


@r_call("wavethresh::madmad")
def madmad(x: Data) -> float:
    """The square of the scaled median absolute deviation, as wavethresh's ``madmad``.

    Parameters
    ----------
    x : array_like

    Returns
    -------
    float
        An estimate of a normal variance that a few large values do not disturb. It is NaN if `x`
        is empty or has missing values.

    Examples
    --------
    >>> from nprpy import madmad
    >>> round(madmad([1, 2, 3, 4, 100]), 4)
    2.1981
    """
    values = checks.numeric_vector(x, "x", allow="any")
    if not len(values) or not np.isfinite(values).all():
        checks.require_finite(values, "x", "nan")
        return math.nan
    sigma = noise_level(values, madmad)
    return sigma * sigma


def noise_level(details: Floats, dev: Deviance) -> float:
    """σ, by the variance estimator `dev`."""
    if dev is madmad:
        return MAD_CONSTANT * median_deviation(details)
    return math.sqrt(checks.number(dev(details.copy()), "dev(coefficients)", at_least=0))


def universal(count: int) -> float:
    """The size that the largest of `count` standard normal values rarely exceeds."""
    return math.sqrt(2 * math.log(count))


def sure(details: Floats, sigma: float, unless_sparse: bool) -> float:
    """The threshold with the least unbiased risk estimate, or for sparse data the universal one."""
    count = len(details)
    if sigma == 0:
        return 0.0
    if unless_sparse:
        energy = beyond(details, 0.0, sigma)[1] / count
        if energy - 1 <= math.log2(count) ** 1.5 / math.sqrt(count):
            return sigma * universal(count)
    return least_risk(np.sort(np.abs(details)), sigma)[0]


def false_discovery(details: Floats, sigma: float, rate: float) -> float:
    """The smallest size that is significant by Benjamini and Hochberg's rule."""
    if sigma == 0:
        return 0.0
    sizes = np.abs(details)
    candidates = np.sort(sizes.compress(sizes >= -sigma * scipy.special.ndtri(rate / 2)))[::-1]
    p_values = 2 * scipy.special.ndtr(candidates / -sigma)
    passed = candidates[p_values <= rate / len(sizes) * np.arange(1, len(candidates) + 1)]
    return float(passed[-1] if len(passed) else 1.0001 * sizes.max())


def cross_validated(transform: Wd, coarsest: int, soft: bool, tol: float, most_steps: int) -> float:
    """Nason's threshold, at which each half of the series best predicts the other.

    The transform is orthogonal, so the errors are summed over coefficients, with no inverse.
    """
    if coarsest >= transform.nlevels - 1:
        return 0.0  # the halves have nothing to shrink

    wavelet = transform.filter

    def details(series: Floats) -> Floats:
        layout = standard_layout(
            len(series).bit_length() - 1, len(wavelet.H), "wavelet", "periodic"
        )
        return decompose(series, layout, wavelet, "periodic")[1][: len(series) - 2**coarsest]

    def between(series: Floats) -> Floats:
        before: Floats = np.concatenate([series[:1], series[:-1]])
        return (series + before) / 2

    y = wr(transform)
    whole = details(y)
    ceiling = noise_level(whole, madmad) * universal(len(whole))
    halves = np.concatenate([details(y[::2]), details(y[1::2])])
    targets = np.concatenate([details(between(y[1::2])), details(between(y[::2]))])
    best = _golden_section(
        lambda cut: shrunk_error(halves, cut, soft, targets, ceiling), ceiling, tol, most_steps
    )
    return best / math.sqrt(1 - 1 / transform.nlevels)


def _golden_section(
    score: Callable[[float], float], ceiling: float, tol: float, most_steps: int
) -> float:
    low, left, right, high = 0.0, _GOLDEN * ceiling / 2, ceiling / 2, ceiling
    at_left, at_right = score(left), score(right)
    for _ in range(most_steps):
        # A relative tolerance is never met on the way to 0.
        if high <= _AS_GOOD_AS_ZERO * ceiling:
            return 0.0
        if high - low <= tol * (left + right):
            return left if at_left < at_right else right
        if at_right < at_left:
            low, left, right = left, right, _GOLDEN * right + (1 - _GOLDEN) * high
            at_left, at_right = at_right, score(right)
        else:
            left, right, high = _GOLDEN * left + (1 - _GOLDEN) * low, left, right
            at_left, at_right = score(left), at_left
    raise ValueError(f"cross-validation took 'cvmaxits' = {most_steps} steps; raise it or 'cvtol'")
