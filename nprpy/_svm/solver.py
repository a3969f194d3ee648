"""The loop that feeds kernel rows to the compiled solver, and the cache that holds them."""

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from nprpy._core import limits
from nprpy._core.messages import warn
from nprpy._core.threads import map_tasks, thread_count
from nprpy._core.types import Floats, Ints
from nprpy._numerics.linear_algebra import aligned_rows
from nprpy._svm.kernel_matrix import FAR_IN_SINGLE, lay_out
from nprpy._svm.kernels import (
    ABSENT,
    CLOCK,
    LINEAR,
    POLYNOMIAL,
    RADIAL,
    REPEATS,
    SPENT,
    Cache,
    Form,
    Source,
)
from nprpy._svm.solver_kernels import (
    AT_FIRST,
    COEFFICIENT,
    CUT_SHORT,
    HIGH,
    MOVES,
    PAUSED,
    ROW,
    STALE,
    TARGET,
    Work,
    advance,
    rate_absent_rows,
    rebuild_slopes,
)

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


#: For the positive variables and then for the negative: the start and the stop of their stretch of
#: the rows, the place of the first in the solution, and their bound on |c|. Last comes a total, of
#: which at the start each sign's variables in turn take as much as they can.
Programme = tuple[int, int, int, float, int, int, int, float, float]

_NO_RESPONSE = np.zeros(0)


class _Task(threading.local):
    #: The errors of the tasks that run beside this thread's.
    failures: list[BaseException] | None = None


_task = _Task()


