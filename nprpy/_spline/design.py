"""B-splines by the recurrence of de Boor and Cox, as matrices stored by their non-zero entries."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from nprpy._core.kernel import FUSED, kernel
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._numerics.search import count_below
from nprpy._spline.kernels import design_forms, design_times

# From so many points on, a spline is quicker to evaluate from a table of its cubic pieces.
_WORTH_TABULATING = 5000
_CELLS = 2**11
_CHUNK = 128


class BandedDesign(NamedTuple):
    """A matrix B whose row i holds `values[i]` from column `first[i]` on, and zeros elsewhere."""

    first: Ints
    values: Floats

    def times(self, coef: Floats) -> Floats:
        """B·`coef`, for cubic splines."""
        out = np.empty(len(self.first))
        design_times(self.first, self.values, coef, out)
        return out

    def forms(self, band: Floats) -> Floats:
        """The diagonal of B·A·Bᵀ, for cubic splines and the band of a symmetric A."""
        out = np.empty(len(self.first))
        design_forms(self.first, self.values, band, out)
        return out

    def sparse(self, columns: int) -> "scipy.sparse.csr_array[np.float64]":
        """B as a sparse matrix."""
        count, width = self.values.shape
        indices = (self.first[:, None] + np.arange(width)).ravel()
        starts = width * np.arange(count + 1)
        return scipy.sparse.csr_array((self.values.ravel(), indices, starts), (count, columns))

    def dense(self, columns: int) -> Floats:
        """B as an ordinary matrix."""
        out = np.zeros((len(self.first), columns))
        spread_rows(self.first, self.values, 0, out)
        return out


class BSplines(NamedTuple):
    """The B-splines on a sorted knot sequence, for use between two boundary points."""

    knots: Floats
    degree: int
    left: float
    right: float

    @property
    def size(self) -> int:
        """The number of basis functions."""
        return len(self.knots) - self.degree - 1

    def at(self, x: Floats, deriv: int = 0) -> BandedDesign:
        """The basis or its derivative, with the end polynomials continued beyond the boundary."""
        return self._at(x, deriv)[0]

    def _at(self, x: Floats, deriv: int) -> tuple[BandedDesign, bool]:
        """`at`, and whether any point is beyond the boundary."""
        first, values = np.empty(len(x), np.int64), np.empty((len(x), self.degree + 1))

        def fill(start: int, stop: int) -> bool:
            rows = x[start:stop], first[start:stop]
            outside = _find_intervals(*self, *rows)
            if self.degree == 3 and not deriv:
                _cubic_bsplines(self.knots, *rows, values[start:stop])
            else:
                _nonzero_bsplines(self.knots, deriv, *rows, values[start:stop])
            return outside

        beyond = any(map_blocks(fill, len(x), cost_each=(self.degree + 1) ** 2))
        return BandedDesign(first, values), beyond

    def natural_at(self, x: Floats, deriv: int = 0) -> BandedDesign:
        """`at`, but continued along the tangents."""
        design, beyond = self._at(x, deriv)
        if not beyond:
            return design
        for end, outside in ((self.left, x < self.left), (self.right, x > self.right)):
            if not np.count_nonzero(outside):
                continue
            point = np.array([end])
            if deriv == 0:
                rise = (x[outside, None] - end) * self.at(point, 1).values
                design.values[outside] = self.at(point).values + rise
            else:
                design.values[outside] = self.at(point, 1).values if deriv == 1 else 0.0
        return design

    def natural_spline(
        self, coef: Floats, x: Floats, low: float, width: float, deriv: int = 0
    ) -> Floats:
        """The cubic spline on [0, 1] in (x − `low`)/`width`, continued along its tangents."""
        for _ in range(deriv):  # a power of the width could overflow
            coef = coef / width
        if len(x) < _WORTH_TABULATING + 4 * len(coef):
            return self.natural_at((x - low) / width, deriv).times(coef)
        inner = self.knots[(self.knots > 0) & (self.knots < 1)]
        starts = np.concatenate([[0.0, 0.0], inner, [1.0]])
        cubics = np.zeros((len(starts), 4))
        for order in range(deriv, 4):
            taylor = self.at(starts, order).times(coef) / math.factorial(order - deriv)
            rows = slice(None) if order < 2 else slice(1, -1)  # the outer pieces are lines
            cubics[rows, order - deriv] = taylor[rows]
        cells = starts[:-1].searchsorted(np.arange(_CELLS + 2) / _CELLS, "right") - 1
        out = np.empty(len(x))
        map_blocks(
            lambda a, b: _evaluate_pieces(starts, cubics, cells, low, width, x[a:b], out[a:b]),
            len(x),
            cost_each=5,
        )
        return out


def padded_knots(inner: Floats, left: float, right: float, degree: int = 3) -> Floats:
    """The sorted inner knots, among boundary knots that are repeated `degree` + 1 times."""
    order = degree + 1
    knots = np.empty(len(inner) + 2 * order)
    knots[:order], knots[order:-order], knots[-order:] = left, inner, right
    if len(inner) and (inner.item(0) < left or inner.item(-1) > right):
        knots.sort()
    return knots


def bsplines(inner: Floats, left: float, right: float, degree: int = 3) -> BSplines:
    """The basis on `padded_knots`."""
    return BSplines(padded_knots(inner, left, right, degree), degree, left, right)


@kernel
def extremes(x: Floats) -> tuple[float, float]:
    """The least and the greatest value, NaN apart; ∞ and −∞ if there is none."""
    least, most = np.inf, -np.inf
    for i in range(len(x)):
        least, most = x[i] if x[i] < least else least, x[i] if x[i] > most else most
    return least, most


@kernel
def _find_intervals(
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
    # The bisections of a chunk advance together, which lets the processor overlap their loads. They
    # start from the chunk's own range, which in sorted x is only a few intervals.
    for start in range(0, len(x), _CHUNK):
        at, found = x[start : start + _CHUNK], first[start : start + _CHUNK]
        least, most = extremes(at)
        outside |= (least < left) | (most > right)
        lowest = low + count_below(knots[low + 1 : high + 1], 0.0, least, np.bool_(True))
        count = 1 + count_below(knots[lowest + 1 : high + 1], 0.0, most, np.bool_(True))
        for i in range(len(at)):
            found[i] = lowest - degree
        while count > 1:
            half = count >> 1
            for i in range(len(at)):
                found[i] += half * (knots[np.uint64(found[i] + degree + half)] <= at[i])
            count -= half
    return outside


@kernel(fastmath=FUSED)
def _cubic_bsplines(knots: Floats, x: Floats, first: Ints, values: Floats) -> None:
    """`_nonzero_bsplines` of degree 3, unrolled."""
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
def _nonzero_bsplines(knots: Floats, deriv: int, x: Floats, first: Ints, values: Floats) -> None:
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
        rows = matrix[first[i] :]
        b0, b1, b2, b3 = values[i, 0], values[i, 1], values[i, 2], values[i, 3]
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
def _evaluate_pieces(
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
        piece, following = cells[np.uint64(cell)], cells[np.uint64(cell + 1)]
        if following > piece:
            piece += count_below(starts[piece + 1 : following + 1], 0.0, at, np.bool_(True))
        j = np.uint64(piece * (at >= 0) + (at > 1))
        t = at - starts[j]
        out[i] = cubics[j, 0] + t * (cubics[j, 1] + t * (cubics[j, 2] + t * cubics[j, 3]))
