"""The scaling function φ at any point, by the algorithm of Daubechies and Lagarias.

The values φ(z), φ(z + 1), ... are the row means of a product with one matrix for each binary digit
of z. `blocks` holds the products for every run of a few digits, and `tails` the row
means for every run of final digits.
"""

import math

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats

BLOCK_DIGITS = 5
# A tiny negative x is a hair below a whole number, but its fraction rounds to 1.
_BELOW_ONE = 1 - 2.0**-53


@kernel(inline="always")
def _digits(z: float, skipped: int, count: int) -> int:
    """The number below `count` that the binary digits of z spell, after the first `skipped`."""
    shifted = z * (1 << skipped)
    return int((shifted - math.floor(shifted)) * count)


@kernel(inline="always")
def _translates(z: float, blocks: Floats, tails: Floats, steps: int, work: Floats) -> None:
    """Leave φ(z), φ(z + 1), ... in `work`[0], for z in [0, 1)."""
    size = tails.shape[1]
    tail = _digits(z, BLOCK_DIGITS * steps, len(tails))
    for i in range(size):
        work[0, i] = tails[tail, i]
    for step in range(steps - 1, -1, -1):
        block = _digits(z, BLOCK_DIGITS * step, len(blocks))
        for i in range(size):
            work[1, i] = work[0, i]
        for i in range(size):
            total = 0.0
            for j in range(size):
                total += blocks[block, i, j] * work[1, j]
            work[0, i] = total


@kernel(fastmath=REORDER)
def add_translates(
    x: Floats, first: int, blocks: Floats, tails: Floats, steps: int, work: Floats, sums: Floats
) -> None:
    """Add φ(x − k) over all x to `sums`[k − `first`], which must cover every k that x reach."""
    for point in x:
        cell = math.floor(point)
        _translates(min(point - cell, _BELOW_ONE), blocks, tails, steps, work)
        for i in range(tails.shape[1]):
            sums[cell - i - first] += work[0, i]


@kernel(fastmath=REORDER)
def sum_translates(
    x: Floats, first: int, blocks: Floats, tails: Floats, steps: int, work: Floats, coef: Floats
) -> None:
    """Replace each x by Σₖ `coef`[k − `first`]·φ(x − k)."""
    size = tails.shape[1]
    for row in range(len(x)):
        point, total = x[row], 0.0
        if first <= point < first + len(coef) + size:
            cell = math.floor(point)
            _translates(min(point - cell, _BELOW_ONE), blocks, tails, steps, work)
            for i in range(max(cell - first - len(coef) + 1, 0), min(cell - first + 1, size)):
                total += coef[cell - i - first] * work[0, i]
        x[row] = total
