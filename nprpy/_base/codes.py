"""Vectors as small integers: numbering the values, and then recoding, counting and grouping them.

Long vectors go through kernels. For short ones NumPy is as quick, and has nothing to compile.
"""

from typing import Any

import numpy as np
import pandas as pd

from nprpy._core.checks import for_kernel
from nprpy._core.kernel import kernel
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Column, Ints

_LONG = 2**14
_MOST_NUMBERED = 2**13
_SLOT_BITS = 16
_EIGHT_BYTES = [kind for kind in (np.float64, np.int64, object) if np.dtype(kind).itemsize == 8]
# Without a hint, pandas makes its hash table as long as the data.
_USUAL_LEVELS = 64


def factorized(column: Column) -> tuple[Array, Any]:
    """Each value's place among the distinct ones, or -1 if missing, and those as they appear."""
    if (repeats := numbered_repeats(column)) is None:
        has_many = len(column) >= _LONG and column.dtype in (np.float64, np.int64)
        return pd.factorize(column, size_hint=None if has_many else _USUAL_LEVELS)
    codes, firsts = repeats
    merged, distinct = pd.factorize(column[firsts])  # which joins equal values, and drops NaN
    return codes if len(distinct) == len(firsts) else recoded(codes, merged), distinct


def numbered_repeats(column: Column) -> tuple[Array, Ints] | None:
    """For a long vector of few different numbers or objects, a code for each bit pattern, and where
    each code first stands. Otherwise None. An object's pattern is its address."""
    if len(column) < _LONG or column.dtype not in _EIGHT_BYTES:
        return None
    bits = np.frombuffer(for_kernel(np.asarray(column)).data, np.uint64)
    codes, slots = np.empty(len(bits), np.int16), np.full(2**_SLOT_BITS, -1, np.int16)
    keys, firsts = np.empty(_MOST_NUMBERED, np.uint64), np.empty(_MOST_NUMBERED, np.int64)
    count = _number(bits, slots, keys, firsts, codes)
    return (codes, firsts[:count]) if count else None


def recoded(codes: Array, targets: Array) -> Array:
    """``targets[codes]`` in the narrowest integers that serve, with -1 staying as it is."""
    table = np.full(len(targets) + 1, -1, np.min_scalar_type(-2 - int(targets.max(initial=0))))
    table[:-1] = targets
    if len(codes) < _LONG:
        return table.take(codes)
    out = np.empty(len(codes), table.dtype)
    map_blocks(lambda a, b: _recode(codes[a:b], table, out[a:b]), len(codes), cost_each=0.5)
    return out


def tally(codes: Array, count: int) -> Ints:
    """How often each code below `count` occurs, and last how often -1 does."""
    if len(codes) < _LONG or count > _MOST_NUMBERED:
        return np.bincount(np.where(codes < 0, np.int64(count), codes), minlength=count + 1)

    def part(start: int, stop: int) -> Ints:
        counts = np.zeros(count + 1, np.int64)
        _tally(codes[start:stop], counts)
        return counts

    return np.asarray(sum(map_blocks(part, len(codes), cost_each=0.7)))


def grouped(values: Column, codes: Array, sizes: Ints) -> Any:
    """The values in the order of their codes, none of them -1, whose `sizes` are known."""
    if len(codes) < _LONG or values.dtype != np.float64:
        return values[codes.argsort(kind="stable")]
    out = np.empty(len(codes))
    _group(for_kernel(np.asarray(values)), codes, sizes.cumsum() - sizes, out)
    return out


@kernel
def _number(bits: Array, slots: Array, keys: Array, firsts: Ints, codes: Array) -> int:
    """Number the patterns as they appear. Returns how many there are, or 0 if `keys` overflows."""
    count = 0
    for i in range(len(bits)):
        mixed = (bits[i] ^ bits[i] >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
        slot = np.uint16(mixed >> np.uint64(64 - _SLOT_BITS))
        while slots[slot] >= 0 and keys[slots[slot]] != bits[i]:
            slot = np.uint16(slot + 1)
        if slots[slot] < 0:
            if count == len(keys):
                return 0
            slots[slot], keys[count], firsts[count] = count, bits[i], i
            count += 1
        codes[i] = slots[slot]
    return count


@kernel
def _recode(codes: Array, table: Array, out: Array) -> None:
    for i in range(len(codes)):
        out[i] = table[codes[i]]


@kernel
def _tally(codes: Array, counts: Ints) -> None:
    for i in range(len(codes)):
        counts[codes[i]] += 1


@kernel
def _group(values: Array, codes: Array, cursors: Ints, out: Array) -> None:
    for i in range(len(codes)):
        code = np.uint64(codes[i])
        out[np.uint64(cursors[code])] = values[i]
        cursors[code] += 1
