"""Each kernel convolved with itself, which gives ∫f̂² as a sum over pairs of observations."""

import functools
import math
from collections import defaultdict
from fractions import Fraction

import numpy as np

from nprpy._core.types import Floats
from nprpy._numerics.sums.shapes import SHAPES
from nprpy._numerics.weights import weight

_QUADRATURE_NODES = 64
_SERIES_DEGREE = 32


def gaussian_factors(order: int, d: int) -> tuple[Floats, Floats]:
    """The polynomials in ‖u‖² by which K differs from φ, and K∗K from φ∗φ at u = distance/√2."""
    if order == 2:
        return np.ones(1), np.ones(1)
    # K is (1 − Δ/2)φ, so K∗K is (1 − Δ + Δ²/4) of φ∗φ.
    twice = [1 + d / 2 + d * (d + 2) / 16, -1 / 2 - (d + 2) / 8, 1 / 16]
    return np.array([(d + 2) / 2, -1 / 2]), np.array(twice)


@functools.cache
def on_a_line(kernel: str) -> list[tuple[float, Floats]]:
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
def radial(kernel: str, d: int) -> Floats:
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
