"""Kernels that turn neighbours and posteriors into classes, with R's draws from the stream.

All of them break ties as they go through the classes in order: the t-th class to equal the leader
draws a uniform u, and takes over if t·u < 1. A tie that is later overtaken has still had its draw.
"""

import numpy as np

from nprpy._classify.search_kernels import column_distances
from nprpy._core.kernel import kernel
from nprpy._core.types import Array, Floats, Ints
from nprpy._random.twister import State, draw_uniform

#: Squared distances within this share of each other are ties.
TIE = 1e-4
#: So are posteriors within this share of the largest.
POSTERIOR_TIE = 1e-5
_STRETCH = 256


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
