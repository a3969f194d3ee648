"""Kernels that draw positions, with equal or unequal probabilities."""

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Array, Floats, Ints
from nprpy._random.twister import (
    POSITION,
    ROUNDING,
    State,
    draw_uniform,
    index_mask,
    to_uniform,
    try_index,
    upcoming,
)

GROUP = 8


@kernel
def fill_indices(state: State, count: int, out: Ints) -> None:
    """Fill `out` with positions below `count`, with replacement.

    A rejected candidate is overwritten by the next: a branch on it would often be mispredicted.
    """
    mask, done = index_mask(count), 0
    while done < len(out):
        value, state[POSITION] = try_index(state, upcoming(state), count, mask)
        out[np.uint64(done)] = value
        done += value < count


@kernel
def fill_distinct(state: State, count: int, slots: Array, out: Ints, done: int) -> None:
    """Fill `out` past `done` with positions below `count`, passing over those drawn before.

    `slots` is a hash table of those positions plus 1. Being uniform, they hash by scaling.
    """
    scale = (len(slots) - 1) / count
    while done < len(out):
        first = done
        fill_indices(state, count, out[first:])
        for i in range(first, len(out)):
            position = out[i]
            slot = int(position * scale)
            while slots[slot] and slots[slot] != position + 1:
                slot = slot + 1 if slot + 1 < len(slots) else 0
            if not slots[slot]:
                out[done], slots[slot] = position, position + 1
                done += 1


@kernel
def take_from_pool(state: State, pool: Ints, holes: Ints) -> None:
    """Swap ``len(holes)`` random items to the front of `pool`. Positions count from its end.

    All positions are drawn first, into the scratch `holes`, so that the cache misses overlap.
    """
    done = 0
    while done < len(holes):
        mask = index_mask(len(pool) - done)
        stop = min(len(holes), len(pool) - (mask + 1) // 2)  # where the mask loses a bit
        while done < stop:
            value, state[POSITION] = try_index(state, upcoming(state), len(pool) - done, mask)
            holes[np.uint64(done)] = len(pool) - 1 - value
            done += value < len(pool) - done
    for i in range(len(holes)):
        pool[i], pool[holes[i]] = pool[holes[i]], pool[i]


@kernel(inner=True)
def _sift_down(p: Floats, items: Ints, root: int, size: int) -> None:
    value, item = p[root], items[root]
    while 2 * root + 1 < size:
        child = 2 * root + 1
        if child + 1 < size and p[child + 1] < p[child]:
            child += 1
        if not p[child] < value:
            break
        p[root], items[root] = p[child], items[child]
        root = child
    p[root], items[root] = value, item


@kernel
def heapsort_decreasing(p: Floats, items: Ints) -> None:
    """Sort both by decreasing `p`. A heapsort's order among ties is what decides R's draws."""
    for root in range(len(p) // 2 - 1, -1, -1):
        _sift_down(p, items, root, len(p))
    for last in range(len(p) - 1, 0, -1):
        p[0], p[last] = p[last], p[0]
        items[0], items[last] = items[last], items[0]
        _sift_down(p, items, 0, last)


@kernel
def take_weighted(state: State, masses: Floats, p: Floats, out: Ints) -> None:
    """Draw without replacement from a binary tree of sums, whose leaves are its second half.

    Each leaf stands for `GROUP` of the probabilities `p`.
    """
    leaves = len(masses) // 2
    for i in range(len(out)):
        target = draw_uniform(state) * masses[1]
        node = 1
        while node < leaves:
            node *= 2
            if masses[node + 1] > 0 and (target > masses[node] or masses[node] == 0):
                target -= masses[node]
                node += 1
        group = range((node - leaves) * GROUP, min((node - leaves + 1) * GROUP, len(p)))
        for item in group:
            if p[item] > 0:
                out[i], target = item, target - p[item]
                if target <= 0:
                    break
        p[out[i]] = masses[node] = 0.0
        for item in group:
            masses[node] += p[item]
        while node > 1:
            node //= 2
            masses[node] = masses[2 * node] + masses[2 * node + 1]


@kernel
def build_aliases(share: Floats, line: Ints, donor: int, alias: Ints) -> None:
    """Walker's (1977) tables. `line` holds the items short of a share of 1, then the donors."""
    for k in range(len(line) - 1):
        if donor == len(line):
            break
        item, giver = line[k], line[donor]
        alias[item] = giver
        share[giver] += share[item] - 1
        donor += share[giver] < 1


@kernel
def fill_by_alias(state: State, share: Floats, choices: Ints, out: Ints) -> None:
    """Fill `out` from Walker's tables. The old sampler gets both choices from one uniform.

    Each row of `choices` holds an item's alias, and then the item.
    """
    count, done, rounding = len(share), 0, state[ROUNDING] != 0
    mask = index_mask(count)
    while done < len(out):  # first each item, with the word that may trade it for its alias
        at = upcoming(state)
        value, after = try_index(state, at, count, mask)
        out[np.uint64(done)] = value << 32 | np.int64(state[at if rounding else after])
        state[POSITION] = after + ((value < count) & (not rounding))
        done += value < count
    for i in range(len(out)):
        item, u = np.uint64(out[i] >> 32), to_uniform(out[i] & 2**32 - 1)
        keep = u * count < share[item] + item if rounding else u < share[item]
        out[i] = choices[item, np.uint64(keep)]
