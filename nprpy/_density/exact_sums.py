"""The sums behind an exact kernel density estimate and its cross-validation score.

The score needs ∫f̂², which is a sum over pairs of observations of the kernel convolved with itself.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from nprpy._core.checks import for_kernel
from nprpy._core.limits import require_time
from nprpy._core.threads import map_blocks
from nprpy._core.types import Bools, Floats
from nprpy._numerics.sorting import argsort, in_order
from nprpy._numerics.sums.line import LineSums
from nprpy._numerics.sums.radial import log_sums, mean_window
from nprpy._numerics.sums.settings import SHAPES, Shape, relative_weights, whiten
from nprpy._numerics.weights import weight

_QUADRATURE_NODES = 64
_SERIES_DEGREE = 32
# A sum that is a smaller share than this of what cancelled to give it has too few digits.
_TRUSTED_SHARE = 1e-5
_DOMINATED_SHARE = 1e-2
_ONE, _NO_MASSES = np.ones(1), np.empty(0)


def _gaussian_factors(order: int, d: int) -> tuple[Floats, Floats]:
    """The polynomials in ‖u‖² by which K differs from φ, and K∗K from φ∗φ at u = distance/√2."""
    if order == 2:
        return np.ones(1), np.ones(1)
    # K is (1 − Δ/2)φ, so K∗K is (1 − Δ + Δ²/4) of φ∗φ.
    twice = [1 + d / 2 + d * (d + 2) / 16, -1 / 2 - (d + 2) / 8, 1 / 16]
    return np.array([(d + 2) / 2, -1 / 2]), np.array(twice)


@functools.cache
def _convolved_on_line(kernel: str) -> list[tuple[float, Floats]]:
    """K∗K, with K(0) = 1, as a sum of polynomials in |u|/width < 1, each after its width."""
    profile = SHAPES[kernel].profile
    terms = [] if profile is None else [(j, int(c)) for j, c in enumerate(profile) if c]

    def integral(signs: tuple[int, int], *limits: tuple[int, int]) -> list[Fraction]:
        """∫ K(±a)·K(±(a − u)) da as a polynomial in u. A limit (α, β) stands for αu + β."""
        total: defaultdict[int, Fraction] = defaultdict(Fraction)
        for i, first in terms:
            for j, second in terms:
                for k in range(j + 1):
                    factor = first * second * signs[0] ** i * signs[1] ** j * (-1) ** (j - k)
                    power = i + k + 1
                    for side, (slope, level) in zip((-1, 1), limits, strict=True):
                        for m in range(power + 1):
                            part = math.comb(power, m) * slope**m * level ** (power - m)
                            total[j - k + m] += Fraction(
                                side * factor * math.comb(j, k) * part, power
                            )
        return [total[power] for power in range(2 * terms[-1][0] + 2)]

    outer = integral((1, -1), (1, -1), (0, 1))
    tails, middle = integral((1, 1), (1, 0), (0, 1)), integral((1, -1), (0, 0), (1, 0))
    inner = [2 * a + b - c for a, b, c in zip(tails, middle, outer, strict=True)]
    pieces = [(2.0, np.array([float(c * 2**j) for j, c in enumerate(outer)]))]
    return [*pieces, (1.0, np.array(inner, dtype=np.float64))] if any(inner) else pieces


@functools.cache
def _convolved_radially(kernel: str, d: int) -> Floats:
    """K∗K in `d` ≥ 2 dimensions, with K(0) = 1: a Chebyshev series in 2√(1 − distance/2) − 1."""
    code = SHAPES[kernel].code
    nodes, masses = np.polynomial.legendre.leggauss(_QUADRATURE_NODES)
    nodes, masses = (nodes + 1) / 2, masses / 2
    sphere = 2 * math.pi ** ((d - 1) / 2) / math.gamma((d - 1) / 2)

    def overlap(distance: float) -> float:
        # Twice the half of the lens that is farther from the first centre, in polar coordinates
        # about it. The square in r removes a square root at the lens's waist.
        r = (distance / 2 + (1 - distance / 2) * nodes**2)[:, None]
        widest = np.arccos(distance / 2 / r)
        angle = widest * nodes
        other = np.hypot(r * np.cos(angle) - distance, r * np.sin(angle))
        values = weight(code, r) * weight(code, other) * r ** (d - 1) * np.sin(angle) ** (d - 2)
        return float(2 * sphere * (2 - distance) * (masses * nodes) @ (values * widest) @ masses)

    t = np.polynomial.chebyshev.chebpts1(_SERIES_DEGREE + 1)
    values = [overlap(distance) for distance in 2 - (t + 1) ** 2 / 2]
    return np.asarray(np.polynomial.chebyshev.chebfit(t, values, _SERIES_DEGREE))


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
    #: The positive weight of each observation, at most 1; None if there are no weights.
    masses: Floats | None = None

    def mass_totals(self) -> tuple[float, float, float]:
        """Σwᵢ, Σwᵢ², and Σwᵢwⱼ over i ≠ j."""
        if (w := self.masses) is None:
            n = self.columns.shape[1]
            return n, n, n * (n - 1)
        return float(w.sum()), float(w @ w), 2 * float(w[1:] @ np.cumsum(w[:-1]))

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
        d, shape, (total, _, pairs) = len(self.columns), self.shape, self.mass_totals()
        once, twice = _gaussian_factors(self.order, d)
        volume = shape.volume(d)
        if shape.profile is None:
            square = self._pairs(h * math.sqrt(2), shape, twice) / volume / 2 ** (d / 2)
        elif d == 1:
            pieces = _convolved_on_line(shape.name)
            square = (
                sum(
                    self._pairs(h * width, shape._replace(profile=profile), _ONE)
                    for width, profile in pieces
                )
                / volume**2
            )
        else:
            series = _convolved_radially(shape.name, d)
            square = self._direct_pairs(2 * h, SHAPES["boxcar"], series) / volume**2
        others = self._distinct_pairs(h, once)
        return float(square / total**2 - 2 * others / volume / pairs)

    def _distinct_pairs(self, h: float, factor: Floats) -> float:
        """`_pairs`, less those of an observation with itself or its own images."""
        _, own, pairs = self.mass_totals()
        if self.masses is None or pairs > _DOMINATED_SHARE * own:
            return float(
                self._pairs(h, self.shape, factor) - own * factor[0] - self._own_images(h, factor)
            )
        # One mass dwarfs the others, whose pairs would be lost in that subtraction.
        top = int(self.masses.argmax())
        masses = np.delete(self.masses, top)
        rest = self._replace(
            columns=for_kernel(np.delete(self.columns, top, 1)), masses=masses, H=None
        )
        (log,), (mean,) = rest._estimate(self.columns[:, top].copy()[None, :], h)
        near = math.exp(log + rest.log_volume(h)) * mean * self.shape.volume(len(self.columns))
        among = rest._distinct_pairs(h, factor) if len(masses) > 1 else 0.0
        return float(2 * self.masses[top] * masses.sum() * near + among)

    def _estimate(self, points: Floats, h: float) -> Floats:
        """Two rows, such that f̂ is the exponential of the first times the second."""
        d, n = self.columns.shape
        total = n if self.masses is None else float(self.masses.sum())
        factor = _gaussian_factors(self.order, d)[0]
        if d > 1:
            measured = whiten(points, self.H, self.origin)
            out = self._direct(measured, h, self.shape, _as_chebyshev(factor))
        else:
            out = self._mirrored(points[:, 0], h, factor)
        out[0] -= math.log(total * self.shape.volume(d)) + self.log_volume(h)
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
        masses = np.ones((1, len(x))) if self.masses is None else self.masses[None, :]
        return LineSums(x, masses, h, shape.profile, 2 * len(factor) - 1)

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
        masses = _NO_MASSES if self.masses is None else self.masses
        sources = self.columns, masses, 1 / float(masses.min(initial=1.0))

        def block(start: int, stop: int) -> None:
            index, work = np.empty(n, dtype=np.int64), np.empty((4, n))
            part = slice(start, stop)
            log_sums(*sources, points[part], h, shape.code, series, out[part], index, work)

        map_blocks(block, m, cost_each=cost)
        return out.T

    def _direct_pairs(self, h: float, shape: Shape, series: Floats) -> float:
        logs, means = self._direct(np.ascontiguousarray(self.columns.T), h, shape, series)
        return self._weighted_sum(np.exp(logs) * means, slice(None))

    def _weighted_sum(self, values: Floats, rows: Bools | slice, power: int = 1) -> float:
        return float(values.sum() if self.masses is None else values @ self.masses[rows] ** power)

    def _pairs(self, h: float, shape: Shape, factor: Floats) -> float:
        """Σ K(u)·factor(‖u‖²) over all pairs of an observation and an observation or its image."""
        if len(self.columns) > 1:
            return self._direct_pairs(h, shape, _as_chebyshev(factor))
        x, sums = self.columns[0], self._line_sums(h, shape, factor)
        totals = sums.total(x, self.masses)
        for near, images, direction in self._images(x, shape.reach * h, h):
            masses = None if self.masses is None else self.masses[near][::direction]
            totals += sums.total(for_kernel(images[::direction]), masses)
        return float(totals[0, ::2] @ factor)

    def _own_images(self, h: float, factor: Floats) -> float:
        """The part of `_pairs` that is between an observation and its own images."""
        x, total = self.columns[0], 0.0
        for near, images, _ in self._images(x, self.shape.reach * h, h):
            u = np.abs(images - x[near]) / h
            if self.shape.profile is None:
                heights = np.exp(-u * u / 2) * np.polyval(factor[::-1], u * u)
            else:
                heights = np.zeros(len(u))
                heights[u < 1] = weight(self.shape.code, u[u < 1])
            total += self._weighted_sum(heights, near, 2)
        return total


def density_sums(
    x: Floats,
    shape: Shape,
    order: int = 2,
    H: Floats | None = None,
    lower: float | None = None,
    upper: float | None = None,
    weights: Floats | None = None,
) -> Lumps:
    """The n × d observations `x`, ready for sums. With a matrix `H`, pass those an h of 1."""
    if (masses := relative_weights(weights)) is not None:
        x, masses = x[masses > 0], masses[masses > 0]
    if x.shape[1] == 1 and masses is None:
        columns = np.sort(x[:, 0])[None, :]
    else:
        measured = x if x.shape[1] == 1 else whiten(x, H, x[0])
        rows = argsort(measured[:, 0].copy())
        columns = np.ascontiguousarray(measured[rows].T)
        masses = None if masses is None else masses[rows]
    low, high = -math.inf if lower is None else lower, math.inf if upper is None else upper
    return Lumps(columns, shape, order, H, x[0].copy(), low, high, masses)


def _as_chebyshev(factor: Floats) -> Floats:
    """A polynomial of degree 2 or less as a Chebyshev series."""
    return factor if len(factor) < 3 else factor + factor[2] * np.array([0.5, 0, -0.5])
