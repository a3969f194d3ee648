"""Fast sorting of doubles, on several threads when there are many. No value may be NaN."""

from collections.abc import Callable, Sequence

import numpy as np

from nprpy._core import checks
from nprpy._core.kernel import kernel
from nprpy._core.threads import map_blocks, map_tasks, thread_count
from nprpy._core.types import Array, Floats, Ints

_WORTH_SPLITTING = 60_000
_WORTH_PACKING = 400
_LONGEST_INSERTION = 32
_MAGNITUDE = 2**63 - 1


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
    return values.take(order), order


def gather(columns: Sequence[Floats], order: Ints) -> Floats:
    """A row for each of the columns, in that `order`. Threads share the scattered reads."""
    table = np.empty((len(columns), len(order)))

    def fill(start: int, stop: int) -> None:
        for k, column in enumerate(columns):  # the mode "raise" would buffer `out`
            column.take(order[start:stop], out=table[k, start:stop], mode="clip")

    map_blocks(fill, len(order), cost_each=2 * len(columns))
    return table


def in_order(evaluate: Callable[[Floats], Floats], points: Floats) -> Floats:
    """`evaluate` of the complete points, sorted if they have one column; NaN for the others.

    The last axis of its result runs over the points.
    """
    if not np.isfinite(points).all():
        complete = np.isfinite(points).all(axis=1)
        values = in_order(evaluate, points[complete])
        result = np.full((*values.shape[:-1], len(points)), np.nan)
        result[..., complete] = values
        return result
    if points.shape[1] > 1:
        return evaluate(checks.for_kernel(points))
    ordered, order = sort_with_order(checks.for_kernel(points[:, 0]))
    values = evaluate(ordered[:, None])
    result = np.empty_like(values)
    result[..., order] = values
    return result


def _sort_in_place(values: Array) -> None:
    parts = [values]
    while len(parts[0]) >= _WORTH_SPLITTING and len(parts) < thread_count():
        parts = [half for pair in map_tasks(_halve, parts, cost=2 * len(values)) for half in pair]
    map_tasks(np.ndarray.sort, parts, cost=8 * len(values))


def _halve(values: Array) -> tuple[Array, Array]:
    middle = len(values) // 2
    values.partition(middle)
    return values[:middle], values[middle:]


@kernel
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


@kernel
def _key_range(bits: Ints) -> tuple[int, int]:
    lowest = highest = _key(bits[0])
    for i in range(len(bits)):
        key = _key(bits[i])
        lowest = key if key < lowest else lowest
        highest = key if key > highest else highest
    return lowest, highest


@kernel
def _pack(bits: Ints, first: int, lowest: int, shift: int, position_bits: int, keys: Ints) -> None:
    for i in range(len(bits)):
        keys[i] = ((_key(bits[i]) >> shift) - (lowest >> shift)) << position_bits | (first + i)


@kernel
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
