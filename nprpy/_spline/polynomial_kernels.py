"""The loops of `poly`. A `table` has a row per degree from 0, and a column per point."""

import math

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats
from nprpy._numerics.linear_algebra import dot


@kernel(fastmath=FUSED)
def lanczos(x: Floats, mean: float, table: Floats, alpha: Floats, norm2: Floats) -> None:
    """Fill `table` with orthonormal polynomials, and `alpha` and `norm2` with their recurrence."""
    n, length = len(x), 0.0
    for i in range(n):
        table[0, i] = 1 / math.sqrt(n)
    norm2[0], norm2[1] = 1.0, n
    for k in range(len(alpha)):
        before, last, new = table[max(k - 1, 0)], table[k], table[k + 1]
        for i in range(n):
            new[i] = (x[i] - mean) * last[i] - length * before[i]
        # Rounding leaves a little of all the earlier polynomials, which outliers would blow up.
        for j in range(-1, k + 1):
            earlier = last if j < 0 else table[j]
            overlap = dot(earlier, new, n)
            alpha[k] = mean + overlap if j < 0 else alpha[k]
            for i in range(n):
                new[i] -= overlap * earlier[i]
        square = dot(new, new, n)
        norm2[k + 2], length = norm2[k + 1] * square, math.sqrt(square)
        for i in range(n):
            new[i] *= 1 / length


@kernel(fastmath=FUSED)
def recur(x: Floats, alpha: Floats, roots: Floats, start: int, table: Floats) -> None:
    """Fill the columns from `start` on with a known recurrence; `roots` are those of `norm2`."""
    for i in range(len(x)):
        table[0, start:][i] = 1 / roots[1]
    for k in range(len(table) - 1):
        before, last, new = table[max(k - 1, 0), start:], table[k, start:], table[k + 1, start:]
        centre, scale = alpha[k], roots[k + 1] / roots[k + 2]
        length = roots[k + 1] / roots[k] if k else 0.0
        for i in range(len(x)):
            new[i] = ((x[i] - centre) * last[i] - length * before[i]) * scale
