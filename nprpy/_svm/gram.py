"""The cache of kernel values among the training rows, and its sharing between problems."""

import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from nprpy._core import limits
from nprpy._core.threads import map_tasks, thread_count
from nprpy._core.types import Floats, Ints
from nprpy._numerics.linear_algebra import aligned_rows
from nprpy._svm.cache_kernels import ABSENT, CLOCK, REPEATS, SPENT, Cache, Source
from nprpy._svm.kernels import FAR_IN_SINGLE, lay_out
from nprpy._svm.value_kernels import LINEAR, POLYNOMIAL, RADIAL, Form

R = TypeVar("R")
T = TypeVar("T")

#: Problems of so few rows spend their time in Python, where threads only get in each other's way.
SHORT_PROBLEM = 250

_MOST_NARROW_COLUMNS = 32
# A step holds up to three rows, and a batch may replace only half of the cache.
_FEWEST_SLOTS, _FIRST_SLOTS = 8, 128
_SMALLEST_BATCH, _LARGEST_BATCH = 4, 128
_NEVER = -2 * SPENT
#: Up to so many bytes, computing every row at once beats computing them on demand.
_SMALL_MATRIX = 3e6
#: For several problems in wide data, the same holds up to so many nanoseconds of work.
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

    With an `origin`, they are those of the rows less that. A row of narrow data is cheap, so the
    solver computes it on the spot, and few are held. Those of wide data come in batches, and stay.
    """

    def __init__(
        self, x: Floats, form: Form, room: float, origin: Floats | None, *, is_part: bool = False
    ) -> None:
        self.x, self.form, self.room, self.origin = x, form, room, origin
        self._points = x if origin is None else x - origin
        self._layout = lay_out(self._points, form, FAR_IN_SINGLE)
        n, self.is_wide = len(x), x.shape[1] > _MOST_NARROW_COLUMNS
        if form[0] != RADIAL:
            _refuse_overflow(float(self._layout.lengths.max()), form)
        self.diagonal = self._layout.diagonal()
        self._most_slots = int(min(max(room / 4 / n, _FEWEST_SLOTS), n))
        self.empty()
        if 4 * n * n <= _SMALL_MATRIX:
            self.complete()
        # The parts of a sample are treated as it is, so that one fit compiles the solver once.
        self._on_the_spot = not self.is_wide and (is_part or not self.is_complete)

    def empty(self) -> None:
        """Give the memory back."""
        self._cache: Cache | None = None
        self.is_complete = False
        self._computed = self._evicted_unread = self._misses = 0

    @property
    def cache(self) -> Cache:
        """The slots. The system provides a page of them only once it is written to."""
        if self._cache is None:
            n = len(self.x)
            count = self._most_slots if self.is_wide else min(self._most_slots, _FIRST_SLOTS)
            values, slot_of = np.empty((count, n), np.float32), np.full(n, ABSENT)
            slots = np.full(count, ABSENT), np.full(count, _NEVER)
            self._cache = Cache(values, slot_of, *slots, np.zeros(2, np.int64))
            self._filled_at = np.full(self._most_slots, ABSENT)
        return self._cache

    def source(self) -> Source | None:
        """What the solver needs to compute rows, if it is to."""
        if not self._on_the_spot:
            return None
        columns, lengths, form, _ = self._layout
        return Source(self._points, columns, form, aligned_rows(1, len(lengths)), self._most_slots)

    def grow(self) -> None:
        """Add half as many slots again, within the room."""
        old = self.cache
        more = min(len(old.values) // 2, self._most_slots - len(old.values))
        # In place, so that the rows are never held twice. No view of them outlives a call.
        old.values.resize((len(old.values) + more, len(self.x)), refcheck=False)
        old.tally[REPEATS] = 0
        self._cache = old._replace(
            row_in=np.append(old.row_in, np.full(more, ABSENT)),
            last_read=np.append(old.last_read, np.full(more, _NEVER)),
        )

    def complete(self) -> None:
        """Compute all the rows, if they fit."""
        n = len(self.x)
        if self._most_slots == n and not self.is_complete:
            self.empty()
            values, slots = np.empty((n, n), np.float32), np.arange(n)
            self._layout.store_own(self._points, values)
            self._cache = Cache(values, slots, slots, np.zeros(n, np.int64), np.zeros(2, np.int64))
            self.is_complete = True

    def note_miss(self) -> int:
        """How many rows to fetch now that one is missing; 0 if it has fetched them all."""
        self._misses += 1
        if self._misses > _MISSES_WORTH_ALL_ROWS * len(self.x):
            self.complete()
        if self.is_complete:
            return 0
        # Guesses go on while a third at most are wasted. A few are nearly free.
        wasted = self._evicted_unread + self._unread(slice(None))
        allowance = (self._computed - wasted) // 2 + 16 - wasted
        return min(max(allowance, _SMALLEST_BATCH), self.largest_batch)

    def _unread(self, slots: slice | Ints) -> int:
        return int(np.count_nonzero(self.cache.last_read[slots] == self._filled_at[slots]))

    @property
    def largest_batch(self) -> int:
        return max(min(_LARGEST_BATCH, len(self.cache.values) // 2), 1)

    def fetch(self, rows: Ints) -> None:
        """Compute distinct rows that are absent, in free slots or those least worth holding."""
        values, slot_of, row_in, last_read, tally = self.cache
        slots = np.argpartition(last_read, len(rows) - 1)[: len(rows)]
        leaving = row_in[slots]
        slot_of[leaving[leaving >= 0]] = ABSENT
        self._evicted_unread += self._unread(slots)
        self._layout.store_few(self._points[rows], slots, values)
        slot_of[rows], row_in[slots] = slots, rows
        last_read[slots] = self._filled_at[slots] = tally[CLOCK]
        self._computed += len(rows)

    def map(self, solve: Callable[["Gram", Ints, int], R], subsets: Sequence[Ints]) -> list[R]:
        """``solve(gram, rows, i)`` for each subset i of the rows, with a cache that suits it.

        Large subsets of wide data share this cache, at the same time if it is complete. Others get
        caches of their own, and divide its room.
        """
        sizes, n = [len(rows) for rows in subsets], len(self.x)
        overlap = self.is_wide and sum(sizes) > 0.6 * n * len(sizes)
        if overlap and len(sizes) > 2 and n * n * self._layout.cost_each <= _CHEAP_FOR_MANY:
            self.complete()
        cost = sum(size * size for size in sizes if size > SHORT_PROBLEM) * 2.0
        if self.is_complete or overlap:
            shared = cost if self.is_complete else 0
            return map_solves(lambda i: solve(self, subsets[i], i), range(len(sizes)), shared)

        def solve_alone(i: int) -> R:
            room = self.room / min(thread_count(), len(sizes))
            own = Gram(self.x[subsets[i]], self.form, room, self.origin, is_part=True)
            return solve(own, np.arange(sizes[i]), i)

        self.empty()
        return map_solves(solve_alone, range(len(sizes)), cost)


def distant_centre(x: Floats) -> Floats | None:
    """The mean row, if it is so far out that single-precision products would hide the spread."""
    centre = x.mean(axis=0)
    with np.errstate(over="ignore"):
        is_distant = centre @ centre > _DISTANT * x.var(axis=0).sum()
    return centre if is_distant else None


def cache_room(megabytes: float, n: int) -> float:
    """The bytes that the cache for `n` rows may take."""
    room = megabytes * 2**20
    return room if 4 * n * n <= _SMALL_MATRIX else min(room, limits.memory_limit() / 2)


def map_solves(function: Callable[[T], R], tasks: Sequence[T], cost: float) -> list[R]:
    """`map_tasks` for long tasks: after an error or Ctrl-C, the other threads' solvers give up."""
    if not cost:
        return [function(task) for task in tasks]
    if _task.failures is not None:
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
