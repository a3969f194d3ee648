"""Where values fall among sorted edges, for `hist` and `ecdf`.

A table of equal slots leaves each value only the edges in its own slot to search, and mostly none.
"""

from typing import NamedTuple

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.threads import map_blocks
from nprpy._core.types import Floats, Ints
from nprpy._numerics.binning.grids import accumulate
from nprpy._numerics.search import count_below


class Edges(NamedTuple):
    """Sorted edges, with the number of them ahead of each slot. `index_edges` makes one."""

    values: Floats
    low: float
    #: The number of slots to a unit.
    scale: float
    before: Ints

    def counts(self, x: Floats) -> Floats:
        """How many of `x` have no edge below them, how many have one, and so on."""

        def add(start: int, stop: int, counts: Floats) -> None:
            _count(x[start:stop], self.values, self.low, self.scale, self.before, counts)

        return accumulate(add, len(x), (len(self.values) + 1,), 1.5)

    def shares_up_to(self, x: Floats) -> Floats:
        """The share of the edges that are at most each of `x`; NaN where that is."""
        out = np.empty(len(x))

        def fill(start: int, stop: int) -> None:
            _share(x[start:stop], self.values, self.low, self.scale, self.before, out[start:stop])

        map_blocks(fill, len(x), cost_each=10)
        return out


def index_edges(edges: Floats, low: float, high: float, slots: int) -> Edges:
    """A table of so many `slots` from `low` to `high`. The first and last take what lies beyond."""
    scale = min(slots / (high - low or 1.0), 1e300)
    _index(edges, low, scale, before := np.zeros(slots + 1, np.int64))
    return Edges(edges, low, scale, before)


@kernel(inner=True, inline="always")
def _slot(value: float, low: float, scale: float, before: Ints) -> int:
    place, top = (value - low) * scale, len(before) - 2.0
    place = place if place > 0.0 else 0.0
    return int(place if place < top else top)


@kernel(inner=True, inline="always")
def _edges_below(value: float, slot: int, edges: Floats, before: Ints, inclusive: np.bool_) -> int:
    start, stop = before[np.uint64(slot)], before[np.uint64(slot + 1)]
    if start == stop:
        return int(start)
    return int(start + count_below(edges[start:stop], 0.0, value, inclusive))


@kernel
def _index(edges: Floats, low: float, scale: float, before: Ints) -> None:
    for edge in edges:
        before[_slot(edge, low, scale, before) + 1] += 1
    total = 0
    for j in range(len(before)):
        before[j] = total = total + before[j]


@kernel
def _count(x: Floats, edges: Floats, low: float, scale: float, before: Ints, out: Floats) -> None:
    for i in range(len(x)):
        rank = _edges_below(x[i], _slot(x[i], low, scale, before), edges, before, np.bool_(False))
        out[np.uint64(rank)] += 1.0


@kernel
def _share(x: Floats, edges: Floats, low: float, scale: float, before: Ints, out: Floats) -> None:
    for i in range(len(x)):
        rank = _edges_below(x[i], _slot(x[i], low, scale, before), edges, before, np.bool_(True))
        out[i] = rank / len(edges) if x[i] == x[i] else np.nan
