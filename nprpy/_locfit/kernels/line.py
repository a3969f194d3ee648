"""Interpolation on a line, where the interpolant is a chain of polynomial pieces."""

import math

import numpy as np

from nprpy._core.kernel import CALLEE, LEAN, kernel
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.chunks import count_up_to

#: A piece is a cubic in (x - origin) × its reciprocal length, which come before the coefficients.
PIECE_WIDTH = 6


@kernel(**CALLEE)
def cell_cubic(
    low: Floats, high: Floats, column: int, length: float, cubic: bool
) -> tuple[float, float, float, float]:
    """The interpolant's coefficients, as a polynomial from 0 to 1 across the cell."""
    rise = high[column] - low[column]
    if not cubic:
        return low[column], rise, 0.0, 0.0
    first, last = length * low[column + 1], length * high[column + 1]
    return low[column], first, 3 * rise - 2 * first - last, first + last - 2 * rise


@kernel(**LEAN)
def line_pieces(
    breaks: Floats, order: Ints, table: Floats, column: int, cubic: bool, pieces: Floats
) -> None:
    """The piece below each of the sorted `breaks`, where the vertices `order` stand, and the one
    beyond the last. The two outer pieces are straight."""
    last = len(breaks) - 1
    for k in range(last + 2):
        cell = 0 if k == 0 else last - 1 if k > last else k - 1
        length = breaks[cell + 1] - breaks[cell]
        low, high = table[order[cell]], table[order[cell + 1]]
        a, b, c, e = cell_cubic(low, high, column, length, cubic)
        if k > last:
            a, b = high[column], high[column + 1] * length if cubic else b
        inner, piece = 0 < k <= last, pieces[k]
        piece[0], piece[1] = breaks[k - 1 if k else 0], 1 / length if length > 0 else 0.0
        piece[2], piece[3], piece[4], piece[5] = a, b, c if inner else 0.0, e if inner else 0.0


@kernel(fastmath={"contract"}, **LEAN)
def along_line(
    breaks: Floats,
    pieces: Floats,
    guide: Ints,
    frame: Floats,
    polynomial: Floats,
    points: Floats,
    out: Floats,
) -> None:
    """The pieces at the points, plus a polynomial whose centre and unit are in `frame`.

    `guide` holds any valid pieces. It remembers the last one found in each of as many equal
    stretches of the line, which spares nearly all searches.
    """
    start, top, count = breaks[0], len(guide) - 1.0, np.uint64(len(breaks))
    density, centre, per_unit = top / (breaks[-1] - start), frame[0, 0], 1 / frame[1, 0]
    for i in range(len(points)):
        x = points[i]
        place = (x - start) * density
        stretch = np.uint64(int((place if place < top else top) if place > 0 else 0.0))
        k = np.uint64(guide[stretch])
        if not pieces[k, 0] <= x < (breaks[k] if k < count else math.inf):
            guide[stretch] = count_up_to(breaks, x, np.bool_(True))
            k = np.uint64(guide[stretch])
        t, u, total = (x - pieces[k, 0]) * pieces[k, 1], (x - centre) * per_unit, 0.0
        power = len(polynomial)
        while power:
            power -= 1
            total = total * u + polynomial[np.uint64(power)]
        out[i] = total + (pieces[k, 2] + t * (pieces[k, 3] + t * (pieces[k, 4] + t * pieces[k, 5])))
