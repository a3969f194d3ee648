"""The sums behind a kernel density estimate and its cross-validation score."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nprpy._core.checks import for_kernel
from nprpy._core.limits import require_time
from nprpy._core.sorting import argsort, sort
from nprpy._core.sums.bandwidth import whiten
from nprpy._core.sums.line import LineSums
from nprpy._core.sums.points import in_order
from nprpy._core.sums.radial import log_sums, mean_window
from nprpy._core.sums.shapes import SHAPES, Shape
from nprpy._core.threads import map_blocks
from nprpy._core.types import Bools, Floats
from nprpy._core.weights import weight
from nprpy._density.exact import convolution

# A sum that is a smaller share than this of what cancelled to give it has too few digits.
_TRUSTED_SHARE = 1e-5
_ONE = np.ones(1)


class Lumps(NamedTuple):
    """Observations that each carry a kernel. `density_sums` makes one."""

    #: A row per coordinate, sorted by the first, in units where H is the identity.
    columns: Floats
    shape: Shape
    order: int
    H: Floats | None
    origin: Floats
    #: The mirrors; infinite where there is none.
    lower: float
    upper: float

    def log_density(self, points: Floats, h: float) -> Floats:
        """log f̂ at the rows of `points`, accurate however far out they lie."""
        logs, factors = in_order(lambda ordered: self._estimate(ordered, h), points)
        if self.order == 2:
            return np.array(logs)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(logs + np.log(factors))

    def density(self, points: Floats, h: float) -> Floats:
        """f̂ at the rows of `points`."""
        logs, factors = in_order(lambda ordered: self._estimate(ordered, h), points)
        return np.asarray(np.exp(logs) * factors)

    def log_volume(self, h: float) -> float:
        """The log of hᵈ, or of the square root of H's determinant."""
        if self.H is None:
            return len(self.columns) * math.log(h)
        return float(np.linalg.slogdet(self.H)[1]) / 2

    def scaled_cv(self, h: float) -> float:
        """∫f̂² − (2/n) Σ f̂₋ᵢ(Xᵢ), times the volume of `log_volume`."""
        (d, n), shape = self.columns.shape, self.shape
        once, twice = convolution.gaussian_factors(self.order, d)
        volume = shape.volume(d)
        if shape.profile is None:
            square = self._pairs(h * math.sqrt(2), shape, twice) / volume / 2 ** (d / 2)
        elif d == 1:
            pieces = convolution.on_a_line(shape.name)
            square = (
                sum(
                    self._pairs(h * width, shape._replace(profile=profile), _ONE)
                    for width, profile in pieces
                )
                / volume**2
            )
        else:
            series = convolution.radial(shape.name, d)
            square = self._direct_pairs(2 * h, SHAPES["boxcar"], series) / volume**2
        others = self._pairs(h, shape, once) - n * once[0] - self._own_images(h, once)
        return float(square / n**2 - 2 * others / volume / (n * (n - 1)))

    def _estimate(self, points: Floats, h: float) -> Floats:
        """Two rows, such that f̂ is the exponential of the first times the second."""
        d, n = self.columns.shape
        factor = convolution.gaussian_factors(self.order, d)[0]
        if d > 1:
            measured = whiten(points, self.H, self.origin)
            out = self._direct(measured, h, self.shape, _as_chebyshev(factor))
        else:
            out = self._mirrored(points[:, 0], h, factor)
        out[0] -= math.log(n * self.shape.volume(d)) + self.log_volume(h)
        return out

    def _mirrored(self, points: Floats, h: float, factor: Floats) -> Floats:
        sums = self._line_sums(h, self.shape, factor)
        out = self._on_line(sums, points, factor)
        if self.lower == -math.inf and self.upper == math.inf:
            return out
        outside = (points < self.lower) | (points > self.upper)
        margins = np.full(len(points), self.shape.reach * h)
        if self.shape.profile is None:  # far from the data, images as far away still count
            margins += h * np.sqrt(np.clip(-2 * out[0], 0, 1e300))
        margins[outside] = -np.inf
        for near, images, direction in self._images(points, margins, h):
            logs, factors = self._on_line(sums, for_kernel(images[::direction]), factor)[
                :, ::direction
            ]
            total = np.logaddexp(out[0, near], logs)
            if self.order == 4:
                share = np.exp(logs - np.maximum(total, -1e308))
                out[1, near] += share * (factors - out[1, near])
            out[0, near] = total
        out[0, outside], out[1, outside] = -np.inf, 1.0
        return out

    def _images(
        self, points: Floats, margins: Floats | float, h: float
    ) -> Iterator[tuple[Bools, Floats, int]]:
        """Reflections of the points: which lie within a margin of the support, where, and whether
        in the same order or reversed."""
        width = self.upper - self.lower
        rounds = 1 if width == math.inf else math.ceil(self.shape.reach * h / width) + 1
        for end, outwards in ((self.lower, -1), (self.upper, 1)):
            for passed in range(rounds if math.isfinite(end) else 0):
                reflected = passed % 2 == 0
                mirror = end if reflected else self.lower if outwards > 0 else self.upper
                beyond = np.abs(points - mirror) + (passed * width if passed else 0.0)
                if (near := beyond <= margins).any():
                    yield near, end + outwards * beyond[near], -1 if reflected else 1

    def _line_sums(self, h: float, shape: Shape, factor: Floats) -> LineSums:
        x = self.columns[0]
        return LineSums(x, np.ones((1, len(x))), h, shape.profile, 2 * len(factor) - 1)

    def _on_line(self, sums: LineSums, points: Floats, factor: Floats) -> Floats:
        """log Σ K and the mean of `factor` at sorted points."""
        out, trusted = np.ones((2, len(points))), np.empty(len(points), dtype=bool)

        def use(part: slice) -> None:
            (moments,), gross = sums.at(points[part])
            trusted[part] = moments[0] > _TRUSTED_SHARE * gross[0]
            np.log(moments[0], out=out[0, part])
            if len(factor) > 1:
                out[1, part] = factor[0] + factor[1] * moments[2] / moments[0]

        sums.each_batch(points, use)
        if not trusted.all():
            rest = points[~trusted, None]
            out[:, ~trusted] = self._direct(rest, sums.h, self.shape, _as_chebyshev(factor))
        return out

    def _direct(self, points: Floats, h: float, shape: Shape, series: Floats) -> Floats:
        (d, n), m = self.columns.shape, len(points)
        window = mean_window(self.columns[0], points, h * shape.reach)
        cost = 100 + window * (1.5 + (d + len(series)) / 4)
        require_time(5 * cost * m, f"a density of {n:,} points at {m:,} others", "use fewer")
        out = np.empty((m, 2))

        def block(start: int, stop: int) -> None:
            index, work = np.empty(n, dtype=np.int64), np.empty((4, n))
            part = slice(start, stop)
            log_sums(self.columns, points[part], h, shape.code, series, out[part], index, work)

        map_blocks(block, m, cost_each=cost)
        return out.T

    def _direct_pairs(self, h: float, shape: Shape, series: Floats) -> float:
        logs, means = self._direct(np.ascontiguousarray(self.columns.T), h, shape, series)
        return float((np.exp(logs) * means).sum())

    def _pairs(self, h: float, shape: Shape, factor: Floats) -> float:
        """Σ K(u)·factor(‖u‖²) over all pairs of an observation and an observation or its image."""
        if len(self.columns) > 1:
            return self._direct_pairs(h, shape, _as_chebyshev(factor))
        x, sums = self.columns[0], self._line_sums(h, shape, factor)
        totals = sums.total(x)
        for _, images, direction in self._images(x, shape.reach * h, h):
            totals += sums.total(for_kernel(images[::direction]))
        return float(totals[0, ::2] @ factor)

    def _own_images(self, h: float, factor: Floats) -> float:
        """The part of `_pairs` that is between an observation and its own images."""
        x, total = self.columns[0], 0.0
        for near, images, _ in self._images(x, self.shape.reach * h, h):
            u = np.abs(images - x[near]) / h
            if self.shape.profile is None:
                total += (np.exp(-u * u / 2) * np.polyval(factor[::-1], u * u)).sum()
            else:
                total += weight(self.shape.code, u[u < 1]).sum()
        return total


def density_sums(
    x: Floats,
    shape: Shape,
    order: int = 2,
    H: Floats | None = None,
    lower: float | None = None,
    upper: float | None = None,
) -> Lumps:
    """The n × d observations `x`, ready for sums. With a matrix `H`, pass those an h of 1."""
    if x.shape[1] == 1:
        columns = sort(x[:, 0])[None, :]
    else:
        measured = whiten(x, H, x[0])
        columns = np.ascontiguousarray(measured[argsort(measured[:, 0].copy())].T)
    low, high = -math.inf if lower is None else lower, math.inf if upper is None else upper
    return Lumps(columns, shape, order, H, x[0].copy(), low, high)


def _as_chebyshev(factor: Floats) -> Floats:
    """A polynomial of degree 2 or less as a Chebyshev series."""
    return factor if len(factor) < 3 else factor + factor[2] * np.array([0.5, 0, -0.5])
