"""The cache of kernel values among the training rows, and its sharing between problems."""

import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from nprpy._core import limits
from nprpy._core.threads import map_tasks, thread_count
from nprpy._core.types import Array, Floats, Ints
from nprpy._svm.kernels import FAR_IN_SINGLE, tiled
from nprpy._svm.value_kernels import GROUP, LINEAR, POLYNOMIAL, RADIAL, Form, apply_form

R = TypeVar("R")
T = TypeVar("T")

# A step holds up to three rows, and a batch may replace only half of the cache.
_FEWEST_SLOTS = 8
_LARGEST_BATCH = 128
# Up to so many nanoseconds of work, computing every row at once beats computing them on demand.
_CHEAP_FOR_ONE_PROBLEM = 3e6
_CHEAP_FOR_MANY = 1e8
_MISSES_WORTH_ALL_ROWS = 1 / 25
_DISTANT = 1e6
_LARGEST_SINGLE = float(np.finfo(np.float32).max)


class _Task(threading.local):
    #: The errors of the tasks that run beside this thread's.
    failures: list[BaseException] | None = None


_task = _Task()


class Gram:
    """Rows of the kernel matrix in single precision, computed on demand in at most `room` bytes.

    With an `origin`, they are those of the rows less that.
    """

    def __init__(self, x: Floats, form: Form, room: float, origin: Floats | None) -> None:
        self.x, self.form, self.room, self.origin = x, form, room, origin
        self._points = x if origin is None else x - origin
        self._tiled = tiled(self._points, form, FAR_IN_SINGLE)
        self._lengths = self._tiled.lengths
        if form[0] == RADIAL:
            self.diagonal = np.ones(len(x))
        else:
            _refuse_overflow(float(self._lengths.max()), form)
            self.diagonal = self._lengths.copy()
            apply_form(self.diagonal, form, np.empty(len(x)))
        self.empty()
        self.complete_if_cheap(_CHEAP_FOR_ONE_PROBLEM)

    def empty(self) -> None:
        """Give the memory back."""
        n = len(self.x)
        self._capacity = capacity = min(max(int(self.room / 4 / n), _FEWEST_SLOTS), n)
        self._values: Array | None = None
        #: Where each row is in `values`, or -1.
        self.slot_of = np.full(n, -1)
        #: When each slot was last read or filled, and after them the time now.
        self.last_read = np.zeros(capacity + 1, np.int64)
        self._row_in = np.full(capacity, -1)
        self._filled_at = np.zeros(capacity, np.int64)
        self._filled = self._computed = self._evicted_unread = self._misses = 0

    @property
    def values(self) -> Array:
        """The slots. The system provides a page of them only once it is written to."""
        if self._values is None:
            self._values = np.empty((self._capacity, len(self.x)), np.float32)
        return self._values

    @property
    def is_complete(self) -> bool:
        return self._filled == len(self.x)

    def complete_if_cheap(self, budget: float) -> None:
        """Compute all the rows, if they fit and take at most `budget` nanoseconds."""
        n = len(self.x)
        if self._capacity == n > self._filled and n * n * self._tiled.cost_each <= budget:
            self._tiled.store_own(self._points, self.values)
            self.slot_of[:], self._filled = np.arange(n), n

    def note_miss(self) -> int:
        """How many rows to fetch now that one is missing; 0 if it has fetched them all."""
        self._misses += 1
        if self._misses > _MISSES_WORTH_ALL_ROWS * len(self.x):
            self.complete_if_cheap(np.inf)
        if self.is_complete:
            return 0
        # Guesses go on while a third at most are wasted. In wide data a few are nearly free.
        wasted = self._evicted_unread + self._unread(slice(self._filled))
        allowance = (self._computed - wasted) // 2 + 16 - wasted
        fewest = GROUP if self.x.shape[1] > 16 else 1
        return min(max(allowance // GROUP * GROUP, fewest), self.largest_batch)

    def _unread(self, slots: slice | Ints) -> int:
        return int(np.count_nonzero(self.last_read[slots] == self._filled_at[slots]))

    @property
    def largest_batch(self) -> int:
        return max(min(_LARGEST_BATCH, self._capacity // 2), 1)

    def fetch(self, rows: Ints) -> None:
        """Compute distinct rows that are absent, in free slots or those read longest ago."""
        filled = self._filled
        self._filled = min(filled + len(rows), self._capacity)
        slots = np.arange(filled, self._filled)
        if (lacking := len(rows) - len(slots)) > 0:
            stale = np.argpartition(self.last_read[:filled], lacking - 1)[:lacking]
            self.slot_of[self._row_in[stale]] = -1
            self._evicted_unread += self._unread(stale)
            slots = np.concatenate([slots, stale])
        self._tiled.store(self._points[rows], self._lengths[rows], slots, self.values)
        self.slot_of[rows], self._row_in[slots] = slots, rows
        self.last_read[slots] = self._filled_at[slots] = self.last_read[-1]
        self._computed += len(rows)

    def map(self, solve: Callable[["Gram", Ints, int], R], subsets: Sequence[Ints]) -> list[R]:
        """``solve(gram, rows, i)`` for each subset i of the rows, with a cache that suits it.

        Large subsets share this cache, at the same time if it is complete. Small ones, which would
        use little of each row, get caches of their own and divide its room.
        """
        sizes = [len(rows) for rows in subsets]
        overlap = sum(sizes) > 0.6 * len(self.x) * len(sizes)
        if overlap and len(sizes) > 2:
            self.complete_if_cheap(_CHEAP_FOR_MANY)
        # Short problems spend their time in Python, where threads only get in each other's way.
        cost = sum(size * size for size in sizes if size > 250) * 2.0
        if self.is_complete or overlap:
            shared = cost if self.is_complete else 0
            return map_solves(lambda i: solve(self, subsets[i], i), range(len(sizes)), shared)

        def solve_alone(i: int) -> R:
            room = self.room / min(thread_count(), len(sizes))
            own = Gram(self.x[subsets[i]], self.form, room, self.origin)
            return solve(own, np.arange(sizes[i]), i)

        self.empty()
        return map_solves(solve_alone, range(len(sizes)), cost)


def distant_centre(x: Floats) -> Floats | None:
    """The mean row, if it is so far out that single-precision products would hide the spread."""
    centre = x.mean(axis=0)
    with np.errstate(over="ignore"):
        is_distant = centre @ centre > _DISTANT * x.var(axis=0).sum()
    return centre if is_distant else None


def cache_room(megabytes: float) -> float:
    """The bytes that a cache may take."""
    return min(megabytes * 2**20, limits.memory_limit() / 2)


def map_solves(function: Callable[[T], R], tasks: Sequence[T], cost: float) -> list[R]:
    """`map_tasks` for long tasks: after an error or Ctrl-C, the other threads' solvers give up."""
    if not cost or _task.failures is not None:
        return map_tasks(function, tasks, cost=cost)
    failures: list[BaseException] = []

    def run(task: T) -> R:
        _task.failures = failures
        try:
            return function(task)
        except BaseException as error:
            failures.append(error)
            raise
        finally:
            _task.failures = None

    try:
        return map_tasks(run, tasks, cost=cost)
    except BaseException as error:
        failures.append(error)
        raise


def stop_if_abandoned() -> None:
    """Raise the error that another task of `map_solves` has met, if any."""
    if _task.failures:
        raise _task.failures[0]


def _refuse_overflow(longest: float, form: Form) -> None:
    kind, degree, gamma, coef0 = form
    too_large = not longest < (_LARGEST_SINGLE if kind == LINEAR else np.inf)
    if kind == POLYNOMIAL and degree:
        too_large |= gamma * longest + abs(coef0) > _LARGEST_SINGLE ** (1 / degree)
    if too_large:
        raise ValueError(
            "the kernel's values overflow single precision; scale 'x', or lower 'gamma' or 'degree'"
        )
