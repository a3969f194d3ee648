"""The classifiers' passes over the rows: group sums, posteriors, and votes with R's draws.

Votes break ties as they go through the classes in order: the t-th class to equal the leader draws a
uniform u, and takes over if t·u < 1. A tie that is later overtaken has still had its draw.
"""

import math

import numpy as np

from nprpy._classify.search_kernels import column_distances
from nprpy._core.kernel import FUSED, REORDER, kernel
from nprpy._core.types import Array, Floats, Ints
from nprpy._numerics.elementary import exp
from nprpy._random.twister import State, draw_uniform

#: Squared distances within this share of each other are ties.
TIE = 1e-4
#: So are posteriors within this share of the largest.
POSTERIOR_TIE = 1e-5
_STRETCH = 256

# What is left of a covariance, in its direction, without a row that alone spans that direction.
_LEAST_REMAINDER = 1e-10


@kernel(allocates=True)
def drop_crowded_out(
    columns: Floats,
    test: Floats,
    selves: Ints,
    k: int,
    ends: Ints,
    rows: Ints,
    distances: Floats,
    kth: Floats,
) -> None:
    """Set to -1 the near ties that R loses, and close up the others in order of distance.

    R goes through the training rows with a sorted list that has room for 2k - 1. It makes more room
    only for an exact tie with the k-th distance so far, so the outcome needs that whole history.
    """
    n = columns.shape[1]
    kept, kept_rows, stretch = np.empty(n + 1), np.empty(n + 1, np.int64), np.empty(_STRETCH)
    for i in range(len(kth)):
        start, stop = ends[i], ends[i + 1]
        near_ties = 0
        if stop - start >= 2 * k:
            for j in range(start, stop):
                near_ties += distances[j] > kth[i]
        if not near_ties:
            continue

        itself = selves[i]
        room, count, bound = 2 * k - 1, 0, np.inf
        for first in range(0, n, _STRETCH):
            last = min(first + _STRETCH, n)
            column_distances(columns, first, last, test[i], stretch)
            for j in range(last - first):
                distance = stretch[j]
                if distance > bound or first + j == itself:
                    continue
                place = count
                while place and kept[place - 1] > distance:
                    kept[place], kept_rows[place] = kept[place - 1], kept_rows[place - 1]
                    place -= 1
                kept[place], kept_rows[place] = distance, first + j
                count += 1
                if count > room:
                    room += kept[room] == kept[k - 1]
                    count = room
                if count >= k:
                    bound = kept[k - 1] * (1 + TIE)
        for j in range(stop - start):
            survives = j < count and kept[j] <= bound
            rows[start + j] = kept_rows[j] if survives else -1
            distances[start + j] = kept[j] if survives else np.inf


@kernel(forceinline=True)
def _elect(state: State, votes: Ints, leader: int, score: int, quorum: int) -> tuple[int, int]:
    """The winning class and its score, given a leader to beat. It clears the votes."""
    tied = 1
    for candidate in range(leader + 1, len(votes)):
        count = votes[candidate]
        if count > score:
            leader, score, tied = candidate, count, 1
        elif count == score and count >= quorum:
            tied += 1
            if tied * draw_uniform(state) < 1:
                leader = candidate
    for candidate in range(len(votes)):
        votes[candidate] = 0
    return leader, score


@kernel
def cast_ballots(
    classes: Ints, ends: Ints, rows: Ints, distances: Floats, kth: Floats, spans: Ints, cast: Array
) -> None:
    """Note each neighbour's class, or -1, and for each test row how many are nearer than a tie."""
    for i in range(len(kth)):
        nearer, tie = 0, kth[i] * (1 - TIE)
        for j in range(np.uint64(ends[i]), np.uint64(ends[i + 1])):
            cast[j] = classes[rows[j]] if rows[j] >= 0 else -1
            nearer += distances[j] < tie
        spans[i, 0], spans[i, 1], spans[i, 2] = ends[i], ends[i + 1], nearer


@kernel
def vote(
    state: State,
    votes: Ints,
    spans: Ints,
    cast: Array,
    k: int,
    quorum: int,
    use_all: bool,
    winners: Ints,
    shares: Floats,
) -> None:
    """Each test row's winner, or -1, and its share of the votes. `votes` is zeroed scratch.

    `spans` and `cast` are those of `Ballots`. Without `use_all`, neighbours must be in order of
    distance and then of row.
    """
    for i in range(len(spans)):
        start, stop, sure = spans[i, 0], spans[i, 1], spans[i, 2]
        while cast[stop - 1] < 0:
            stop -= 1
        if not use_all:
            seats = k - sure
            # R draws nothing for a single seat, and counts the seat drawn from `sure`, not from 0.
            for j in range(start + k, stop if seats > 1 else 0):
                if (j - start - sure + 1) * draw_uniform(state) < seats:
                    seat = sure + int(seats * draw_uniform(state))
                    if seat < seats:
                        cast[start + sure + seat] = cast[j]
            stop = start + k
        for j in range(np.uint64(start), np.uint64(stop)):
            votes[np.uint64(cast[j])] += 1
        to_beat = quorum - 1 + stop - start - k if quorum > 0 else 0
        winners[i], score = _elect(state, votes, -1, to_beat, quorum)
        shares[i] = score / (stop - start)


@kernel(allocates=True)
def vote_of_nearest(
    state: State,
    classes: Ints,
    votes: Ints,
    ends: Ints,
    rows: Ints,
    distances: Floats,
    kth: Floats,
    columns: Floats,
    test: Floats,
    winners: Ints,
) -> None:
    """The vote of R's ``knn1``, given the rows within 3·TIE of the nearest.

    R compares each row with the last that it accepted, so loose ties depend on the order of all.
    """
    n = columns.shape[1]
    members, stretch = np.empty(n, np.int64), np.empty(_STRETCH)
    for i in range(len(kth)):
        count, loose = 0, False
        for j in range(ends[i], ends[i + 1]):
            members[count] = rows[j]
            count += 1
            loose |= distances[j] > kth[i] * (1 + TIE / 2)
        reference = np.inf
        for first in range(0, n if loose else 0, _STRETCH):
            last = min(first + _STRETCH, n)
            column_distances(columns, first, last, test[i], stretch)
            for j in range(last - first):
                if stretch[j] <= reference * (1 + TIE):
                    count = 0 if stretch[j] < reference * (1 - TIE) else count
                    members[count], reference = first + j, stretch[j]
                    count += 1
        winners[i] = classes[members[0]]
        if count > 1:
            for j in range(count):
                votes[classes[members[j]]] += 1
            winners[i] = _elect(state, votes, 0, votes[0], 0)[0]


@kernel
def most_probable(state: State, posterior: Floats, labels: Ints, winners: Ints) -> None:
    """Replace each winner of -1 by the label that R's ``max.col`` picks, unless it is missing."""
    for i in range(len(posterior)):
        if winners[i] >= 0:
            continue
        best = largest = posterior[i, 0]
        for g in range(1, len(labels)):
            largest = max(largest, posterior[i, g])
        margin, leader, tied = POSTERIOR_TIE * largest, 0, 1
        for g in range(1, len(labels)):
            value = posterior[i, g]
            beats = value > best + margin
            if (value >= best - margin) != beats:
                tied += 1
                if tied * draw_uniform(state) < 1:
                    leader = g
            best, leader, tied = (value, g, 1) if beats else (best, leader, tied)
        winners[i] = labels[leader] if best == best else -1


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
