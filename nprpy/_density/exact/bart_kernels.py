"""The components of the Bart Simpson density, and their sum."""

import math

import numpy as np

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.elementary import exp

SHARES = np.array([5.0, 1, 1, 1, 1, 1])
MEANS = np.array([0, -1, -0.5, 0, 0.5, 1])
SDS = np.array([1, 0.1, 0.1, 0.1, 0.1, 0.1])
_HEIGHTS = SHARES / SHARES.sum() / SDS / math.sqrt(2 * math.pi)


@kernel(fastmath=FUSED)
def fill_density(x: Floats, out: Floats) -> None:
    """The density at each x."""
    for j in range(len(MEANS)):
        mean, rate, height = MEANS[j], -0.5 / SDS[j] ** 2, _HEIGHTS[j]
        for i in range(len(x)):
            out[i] = height * exp(rate * (x[i] - mean) ** 2) + (out[i] if j else 0.0)


@kernel
def place_draws(components: Ints, draws: Floats) -> None:
    """Turn standard normal draws into those of their components."""
    for i in range(len(draws)):
        draws[i] = MEANS[components[i]] + SDS[components[i]] * draws[i]
