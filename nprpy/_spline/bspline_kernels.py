"""B-splines at given points, by the recurrence of de Boor and Cox."""

import numpy as np

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.types import Floats, Ints

_CHUNK = 128


@kernel(inner=True, forceinline=True)
def _interval(knots: Floats, low: int, high: int, x: float) -> int:
    """The last j from `low` to `high` with knots[j] ≤ x, or `low` if there is none."""
    count = high - low + 1
    while count > 1:
        half = count >> 1
        low += half * (knots[np.uint64(low + half)] <= x)
        count -= half
    return low


@kernel
def extremes(x: Floats) -> tuple[float, float]:
    """The least and the greatest value, NaN apart; ∞ and −∞ if there is none."""
    least, most = np.inf, -np.inf
    for i in range(len(x)):
        least, most = x[i] if x[i] < least else least, x[i] if x[i] > most else most
    return least, most


@kernel
def find_intervals(
    knots: Floats, degree: int, left: float, right: float, x: Floats, first: Ints
) -> bool:
    """Number the first B-spline that is not zero at each x, and say if any is beyond the ends.

    Such an x gets the interval at that end, whose polynomials continue.
    """
    low, high, outside = degree, len(knots) - degree - 2, False
    while knots[low + 1] <= left:
        low += 1
    while knots[high] >= right:
        high -= 1
    # A chunk's searches advance together, so none waits for its last step. In sorted x they have
    # only a few intervals to choose from.
    for start in range(0, len(x), _CHUNK):
        at, found = x[start : start + _CHUNK], first[start : start + _CHUNK]
        least, most = extremes(at)
        outside |= (least < left) | (most > right)
        lowest = _interval(knots, low, high, least)
        count = _interval(knots, lowest, high, most) - lowest + 1
        for i in range(len(at)):
            found[i] = lowest - degree
        while count > 1:
            half = count >> 1
            for i in range(len(at)):
                found[i] += half * (knots[np.uint64(found[i] + degree + half)] <= at[i])
            count -= half
    return outside


@kernel(fastmath=FUSED)
def cubic_bsplines(knots: Floats, x: Floats, first: Ints, values: Floats) -> None:
    """`nonzero_bsplines` of degree 3, unrolled."""
    for i in range(len(x)):
        at, j = x[i], np.uint64(first[i])
        k1, k2, k3 = knots[1:][j], knots[2:][j], knots[3:][j]
        k4, k5, k6 = knots[4:][j], knots[5:][j], knots[6:][j]
        l1, l2, l3, r1, r2, r3 = at - k3, at - k2, at - k1, k4 - at, k5 - at, k6 - at
        linear = 1 / (k4 - k3)
        left, right = r1 * linear / (k4 - k2), l1 * linear / (k5 - k3)
        a, c = r1 * left / (k4 - k1), l1 * right / (k6 - k3)
        b = (l2 * left + r2 * right) / (k5 - k2)
        values[i, 0], values[i, 1] = r1 * a, l3 * a + r2 * b
        values[i, 2], values[i, 3] = l2 * b + r3 * c, l1 * c


@kernel(fastmath=FUSED)
def nonzero_bsplines(knots: Floats, deriv: int, x: Floats, first: Ints, values: Floats) -> None:
    """Fill each row of `values` with the B-splines at x, from number `first` on."""
    degree = values.shape[1] - 1
    for i in range(len(x)):
        at, j = x[i], first[i] + degree
        values[i, 0] = 1.0
        for level in range(1, degree + 1):
            differentiate = level > degree - deriv
            carried = 0.0
            for k in range(level):
                start, end = knots[np.uint64(j + 1 + k - level)], knots[np.uint64(j + 1 + k)]
                share = values[i, k] / (end - start)
                values[i, k] = carried + share * (-level if differentiate else end - at)
                carried = share * (level if differentiate else at - start)
            values[i, level] = carried


@kernel(fastmath=FUSED)
def combine_rows(first: Ints, values: Floats, matrix: Floats, out: Floats) -> None:
    """`out` = B·`matrix`, for cubic B-splines."""
    for i in range(len(first)):
        rows, b0, b1, b2, b3 = (
            matrix[first[i] :],
            values[i, 0],
            values[i, 1],
            values[i, 2],
            values[i, 3],
        )
        for k in range(out.shape[1]):
            out[i, k] = b0 * rows[0, k] + b1 * rows[1, k] + b2 * rows[2, k] + b3 * rows[3, k]


@kernel
def spread_rows(first: Ints, values: Floats, skipped: int, out: Floats) -> None:
    """Write B, less its first `skipped` columns, into the zeros of `out`."""
    for i in range(len(first)):
        for k in range(max(skipped - first[i], 0), values.shape[1]):
            out[i, np.uint64(first[i] + k - skipped)] = values[i, np.uint64(k)]


@kernel
def truncated_powers(x: Floats, knots: Floats, out: Floats) -> None:
    """Fill `out` with the powers of x, and then those of x − knot where that is not negative."""
    degree = out.shape[1] - len(knots) - 1
    for i in range(len(x)):
        power = one = 1.0 if x[i] == x[i] else x[i]
        for k in range(degree + 1):
            out[i, k] = power
            power *= x[i]
        for k in range(len(knots)):
            gap = max(x[i] - knots[k], 0.0)
            power = one * (x[i] >= knots[k])
            for _ in range(degree):
                power *= gap
            out[i, degree + 1 + k] = power


@kernel(fastmath=FUSED)
def evaluate_pieces(
    starts: Floats, cubics: Floats, cells: Ints, low: float, width: float, x: Floats, out: Floats
) -> None:
    """A piecewise cubic in (x − `low`)/`width`, by powers of the distance from each piece's start.

    The first piece lies to the left of its start. `cells` holds the piece at each point of an even
    grid over [0, 1], which leaves little to search.
    """
    last = len(cells) - 2
    for i in range(len(x)):
        out[i] = (x[i] - low) / width
    for i in range(len(x)):
        at = out[i]
        above = at if at > 0 else 0.0
        cell = int((above if above < 1 else 1.0) * last)
        piece = _interval(starts, cells[np.uint64(cell)], cells[np.uint64(cell + 1)], at)
        j = np.uint64(piece * (at >= 0) + (at > 1))
        t = at - starts[j]
        out[i] = cubics[j, 0] + t * (cubics[j, 1] + t * (cubics[j, 2] + t * cubics[j, 3]))
