"""Where each level of a transform lies in the long vectors C and D.

A layout has the shape (2, J + 1, 3). The first axis is `SMOOTH` or `DETAIL`, the second is the
level, and the third holds the first index, the number of entries, and their offset. Finer levels
come first in the vectors, and level J has no details.
"""

import functools

import numpy as np

from nprpy._core.types import Ints

SMOOTH, DETAIL = 0, 1
FIRST, COUNT, OFFSET = 0, 1, 2

#: How a level is continued past its ends. Kernels take a rule's position here.
BOUNDARIES = ("periodic", "symmetric", "zero")
PERIODIC, SYMMETRIC = 0, 1

_Range = tuple[int, int]


@functools.cache
def standard_layout(levels: int, taps: int, type: str, bc: str) -> Ints:
    """The layout for 2^`levels` values and a filter of `taps` coefficients."""
    if bc == "periodic":
        sizes = [2 ** (levels if type == "station" else j) for j in range(levels, -1, -1)]
        ranges = [(0, size - 1) for size in sizes]
        return _tabulate(ranges, ranges[1:])
    ranges = [(0, 2**levels - 1)]
    for _ in range(levels):
        ranges.append(_coarser(ranges[-1], taps))
    return _with_details(ranges, taps)


def open_layout(first: int, last: int, taps: int) -> Ints:
    """The layout for the indices `first` to `last`, down to where the range stops shrinking."""
    ranges = [(first, last)]
    while (coarser := _coarser(ranges[-1], taps)) != ranges[-1]:
        ranges.append(coarser)
    return _with_details(ranges, taps)


def total(layout: Ints, part: int) -> int:
    """The length of C or D."""
    return int(layout.item(part, 0, OFFSET) + layout.item(part, 0, COUNT))


def _coarser(indices: _Range, taps: int) -> _Range:
    return (indices[0] - taps + 2) // 2, indices[1] // 2


def _with_details(smooths: list[_Range], taps: int) -> Ints:
    return _tabulate(smooths, [(a // 2, (b + taps - 2) // 2) for a, b in smooths[:-1]])


def _tabulate(smooths: list[_Range], details: list[_Range]) -> Ints:
    parts = []
    for ranges in (smooths, [(0, -1), *details]):
        rows, offset = [], 0
        for first, last in ranges:
            rows.append((first, last - first + 1, offset))
            offset += last - first + 1
        parts.append(rows[::-1])
    return np.array(parts, np.int64)
