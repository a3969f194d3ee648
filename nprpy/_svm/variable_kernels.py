"""The solver's variables: setting them up, setting some aside, and reading the solution.

A variable is a coefficient c = ±α between a LOW and a HIGH bound, one of which is 0. Its SLOPE is
TARGET - Σ c·K, the gain from raising it. Variables are the columns of `numbers` and `places`, and
the active ones come first. The nu types keep the sum of each sign fixed, so they have two `sides`.
"""

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Array, Floats, Ints
from nprpy._svm.cache_kernels import CLOCK, SPENT

SLOPE, COEFFICIENT, LOW, HIGH, DIAGONAL, TARGET = range(6)
#: Its row of the kernel matrix, its place in the solution, and the bits of the ways it can move.
ROW, PLACE, MOVES = range(3)
#: The fields of a `Programme` for its positive variables, those for the negative, and the last.
START, STOP, FIRST_PLACE, BOUND = range(4)
NEGATIVE, TOTAL = 4, 8

RISES, FALLS = 1, 2


@kernel(inner=True, forceinline=True)
def ways_to_move(coefficient: float, low: float, high: float, sides: int) -> int:
    """The bits of MOVES."""
    bits = RISES * (coefficient < high) + FALLS * (coefficient > low)
    return bits << 2 * ((sides == 2) & (low < 0))


@kernel(inner=True)
def set_up(
    programmes: Floats,
    number: int,
    rows: Ints,
    diagonal: Floats,
    y: Floats,
    reward: float,
    sides: int,
    numbers: Floats,
    places: Array,
    bounded: Floats,
) -> tuple[int, bool]:
    """Fill in the variables; give their number, and whether variable t has row t for all t."""
    for r in range(len(bounded)):
        bounded[r] = 0.0
    programme, t, in_order = programmes[number], 0, True
    for part in range(0, TOTAL, NEGATIVE):
        sign, bound, left = -1.0 if part else 1.0, programme[part + BOUND], programme[TOTAL]
        low, high = min(sign * bound, 0.0), max(sign * bound, 0.0)
        first = int(programme[part + START])
        for position in range(first, int(programme[part + STOP])):
            start = min(left, bound)
            left -= start
            numbers[LOW, t], numbers[HIGH, t], numbers[COEFFICIENT, t] = low, high, sign * start
            target = (y[position] if len(y) else 0.0) + sign * reward
            numbers[SLOPE, t] = numbers[TARGET, t] = target
            numbers[DIAGONAL, t], places[ROW, t] = diagonal[rows[position]], rows[position]
            places[PLACE, t] = int(programme[part + FIRST_PLACE]) + position - first
            places[MOVES, t] = ways_to_move(sign * start, low, high, sides)
            in_order &= rows[position] == t
            t += 1
    return t, in_order


@kernel(inner=True)
def find_extremes(numbers: Floats, places: Array, active: int, extremes: Floats) -> float:
    """Note each side's largest slope that can rise and least that can fall; give the widest gap."""
    gap = -np.inf
    for side in range(len(extremes)):
        top, bottom = -np.inf, np.inf
        for t in range(active):
            moves, slope = places[MOVES, t] >> 2 * side, numbers[SLOPE, t]
            top = max(top, slope if moves & RISES else -np.inf)
            bottom = min(bottom, slope if moves & FALLS else np.inf)
        extremes[side, 0], extremes[side, 1] = top, bottom
        gap = max(gap, top - bottom)
    return gap


@kernel(inner=True, forceinline=True)
def _violation(moves: int, slope: float, extremes: Floats) -> float:
    """How much steeper the best pair with this variable is than level; negative if none is."""
    side = np.uint64(moves > RISES + FALLS)
    rising = slope - extremes[side, 1] if moves & (RISES | RISES << 2) else -np.inf
    falling = extremes[side, 0] - slope if moves & (FALLS | FALLS << 2) else -np.inf
    return float(max(rising, falling))


@kernel
def rate_absent_rows(
    numbers: Floats, places: Array, slot_of: Ints, extremes: Floats, out: Floats
) -> None:
    """How likely each active variable is to need a row that is not in the cache."""
    find_extremes(numbers, places, len(out), extremes)
    for t in range(len(out)):
        violation = _violation(places[MOVES, t], numbers[SLOPE, t], extremes)
        out[t] = violation if slot_of[places[ROW, t]] < 0 else -np.inf


@kernel(inner=True)
def shrink(numbers: Floats, places: Array, active: int, extremes: Floats) -> int:
    """Set aside the variables that are in no useful pair, and give the number left."""
    gap = 0
    while gap < active:
        if _violation(places[MOVES, gap], numbers[SLOPE, gap], extremes) < 0:
            active -= 1
            if _violation(places[MOVES, active], numbers[SLOPE, active], extremes) < 0:
                continue
            for f in range(TARGET + 1):
                numbers[f, gap], numbers[f, active] = numbers[f, active], numbers[f, gap]
            for f in range(MOVES + 1):
                places[f, gap], places[f, active] = places[f, active], places[f, gap]
        gap += 1
    return active


@kernel
def rebuild_slopes(
    values: Array,
    slot_of: Ints,
    last_read: Ints,
    tally: Ints,
    numbers: Floats,
    places: Array,
    bounded: Floats,
    active: int,
    count: int,
    resume: int,
) -> int:
    """Bring the slopes past `active` up to date, starting with the share of the variable `resume`.

    With none active it starts afresh, and fills `bounded` too. Otherwise that accounts for the
    variables at a bound. It returns the variable whose row it lacks, or -1.
    """
    for r in range(0 if active or resume else len(bounded)):
        bounded[r] = 0.0
    for t in range(count if resume else active, count):
        numbers[SLOPE, t] = numbers[TARGET, t] + bounded[places[ROW, t]]
    for j in range(resume, active or count):
        coefficient, low, high = numbers[COEFFICIENT, j], numbers[LOW, j], numbers[HIGH, j]
        is_free = (low < coefficient) & (coefficient < high)
        if not is_free and (active or coefficient == 0):
            continue
        slot = slot_of[places[ROW, j]]
        if slot < 0:
            return j
        tally[CLOCK] += 1
        last_read[slot] = tally[CLOCK] - (0 if is_free else SPENT)
        for t in range(np.uint64(active), np.uint64(count)):
            numbers[SLOPE, t] -= coefficient * values[slot, places[ROW, t]]
        for r in range(0 if is_free else len(bounded)):
            bounded[r] -= coefficient * values[slot, r]
    return -1


@kernel(inner=True)
def read_solution(
    numbers: Floats, places: Array, count: int, extremes: Floats, out: Floats, offsets: Floats
) -> None:
    """Add the coefficients to their places in `out`, and note each side's mean free slope.

    Without free variables any offset between the `extremes` is optimal, and it is their middle.
    """
    for t in range(count):
        out[places[PLACE, t]] += numbers[COEFFICIENT, t]
    for side in range(len(offsets)):
        total, free = 0.0, 0
        for t in range(count):
            if places[MOVES, t] == (RISES | FALLS) << 2 * side:
                total, free = total + numbers[SLOPE, t], free + 1
        top, bottom = extremes[side, 0], extremes[side, 1]
        middle = bottom if top == -np.inf else top if bottom == np.inf else (top + bottom) / 2
        offsets[side] = total / free if free else middle
