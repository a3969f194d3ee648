"""The Bart Simpson density: a standard normal with five spikes."""

import math

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import to_floats
from nprpy._core.kernel import FUSED, kernel
from nprpy._core.limits import require_memory
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats, Ints
from nprpy._numerics.elementary import exp
from nprpy._random.generators import rnorm
from nprpy._random.sampling import sample_positions


@r_call()
def dbart(x: Data) -> Floats | float:
    """The Bart Simpson density, ½φ(x; 0, 1) + ⅒ Σⱼ φ(x; j/2 − 1, ⅒) for j from 0 to 4.

    Parameters
    ----------
    x : array_like

    Returns
    -------
    ndarray or float
        Of the shape of `x`.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapter 6. Springer.

    Examples
    --------
    >>> from nprpy import dbart
    >>> dbart([0, 0.25]).round(4)
    array([0.5984, 0.2284])
    """
    array = to_floats(x, "x")
    points, out = checks.for_kernel(array.reshape(-1)), np.empty(array.size)
    map_blocks(lambda a, b: fill_density(points[a:b], out[a:b]), len(out), cost_each=10)
    return out.reshape(array.shape) if array.ndim else float(out[0])


@r_call()
def rbart(n: int) -> Floats:
    """Random draws from the Bart Simpson density.

    Parameters
    ----------
    n : int
        The number of draws.

    Returns
    -------
    ndarray

    Notes
    -----
    It picks components with ``sample(6, n, True, prob=c(5, 1, 1, 1, 1, 1))``, the wide one first,
    and then calls `rnorm` once, so the same two calls in R give the same numbers.

    Examples
    --------
    >>> from nprpy import rbart, set_seed
    >>> set_seed(1)
    >>> rbart(3).round(3)
    array([ 1.33 ,  1.272, -0.459])
    """
    count = checks.integer(n, "n", at_least=0, truncate=True)
    require_memory(4.0 * count, f"{count:,} draws", "use a smaller 'n'")
    component = sample_positions(len(SHARES), count, True, SHARES)
    draws = np.asarray(rnorm(count))
    map_blocks(lambda a, b: place_draws(component[a:b], draws[a:b]), count, cost_each=1)
    return draws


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
