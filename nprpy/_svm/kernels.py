"""The compiled loops around the solver: kernel values, folds, votes and probabilities.

Kernel values are between points and rows laid out by column. Dot products are summed in column
order without fused multiplication. So a value is the same in whatever batch it is computed, and
rounded to single precision it is the one that R's solver sees.
"""

import math
from typing import NamedTuple

import numpy as np

from nprpy._core.kernel import REORDER, kernel
from nprpy._core.types import Array, Floats, Ints
from nprpy._numerics.elementary import exp

LINEAR, POLYNOMIAL, RADIAL, SIGMOID, RADIAL_BY_DIFFERENCES = range(5)

#: So many columns are added in one pass. The rows are padded with columns of zeros to match.
GROUP = 4
#: So many points meet so many rows at a time, while both are in the fastest cache.
POINTS, _STRETCH = 8, 256

#: The kind, the degree, gamma and coef0.
Form = tuple[int, int, float, float]


#: The slot of a row that was never computed, and of one that has been evicted.
ABSENT, EVICTED = -1, -2
#: What is taken off the time of a row whose variable is at a bound. A free slot has twice this.
SPENT = 2**61
#: The time, and the number of rows that were computed again since the cache last grew.
CLOCK, REPEATS = range(2)


@kernel
def measure_rows(x: Floats, lengths: Floats, columns: Floats) -> float:
    """Note the rows' squared lengths, copy them to `columns` if any, and give the longest."""
    longest = 0.0
    for i in range(len(x)):
        length = 0.0
        for c in range(x.shape[1]):
            length += x[i, c] * x[i, c]
            if len(columns):
                columns[c, i] = x[i, c]
        lengths[i], longest = length, max(longest, length)
    return longest


@kernel(inner=True, forceinline=True)
def _power(x: float, degree: int, bits: int) -> float:
    result = 1.0
    for _ in range(bits):
        result *= x if degree & 1 else 1.0
        x, degree = x * x, degree >> 1
    return result


@kernel(inline="always")
def _tanh(x: float) -> float:
    # Near zero, tanh from the exponential would lose its leading digits.
    s = x * x
    series = x + x * s * (-1 / 3 + s * (2 / 15 + s * (-17 / 315 + s * (62 / 2835))))
    tanh = 1 - 2 / (exp(2 * x) + 1)
    return series if s < 1e-3 else tanh


@kernel
def kernel_values(
    columns: Floats, start: int, stop: int, x: Floats, lengths: Floats, form: Form, out: Floats
) -> None:
    """Write the values of ``x[i]`` against the rows `start` to `stop` at the start of ``out[i]``.

    The last of `columns` is the rows' squared lengths, as `lengths` are those of `x`.
    """
    kind, degree, gamma, coef0 = form
    p, by_differences = x.shape[1], kind == RADIAL_BY_DIFFERENCES
    bits = math.frexp(degree)[1]
    for left in range(start, stop, _STRETCH):
        # Unsigned positions need no test for counting from the end, so their loops vectorise.
        stretch = range(np.uint64(left - start), np.uint64(min(left + _STRETCH, stop) - start))
        base = np.uint64(start)
        for first in range(0, len(x), POINTS):
            last = min(first + POINTS, len(x))
            for i in range(first, last):
                for j in stretch:
                    out[i, j] = 0.0
            for c in range(0, p * (not by_differences), GROUP):
                for i in range(first, last):
                    x0, x1 = x[i, c], x[i, min(c + 1, p - 1)]
                    x2, x3 = x[i, min(c + 2, p - 1)], x[i, min(c + 3, p - 1)]
                    for j in stretch:
                        k = base + j
                        total = out[i, j] + columns[c, k] * x0 + columns[c + 1, k] * x1
                        out[i, j] = total + columns[c + 2, k] * x2 + columns[c + 3, k] * x3
            for i in range(first, last):
                if (kind == POLYNOMIAL) & (degree < 16):  # a few fixed squarings vectorise
                    for j in stretch:
                        out[i, j] = _power(gamma * out[i, j] + coef0, degree, 4)
                elif kind == POLYNOMIAL:
                    for j in stretch:
                        out[i, j] = _power(gamma * out[i, j] + coef0, degree, bits)
                elif kind == SIGMOID:
                    for j in stretch:
                        out[i, j] = _tanh(gamma * out[i, j] + coef0)
                elif kind != LINEAR:
                    for c in range(p * by_differences):
                        for j in stretch:
                            gap = columns[c, base + j] - x[i, c]
                            out[i, j] += gap * gap
                    if not by_differences:
                        length = lengths[i]
                        for j in stretch:
                            out[i, j] = length + columns[-1, base + j] - 2 * out[i, j]
                    for j in stretch:
                        out[i, j] = exp(-gamma * out[i, j])


