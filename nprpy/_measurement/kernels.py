"""Sums of a smooth kernel on an even lattice, and the curvature of a local fit in each x.

On the lattice, each value is shared among the twelve nearest nodes by their Lagrange weights. With
eight nodes to a bandwidth, sums over the nodes equal sums over the data to about 1e-10, and take
linear time.
"""

import math

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.linear_algebra import invert_symmetric

NODES_PER_BANDWIDTH = 8
STENCIL = 12
#: The most bandwidths that a lattice spans.
WIDEST = 100_000

_GAPS = np.arange(STENCIL)[:, None] - np.arange(STENCIL) + np.eye(STENCIL)
_DIVISORS = 1 / _GAPS.prod(axis=1)


@kernel(inner=True)
def _weights(position: float, out: Floats) -> int:
    """Fill in the weights of the nodes around `position`, and return the first of those nodes."""
    first = int(position) - STENCIL // 2 + 1
    below = above = 1.0
    for k in range(STENCIL):
        out[k] = below * _DIVISORS[k]
        below *= position - first - k
    for k in range(STENCIL - 1, -1, -1):
        out[k] *= above
        above *= position - first - k
    return first


@kernel(allocates=True)
def spread(positions: Floats, values: Floats, lattice: Floats) -> None:
    """Add each observation's count to row 0 of `lattice`, and its value to row 1."""
    weights = np.empty(STENCIL)
    for i in range(len(positions)):
        first = _weights(positions[i], weights)
        for k in range(STENCIL):
            lattice[0, first + k] += weights[k]
            lattice[1, first + k] += weights[k] * values[i]


@kernel(allocates=True)
def interpolate(lattice: Floats, positions: Floats, out: Floats) -> None:
    """Each row of `lattice` at the positions; NaN off its ends."""
    weights = np.empty(STENCIL)
    for i in range(len(positions)):
        inside = STENCIL <= positions[i] < lattice.shape[1] - STENCIL
        first = _weights(positions[i], weights) if inside else 0
        for row in range(len(lattice)):
            total = 0.0
            for k in range(STENCIL):
                total += weights[k] * lattice[row, first + k]
            out[row, i] = total if inside else np.nan


def to_lattice(offsets: Floats, values: Floats, margin: int) -> Floats:
    """The counts and totals at the nodes, for `offsets` from the least x in bandwidths.

    That x falls on node `margin`, and as many nodes follow the largest.
    """
    positions = offsets * NODES_PER_BANDWIDTH + margin
    lattice = np.zeros((2, int(positions.max()) + margin + 1))
    spread(positions, values, lattice)
    return lattice


#: In bandwidths beyond the nearest observation.
REACH = 10.0


@kernel(inner=True, forceinline=True)
def _weighted_powers(u: float, weight: float, out: Floats) -> None:
    """The rows of `out` get the powers p(u), then p′, w·p, (w·p)′, (w·p)″ and p″."""
    power, slope, bend = 1.0, 0.0, 0.0
    for k in range(out.shape[1]):
        out[0, k], out[1, k], out[2, k] = power, slope, weight * power
        out[3, k] = weight * (slope - u * power)
        out[4, k] = weight * (bend - 2 * u * slope + (u * u - 1) * power)
        out[5, k] = bend
        power, slope, bend = u * power, u * slope + power, u * bend + 2 * slope


@kernel(inner=True, forceinline=True)
def _dot(a: Floats, row: int, b: Floats) -> float:
    total = 0.0
    for k in range(len(b)):
        total += a[row, k] * b[k]
    return total


@kernel(allocates=True)
def total_curvatures(
    x: Floats, masses: Floats, points: Floats, windows: Ints, size: int, out: Floats
) -> None:
    """Σⱼ ∂²/∂xⱼ² of the fit at each point, with all lengths in bandwidths.

    `masses` holds the count and the total response at each x, `windows` the range of x to use for
    each point, and `size` the number of coefficients. The terms follow from differentiating the
    normal equations Aβ = b twice.
    """
    gram, inverse = np.empty((size, size)), np.empty((size, size))
    work, p = np.empty((2 * size + 1, size)), np.empty((6, size))
    right, beta, shift, first_row = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    for i in range(len(points)):
        nearest = math.inf
        for j in range(windows[0, i], windows[1, i]):
            nearest = min(nearest, (x[j] - points[i]) ** 2)
        for a in range(size):
            right[a] = 0.0
            for b in range(size):
                gram[a, b] = 0.0
        for j in range(windows[0, i], windows[1, i]):
            u = x[j] - points[i]
            _weighted_powers(u, math.exp((nearest - u * u) / 2), p)
            for a in range(size):
                right[a] += masses[1, j] * p[2, a]
                for b in range(size):
                    gram[a, b] += masses[0, j] * p[2, a] * p[0, b]
        invert_symmetric(gram, inverse, work, 1e-13, 0.0)
        for a in range(size):
            beta[a], first_row[a] = _dot(inverse, a, right), inverse[0, a]

        total = 0.0
        for j in range(windows[0, i], windows[1, i]):
            u, count = x[j] - points[i], masses[0, j]
            _weighted_powers(u, math.exp((nearest - u * u) / 2), p)
            residual = masses[1, j] - count * _dot(p, 0, beta)
            slope, bend = count * _dot(p, 1, beta), count * _dot(p, 5, beta)
            for a in range(size):
                right[a] = p[3, a] * residual - p[2, a] * slope
            for a in range(size):
                shift[a] = _dot(inverse, a, right)
            total += _dot(p, 4, first_row) * residual
            total -= 2 * _dot(p, 3, first_row) * (slope + _dot(p, 0, shift))
            total -= _dot(p, 2, first_row) * (bend + 2 * _dot(p, 1, shift))
        out[i] = total
