"""The SVM's quadratic programme: the loop that feeds kernel rows to the compiled steps."""

import numpy as np

from nprpy._core.messages import warn
from nprpy._core.types import Floats, Ints
from nprpy._svm.gram import Gram, stop_if_abandoned
from nprpy._svm.solver_kernels import (
    COEFFICIENT,
    CONVERGED,
    DIAGONAL,
    HIGH,
    LOW,
    ORIGIN,
    ROW,
    SLOPE,
    TARGET,
    find_extremes,
    iterate,
    rate_absent_rows,
    read_solution,
    rebuild_slopes,
    shrink,
)

_MOST_STEPS = 10**7
_STEPS_BETWEEN_SHRINKS = 1000
_WORK_BETWEEN_PAUSES = 10**8


class Programme:
    """Maximise target·c - c'Kc/2 over c between 0 and `bounds`, keeping its sum as at `start`.

    Variable t belongs to the row ``rows[t]`` of `gram`. With two `sides`, the sums of the positive
    and of the negative variables are both kept.
    """

    def __init__(
        self,
        gram: Gram,
        rows: Ints,
        bounds: Floats,
        target: Floats | float,
        start: Floats | float,
        sides: int,
    ) -> None:
        self.gram = gram
        self.numbers = numbers = np.empty((6, len(rows)))
        numbers[SLOPE] = numbers[TARGET] = target
        numbers[COEFFICIENT], numbers[DIAGONAL] = start, gram.diagonal[rows]
        numbers[LOW], numbers[HIGH] = np.minimum(bounds, 0), np.maximum(bounds, 0)
        self.places = np.empty((3, len(rows)), np.uint32)
        self.places[ROW], self.places[ORIGIN] = rows, np.arange(len(rows))
        self.bounded = np.zeros(len(gram.x))
        self.extremes = np.empty((sides, 2))
        self._arrays = gram.values, gram.slot_of, gram.last_read, numbers, self.places, self.bounded

    def solve(self, tolerance: float, shrinking: bool) -> tuple[Floats, Floats]:
        """The coefficients, and the offset of each side."""
        count, sides = self.numbers.shape[1], len(self.extremes)
        in_order = self.places[ROW].tobytes() == self.places[ORIGIN].tobytes()
        scratch = self.extremes, np.empty(count, np.int64), np.empty((sides + 1, count), np.float32)
        period = min(count, _STEPS_BETWEEN_SHRINKS)
        steps_left = max(_MOST_STEPS, 100 * count)
        active, until_shrink, near_end = count, period if shrinking else steps_left, False
        self._rebuild(0)
        while steps_left:
            stop_if_abandoned()
            if until_shrink == 0:
                gap = find_extremes(self.numbers, self.places, active, self.extremes)
                if gap <= 10 * tolerance and not near_end:
                    active, near_end = self._restore(active), True
                active = shrink(self.numbers, self.places, active, self.extremes)
                until_shrink, in_order = period, in_order and active == count
            steps = min(until_shrink, steps_left, _WORK_BETWEEN_PAUSES // count + 1)
            outcome, taken = iterate(*self._arrays, *scratch, active, in_order, tolerance, steps)
            until_shrink, steps_left = until_shrink - taken, steps_left - taken
            if outcome == CONVERGED and active == count:
                break
            if outcome == CONVERGED:
                active, until_shrink = self._restore(active), 1
            elif outcome >= 0:
                self._fetch_with_likely_rows(outcome, active)
        else:
            self._restore(active)
            warn("the solver reached its limit of steps; scale the data, or lower 'cost'")

        coefficients, offsets = np.empty(count), np.empty(sides)
        find_extremes(self.numbers, self.places, count, self.extremes)
        read_solution(self.numbers, self.places, self.extremes, coefficients, offsets)
        return coefficients, offsets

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
        while (resume := rebuild_slopes(*self._arrays, active, resume, len(self.extremes))) >= 0:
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
