"""The SVM's quadratic programme: the loop that feeds kernel rows to the compiled steps."""

import numpy as np

from nprpy._core.messages import warn
from nprpy._core.types import Floats, Ints
from nprpy._svm.gram import Gram, stop_if_abandoned
from nprpy._svm.solver_kernels import (
    ACTIVE,
    COEFFICIENT,
    CONVERGED,
    DIAGONAL,
    FAR,
    HIGH,
    LOW,
    ORIGIN,
    RESTORE,
    ROW,
    SLOPE,
    STEPS,
    TARGET,
    UNTIL_SHRINK,
    find_extremes,
    iterate,
    rate_absent_rows,
    read_solution,
    rebuild_slopes,
)

_MOST_STEPS = 10**7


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
        state = np.array([count, min(count, 1000) if shrinking else -1, 0, FAR, in_order])
        scratch = np.empty(count, np.int64), np.empty((sides + 1, count), np.float32)
        self._rebuild(0)
        while True:
            outcome = iterate(*self._arrays, self.extremes, state, *scratch, tolerance)
            active = int(state[ACTIVE])
            if outcome == CONVERGED and active == count:
                break
            stop_if_abandoned()
            exhausted = state[STEPS] >= max(_MOST_STEPS, 100 * count)
            if outcome in (CONVERGED, RESTORE) or exhausted:
                self._restore(active)
                state[ACTIVE] = count
            if exhausted:
                warn("the solver reached its limit of steps; scale the data, or lower 'cost'")
                break
            if outcome == CONVERGED:
                state[UNTIL_SHRINK] = 1
            elif outcome >= 0:
                self._fetch_with_likely_rows(outcome, active)

        coefficients, offsets = np.empty(count), np.empty(sides)
        find_extremes(self.numbers, self.places, count, self.extremes)
        read_solution(self.numbers, self.places, self.extremes, coefficients, offsets)
        return coefficients, offsets

    def _restore(self, active: int) -> None:
        """Bring the slopes of the variables that were set aside up to date."""
        if active < self.numbers.shape[1]:
            aside = self.numbers[:, active:]
            aside[SLOPE] = aside[TARGET] + self.bounded[self.places[ROW, active:]]
            if active:
                self._rebuild(active)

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
        if (size := self.gram.batch_size()) == 1:
            self.gram.fetch(np.array([row]))
            return
        extremes, ratings = np.empty_like(self.extremes), np.empty(active)
        find_extremes(self.numbers, self.places, active, extremes)
        rate_absent_rows(self.numbers, self.places, self.gram.slot_of, extremes, ratings)
        passed_over = max(active - size, 0)
        likely = np.argpartition(ratings, passed_over)[passed_over:]
        rows = self.places[ROW, likely[ratings[likely] > 0]].tolist()
        self.gram.fetch(np.array(list(dict.fromkeys([row, *rows[::-1]]))[: len(likely)]))
