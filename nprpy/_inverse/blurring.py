"""Integrals of a blurring kernel against functions on an interval."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import to_floats
from nprpy._core.limits import require_time
from nprpy._core.messages import warn
from nprpy._core.types import Data, Floats
from nprpy._numerics.linear_algebra import serial_product
from nprpy._numerics.sums.radial import gaussian_table

Kernel = Callable[[Floats, Floats], Data]
#: Takes m points, and returns an m × k matrix.
Basis = Callable[[Floats], Floats]

_ORDER, _MOST_PANELS = 16, 4096
_PRECISION, _ROUGH = 1e-11, 1e-4
_TRIAL_ROWS, _FEWEST_ROWS, _BLOCK_CELLS = 128, 16, 2**15


def gaussian_blur(x: Floats, s: Floats) -> Floats:
    """The default kernel, for a column of x and a row of s."""
    out = np.empty((len(x), s.shape[1]))
    gaussian_table(s, x, np.inf, out)
    return out


def kernel_values(kernel: Kernel, x: Floats, s: Floats) -> Floats:
    """K(xᵢ, sⱼ), a row for each x."""
    values = to_floats(kernel(x[:, None].copy(), s[None, :].copy()), "the value of 'kernel'")
    shape = len(x), len(s)
    try:
        values = values if values.shape == shape else np.broadcast_to(values, shape)
    except ValueError:
        raise ValueError("'kernel' must broadcast over a column of x and a row of s") from None
    return checks.require_finite(values, "the value of 'kernel'")


def kernel_blocks(kernel: Kernel, x: Floats, s: Floats) -> Iterator[tuple[slice, Floats]]:
    """`kernel_values` in blocks of rows that stay in the cache."""
    step = max(_BLOCK_CELLS // max(len(s), 1), _FEWEST_ROWS)
    for start in range(0, len(x), step):
        rows = slice(start, start + step)
        yield rows, kernel_values(kernel, x[rows], s)


def blur(kernel: Kernel, x: Floats, basis: Basis, interval: tuple[float, float]) -> Floats:
    """∫K(xᵢ, s)φⱼ(s)ds, by Gauss–Legendre panels that are halved until some rows stop changing."""
    trial = np.sort(x)[:: len(x) // _TRIAL_ROWS + 1]
    panels, coarse = 4, _integrate(kernel, trial, *_rule(basis, interval, 2))
    while True:
        rule = _rule(basis, interval, panels)
        fine = _integrate(kernel, trial, *rule)
        size, change = np.abs(fine).max(), np.abs(fine - coarse).max()
        if change < _PRECISION * size or panels == _MOST_PANELS:
            break
        panels, coarse = 2 * panels, fine
    if change > _ROUGH * size:
        warn(f"'kernel' is so rough that its integrals are good to only {change / size:.0e}")
    return _integrate(kernel, x, *rule)


@functools.cache
def _unit_rule(panels: int) -> tuple[Floats, Floats]:
    """The nodes on [0, 1], and a column of their weights."""
    nodes, weights = np.polynomial.legendre.leggauss(_ORDER)
    every = (np.arange(panels)[:, None] + (nodes + 1) / 2).ravel() / panels
    return every, np.tile(weights / (2 * panels), panels)[:, None]


def _rule(basis: Basis, interval: tuple[float, float], panels: int) -> tuple[Floats, Floats]:
    """The nodes, and the basis there times their weights."""
    (low, high), (nodes, weights) = interval, _unit_rule(panels)
    s = low + (high - low) * nodes
    return s, basis(s) * ((high - low) * weights)


def _integrate(kernel: Kernel, x: Floats, s: Floats, weighted: Floats) -> Floats:
    cost = (50.0 + weighted.shape[1]) * len(x) * len(s)
    require_time(cost, "integrating 'kernel'", "use a smoother kernel or fewer observations")
    out = np.empty((len(x), weighted.shape[1]))
    for rows, values in kernel_blocks(kernel, x, s):
        out[rows] = serial_product(values, weighted)
    return out
