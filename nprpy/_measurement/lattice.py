"""Observations spread onto an even lattice, so that sums of a smooth kernel take linear time.

Each value is shared among the twelve nearest nodes by their Lagrange weights. With eight nodes to a
bandwidth, sums over the nodes equal sums over the data to about 1e-10.
"""

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Floats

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
