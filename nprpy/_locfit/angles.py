"""Windows for periodic predictors.

An angle δ from the site is 2·sin(δ/2) away from it, and in the polynomial sin δ and 2(1 − cos δ)
stand for δ and δ².
"""

import functools
import math
from collections.abc import Sequence

import numpy as np

from nprpy._core.threads import map_blocks
from nprpy._core.types import Bools, Floats, Ints
from nprpy._locfit.kernels import layout
from nprpy._locfit.kernels.families import row_terms
from nprpy._locfit.kernels.layout import BANDWIDTH, EVERYWHERE, LEFT_OUT, Likelihood, Sums
from nprpy._locfit.model import LocfitModel
from nprpy._locfit.windows import Basis, Neighbourhood, Windows
from nprpy._numerics.weights import weight

_PAIRS_AT_ONCE = 2**13  # BLAS starts threads of its own for a longer dot product

#: For each axis, what stands for each power of its offset from the first on.
Powers = list[list[Floats]]


def monomials_of(basis: Basis, powers: Powers) -> Floats:
    """The basis along a new first axis."""
    values = np.ones((basis.size, *powers[0][0].shape))
    for row, monomial in zip(values, basis.monomials, strict=True):
        for own, power in zip(powers, monomial, strict=True):
            if power:
                row *= own[power - 1]
    return values


def periodic_basis(
    basis: Basis, offsets: Floats, radians: Floats, slope_axis: int | None = None
) -> Floats:
    """The p × m basis at d × m offsets, or its slope along an axis. A unit of each offset is so
    many `radians`, or 0 if it is no angle."""
    powers = []
    for j, (u, r) in enumerate(zip(offsets, radians.tolist(), strict=True)):
        first = np.sin(u * r) / r if r else u
        if j == slope_axis:
            powers.append([np.cos(u * r), 2 * first])
        else:
            powers.append([first, (2 * np.sin(u * r / 2) / r if r else u) ** 2])
    values = monomials_of(basis, powers)
    return values if slope_axis is None else values * (basis.powers[:, [slope_axis]] > 0)


