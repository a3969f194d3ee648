"""The exact search for nearest rows: by k-d tree in few columns, and by estimates in many."""

import copy
import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from nprpy._classify.search_kernels import (
    GROUP,
    LEAF_SIZE,
    search_estimates,
    search_tree,
    single_precision_columns,
    split_nodes,
)
from nprpy._core import limits
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Floats, Ints
from nprpy._numerics.linear_algebra import aligned_rows

T = TypeVar("T")

_MOST_LISTED = 2**16
_LISTED_AT_ONCE = 2**13
_SMALL_TREE = 4096
_SOME_TIES, _MANY_TIES = 1024, 2**18


class Neighbours(NamedTuple):
    """The neighbours of consecutive test rows, of which `first` is the first.

    Its i-th owns ``rows[ends[i]:ends[i + 1]]``, in no particular order, and the same stretch of the
    squared `distances`, whose k-th smallest is ``kth[i]``.
    """

    first: int
    ends: Ints
    rows: Ints
    distances: Floats
    kth: Floats

    def compact(self) -> "Neighbours":
        """The same in lists of their own."""
        return Neighbours(self.first, self.ends, self.rows.copy(), self.distances.copy(), self.kth)

    def part(self, start: int, stop: int) -> tuple[Ints, Ints, Floats, Floats]:
        """The lists of some of its test rows, as kernels take them."""
        return self.ends[start : stop + 1], self.rows, self.distances, self.kth[start:stop]


