"""Passes over the rows for discriminant analysis and the perceptron."""

import math

import numpy as np

from nprpy._classify.vote_kernels import POSTERIOR_TIE
from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Floats, Ints
from nprpy._numerics.elementary import exp

# What is left of a covariance, in its direction, without a row that alone spans that direction.
_LEAST_REMAINDER = 1e-10


@kernel
def add_group_sums(x: Floats, groups: Ints, origins: Floats, sums: Floats) -> None:
    """Add each row less its group's origin to that row of `sums`, and its size to the last row."""
    spread = sums[-1]
    for i in range(len(x)):
        total, origin = sums[groups[i]], origins[groups[i]]
        for c in range(len(origin)):
            total[c] += x[i, c] - origin[c]
            spread[c] += abs(x[i, c] - origin[c])


@kernel
def centre_in_groups(
    x: Floats, rows: Ints, groups: Ints, means: Floats, factors: Floats, out: Floats
) -> None:
    """The given rows less their groups' means, with each column times its factor."""
    for i in range(len(rows)):
        row, mean = x[rows[i]], means[groups[rows[i]]]
        for c in range(len(factors)):
            out[i, c] = (row[c] - mean[c]) * factors[c]


@kernel
def subtract_centre(x: Floats, centre: Floats, out: Floats) -> None:
    """``x - centre``. NumPy is slow on short rows: with it, lda predicts a quarter more slowly."""
    for i in range(len(x)):
        for c in range(len(centre)):
            out[i, c] = x[i, c] - centre[c]


@kernel(fastmath=FUSED)
def mahalanobis(x: Floats, means: Floats, roots: Floats, scratch: Floats, out: Floats) -> None:
    """``|roots[g] @ (x[i] - means[g])|²`` for each row i and group g.

    The roots are lower triangular, and padded with zeros to a multiple of 4. The zeroed `scratch`
    has 2p + 3 rows for that width p, and a column for each of the rows that are taken side by side.
    Working across rows, on two outputs and four inputs at a time, lets the inner loop vectorise.
    """
    p, width = x.shape[1], roots.shape[1]
    columns, z, upper, lower, total = (
        scratch[:width],
        scratch[width:],
        scratch[-3],
        scratch[-2],
        scratch[-1],
    )
    for first in range(0, len(x), scratch.shape[1]):
        count = min(scratch.shape[1], len(x) - first)
        for i in range(count):
            for c in range(p):
                columns[c, i] = x[first + i, c]
        for g in range(len(means)):
            for c in range(p):
                mean = means[g, c]
                for i in range(count):
                    z[c, i] = columns[c, i] - mean
            for j in range(0, p, 2):
                a, b = roots[g, j], roots[g, j + 1]
                for c in range(0, j + 2, 4):
                    a0, a1, a2, a3 = a[c], a[c + 1], a[c + 2], a[c + 3]
                    b0, b1, b2, b3 = b[c], b[c + 1], b[c + 2], b[c + 3]
                    for i in range(count):
                        z0, z1, z2, z3 = z[c, i], z[c + 1, i], z[c + 2, i], z[c + 3, i]
                        upper[i] = upper[i] + z0 * a0 + z1 * a1 + z2 * a2 + z3 * a3
                        lower[i] = lower[i] + z0 * b0 + z1 * b1 + z2 * b2 + z3 * b3
                for i in range(count):
                    total[i] += upper[i] * upper[i] + lower[i] * lower[i]
                    upper[i] = lower[i] = 0.0
            for i in range(count):
                out[first + i, g], total[i] = total[i], 0.0


@kernel(fastmath=REORDER)
def squared_distances(x: Floats, targets: Floats, out: Floats) -> None:
    """The squared distance of each row from each target."""
    for i in range(len(x)):
        for g in range(len(targets)):
            total = 0.0
            for c in range(x.shape[1]):
                total += (x[i, c] - targets[g, c]) * (x[i, c] - targets[g, c])
            out[i, g] = total


@kernel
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


@kernel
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


@kernel
def normalise_logs(logs: Floats, offsets: Floats, labels: Ints, out: Floats, winners: Ints) -> None:
    """Rows that sum to 1 and are proportional to ``exp(logs + offsets)``, flat in `out`.

    A row's winner is the label of its largest, or -1 if a tie or a gap may need `most_probable`.
    """
    n, count = logs.shape
    for i in range(n):
        largest = logs[i, 0] + offsets[0]
        for g in range(1, count):
            largest = max(largest, logs[i, g] + offsets[g])
        for g in range(count):
            out[np.uint64(i * count + g)] = logs[i, g] + offsets[g] - largest
    for j in range(n * count):
        out[j] = exp(out[j])
    for i in range(n):
        row = range(np.uint64(i * count), np.uint64(i * count + count))
        total, best, leader, is_clear = 0.0, -1.0, i * count, True
        for j in row:
            is_clear &= abs(out[j] - best) > 2 * POSTERIOR_TIE
            leader = max(leader, int(np.int64(j)) * (out[j] > best))
            total, best = total + out[j], max(best, out[j])
        winners[i], share = labels[leader - i * count] | np.int64(is_clear) - 1, 1 / total
        for j in row:
            out[j] *= share


@kernel(allocates=True, fastmath=REORDER)
def run_passes(x: Floats, signs: Floats, rate: float, beta: Floats, mistakes: Floats) -> int:
    """Make a pass for each entry of `mistakes`, or until one has none. Returns how many."""
    slopes = beta[1:]
    for done in range(len(mistakes)):
        count = 0
        for i in range(len(x)):
            row, score = x[i], beta[0]
            for j in range(len(row)):
                score += slopes[j] * row[j]
            if signs[i] * score <= 0:
                count += 1
                beta[0] += rate * signs[i]
                for j in range(len(row)):
                    slopes[j] += rate * signs[i] * row[j]
        mistakes[done] = count
        if count == 0:
            return done + 1
    return len(mistakes)
