"""Kernels that draw positions, with equal or unequal probabilities."""

from nprpy._core.kernel import kernel
from nprpy._core.types import Array, Floats, Ints
from nprpy._random.twister import State, draw_index, draw_uniform


@kernel(_nrt=False)
def fill_indices(state: State, count: int, out: Ints) -> None:
    """Fill `out` with positions below `count`, with replacement."""
    for i in range(len(out)):
        out[i] = draw_index(state, count)


@kernel(_nrt=False)
def fill_distinct(state: State, count: int, slots: Array, out: Ints, done: int) -> None:
    """Fill `out` past `done` with positions below `count`, passing over those drawn before.

    `slots` is a hash table of 1 + their places in `out`. Uniform positions hash by scaling.
    """
    scale = (len(slots) - 1) / count
    while done < len(out):
        first = done
        fill_indices(state, count, out[first:])
        for i in range(first, len(out)):
            position = out[i]
            slot = int(position * scale)
            while slots[slot] and out[slots[slot] - 1] != position:
                slot = slot + 1 if slot + 1 < len(slots) else 0
            if not slots[slot]:
                out[done], slots[slot] = position, done + 1
                done += 1


@kernel(_nrt=False)
def take_from_pool(state: State, pool: Ints, holes: Ints) -> None:
    """Exchange as many random items to the front of `pool` as there is room for in `holes`.

    Positions count from the pool's end.
    """
    for i in range(len(holes)):  # the holes first, so that the loads below can overlap
        holes[i] = len(pool) - 1 - draw_index(state, len(pool) - i)
    for i in range(len(holes)):
        pool[i], pool[holes[i]] = pool[holes[i]], pool[i]


@kernel(_nrt=False)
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


@kernel(_nrt=False)
def heapsort_decreasing(p: Floats, items: Ints) -> None:
    """Sort both by decreasing `p`. A heapsort's order among ties is what decides R's draws."""
    for root in range(len(p) // 2 - 1, -1, -1):
        _sift_down(p, items, root, len(p))
    for last in range(len(p) - 1, 0, -1):
        p[0], p[last] = p[last], p[0]
        items[0], items[last] = items[last], items[0]
        _sift_down(p, items, 0, last)


@kernel(_nrt=False)
def take_weighted(state: State, masses: Floats, out: Ints) -> None:
    """Draw without replacement from a binary tree of sums, whose leaves are its second half."""
    leaves = len(masses) // 2
    for i in range(len(out)):
        target = draw_uniform(state) * masses[1]
        node = 1
        while node < leaves:
            node *= 2
            if masses[node + 1] > 0 and (target > masses[node] or masses[node] == 0):
                target -= masses[node]
                node += 1
        out[i] = node - leaves
        masses[node] = 0.0
        while node > 1:
            node //= 2
            masses[node] = masses[2 * node] + masses[2 * node + 1]


@kernel(_nrt=False)
def build_aliases(share: Floats, line: Ints, donor: int, alias: Ints) -> None:
    """Walker's (1977) tables. `line` holds the items short of a share of 1, then the donors."""
    for k in range(len(line) - 1):
        if donor == len(line):
            break
        item, giver = line[k], line[donor]
        alias[item] = giver
        share[giver] += share[item] - 1
        donor += share[giver] < 1


@kernel(_nrt=False)
def fill_by_alias(state: State, share: Floats, alias: Ints, rounding: bool, out: Ints) -> None:
    """Fill `out` from Walker's tables. The old sampler gets both choices from one uniform."""
    for i in range(len(out)):
        if rounding:
            scaled = draw_uniform(state) * len(share)
            item = int(scaled)
            keep = scaled < share[item] + item
        else:
            item = draw_index(state, len(share))
            keep = draw_uniform(state) < share[item]
        out[i] = item if keep else alias[item]
