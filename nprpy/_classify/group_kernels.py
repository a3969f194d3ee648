"""Passes over the rows for discriminant analysis."""

import math

from nprpy._core.fastmath import exp
from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Floats, Ints

# What is left of a covariance, in its direction, without a row that alone spans that direction.
_LEAST_REMAINDER = 1e-10


@kernel(_nrt=False)
def add_group_sums(x: Floats, groups: Ints, origins: Floats, sums: Floats) -> None:
    """Add each row less its group's origin to that row of `sums`, and its size to the last row."""
    spread = sums[-1]
    for i in range(len(x)):
        total, origin = sums[groups[i]], origins[groups[i]]
        for c in range(len(origin)):
            total[c] += x[i, c] - origin[c]
            spread[c] += abs(x[i, c] - origin[c])


@kernel(_nrt=False)
def finish_means(origins: Floats, counts: Ints, sums: Floats) -> None:
    """Turn those sums into the groups' means, and the last row into powers of two that undo it."""
    for c in range(sums.shape[1]):
        for g in range(len(counts)):
            sums[g, c] = origins[g, c] + sums[g, c] / counts[g]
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


@kernel(fastmath=REORDER, _nrt=False)
def squared_distances(x: Floats, targets: Floats, out: Floats) -> None:
    """The squared distance of each row from each target."""
    for i in range(len(x)):
        for g in range(len(targets)):
            total = 0.0
            for c in range(x.shape[1]):
                total += (x[i, c] - targets[g, c]) * (x[i, c] - targets[g, c])
            out[i, g] = total


@kernel(_nrt=False)
def leave_out_of_pooled(
    distances: Floats, groups: Ints, separations: Floats, counts: Ints, divisor: int
) -> None:
    """Turn whitened squared distances into log densities under the fit without each row.

    Its pooled covariance differs by rank one. `separations` are the means' squared distances.
    """
    for i in range(len(distances)):
        own = groups[i]
        own_distance, growth = distances[i, own], counts[own] / (counts[own] - 1)
        remainder = max(1 - growth / divisor * own_distance, _LEAST_REMAINDER)
        for g in range(len(counts)):
            product = (distances[i, g] + own_distance - separations[own, g]) / 2
            to_other = distances[i, g] + growth / divisor * product * product / remainder
            to_own = growth * growth * own_distance / remainder
            distances[i, g] = (to_own if g == own else to_other) * (1 - divisor) / (2 * divisor)


@kernel(_nrt=False)
def leave_out_of_own(
    distances: Floats, groups: Ints, counts: Ints, divisors: Ints, width: int
) -> None:
    """Leave each row out of its group: its new squared distance, plus the change in log |Σ|."""
    for i in range(len(distances)):
        own = groups[i]
        growth, divisor = counts[own] / (counts[own] - 1), divisors[own]
        remainder = max(1 - growth / divisor * distances[i, own], _LEAST_REMAINDER)
        distances[i, own] *= growth * growth * (divisor - 1) / (divisor * remainder)
        distances[i, own] += math.log(remainder) + width * math.log(divisor / (divisor - 1))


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
