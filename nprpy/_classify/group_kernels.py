"""Passes over the rows for discriminant analysis."""

import math

from nprpy._core.fastmath import exp
from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints


@kernel(_nrt=False)
def add_group_sums(x: Floats, groups: Ints, origin: Floats, sums: Floats) -> None:
    """Add each row less `origin` to its group's row of `sums`, and its size to the last row."""
    spread = sums[-1]
    for i in range(len(x)):
        total = sums[groups[i]]
        for c in range(len(origin)):
            total[c] += x[i, c] - origin[c]
            spread[c] += abs(x[i, c] - origin[c])


@kernel(_nrt=False)
def finish_means(origin: Floats, counts: Ints, sums: Floats) -> None:
    """Turn those sums into the groups' means, and the last row into powers of two that undo it."""
    for c in range(len(origin)):
        for g in range(len(counts)):
            sums[g, c] = origin[c] + sums[g, c] / counts[g]
        sums[-1, c] = math.ldexp(1.0, min(-math.frexp(sums[-1, c])[1], 1000))


@kernel(_nrt=False)
def centre_in_groups(
    x: Floats, rows: Ints, groups: Ints, means: Floats, factors: Floats, out: Floats
) -> None:
    """The given rows less their groups' means, with each column times its factor."""
    for i in range(len(rows)):
        row, mean = x[rows[i]], means[groups[rows[i]]]
        for c in range(len(factors)):
            out[i, c] = (row[c] - mean[c]) * factors[c]


@kernel(_nrt=False)
def subtract_centre(x: Floats, centre: Floats, out: Floats) -> None:
    """``x - centre``, which NumPy does slowly when rows are short."""
    for i in range(len(x)):
        for c in range(len(centre)):
            out[i, c] = x[i, c] - centre[c]


@kernel(fastmath=REORDER, _nrt=False)
def squared_lengths(x: Floats, out: Floats, column: int) -> None:
    """The squared length of each row, into one column of `out`."""
    for i in range(len(x)):
        total = 0.0
        for c in range(x.shape[1]):
            total += x[i, c] * x[i, c]
        out[i, column] = total


@kernel(_nrt=False)
def normalise_logs(logs: Floats, offsets: Floats, out: Floats) -> None:
    """Rows that sum to 1 and are proportional to ``exp(logs + offsets)``, flat in `out`."""
    n, count = logs.shape
    for i in range(n):
        largest = logs[i, 0] + offsets[0]
        for g in range(1, count):
            largest = max(largest, logs[i, g] + offsets[g])
        for g in range(count):
            out[i * count + g] = logs[i, g] + offsets[g] - largest
    for j in range(n * count):
        out[j] = exp(out[j])
    for i in range(n):
        total = 0.0
        for g in range(count):
            total += out[i * count + g]
        for g in range(count):
            out[i * count + g] /= total
