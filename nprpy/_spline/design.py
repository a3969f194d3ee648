"""B-spline design matrices, stored by their non-zero entries."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._spline.bspline_kernels import (
    cubic_bsplines,
    evaluate_pieces,
    find_intervals,
    nonzero_bsplines,
    spread_rows,
)
from nprpy._spline.kernels import design_forms, design_times

_WORTH_TABULATING = 5000
_CELLS = 2**11


class Design(NamedTuple):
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

    def at(self, x: Floats, deriv: int = 0) -> Design:
        """The basis or its derivative, with the end polynomials continued beyond the boundary."""
        return self._at(x, deriv)[0]

    def _at(self, x: Floats, deriv: int) -> tuple[Design, bool]:
        """`at`, and whether any point is beyond the boundary."""
        first, values = np.empty(len(x), np.int64), np.empty((len(x), self.degree + 1))

        def fill(start: int, stop: int) -> bool:
            rows = x[start:stop], first[start:stop]
            outside = find_intervals(*self, *rows)
            if self.degree == 3 and not deriv:
                cubic_bsplines(self.knots, *rows, values[start:stop])
            else:
                nonzero_bsplines(self.knots, deriv, *rows, values[start:stop])
            return outside

        beyond = any(map_blocks(fill, len(x), cost_each=(self.degree + 1) ** 2))
        return Design(first, values), beyond

    def natural_at(self, x: Floats, deriv: int = 0) -> Design:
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
            lambda a, b: evaluate_pieces(starts, cubics, cells, low, width, x[a:b], out[a:b]),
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