@kernel(fastmath=REORDER)
def decision_values(
    values: Floats, weights: Floats, ends: Ints, machines: Ints, rho: Floats, out: Floats
) -> None:
    """Each point's weighted kernel `values`, summed by machine, less `rho`.

    Class g has the vectors ``ends[g]:ends[g + 1]``, and their ``weights[w]`` belong to the machine
    ``machines[g, w]``.
    """
    for i in range(len(out)):
        for machine in range(len(rho)):
            out[i, machine] = -rho[machine]
        for g in range(len(machines)):
            for w in range(len(weights)):
                total = 0.0
                for j in range(np.uint64(ends[g]), np.uint64(ends[g + 1])):
                    total += weights[w, j] * values[i, j]
                out[i, machines[g, w]] += total


class Cache(NamedTuple):
    """Rows of the kernel matrix in single precision.

    Most variables move once or twice and then rest at a bound, so their rows are evicted first.
    """

    #: A row per slot.
    values: Array
    slot_of: Ints
    #: Each slot's row, and when it was last read.
    row_in: Ints
    last_read: Ints
    tally: Ints


class Source(NamedTuple):
    """The means to compute a row on the spot."""

    points: Floats
    columns: Floats
    form: Form
    #: Scratch for one row.
    doubles: Floats
    #: The slots that the cache may grow to.
    most_slots: int


@kernel(inline="always")
def compute_row(cache: Cache, source: Source, row: int) -> int:
    """Compute an absent row, and give its slot; or -1 if the cache should grow first.

    It should when all its rows are of free variables, or spent ones keep being needed again.
    """
    values, slot_of, row_in, last_read, tally = cache
    points, columns, form, doubles, most_slots = source
    slot, oldest = 0, SPENT
    for other in range(len(last_read)):
        if last_read[other] < oldest:
            slot, oldest = other, last_read[other]
    is_cramped = (oldest >= 0) | (2 * tally[REPEATS] > len(last_read))
    if is_cramped & (len(last_read) < most_slots):
        return -1
    tally[REPEATS] += slot_of[row] == EVICTED
    if row_in[slot] >= 0:
        slot_of[row_in[slot]] = EVICTED
    slot_of[row], row_in[slot] = slot, row
    point, length, n = points[row : row + 1], columns[-1, row:], len(slot_of)
    kernel_values(columns, int(np.int64(0)), n, point, length, form, doubles)
    for j in range(n):
        values[slot, j] = doubles[0, j]
    return slot


@kernel
def sort_by_class(codes: Ints, tables: Ints, order: Ints) -> int:
    """List the positions class by class, and give the number of classes.

    The rows of the zeroed `tables` get the codes in order of first appearance, where each of those
    classes starts, and scratch.
    """
    classes, starts, places, count = tables[0], tables[1], tables[2], 0
    for i in range(len(codes)):
        if places[codes[i]] == 0:
            classes[count] = codes[i]
            count += 1
        places[codes[i]] += 1
    for g in range(count):
        starts[g + 1], places[classes[g]] = starts[g] + places[classes[g]], starts[g]
    for i in range(len(codes)):
        order[places[codes[i]]] = i
        places[codes[i]] += 1
    return count


