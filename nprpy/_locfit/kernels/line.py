"""Interpolation on a line, where the interpolant is a chain of polynomial pieces."""

import math

import numpy as np

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats, Ints
from nprpy._locfit.kernels.chunks import count_up_to
from nprpy._locfit.kernels.quantities import COLUMN, CUBIC, FIT, KIND, with_global

#: A piece is a cubic in (x - origin) × its reciprocal length, which come before the coefficients.
PIECE_WIDTH = 6


@kernel(inner=True)
def cell_cubic(
    table: Floats, low: int, high: int, column: int, length: float, cubic: bool
) -> tuple[float, float, float, float]:
    """The interpolant's coefficients between two vertices, as a polynomial from 0 to 1."""
    start = table[low, column]
    rise = table[high, column] - start
    if not cubic:
        return start, rise, 0.0, 0.0
    first, last = length * table[low, column + 1], length * table[high, column + 1]
    return start, first, 3 * rise - 2 * first - last, first + last - 2 * rise


@kernel(inner=True)
def _make_piece(
    breaks: Floats, order: Ints, table: Floats, column: int, cubic: bool, k: int, piece: Floats
) -> None:
    cell = 0 if k == 0 else k - 2 if k == len(breaks) else k - 1
    length, high = breaks[cell + 1] - breaks[cell], order[cell + 1]
    a, b, c, e = cell_cubic(table, order[cell], high, column, length, cubic)
    if k == len(breaks):
        a, b = table[high, column], length * table[high, column + 1] if cubic else b
    if cell != k - 1:
        c = e = 0.0
    piece[0], piece[1] = breaks[k - 1 if k else 0], 1 / length if length else 0.0
    piece[2], piece[3], piece[4], piece[5] = a, b, c, e


@kernel(fastmath=FUSED)
def along_line(
    breaks: Floats,
    order: Ints,
    table: Floats,
    frame: Floats,
    curve: Floats,
    variance: Floats,
    request: Ints,
    pieces: Floats,
    guide: Ints,
    points: Floats,
    start: int,
    stop: int,
    out: Floats,
) -> None:
    """Set some columns of `out` to the requested quantities at those of the 1 × m points.

    The vertices `order` stand at the sorted `breaks`. There is a piece below each, and one beyond
    the last; the two outer ones are straight. The global polynomial is `curve`, and its squared
    standard error `variance`, about the centre and in the unit of `frame`.

    A piece is made when a point needs it. `guide` remembers the last one found in each of as many
    equal stretches of the line, which spares nearly all searches. `pieces` has a row to spare.
    """
    count, top = len(breaks), len(guide) - 1.0
    lowest, centre, per_unit = breaks[0], frame[0, 0], 1 / frame[1, 0]
    density = top / (breaks[count - 1] - lowest)
    for q in range(len(request)):
        column, cubic, kind = request[q, COLUMN], request[q, CUBIC] > 0, request[q, KIND]
        pieces[count + 1, 0] = math.inf
        for k in range(len(guide)):
            guide[k] = count + 1
        polynomial = curve if kind == FIT else variance
        for i in range(np.uint64(start), np.uint64(stop)):
            x = points[0, i]
            place = (x - lowest) * density
            stretch = np.uint64(int((place if place < top else top) if place > 0 else 0.0))
            j = np.uint64(guide[stretch])
            if not pieces[j, 0] <= x < (breaks[j] if j < np.uint64(count) else math.inf):
                guide[stretch] = k = count_up_to(breaks, x, np.bool_(True))
                j = np.uint64(k)
                _make_piece(breaks, order, table, column, cubic, k, pieces[k])
            t, u, total = (x - pieces[j, 0]) * pieces[j, 1], (x - centre) * per_unit, 0.0
            power = len(polynomial)
            while power:
                power -= 1
                total = total * u + polynomial[np.uint64(power)]
            value = pieces[j, 2] + t * (pieces[j, 3] + t * (pieces[j, 4] + t * pieces[j, 5]))
            out[q, i] = with_global(kind, value, total, total)
