"""Fast sorting of doubles, on several threads when there are many. No value may be NaN."""

from collections.abc import Sequence

import numpy as np

from nprpy._core.kernel import LEAN, kernel
from nprpy._core.threads import map_blocks, map_tasks, thread_count
from nprpy._core.types import Array, Floats, Ints

_WORTH_SPLITTING = 60_000
_WORTH_PACKING, _WORTH_GATHERING = 400, 10_000
_LONGEST_INSERTION = 32
_MOST_BUCKETS, _ROWS_PER_PART = 4096, 2**16
_MAGNITUDE = 2**63 - 1


def sort(values: Floats) -> Floats:
    """The values in increasing order, as a new array."""
    result = np.array(values, order="C")
    if not is_sorted(result):
        _sort_in_place(result)
    return result


def argsort(values: Floats) -> Ints:
    """The positions that sort the values; ties keep their order.

    NumPy sorts integers several times as fast as it finds their order. So each position rides in
    the low bits of an integer whose high bits follow the value, and the few values that those bits
    cannot tell apart are put right afterwards. `values` must be in the layout of kernels.
    """
    n = len(values)
    if n < _WORTH_PACKING:
        return values.argsort(kind="stable")
    if is_sorted(values):
        return np.arange(n)
    position_bits = (n - 1).bit_length()
    bits = values.view(np.int64)
    lowest, highest = _key_range(bits)
    shift = max((highest - lowest).bit_length() + position_bits - 62, 0)
    keys, mask = np.empty(n, np.int64), (1 << position_bits) - 1
    map_blocks(
        lambda a, b: _pack(bits[a:b], a, lowest, shift, position_bits, keys[a:b]), n, cost_each=1
    )
    _sort_in_place(keys)
    is_settled = not shift or _settle_ties(keys, mask, values, _LONGEST_INSERTION * n)
    keys &= mask
    return keys if is_settled else keys[values[keys].argsort(kind="stable")]


def sort_with_order(values: Floats) -> tuple[Floats, Ints]:
    """The sorted values, and the positions they came from as `argsort` gives them."""
    order = argsort(values)
    return values[order] if len(order) < _WORTH_GATHERING else take(values, order), order


def take(values: Floats, order: Ints, out: Floats | None = None) -> Floats:
    """``values[order]``, for valid non-negative positions."""
    result = np.empty(len(order)) if out is None else out
    map_blocks(lambda a, b: _gather(values, order[a:b], result[a:b]), len(order), cost_each=3)
    return result


def sort_roughly(columns: Sequence[Floats], width: float, out: Floats) -> bool:
    """Copy the columns into the rows of `out`, so that the first is nowhere out of order by more
    than `width`. Does nothing and returns False if that would be no faster than sorting."""
    key, n = columns[0], len(columns[0])
    lowest = float(key.min())
    needed = (float(key.max()) - lowest) / width * (1 + 1e-9)
    if not needed < _MOST_BUCKETS:
        return False
    grid, parts = (lowest, (1 + 1e-9) / width), range(0, n, _ROWS_PER_PART)
    counts = np.zeros((len(parts), int(needed) + 2), np.int64)

    def count(start: int) -> None:
        _count_buckets(key[start : start + _ROWS_PER_PART], *grid, counts[parts.index(start)])

    def scatter(start: int) -> None:
        part = slice(start, start + _ROWS_PER_PART)
        for column, row in zip(columns, out, strict=True):
            _scatter(key[part], *grid, firsts[parts.index(start)].copy(), column[part], row)

    map_tasks(count, parts, cost=n)
    firsts = counts.T.cumsum().reshape(-1, len(parts)).T - counts
    map_tasks(scatter, parts, cost=2 * n * len(columns))
    return True


def _sort_in_place(values: Array) -> None:
    parts = [values]
    while len(parts[0]) >= _WORTH_SPLITTING and len(parts) < thread_count():
        parts = [half for pair in map_tasks(_halve, parts, cost=2 * len(values)) for half in pair]
    map_tasks(np.ndarray.sort, parts, cost=8 * len(values))


def _halve(values: Array) -> tuple[Array, Array]:
    middle = len(values) // 2
    values.partition(middle)
    return values[:middle], values[middle:]


@kernel(**LEAN)
def is_sorted(values: Floats) -> bool:
    """Whether no value is below the one before it."""
    for i in range(1, len(values)):  # noqa: SIM110
        if values[i] < values[i - 1]:
            return False
    return True


@kernel(inline="always")
def _key(bits: int) -> int:
    """An integer that is ordered as the double with these bits is; both zeros give 0."""
    return -(bits & _MAGNITUDE) if bits < 0 else bits


@kernel(**LEAN)
def _key_range(bits: Ints) -> tuple[int, int]:
    lowest = highest = _key(bits[0])
    for i in range(len(bits)):
        key = _key(bits[i])
        lowest = key if key < lowest else lowest
        highest = key if key > highest else highest
    return lowest, highest


@kernel(**LEAN)
def _pack(bits: Ints, first: int, lowest: int, shift: int, position_bits: int, keys: Ints) -> None:
    for i in range(len(bits)):
        keys[i] = ((_key(bits[i]) >> shift) - (lowest >> shift)) << position_bits | (first + i)


@kernel(**LEAN)
def _gather(values: Floats, order: Ints, result: Floats) -> None:
    for i in range(len(order)):
        result[i] = values[order[i]]


@kernel(**LEAN)
def _count_buckets(key: Floats, lowest: float, density: float, counts: Ints) -> None:
    for i in range(len(key)):
        counts[np.uint64(int((key[i] - lowest) * density))] += 1


@kernel(**LEAN)
def _scatter(
    key: Floats, lowest: float, density: float, cursors: Ints, values: Floats, out: Floats
) -> None:
    for i in range(len(key)):
        bucket = np.uint64(int((key[i] - lowest) * density))
        out[np.uint64(cursors[bucket])] = values[i]
        cursors[bucket] += 1


@kernel(**LEAN)
def _settle_ties(keys: Ints, mask: int, values: Floats, most_moves: int) -> bool:
    """Sort each run of keys that differ only under `mask` by value. Gives up after `most_moves`."""
    for i in range(1, len(keys)):
        key, j = keys[i], i
        while j and keys[j - 1] ^ key <= mask and values[key & mask] < values[keys[j - 1] & mask]:
            keys[j] = keys[j - 1]
            j -= 1
        if j < i:
            keys[j] = key
            most_moves -= i - j
            if most_moves < 0:
                return False
    return True
