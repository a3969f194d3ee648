"""Random variates, drawn as R draws them."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import to_floats
from nprpy._core.limits import require_memory
from nprpy._core.messages import warn
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats
from nprpy._random import twister
from nprpy._random.state import stream

_BLOCK = 2**20


def blocks(count: int) -> Iterator[slice]:
    """Pieces of a long draw, between which Python can see Ctrl-C."""
    return (slice(start, start + _BLOCK) for start in range(0, count, _BLOCK))


def _fill(filler: Callable[..., None], count: int, *parameters: Floats) -> Floats:
    """Run a kernel over a new array. A parameter has one value, or one per draw."""
    out = np.empty(count)
    with stream() as state:
        for block in blocks(count):
            filler(state, out[block], *[p[block] if len(p) > 1 else p for p in parameters])
    return out


def uniforms(count: int) -> Floats:
    """The next `count` standard uniforms."""
    return _fill(twister.fill_uniform, count)


def normals(count: int) -> Floats:
    """The next `count` standard normals."""
    out = _fill(twister.fill_fine_uniform, count)
    map_blocks(lambda start, stop: twister.to_normal_quantiles(out[start:stop]), count, cost_each=4)
    return out


def _arguments(n: Data, **parameters: Data) -> tuple[int, list[Floats]]:
    """The number of draws, and each parameter with one value or recycled to one per draw."""
    several = not isinstance(n, int | float) and np.size(n) != 1
    count = int(np.size(n)) if several else checks.integer(n, "n", at_least=0, truncate=True)
    require_memory(count, f"{count:,} random numbers", "lower 'n'")
    recycled = []
    for name, value in parameters.items():
        values = checks.for_kernel(to_floats(value, name).ravel("F"))
        if count and not values.size:
            raise ValueError(f"{name!r} is empty")
        recycled.append(values if len(values) in (1, count) else np.resize(values, count))
    return count, recycled


def _variates(
    count: int,
    parameters: list[Floats],
    draw: Callable[..., Floats],
    regular: Any,
    otherwise: Callable[[], Any],
) -> Floats:
    """`draw` where the parameters are `regular`; the others use up nothing of the stream.

    `otherwise` gives the value of a degenerate distribution, and NaN for invalid parameters.
    """
    if regular.all():
        return draw(count, *parameters)
    out = np.array(np.broadcast_to(otherwise(), count), dtype=np.float64)
    regular = np.broadcast_to(regular, count)
    out[regular] = draw(int(regular.sum()), *[p[regular] if len(p) > 1 else p for p in parameters])
    if np.isnan(out).any():
        warn("NAs produced: some parameters are missing or out of range")
    return out


def _stretched(values: Floats, shift: Floats, scale: Floats) -> Floats:
    if len(scale) != 1 or scale[0] != 1:
        values *= scale
    if len(shift) != 1 or shift[0] != 0:
        values += shift
    return values


@r_call("stats::runif")
def runif(n: Data, min: Data = 0, max: Data = 1) -> Floats:
    """Uniform random numbers, as R's ``runif`` draws them.

    Parameters
    ----------
    n : int
        How many. A vector of several elements stands for its length.
    min, max : array_like
        The limits, recycled. Invalid ones give NaN, with a warning.

    Examples
    --------
    >>> from nprpy import runif, set_seed
    >>> set_seed(1)
    >>> runif(2, 10, 20)
    array([12.65508663, 13.721239  ])
    """
    count, (low, high) = _arguments(n, min=min, max=max)
    finite = np.isfinite(low) & np.isfinite(high)
    return _variates(
        count,
        [low, high],
        lambda count, low, high: _stretched(uniforms(count), low, high - low),
        finite & (low < high),
        lambda: np.where(finite & (low == high), low, math.nan),
    )


@r_call("stats::rnorm")
def rnorm(n: Data, mean: Data = 0, sd: Data = 1) -> Floats:
    """Normal random numbers, as R's ``rnorm`` draws them.

    Parameters
    ----------
    n : int
        How many. A vector of several elements stands for its length.
    mean, sd : array_like
        Means and standard deviations, recycled. Invalid ones give NaN, with a warning.

    References
    ----------
    Wichura, M. J. (1988). Algorithm AS 241: the percentage points of the normal distribution.
    *Applied Statistics* 37, 477-484.

    Examples
    --------
    >>> from nprpy import rnorm, set_seed
    >>> set_seed(1)
    >>> rnorm(2)
    array([-0.62645381,  0.18364332])
    """
    count, (centre, spread) = _arguments(n, mean=mean, sd=sd)
    valid = (spread >= 0) & (spread < math.inf)
    return _variates(
        count,
        [centre, spread],
        lambda count, centre, spread: _stretched(normals(count), centre, spread),
        valid & (spread > 0) & np.isfinite(centre),
        lambda: np.where(valid, centre, math.nan),
    )
