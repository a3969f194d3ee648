"""The exact search for nearest rows: by k-d tree in few columns, and by matrix product in many."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from nprpy._classify.search_kernels import (
    LEAF_SIZE,
    search_estimates,
    search_tree,
    single_precision_rows,
    split_nodes,
)
from nprpy._core import limits
from nprpy._core.products import serial_product
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Floats, Ints

_MOST_LISTED = 2**17
_ESTIMATES_AT_ONCE = 2**18
_FEWEST_ROWS_PER_PRODUCT = 32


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

    @property
    def lists(self) -> tuple[Ints, Ints, Floats, Floats]:
        return self.ends, self.rows, self.distances, self.kth


class Search:
    """Finds the training rows within `reach` times each test row's k-th squared distance.

    Without `test`, each training row is a test row, and no neighbour of itself.
    """

    def __init__(self, train: Floats, test: Floats | None, k: int, reach: float) -> None:
        self.leaves_out = test is None
        self.k, self.reach = k, reach
        self.train, self.test = train, train if test is None else test
        largest = max(_largest(train), 0 if test is None else _largest(test)) or 1.0
        if not 1e-100 < largest < 1e100:
            # Squares would overflow or vanish. A power of two changes no comparison.
            largest, exponent = math.frexp(largest)
            self.train, self.test = np.ldexp(train, -exponent), np.ldexp(self.test, -exponent)

        (n, p), m = train.shape, len(self.test)
        by_product = n * (0.2 + 0.025 * p) + k * (25 + p)
        by_tree = (k + 20) * 10 * 1.6 ** min(p, 100)
        tree_wins = m * by_tree + 100 * n < m * by_product
        self.cost_each = by_tree if tree_wins else by_product
        limits.require_time(
            m * self.cost_each,
            f"comparing {m:,} rows with {n:,} rows of {p} columns",
            "use fewer rows or columns",
        )
        self._tree = _grow_tree(self.train) if tree_wins else None
        if not tree_wins:
            some = self.train[:: n // 64 + 1]
            self._centre, self._unit = np.add.reduce(some) / len(some), 1 / largest
            self._rough_train = self._rough(self.train, are_training=True)

    @functools.cached_property
    def columns(self) -> Floats:
        """The training matrix, column by column."""
        return np.array(self.train.T, order="C")

    def batches(self, amend: Callable[[Neighbours], None] | None = None) -> Iterator[Neighbours]:
        """The neighbours of all test rows in order, a bounded number of them at a time.

        `amend` is called on each batch first, on any thread.
        """

        def search(offset: int, start: int, stop: int) -> list[tuple[Neighbours, int]]:
            at_once = stop - start
            if self._tree is None:
                at_once = max(_ESTIMATES_AT_ONCE // len(self.train), _FEWEST_ROWS_PER_PRODUCT)
            found = []
            for first in range(offset + start, offset + stop, at_once):
                last = min(first + at_once, offset + stop)
                found.append((batch := self._search(first, last), last))
                if amend is not None:
                    amend(batch)
            return found

        m, round_size = len(self.test), _MOST_LISTED // self.k + 1
        for offset in range(0, m, round_size):
            count = min(round_size, m - offset)
            blocks = map_blocks(functools.partial(search, offset), count, cost_each=self.cost_each)
            # Heavy ties fill a batch early. The rest is searched as the caller uses it up.
            pending = [item for block in blocks for item in block][::-1]
            while pending:
                batch, stop = pending.pop()
                yield batch
                if (done := batch.first + len(batch.kth)) < stop:
                    pending += search(0, done, stop)[::-1]

    def _search(self, start: int, stop: int) -> Neighbours:
        test, n = self.test[start:stop], len(self.train)
        room = len(test) * min(2 * self.k + 30, n) + n + 8
        ends, kth = np.zeros(len(test) + 1, np.int64), np.empty(len(test))
        rows, distances = np.empty(room, np.int64), np.empty(room)
        own = start if self.leaves_out else -1
        job = (test, own, self.k, self.reach, ends, rows, distances, kth, np.empty(n))
        if self._tree is not None:
            columns, order, spans, boxes = self._tree
            done = search_tree(columns, order, spans, boxes, *job)
        else:
            rough = self._rough(test, are_training=False)
            estimates = serial_product(rough, self._rough_train.T)
            done = search_estimates(estimates, rough, self.train, *job)
        used = ends[done]
        return Neighbours(start, ends, rows[:used].copy(), distances[:used].copy(), kth[:done])

    def _rough(self, x: Floats, *, are_training: bool) -> Array:
        rough = np.empty((len(x), x.shape[1] + 2), np.float32)
        single_precision_rows(x, self._centre, self._unit, are_training, rough)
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

    for level in range(levels):
        nodes = 2**level
        map_blocks(functools.partial(split, nodes), nodes, cost_each=n / nodes * (4 + 2 * p))
    return tree