class AngularWindows(Windows):
    """Windows that wrap around some axes."""

    def __init__(self, x: Floats, columns: Sequence[Floats], model: LocfitModel) -> None:
        super().__init__(x, columns, model)
        self.product, self.halves = model.product, {}
        for j in model.angles:
            self.extent[:, j] = 0.0, math.tau * model.scale[j]
            half = self.table[j] / (2 * model.scale[j])
            self.halves[j] = np.sin(half), np.cos(half)

    def _chords(self, points: Floats, rows: slice) -> tuple[Floats, Floats]:
        """The d × m × n scaled offsets of some rows from m points, as chords for an angle; and the
        distances."""
        chords = np.empty((self.d, len(points), len(self.table[0, rows])))
        for j, unit in enumerate(self.scale.tolist()):
            if j in self.halves:
                (sines, cosines), half = self.halves[j], points[:, j, None] / (2 * unit)
                chords[j] = sines[rows] * (2 * np.cos(half)) - cosines[rows] * (2 * np.sin(half))
            else:
                chords[j] = self.table[j, rows] / unit - points[:, j, None] / unit
        if self.product or self.d == 1:
            return chords, functools.reduce(np.maximum, abs(chords))
        return chords, np.sqrt((chords * chords).sum(axis=0))

    def bandwidths(self, points: Floats, rule: Neighbourhood) -> Floats:
        rank, stretch, floor = rule
        distances, step = np.zeros(len(points)), _PAIRS_AT_ONCE // self.n + 1
        self._require_time(20.0 * self.n * len(points), len(points))
        for start in range(0, len(points) if stretch else 0, step):
            found = self._chords(points[start : start + step], slice(None))[1]
            found.partition(rank - 1)
            distances[start : start + step] = found[:, rank - 1]
        return np.maximum(distances * stretch, floor)

    def pass_cost(self, sites: Floats, per_row: float) -> float:
        cost: float = self.n * (per_row + 10.0 * self.basis.size)
        self._require_time(cost * len(sites), len(sites))
        return cost

    def recompute(
        self, sites: Floats, coefs: Floats | None, likelihood: Likelihood, sums: Sums, which: Ints
    ) -> None:
        cost, step = self.pass_cost(sites, 4), _PAIRS_AT_ONCE // self.n + 1

        def add_up(which: Ints) -> None:
            own = None if coefs is None else coefs[which]
            chunks = [slice(k, k + _PAIRS_AT_ONCE) for k in range(0, self.n, _PAIRS_AT_ONCE)]
            parts = [self._chunk_sums(sites[which], own, likelihood, rows) for rows in chunks]
            for field, terms in zip(sums, zip(*parts, strict=True), strict=True):
                field[which] = functools.reduce(np.add, terms)
            sums.mass[which] += sites[which, LEFT_OUT] >= 0

        def block(start: int, stop: int) -> None:
            for first in range(start, stop, step):
                add_up(which[first : min(first + step, stop)])

        map_blocks(block, len(which), cost_each=cost)

    def _chunk_sums(
        self, sites: Floats, coefs: Floats | None, likelihood: Likelihood, rows: slice
    ) -> Sums:
        chords, distances = self._chords(sites, rows)
        widths = sites[:, BANDWIDTH, None]
        h, kind = np.where(widths > 0, widths, 1e-12), self.rows.kind
        kernel = (
            weight(kind, chords / h).prod(axis=0) if self.product else weight(kind, distances / h)
        )
        if self.masked or sites[:, LEFT_OUT].max() >= 0:
            kernel *= self._allowed(sites, rows)
        kernel[sites[:, LEFT_OUT] == EVERYWHERE] = 1.0
        chords *= 1 / np.where(widths > 0, h, 1.0)
        powers = [[u, u * u] for u in chords]
        for j, (sines, cosines) in self.halves.items():
            half = sites[:, j, None] / (2 * self.scale[j])
            powers[j][0] *= cosines[rows] * np.cos(half) + sines[rows] * np.sin(half)
        design = monomials_of(self.basis, powers).swapaxes(0, 1)
        like, slope, curve = self._terms(design, coefs, likelihood, rows)
        weighted = (design * (kernel * curve)[:, None])[:, :, None]
        return Sums(  # BLAS's matrix product is ten times slower for such flat shapes
            np.vecdot(weighted, design[:, None]),
            np.vecdot(weighted, (design * kernel[:, None])[:, None]),
            np.vecdot(design, (kernel * slope)[:, None]),
            np.vecdot(kernel, like if coefs is None else np.where(kernel > 0, like, 0.0)),
            kernel.sum(axis=1),
        )

    def _allowed(self, sites: Floats, rows: slice) -> Bools:
        """Which rows each site may use."""
        allowed = np.arange(*rows.indices(self.n)) != sites[:, [LEFT_OUT]]
        for j, (lower, upper, side) in enumerate(
            [] if self.rows.limits is None else self.rows.limits.T
        ):
            x = self.table[j, rows]
            allowed &= (lower <= x) & (x <= upper) & (side * (x - sites[:, [j]]) >= 0)
        return np.asarray(allowed)

    def _terms(
        self, design: Floats, coefs: Floats | None, likelihood: Likelihood, rows: slice
    ) -> tuple[Floats, Floats, Floats]:
        """Each row's log-likelihood, slope and curvature, as `window_sums` takes them."""
        y, *rest = columns = self.rows.table[self.d :, rows]
        w = rest[0] if rest else np.ones(len(y))
        if coefs is None:
            return -0.5 * w * y * y, w * y, w
        base = rest[1] if len(rest) > 1 else np.zeros(len(y))
        if not coefs.shape[1]:
            return w * base, w * y if likelihood.family == layout.GAUSSIAN else y, w
        chunk = np.ones((layout.CENSORED + 1, len(coefs), len(y)))
        chunk[layout.SATURATED] = 0.0
        chunk[layout.RESPONSE : layout.RESPONSE + len(columns)] = columns[:, None]
        chunk[layout.THETA] = base + (coefs[:, None] @ design)[:, 0]
        row_terms(*likelihood, chunk.reshape(len(chunk), -1), chunk[0].size)
        return chunk[layout.LIKE], chunk[layout.SLOPE], chunk[layout.CURVE]


def windows_for(x: Floats, columns: Sequence[Floats], model: LocfitModel) -> Windows:
    """The windows that suit the model."""
    return (AngularWindows if model.angles else Windows)(x, columns, model)
