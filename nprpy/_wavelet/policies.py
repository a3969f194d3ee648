"""The rules that choose a threshold from detail coefficients, and BayesThresh.

BayesThresh is the posterior median under a prior that is zero or normal at each level, worked out
in units of σ: Abramovich, Sapatinas and Silverman (1998), *JRSS B* 60, 725–749.
"""

import functools
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import scipy

from nprpy._core import checks
from nprpy._core.kernel import kernel
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._numerics.optimise import minimise
from nprpy._numerics.selection import MAD_CONSTANT, median_deviation
from nprpy._numerics.sorting import sort_with_order
from nprpy._wavelet.kernels import beyond, least_risk, shrunk_error
from nprpy._wavelet.layout import standard_layout
from nprpy._wavelet.result import Wd
from nprpy._wavelet.transform import decompose, wr

#: A function that estimates the variance of coefficients.
Deviance = Callable[[Floats], float]

# wavethresh's rounding of the golden ratio.
_GOLDEN = 0.61803399
_AS_GOOD_AS_ZERO = 1e-12
# Below this √C1, the absolute tolerance of R's search is an error of over 1%.
_RESOLVED = 0.004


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
    if unless_sparse and _is_sparse(details, sigma):
        return sigma * universal(count)
    return least_risk(np.sort(np.abs(details)), sigma)[0]


def _is_sparse(details: Floats, sigma: float) -> bool:
    count = len(details)
    energy = beyond(details, 0.0, sigma)[1] / count
    return bool(energy - 1 <= math.log2(count) ** 1.5 / math.sqrt(count))


def unequal_sure(
    details: Floats, factors: Floats, sigma: float, unless_sparse: bool
) -> float | None:
    """`sure` for details with the variances σ²·`factors`; None for sparse data."""
    if sigma == 0:
        return 0.0
    # wavethresh's test divides by the factors, not by their roots.
    if unless_sparse and _is_sparse(details / factors, sigma):
        return None
    sizes, order = sort_with_order(np.abs(details))
    squares, factors = (sizes / sigma) ** 2, factors[order]
    capped = squares.cumsum() + squares * np.arange(len(sizes) - 1, -1, -1)
    return float(sizes[(capped - 2 * (factors.cumsum() - factors)).argmin()])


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


class Prior(NamedTuple):
    """At level j the variance is C1·2^(−alpha·j), and the chance of a signal C2·2^(−beta·j)."""

    alpha: float
    beta: float
    C1: float | None
    C2: float | None
    C1_start: float


class _Survivors(NamedTuple):
    """The coefficients of one level that pass the universal threshold."""

    number: int
    squares: float
    #: The level's share of C1.
    decay: float


def posterior_medians(
    levels: Mapping[int, Floats], prior: Prior, sigma: float, cut: float, nlevels: int
) -> None:
    """Replace the details of each level, in place. Those beyond `cut` estimate the prior."""
    if sigma == 0:
        return
    bar = math.sqrt(2 * nlevels * math.log(2))
    survivors = []
    for level, details in levels.items():
        survivors.append(_Survivors(*beyond(details, cut, sigma), 2 ** (-prior.alpha * level)))
    survivors = [level for level in survivors if level.number]

    if prior.C1 is not None:
        spread = math.sqrt(prior.C1) / sigma
    else:
        spread = _likeliest_spread(survivors, bar, sigma, prior.C1_start) if survivors else 0.0
    chance = prior.C2
    if chance is None:
        signals = sum(s.number / _passing(1 + spread**2 * s.decay, bar) for s in survivors)
        chance = signals / sum(2 ** ((1 - prior.beta) * level) for level in range(nlevels))
    for level, details in levels.items():
        variance = spread**2 * 2 ** (-prior.alpha * level)
        _shrink_level(details, sigma, variance, min(1, chance * 2 ** (-prior.beta * level)))


@kernel
def _passing(variance: float, bar: float) -> float:
    """The chance that a normal value is beyond ±`bar`."""
    return math.erfc(bar / math.sqrt(2 * variance))


def _likeliest_spread(survivors: list[_Survivors], bar: float, sigma: float, start: float) -> float:
    """√C1/σ: from R's search where that can find it, and otherwise from one on the data's scale."""

    deviance = functools.partial(_deviance, np.array(survivors), bar)
    largest = 4 * max(math.sqrt(s.squares / s.number / s.decay) for s in survivors)
    spread, ceiling = minimise(deviance, 0, largest).x, 50 * math.sqrt(start)
    if _RESOLVED < spread * sigma < ceiling:
        return minimise(lambda root: deviance(root / sigma), 0, ceiling).x / sigma
    return spread


@kernel
def _deviance(survivors: Floats, bar: float, spread: float) -> float:
    """That of the rows of `_Survivors`, as normal values known to lie beyond ±`bar`."""
    total = 0.0
    for j in range(len(survivors)):
        variance = 1 + spread * spread * survivors[j, 2]
        total += survivors[j, 0] * math.log(4 * variance / _passing(variance, bar) ** 2)
        total += survivors[j, 1] / variance
    return total


def _shrink_level(details: Floats, sigma: float, variance: float, chance: float) -> None:
    if variance == 0 or chance == 0:
        details[:] = 0
        return
    share = variance / (1 + variance)
    odds = (1 - chance) / chance * math.sqrt(1 + variance)
    # Where the posterior odds of zero exceed 1, the median is zero.
    least = math.sqrt(2 * math.log(max(odds, 1)) / share)
    (kept,) = (np.abs(details) > least * sigma).nonzero()
    z = details[kept] / sigma
    details.fill(0)
    if len(kept):
        posterior_odds = np.minimum(odds * np.exp(-share / 2 * z * z), 1)
        sizes = share * np.abs(z) - math.sqrt(share) * scipy.special.ndtri((1 + posterior_odds) / 2)
        details[kept] = np.copysign(sigma * np.maximum(sizes, 0), z)
