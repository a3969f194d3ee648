"""BayesThresh: the posterior median under a prior that is zero or normal at each level.

Abramovich, Sapatinas and Silverman (1998), *JRSS B* 60, 725–749. The work is done in units of σ.
"""

import functools
import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import scipy

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats
from nprpy._numerics.optimise import minimise
from nprpy._wavelet.shrink_kernels import beyond

# Below this √C1, the absolute tolerance of R's search is an error of over 1%.
_RESOLVED = 0.004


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
