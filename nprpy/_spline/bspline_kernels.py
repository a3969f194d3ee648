"""B-splines at given points, by the recurrence of de Boor and Cox."""

from nprpy._core.kernel import LEAN, kernel
from nprpy._core.types import Floats, Ints


@kernel(inline="always")
def _interval(knots: Floats, low: int, high: int, x: float) -> int:
    """The last j from `low` to `high` with knots[j] ≤ x, or `low` if there is none."""
    count = high - low + 1
    while count > 1:
        half = count >> 1
        low += half * (knots[low + half] <= x)
        count -= half
    return low


@kernel(fastmath={"contract"}, **LEAN)
def nonzero_bsplines(
    knots: Floats, low: int, high: int, deriv: int, x: Floats, first: Ints, values: Floats
) -> None:
    """Fill each row of `values` with the B-splines that are not zero at x, from number `first`.

    The polynomials of the knot intervals `low` and `high` continue beyond them.
    """
    degree = values.shape[1] - 1
    j = low
    for i in range(len(x)):
        at = x[i]
        # Sorted points stay in their interval or move to the next.
        j += (j < high) & (knots[j + 1] <= at)
        if not (knots[j] <= at) & (at < knots[j + 1]):
            j = _interval(knots, low, high, at)
        first[i] = j - degree

        if degree == 3 and deriv == 0:  # the loops below, unrolled
            l1, l2, l3 = at - knots[j], at - knots[j - 1], at - knots[j - 2]
            r1, r2, r3 = knots[j + 1] - at, knots[j + 2] - at, knots[j + 3] - at
            linear = 1 / (knots[j + 1] - knots[j])
            left = r1 * linear / (knots[j + 1] - knots[j - 1])
            right = l1 * linear / (knots[j + 2] - knots[j])
            a = r1 * left / (knots[j + 1] - knots[j - 2])
            b = (l2 * left + r2 * right) / (knots[j + 2] - knots[j - 1])
            c = l1 * right / (knots[j + 3] - knots[j])
            values[i, 0], values[i, 1] = r1 * a, l3 * a + r2 * b
            values[i, 2], values[i, 3] = l2 * b + r3 * c, l1 * c
            continue

        values[i, 0] = 1.0
        for level in range(1, degree + 1):
            differentiate = level > degree - deriv
            carried = 0.0
            for k in range(level):
                start, end = knots[j + 1 + k - level], knots[j + 1 + k]
                share = values[i, k] / (end - start)
                values[i, k] = carried + share * (-level if differentiate else end - at)
                carried = share * (level if differentiate else at - start)
            values[i, level] = carried


@kernel(fastmath={"contract"}, **LEAN)
def combine_rows(first: Ints, values: Floats, matrix: Floats, out: Floats) -> None:
    """`out` = B·`matrix`, where B is given by its non-zero entries."""
    for i in range(len(first)):
        for column in range(out.shape[1]):
            out[i, column] = 0.0
        for k in range(values.shape[1]):
            value, row = values[i, k], first[i] + k
            for column in range(out.shape[1]):
                out[i, column] += value * matrix[row, column]


@kernel(**LEAN)
def spread_rows(first: Ints, values: Floats, skipped: int, out: Floats) -> None:
    """Write B, less its first `skipped` columns, into the zeros of `out`."""
    for i in range(len(first)):
        for k in range(max(skipped - first[i], 0), values.shape[1]):
            out[i, first[i] + k - skipped] = values[i, k]


@kernel(**LEAN)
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


@kernel(fastmath={"contract"}, **LEAN)
def evaluate_pieces(starts: Floats, cubics: Floats, cells: Ints, x: Floats, out: Floats) -> None:
    """A piecewise cubic, in powers of the distance from the start of each piece.

    The first piece lies to the left of its start. `cells` holds the piece at each point of an even
    grid over [0, 1], which leaves little to search.
    """
    last = len(cells) - 1
    for i in range(len(x)):
        at = x[i]
        cell = int(min(at, 1.0) * last) if at > 0 else 0
        j = _interval(starts, cells[cell], cells[min(cell + 1, last)], at)
        j = j * (at >= 0) + (at > 1)
        t = at - starts[j]
        out[i] = cubics[j, 0] + t * (cubics[j, 1] + t * (cubics[j, 2] + t * cubics[j, 3]))
