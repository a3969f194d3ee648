"""Sums of a Gaussian over pairs of observations, one pair at a time."""

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.elementary import exp

# A term that is smaller than the largest by exp(-_NEGLIGIBLE / 2) adds nothing.
_NEGLIGIBLE = 100.0


@kernel(fastmath=REORDER)
def sum_others(x: Floats, gaps: Floats, sd: float, rows: Ints, out: Floats) -> None:
    """For each of some rows of sorted `x`, the sums of exp(−u²/2) times 1, u², u⁴ and u⁶ over the
    others, u being their distance in `sd`.

    The four rows of `out` get them relative to the term of the nearest, which is `gaps` away, so
    that none vanishes. The fifth gets the logarithm of that term.
    """
    n, per_sd, start, stop = len(x), 1 / sd, 0, 0
    for i in rows:
        centre, nearest = x[i], (gaps[i] * per_sd) ** 2
        reach = gaps[i] + sd * _NEGLIGIBLE**0.5
        while start > 0 and centre - x[start - 1] <= reach:
            start -= 1
        while centre - x[start] > reach:
            start += 1
        while stop < n and x[stop] - centre <= reach:
            stop += 1
        window, own = x[start:stop], i - start
        s0 = s2 = s4 = s6 = 0.0
        for j in range(len(window)):
            u = (window[j] - centre) * per_sd
            square = u * u
            excess = square - nearest
            term = exp(-0.5 * excess if excess > 0 else 0.0)
            term = term if j != own else 0.0
            s0, s2 = s0 + term, s2 + term * square
            term *= square * square
            s4, s6 = s4 + term, s6 + term * square
        out[0, i], out[1, i], out[2, i], out[3, i], out[4, i] = s0, s2, s4, s6, -0.5 * nearest
