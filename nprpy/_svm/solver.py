"""The SVM's quadratic programme: the loop that feeds kernel rows to the compiled steps."""

import math

import numpy as np

from nprpy._core.messages import warn
from nprpy._core.types import Floats, Ints
from nprpy._svm.gram import Gram, stop_if_abandoned
from nprpy._svm.solver_kernels import (
    COEFFICIENT,
    CONVERGED,
    HIGH,
    ROW,
    SLOPE,
    TARGET,
    find_extremes,
    iterate,
    rate_absent_rows,
    read_solution,
    rebuild_slopes,
    set_up,
    shrink,
)

_MOST_STEPS = 10**7
_STEPS_BETWEEN_SHRINKS = 1000
# A small problem that has shrunk so often goes on at the longest period, to spend less in Python.
_MANY_SHRINKS = 10_000
_WORK_BETWEEN_PAUSES = 10**8
_NO_RESPONSE = np.zeros(0)


class Programme:
    """Maximise y·c + reward·Σ|c| - c'Kc/2, keeping the sum of c as it starts.

    Variable t belongs to the row ``rows[t]`` of `gram`. The first `positives` lie between 0 and
    `high`, and the others between `low` and 0. At the start, each sign's variables in turn take as
    much of `total` as they can. With two `sides`, the sum of each sign is kept.
    """

    def __init__(
        self,
        gram: Gram,
        rows: Ints,
        positives: int,
        high: float,
        low: float,
        *,
        y: Floats = _NO_RESPONSE,
        reward: float = 0.0,
        total: float = 0.0,
        sides: int = 1,
    ) -> None:
        self.gram = gram
        self.numbers, self.places = np.empty((6, len(rows))), np.empty((3, len(rows)), np.uint32)
        self.bounded, self.extremes = np.zeros(len(gram.x)), np.empty((sides, 2))
        variables = self.numbers, self.places
        self._arrays = gram.values, gram.slot_of, gram.last_read, *variables, self.bounded
        self._in_order = set_up(
            rows, gram.diagonal, y, positives, high, low, reward, total, sides, *variables
        )
        if total:
            self._rebuild(0)

    def solve(self, tolerance: float, shrinking: bool) -> tuple[Floats, list[float]]:
        """The coefficients, and the offset of each side."""
        count, sides, in_order = self.numbers.shape[1], len(self.extremes), self._in_order
        scratch = self.extremes, np.empty(count, np.int64), np.empty((sides + 1, count), np.float32)
        period = min(count, _STEPS_BETWEEN_SHRINKS)
        steps_left, shrinks = max(_MOST_STEPS, 100 * count), 0
        active, until_shrink, near_end = count, period if shrinking else steps_left, False
        while steps_left:
            if until_shrink == 0:
                gap = find_extremes(self.numbers, self.places, active, self.extremes)
                if gap <= 10 * tolerance and not near_end:
                    active, near_end = self._restore(active), True
                active = shrink(self.numbers, self.places, active, self.extremes)
                if (shrinks := shrinks + 1) == _MANY_SHRINKS:
                    period = _STEPS_BETWEEN_SHRINKS
                until_shrink, in_order = period, in_order and active == count
            steps = min(until_shrink, steps_left, _WORK_BETWEEN_PAUSES // count + 1)
            outcome, taken = iterate(*self._arrays, *scratch, active, in_order, tolerance, steps)
            until_shrink, steps_left = until_shrink - taken, steps_left - taken
            if outcome == CONVERGED and active == count:
                break
            stop_if_abandoned()
            if outcome == CONVERGED:
                active, until_shrink = self._restore(active), 1
            elif outcome >= 0:
                self._fetch_with_likely_rows(outcome, active)
        else:
            self._restore(active)
            warn("the solver reached its limit of steps; scale the data, or lower 'cost'")

        coefficients = np.empty(count)
        means = read_solution(self.numbers, self.places, coefficients)[:sides]
        return coefficients, [
            self._middle(side) if math.isnan(mean) else mean for side, mean in enumerate(means)
        ]

    def _middle(self, side: int) -> float:
        """The offset without free variables, when any between the extremes is optimal."""
        find_extremes(self.numbers, self.places, self.numbers.shape[1], self.extremes)
        top, bottom = map(float, self.extremes[side])
        return bottom if top == -math.inf else top if bottom == math.inf else (top + bottom) / 2

    def _restore(self, active: int) -> int:
        """Bring the variables that were set aside up to date, and give the number now active."""
        if active < self.numbers.shape[1]:
            aside = self.numbers[:, active:]
            aside[SLOPE] = aside[TARGET] + self.bounded[self.places[ROW, active:]]
            if active:
                self._rebuild(active)
        return int(self.numbers.shape[1])

    def _rebuild(self, active: int) -> None:
        gram, resume = self.gram, 0
        while (resume := rebuild_slopes(*self._arrays, active, resume)) >= 0:
            stop_if_abandoned()
            rest = slice(resume, active or None)
            coefficient, low, high = self.numbers[COEFFICIENT : HIGH + 1, rest]
            needed = (low < coefficient) & (coefficient < high) if active else coefficient != 0
            rows = self.places[ROW, rest][needed]
            gram.fetch(np.unique(rows[gram.slot_of[rows] < 0][: gram.largest_batch]))

    def _fetch_with_likely_rows(self, row: int, active: int) -> None:
        """Fetch a row, and those of the worst violators too: a batch is far cheaper per row."""
        if (size := self.gram.note_miss()) == 1:
            self.gram.fetch(np.array([row]))
        if size <= 1:
            return
        extremes, ratings = np.empty_like(self.extremes), np.empty(active)
        find_extremes(self.numbers, self.places, active, extremes)
        rate_absent_rows(self.numbers, self.places, self.gram.slot_of, extremes, ratings)
        passed_over = max(active - size, 0)
        likely = np.argpartition(ratings, passed_over)[passed_over:]
        rows = self.places[ROW, likely[ratings[likely] > 0]].tolist()
        self.gram.fetch(np.array(list(dict.fromkeys([row, *rows[::-1]]))[: len(likely)]))
