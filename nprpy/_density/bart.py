"""The Bart Simpson density: a standard normal with five spikes."""

import math
from collections.abc import Sequence
from typing import overload

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import to_floats
from nprpy._core.limits import require_memory
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Floats
from nprpy._random.generators import rnorm
from nprpy._random.sampling import sample_positions

_SHARES = np.array([5.0, 1, 1, 1, 1, 1])
_MEANS = np.array([0, -1, -0.5, 0, 0.5, 1])
_SDS = np.array([1, 0.1, 0.1, 0.1, 0.1, 0.1])
_HEIGHTS = _SHARES / _SHARES.sum() / _SDS / math.sqrt(2 * math.pi)
_RATES = -0.5 / _SDS**2
# Points at a time, so that their table of components stays in cache.
_BLOCK = 2048


@overload
def dbart(x: float) -> float: ...
@overload
def dbart(x: Sequence[float] | Array) -> Floats: ...
@overload
def dbart(x: Data) -> Floats | float: ...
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
    points, out = array.reshape(-1), np.empty(array.size)
    with np.errstate(over="ignore"):
        for start in range(0, len(out), _BLOCK):
            exponents = np.square(points[start : start + _BLOCK] - _MEANS[:, None])
            exponents *= _RATES[:, None]
            out[start : start + _BLOCK] = _HEIGHTS @ np.exp(exponents, out=exponents)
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
    component = sample_positions(len(_SHARES), count, True, _SHARES)
    draws: Floats = _SDS.take(component)
    draws *= rnorm(count)
    draws += _MEANS.take(component)
    return draws