class Search:
    """Finds the training rows within `reach` times each test row's k-th squared distance.

    Without `test`, each training row is a test row, and no neighbour of itself.
    """

    def __init__(self, train: Floats, test: Floats | None, k: int, reach: float) -> None:
        self.leaves_out = test is None
        #: The training row that each test row is, or -1.
        self.selves = np.arange(len(train)) if test is None else np.full(len(test), -1)
        self.k, self.reach = k, reach
        self._usual_count = 2 * k + 30
        self.train, self.test = train, train if test is None else test
        largest = max(_largest(train), 0 if test is None else _largest(test)) or 1.0
        if not 1e-100 < largest < 1e100:
            # Squares would overflow or vanish. A power of two changes no comparison.
            largest, exponent = math.frexp(largest)
            self.train, self.test = np.ldexp(train, -exponent), np.ldexp(self.test, -exponent)

        (n, p), m = train.shape, len(self.test)
        by_estimates = 200 + n * (0.25 + 0.04 * p) + k * (40 + p)
        by_tree = (90 + 18 * k**0.8) * 1.76 ** min(p, 100)
        tree_wins = m * by_tree + 80 * n < m * by_estimates
        self.cost_each = by_tree if tree_wins else by_estimates
        limits.require_time(
            m * self.cost_each,
            f"comparing {m:,} rows with {n:,} rows of {p} columns",
            "use fewer rows or columns",
        )
        self._tree = _grow_tree(self.train) if tree_wins else None
        if not tree_wins:
            some = self.train[:: n // 64 + 1]
            self._centre, self._unit = np.add.reduce(some) / len(some), 1 / largest
            self._rough_train = self._rough(self.train)

    @functools.cached_property
    def columns(self) -> Floats:
        """The training matrix, column by column."""
        return np.array(self.train.T, order="C")

    @property
    def scan_cost(self) -> float:
        """Rough nanoseconds to go through all the training rows for one test row."""
        return float(len(self.train) * (0.5 + 0.2 * self.train.shape[1]))

    def in_tree_order(self) -> "Search | None":
        """For a leave-one-out search of a large tree, the same with its rows taken leaf by leaf.

        Consecutive rows then visit the same nodes, which stay in the processor's cache.
        """
        if self._tree is None or not self.leaves_out or len(self.train) <= _SMALL_TREE:
            return None
        search = copy.copy(self)
        search.test, search.selves = np.array(self._tree[0].T, order="C"), self._tree[1]
        return search

    def batches(self, digest: Callable[[Neighbours], T]) -> Iterator[T]:
        """The `digest` of the neighbours of all test rows in order, a bounded number at a time.

        It runs on the thread that found them, and should keep no view of their oversized lists.
        """
        m, round_size = len(self.test), _MOST_LISTED // self.k + 1

        def search_block(offset: int, start: int, stop: int) -> tuple[list[T], int, int]:
            """Digests, where they end, and the block's end. Heavy ties make it stop short."""
            found, done, stop, is_usual = [], offset + start, offset + stop, True
            while done < stop and is_usual:
                batch = self._search(done, stop, spare=0)
                done += len(batch.kth)
                is_usual = 0 < len(batch.rows) <= len(batch.kth) * self._usual_count
                found.append(digest(batch))
                del batch  # before the next is allocated
            return found, done, stop

        for offset in range(0, m, round_size):
            search = functools.partial(search_block, offset)
            # Blocks are four times their usual length, since each starts with some work in Python.
            for found, done, stop in map_blocks(
                search, min(round_size, m - offset), cost_each=self.cost_each / 4
            ):
                yield from found
                while done < stop:
                    batch = self._search(done, stop, spare=2 * len(self.train) + _MANY_TIES)
                    done += len(batch.kth)
                    yield digest(batch)

    def _search(self, start: int, stop: int, spare: int) -> Neighbours:
        """The neighbours of as many of these test rows as it suits to search at once."""
        n, p = self.train.shape
        test = self.test[start : min(stop, start + _LISTED_AT_ONCE // self.k + 1)]
        size = len(test) * (self.k + 2) + 3 * self.k + n // 128 + _SOME_TIES + spare
        ends, kth = np.zeros(len(test) + 1, np.int64), np.empty(len(test))
        rows, distances = np.empty(size, np.int64), np.empty(size)
        job = (
            test,
            self.selves[start:],
            self.k,
            self.reach,
            ends,
            rows,
            distances,
            kth,
            np.empty(size),
        )
        if self._tree is not None:
            columns, order, spans, boxes = self._tree
            done = search_tree(columns, order, spans, boxes, *job)
        else:
            # Each pass reads all the training rows, which more test rows repay if they are wide.
            estimates = aligned_rows(min(max(p // 4, 2), 64, len(test)), n, np.float32)
            done = search_estimates(
                self._rough_train, self._rough(test), estimates, self.train, *job
            )
        used = ends[done]
        return Neighbours(start, ends[: done + 1], rows[:used], distances[:used], kth[:done])

    def _rough(self, x: Floats) -> Array:
        rough = aligned_rows(-(-x.shape[1] // GROUP) * GROUP + 1, len(x), np.float32)
        rough.fill(0.0)
        single_precision_columns(x, self._centre, self._unit, rough)
        return rough


def _largest(x: Floats) -> float:
    flat = x.ravel()
    return max(flat.item(flat.argmax()), -flat.item(flat.argmin())) if x.size else 0.0


def _grow_tree(train: Floats) -> tuple[Floats, Ints, Ints, Floats]:
    """The points by column and their row numbers, in tree order; the nodes' spans and boxes."""
    n, p = train.shape
    levels = ((n - 1) // LEAF_SIZE).bit_length() + 1
    spans = np.zeros((2**levels, 2), np.int64)
    spans[1, 1] = n
    tree = np.array(train.T, order="C"), np.arange(n), spans, np.empty((2**levels, 2, p))

    def split(first: int, start: int, stop: int) -> None:
        split_nodes(*tree, first + start, first + stop)

    if n <= _SMALL_TREE:
        split(1, 0, 2**levels - 1)
        return tree
    for level in range(levels):
        nodes = 2**level
        map_blocks(functools.partial(split, nodes), nodes, cost_each=n / nodes * (4 + 2 * p))
    return tree
