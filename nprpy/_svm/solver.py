"""The SVM's quadratic programmes, and the loop that feeds kernel rows to their compiled solver."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nprpy._core.messages import warn
from nprpy._core.types import Floats, Ints
from nprpy._svm.gram import SHORT_PROBLEM, Gram, map_solves, stop_if_abandoned
from nprpy._svm.solver_kernels import AT_FIRST, CUT_SHORT, PAUSED, STALE, Work, advance
from nprpy._svm.variable_kernels import (
    COEFFICIENT,
    HIGH,
    MOVES,
    ROW,
    TARGET,
    rate_absent_rows,
    rebuild_slopes,
)

#: For the positive variables and then for the negative: the start and the stop of their stretch of
#: the rows, the place of the first in the solution, and their bound on |c|. Last comes a total, of
#: which at the start each sign's variables in turn take as much as they can.
Programme = tuple[int, int, int, float, int, int, int, float, float]

_NO_RESPONSE = np.zeros(0)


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