@kernel
def count_votes(decisions: Floats, classes: Ints, votes: Ints, winners: Ints) -> None:
    """The earliest of the `classes` that wins the most pairs, in each row."""
    for i in range(len(decisions)):
        machine = leader = 0
        for a in range(len(classes)):
            votes[a] = 0
        for a in range(len(classes)):
            for b in range(a + 1, len(classes)):
                votes[a if decisions[i, machine] > 0 else b] += 1
                machine += 1
            leader = a if votes[a] > votes[leader] else leader
        winners[i] = classes[leader]


@kernel
def shuffle(order: Ints, uniforms: Floats) -> None:
    """Exchange each entry in turn with itself or a later one, as R's SVM does to draw folds."""
    for i in range(len(order)):
        other = i + int(uniforms[i] * (len(order) - i))
        order[i], order[other] = order[other], order[i]


@kernel
def fit_sigmoid(decisions: Floats, positives: int) -> tuple[float, float]:
    """A and B of 1/(1 + exp(A·f + B)) by Newton's method, as in Lin, Lin and Weng (2007).

    The first `positives` decision values are those of the first class.
    """
    negatives = len(decisions) - positives
    a, b = 0.0, math.log((negatives + 1) / (positives + 1))
    step_a = step_b = size = slope = 0.0
    loss, steps = np.inf, 0
    while steps <= 100:
        trial_a, trial_b = a + size * step_a, b + size * step_b
        trial = gradient_a = gradient_b = cross = 0.0
        curve_a = curve_b = 1e-12
        for i in range(len(decisions)):
            f = decisions[i]
            target = (positives + 1) / (positives + 2) if i < positives else 1 / (negatives + 2)
            z = trial_a * f + trial_b
            small = math.exp(-abs(z))
            trial += (target if z >= 0 else target - 1) * z + math.log(1 + small)
            miss = target - (small if z >= 0 else 1.0) / (1 + small)
            variance = small / ((1 + small) * (1 + small))
            gradient_a, gradient_b = gradient_a + f * miss, gradient_b + miss
            curve_a, cross, curve_b = (
                curve_a + f * f * variance,
                cross + f * variance,
                curve_b + variance,
            )
        if not trial < loss + 1e-4 * size * slope:
            size /= 2
            if size < 1e-10:
                break
            continue
        a, b, loss, steps = trial_a, trial_b, trial, steps + 1
        if abs(gradient_a) < 1e-5 and abs(gradient_b) < 1e-5:
            break
        determinant = curve_a * curve_b - cross * cross
        step_a = (cross * gradient_b - curve_b * gradient_a) / determinant
        step_b = (cross * gradient_a - curve_a * gradient_b) / determinant
        size, slope = 1.0, gradient_a * step_a + gradient_b * step_b
    return a, b


@kernel
def couple(pairwise: Floats, q: Floats, qp: Floats, out: Floats) -> None:
    """Class probabilities from those of each pair, by Wu, Lin and Weng's (2004) second method.

    `q` and `qp` are scratch. The stopping rule is loose, and R's numbers depend on it.
    """
    count = len(q)
    for i in range(len(pairwise)):
        p = out[i]
        for a in range(count):
            p[a], q[a, a] = 1 / count, 0.0
        machine = 0
        for a in range(count):
            for b in range(a + 1, count):
                r = pairwise[i, machine]
                q[a, a] += (1 - r) * (1 - r)
                q[b, b] += r * r
                q[a, b] = q[b, a] = -r * (1 - r)
                machine += 1
        for _ in range(max(100, count)):
            pqp = worst = 0.0
            for a in range(count):
                total = 0.0
                for b in range(count):
                    total += q[a, b] * p[b]
                qp[a], pqp = total, pqp + p[a] * total
            for a in range(count):
                worst = max(worst, abs(qp[a] - pqp))
            if worst < 0.005 / count:
                break
            for a in range(count):
                change = (pqp - qp[a]) / q[a, a]
                shrink = 1 / (1 + change)
                p[a] += change
                pqp = (pqp + change * (change * q[a, a] + 2 * qp[a])) * shrink * shrink
                for b in range(count):
                    qp[b] = (qp[b] + change * q[a, b]) * shrink
                    p[b] *= shrink