class Gram:
    """Rows of the kernel matrix in single precision, computed on demand in at most `budget` bytes.

    With an `origin`, they are those of the rows less that. A row of narrow data is cheap, so the
    solver computes it on the spot, and few are held. Those of wide data come in batches, and stay.
    """

    def __init__(
        self, x: Floats, form: Form, budget: float, origin: Floats | None, *, is_part: bool = False
    ) -> None:
        self.x, self.form, self.budget, self.origin = x, form, budget, origin
        self._points = x if origin is None else x - origin
        self._layout = lay_out(self._points, form, FAR_IN_SINGLE)
        n, self.is_wide = len(x), x.shape[1] > _MOST_NARROW_COLUMNS
        if form[0] != RADIAL:
            _refuse_overflow(float(self._layout.lengths.max()), form)
        self.diagonal = self._layout.diagonal()
        self._most_slots = int(min(max(budget / 4 / n, _FEWEST_SLOTS), n))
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
        """Add half as many slots again, within the budget."""
        old = self.cache
        more = min(len(old.values) // 2, self._most_slots - len(old.values))
        values = np.empty((len(old.values) + more, len(self.x)), np.float32)
        values[: len(old.values)] = old.values
        old.tally[REPEATS] = 0
        self._cache = old._replace(
            values=values,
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
        caches of their own, and divide its budget.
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
            budget = self.budget / min(thread_count(), len(sizes))
            own = Gram(self.x[subsets[i]], self.form, budget, self.origin, is_part=True)
            return solve(own, np.arange(sizes[i]), i)

        self.empty()
        return map_solves(solve_alone, range(len(sizes)), cost)


def distant_centre(x: Floats) -> Floats | None:
    """The mean row, if it is so far out that single-precision products would hide the spread."""
    centre = x.mean(axis=0)
    with np.errstate(over="ignore"):
        is_distant = centre @ centre > _DISTANT * x.var(axis=0).sum()
    return centre if is_distant else None


def cache_budget(megabytes: float, n: int) -> float:
    """The bytes that the cache for `n` rows may take."""
    budget = megabytes * 2**20
    return budget if 4 * n * n <= _SMALL_MATRIX else min(budget, limits.memory_limit() / 2)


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


class Objective(NamedTuple):
    """Maximise y·c + reward·Σ|c| - c'Kc/2, keeping the sum of c; with two `sides`, of each sign."""

    tolerance: float
    shrinking: bool
    reward: float = 0.0
    sides: int = 1
    y: Floats = _NO_RESPONSE


def solve(
    gram: Gram, rows: Ints, programmes: Sequence[Programme], objective: Objective, out: Floats
) -> Floats:
    """Add each programme's coefficients to `out`, and give a row of its sides' offsets."""
    offsets = np.empty((len(programmes), objective.sides))
    if not programmes:
        return offsets
    if gram.is_complete or len(objective.y):
        size = max(p[1] - p[0] + p[5] - p[4] for p in programmes)
        table = np.array(programmes, np.float64)

        def solve_alone(k: int) -> None:
            _run(gram, rows, table[k : k + 1], size, objective, out, offsets[k : k + 1])

        if size > SHORT_PROBLEM:
            map_solves(solve_alone, range(len(table)), 2.0 * size * size * len(table))
        else:
            _run(gram, rows, table, size, objective, out, offsets)
        return offsets

    def solve_one(own: Gram, own_rows: Ints, k: int) -> None:
        p, size = programmes[k], len(own_rows)
        table = np.array([(0, p[1] - p[0], *p[2:4], p[1] - p[0], size, *p[6:])], np.float64)
        _run(own, own_rows, table, size, objective, out, offsets[k : k + 1])

    gram.map(
        solve_one, [np.concatenate([rows[p[0] : p[1]], rows[p[4] : p[5]]]) for p in programmes]
    )
    return offsets


def _run(
    gram: Gram,
    rows: Ints,
    table: Floats,
    size: int,
    objective: Objective,
    out: Floats,
    offsets: Floats,
) -> None:
    tolerance, shrinking, reward, sides, y = objective
    work = Work(
        np.empty((TARGET + 1, size)),
        np.empty((MOVES + 1, size), np.uint32),
        np.empty(len(gram.x)),
        np.empty((sides, 2)),
        np.empty((sides + 1, size), np.float32),
    )
    job = table, rows, gram.diagonal, y, reward, tolerance, shrinking, out, offsets
    state, solved = AT_FIRST, 0
    while solved < len(table):
        stop_if_abandoned()
        outcome, state = advance(gram.cache, gram.source(), work, state, *job)
        solved, count, active = state[:3]
        if outcome == STALE:
            _rebuild(gram, work, active, count)
            state = solved, count, count, *state[3:]
        elif outcome == CUT_SHORT:
            warn("the solver reached its limit of steps; scale the data, or lower 'cost'")
        elif outcome != PAUSED and gram.is_wide:
            _fetch_with_likely_rows(gram, work, active, outcome)
        elif outcome != PAUSED:
            gram.grow()


def _rebuild(gram: Gram, work: Work, active: int, count: int) -> None:
    cache, resume = gram.cache, 0
    arrays = cache.values, cache.slot_of, cache.last_read, cache.tally, *work[:3]
    while active < count and (resume := rebuild_slopes(*arrays, active, count, resume)) >= 0:
        stop_if_abandoned()
        rest = slice(resume, active or count)
        coefficient, low, high = work.numbers[COEFFICIENT : HIGH + 1, rest]
        needed = (low < coefficient) & (coefficient < high) if active else coefficient != 0
        rows = work.places[ROW, rest][needed]
        gram.fetch(np.unique(rows[cache.slot_of[rows] < 0][: gram.largest_batch]))


def _fetch_with_likely_rows(gram: Gram, work: Work, active: int, row: int) -> None:
    """Fetch a row, and those of the worst violators too: a batch is far cheaper per row."""
    if not (size := gram.note_miss()):
        return
    ratings = np.empty(active)
    rate_absent_rows(work.numbers, work.places, gram.cache.slot_of, work.extremes, ratings)
    passed_over = max(len(ratings) - size, 0)
    likely = np.argpartition(ratings, passed_over)[passed_over:]
    rows = work.places[ROW, likely[ratings[likely] > 0]].tolist()
    gram.fetch(np.array(list(dict.fromkeys([row, *rows[::-1]]))[: len(likely)]))
