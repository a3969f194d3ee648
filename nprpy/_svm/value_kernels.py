"""Compiled loops that evaluate an SVM's kernel function between points and a tiled matrix.

Dot products are summed in column order without fused multiplication. So a value is the same in
whatever batch it is computed, and rounded to single precision it is the one that R's solver sees.
"""

import numpy as np

from nprpy._core.fastmath import exp
from nprpy._core.kernel import CALLEE, REORDER, kernel
from nprpy._core.types import Array, Floats, Ints

LINEAR, POLYNOMIAL, RADIAL, SIGMOID, RADIAL_BY_DIFFERENCES = range(5)

#: A tile holds so many rows, column by column, and then their squared lengths.
TILE = 64
#: So many points meet so many columns in one pass. A tile's columns are padded with zeros to match.
GROUP = 4

#: The kind, the degree, gamma and coef0.
Form = tuple[int, int, float, float]


@kernel(_nrt=False)
def measure_rows(x: Floats, lengths: Floats, tiles: Floats) -> float:
    """Note the rows' squared lengths, lay them out in zeroed `tiles` if any; give the longest."""
    longest = 0.0
    for i in range(len(x)):
        length = 0.0
        for c in range(x.shape[1]):
            length += x[i, c] * x[i, c]
            if len(tiles):
                tiles[i // TILE, c * TILE + i % TILE] = x[i, c]
        if len(tiles):
            tiles[i // TILE, i % TILE - TILE] = length
        lengths[i], longest = length, max(longest, length)
    return longest


@kernel(_nrt=False)
def apply_form(values: Floats, form: Form, scratch: Floats) -> None:
    """Turn dot products, or for a radial kernel squared distances, into kernel values."""
    kind, degree, gamma, coef0 = form
    if kind == POLYNOMIAL:
        for j in range(len(values)):
            scratch[j], values[j] = gamma * values[j] + coef0, 1.0
        while degree:
            for j in range(len(values)):
                values[j] *= scratch[j] if degree & 1 else 1.0
                scratch[j] *= scratch[j]
            degree >>= 1
    elif kind == SIGMOID:
        for j in range(len(values)):
            x = gamma * values[j] + coef0
            # Near zero, tanh from the exponential would lose its leading digits.
            s = x * x
            series = x + x * s * (-1 / 3 + s * (2 / 15 + s * (-17 / 315 + s * (62 / 2835))))
            tanh = 1 - 2 / (exp(2 * x) + 1)
            values[j] = series if s < 1e-3 else tanh
    elif kind != LINEAR:
        for j in range(len(values)):
            values[j] = exp(-gamma * values[j])


@kernel(**CALLEE)
def _tile_values(
    tile: Floats, x: Floats, lengths: Floats, first: int, form: Form, values: Floats
) -> None:
    """``values[a * TILE + j]`` for row j of the tile and the point ``x[first + a]``, a < GROUP."""
    last, p = len(x) - 1, x.shape[1]
    i0, i1, i2, i3 = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
    for j in range(GROUP * TILE):
        values[j] = 0.0
    for c0 in range(0, 0 if form[0] == RADIAL_BY_DIFFERENCES else p, GROUP):
        c1, c2, c3 = min(c0 + 1, p - 1), min(c0 + 2, p - 1), min(c0 + 3, p - 1)
        a0, a1, a2, a3 = x[i0, c0], x[i0, c1], x[i0, c2], x[i0, c3]
        b0, b1, b2, b3 = x[i1, c0], x[i1, c1], x[i1, c2], x[i1, c3]
        d0, d1, d2, d3 = x[i2, c0], x[i2, c1], x[i2, c2], x[i2, c3]
        e0, e1, e2, e3 = x[i3, c0], x[i3, c1], x[i3, c2], x[i3, c3]
        base = np.uint64(c0 * TILE)
        for j in range(TILE):
            z0, z1 = tile[base + np.uint64(j)], tile[base + np.uint64(TILE + j)]
            z2, z3 = tile[base + np.uint64(2 * TILE + j)], tile[base + np.uint64(3 * TILE + j)]
            values[j] = values[j] + z0 * a0 + z1 * a1 + z2 * a2 + z3 * a3
            values[TILE + j] = values[TILE + j] + z0 * b0 + z1 * b1 + z2 * b2 + z3 * b3
            values[2 * TILE + j] = values[2 * TILE + j] + z0 * d0 + z1 * d1 + z2 * d2 + z3 * d3
            values[3 * TILE + j] = values[3 * TILE + j] + z0 * e0 + z1 * e1 + z2 * e2 + z3 * e3
    for a in range(i3 - i0 + 1):
        i, own = first + a, np.uint64(a * TILE)
        if form[0] == RADIAL:
            length, base = lengths[i], np.uint64(len(tile) - TILE)
            for j in range(np.uint64(TILE)):
                values[own + j] = length + tile[base + j] - 2 * values[own + j]
        for c in range(p if form[0] == RADIAL_BY_DIFFERENCES else 0):
            coordinate, base = x[i, c], np.uint64(c * TILE)
            for j in range(np.uint64(TILE)):
                gap = tile[base + j] - coordinate
                values[own + j] += gap * gap
    apply_form(values[: (i3 - i0 + 1) * TILE], form, values[GROUP * TILE :])


@kernel(_nrt=False)
def store_rows(
    tiles: Floats,
    start: int,
    stop: int,
    x: Floats,
    lengths: Floats,
    form: Form,
    slots: Ints,
    singles: Array,
    doubles: Floats,
    values: Floats,
) -> None:
    """Write the values of ``x[i]`` against the tiles `start` to `stop` into the row ``slots[i]``.

    One of `singles` and `doubles` has no columns. Taking both spares a long second compilation.
    """
    for t in range(start, stop):
        in_singles = np.uint64(min(TILE, max(singles.shape[1] - t * TILE, 0)))
        in_doubles = np.uint64(min(TILE, max(doubles.shape[1] - t * TILE, 0)))
        for first in range(0, len(x), GROUP):
            _tile_values(tiles[t], x, lengths, first, form, values)
            for a in range(min(GROUP, len(x) - first)):
                slot, base, own = slots[first + a], np.uint64(t * TILE), np.uint64(a * TILE)
                for j in range(in_singles):
                    singles[slot, base + j] = values[own + j]
                for j in range(in_doubles):
                    doubles[slot, base + j] = values[own + j]


@kernel(fastmath=REORDER, _nrt=False)
def add_decision_sums(
    values: Floats, weights: Floats, ends: Ints, machines: Ints, out: Floats
) -> None:
    """Add each point's weighted kernel `values` to its machines.

    Class g has the vectors ``ends[g]:ends[g + 1]``, and their ``weights[w]`` belong to the machine
    ``machines[g, w]``.
    """
    for i in range(len(out)):
        for g in range(len(machines)):
            for w in range(len(weights)):
                total = 0.0
                for j in range(np.uint64(ends[g]), np.uint64(ends[g + 1])):
                    total += weights[w, j] * values[i, j]
                out[i, machines[g, w]] += total
