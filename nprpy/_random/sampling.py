"""Random samples and permutations, with equal or unequal probabilities."""

from typing import Any, overload

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.coerce import is_frame, to_column
from nprpy._core.kernel import kernel
from nprpy._core.limits import require_memory
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Floats, Ints
from nprpy._numerics.elementary import binary_unit
from nprpy._random.generators import blocks, uniforms
from nprpy._random.state import stream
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

_HOLES_AT_ONCE = 2**13
_LARGEST_POOL = 10**7
_LARGEST_POPULATION = 45 * 10**14
_MOST_WITHOUT_ALIASES = 200

GROUP = 8


@overload
def sample(
    x: float | range, size: float | None = None, replace: bool = False, prob: Data | None = None
) -> Ints: ...
@overload
def sample(
    x: Data, size: float | None = None, replace: bool = False, prob: Data | None = None
) -> Any: ...
@overload
def sample(x: Data, size: float | None = None, *, rep: bool, prob: Data | None = None) -> Any: ...
@r_call("base::sample", aliases={"rep": "replace"})  # type: ignore[misc]  # the alias
def sample(
    x: Data, size: float | None = None, replace: bool = False, prob: Data | None = None
) -> Any:
    """A random sample or permutation, as R's ``sample`` draws it.

    Parameters
    ----------
    x : int or array_like
        The population. One number n ≥ 1 stands for 1, …, n; ``range(n)`` gives the same draw as
        0-based positions. A sequence is always the population itself, even if it has one element.
    size : int, optional
        How many to draw; by default, as many as the population has.
    replace : bool
        Whether an item can be drawn again.
    prob : array_like, optional
        A non-negative weight per item.

    Returns
    -------
    ndarray
        Or a factor or `NamedArray`, if `x` is one.

    Examples
    --------
    >>> from nprpy import sample, set_seed
    >>> set_seed(1)
    >>> sample(10)
    array([ 9,  4,  7,  1,  2,  5,  3, 10,  6,  8])
    """
    if is_frame(x):
        raise TypeError("'x' is a frame; for its rows write x.iloc[sample(range(len(x)), size)]")
    if not isinstance(x, range):
        population: Any = to_column(x, "x")
        if population.ndim == 0 and population.dtype.kind in "fiu" and population >= 1:
            x = range(1, checks.integer(x, "x", truncate=True) + 1)
    if isinstance(x, range):
        drawn = sample_positions(len(x), size, replace, prob)
        if x.step != 1:
            drawn *= x.step
        drawn += x.start
        return drawn
    if not isinstance(population, pd.Categorical):
        population = x if isinstance(x, NamedArray) and x.ndim == 1 else population.ravel("F")
    drawn = sample_positions(len(population), size, replace, prob)
    return population[drawn]


@r_call("base::sample.int", lacks={"useHash": ...}, aliases={"rep": "replace"})
def sample_int(
    n: float, size: float | None = None, replace: bool = False, prob: Data | None = None
) -> Ints:
    """A random sample from 1, …, n, as R's ``sample.int``. The arguments are those of `sample`.

    Examples
    --------
    >>> from nprpy import sample_int
    >>> sorted(sample_int(3).tolist())
    [1, 2, 3]
    """
    count = checks.integer(n, "n", at_least=0, truncate=True)
    drawn = sample_positions(count, size, replace, prob)
    drawn += 1
    return drawn


def sample_positions(
    n: int, size: float | None = None, replace: bool = False, prob: Data | None = None
) -> Ints:
    """What ``sample(n, size, replace, prob) - 1`` is in R."""
    count = n if size is None else checks.integer(size, "size", at_least=0, truncate=True)
    replace = checks.flag(replace, "replace")
    if n > _LARGEST_POPULATION:
        raise ValueError(f"'x' has {n:.3g} items, and the limit is {_LARGEST_POPULATION:.2g}")
    if count > n and not (replace and n):
        way_out = "; pass replace=True" if n else ""
        raise ValueError(f"'size' is {count}, but the population has only {n} items{way_out}")
    require_memory(3 * count, f"a sample of {count:,}", "lower 'size'")
    p = None if prob is None else _probabilities(prob, n, 0 if replace else count)
    with stream() as state:
        if p is None and not replace and count > 1:
            is_sparse = n > _LARGEST_POOL and count <= n / 2
            return (_draw_distinct if is_sparse else _draw_from_pool)(state, n, count)
        out = np.empty(count, np.int64)
        if p is not None:
            _draw_weighted(state, p, replace, out)
        else:
            for block in blocks(count):
                fill_indices(state, n, out[block])
    return out


def _draw_from_pool(state: State, n: int, count: int) -> Ints:
    pool, holes = np.arange(n - 1, -1, -1), np.empty(min(count, _HOLES_AT_ONCE), np.int64)
    for start in range(0, count, _HOLES_AT_ONCE):
        take_from_pool(state, pool[start:], holes[: count - start])
    return pool if count == n else pool[:count].copy()


def _probabilities(prob: Data, n: int, least_positive: int) -> Floats:
    p = checks.prior_weights(prob, n, "prob")
    if (positive := np.count_nonzero(p)) < least_positive:
        raise ValueError(f"'prob' has {positive} positive values, but 'size' is {least_positive}")
    p /= binary_unit(p.max(initial=0))  # exact, and the sum cannot overflow
    p /= p.cumsum()[-1:]  # summed in order, so that a share of exactly 1 rounds as in R
    return p


def _draw_distinct(state: State, n: int, count: int) -> Ints:
    """Draw with replacement and discard repeats, which needs no pool of the whole population."""
    drawn = np.empty(count, np.int64)
    slots = np.zeros(2 * count, np.uint32 if n < 2**32 else np.int64)
    for block in blocks(count):
        fill_distinct(state, n, slots, drawn[: block.stop], block.start)
    return drawn


def _draw_weighted(state: State, p: Floats, replace: bool, out: Ints) -> None:
    n = len(p)
    items = np.arange(n)
    if replace and np.count_nonzero(n * p > 0.1) > _MOST_WITHOUT_ALIASES:
        share = n * p
        short = share < 1
        line = np.concatenate([items[short], items[~short][::-1]])
        if short.any():
            build_aliases(share, line, int(short.sum()), items)
        choices = np.column_stack([items, np.arange(n)])
        for block in blocks(len(out)):
            fill_by_alias(state, share, choices, out[block])
        return
    heapsort_decreasing(p, items)
    if replace:
        out[:] = np.searchsorted(p[p > 0].cumsum()[:-1], uniforms(len(out)))
    else:
        masses = _tree_of_sums(p)
        for block in blocks(len(out)):
            take_weighted(state, masses, p, out[block])
    out[:] = items[out]


def _tree_of_sums(p: Floats) -> Floats:
    p = np.add.reduceat(p, np.arange(0, len(p), GROUP))
    width = 1 << (len(p) - 1).bit_length()
    masses = np.zeros(2 * width)
    masses[width : width + len(p)] = p
    while width > 1:
        level = masses[width : 2 * width]
        masses[width // 2 : width] = level[::2] + level[1::2]
        width //= 2
    return masses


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
