"""Sequential minimal optimisation with second-order choice of pairs (Fan, Chen and Lin 2005).

A variable is a coefficient c = ±α between a LOW and a HIGH bound, one of which is 0. Its SLOPE is
TARGET - Σ c·K, the gain from raising it. A step raises one coefficient and lowers another.

The solver stops short of the optimum, so landing where R does takes R's very steps: ties go to the
last variable, the list is closed up by exchange, and sums keep their order.

Variables are the columns of `numbers` and `places`. The active ones come first. The nu types keep
the sum of each sign fixed, so they have two `sides`, each with its own pairs.
"""

import numpy as np

from nprpy._core.kernel import CALLEE, kernel
from nprpy._core.types import Array, Floats, Ints

SLOPE, COEFFICIENT, LOW, HIGH, DIAGONAL, TARGET = range(6)
#: Its row of the kernel matrix, its place at the start, and the bits of the ways it can move.
ROW, ORIGIN, MOVES = range(3)
#: Why `iterate` returned, unless it is the number of a kernel row that it needs.
CONVERGED, STEPS_DONE = -1, -2

_RISES, _FALLS = 1, 2
_NO_KEY = -(2**63)
_ALL_BUT_SIGN = 2**63 - 1
_LEAST_CURVATURE = 1e-12


@kernel(forceinline=True, **CALLEE)
def _moves(coefficient: float, low: float, high: float, sides: int) -> int:
    bits = _RISES * (coefficient < high) + _FALLS * (coefficient > low)
    return bits << 2 * ((sides == 2) & (low < 0))


@kernel(_nrt=False)
def set_up(
    rows: Ints,
    diagonal: Floats,
    y: Floats,
    positives: int,
    high: float,
    low: float,
    reward: float,
    total: float,
    sides: int,
    numbers: Floats,
    places: Array,
) -> bool:
    """Fill in the variables of a `Programme`, and say whether variable t has row t for all t."""
    in_order, left = True, total
    for t in range(len(rows)):
        left = total if t == positives else left
        sign, bound = (1.0, high) if t < positives else (-1.0, -low)
        start = min(left, bound)
        left -= start
        lowest, highest = (0.0, high) if t < positives else (low, 0.0)
        numbers[LOW, t], numbers[HIGH, t], numbers[COEFFICIENT, t] = lowest, highest, sign * start
        numbers[SLOPE, t] = numbers[TARGET, t] = (y[t] if len(y) else 0.0) + sign * reward
        numbers[DIAGONAL, t] = diagonal[rows[t]]
        places[ROW, t], places[ORIGIN, t] = rows[t], t
        places[MOVES, t] = _moves(sign * start, lowest, highest, sides)
        in_order &= rows[t] == t
    return in_order


@kernel(_nrt=False)
def find_extremes(numbers: Floats, places: Array, active: int, extremes: Floats) -> float:
    """Note each side's largest slope that can rise and least that can fall; give the widest gap."""
    gap = -np.inf
    for side in range(len(extremes)):
        top, bottom = -np.inf, np.inf
        for t in range(active):
            moves, slope = places[MOVES, t] >> 2 * side, numbers[SLOPE, t]
            top = max(top, slope if moves & _RISES else -np.inf)
            bottom = min(bottom, slope if moves & _FALLS else np.inf)
        extremes[side, 0], extremes[side, 1] = top, bottom
        gap = max(gap, top - bottom)
    return gap


@kernel(forceinline=True, **CALLEE)
def _violation(moves: int, slope: float, extremes: Floats) -> float:
    """How much steeper the best pair with this variable is than level; negative if none is."""
    side = np.uint64(moves > _RISES + _FALLS)
    rising = slope - extremes[side, 1] if moves & (_RISES | _RISES << 2) else -np.inf
    falling = extremes[side, 0] - slope if moves & (_FALLS | _FALLS << 2) else -np.inf
    return float(max(rising, falling))


@kernel(_nrt=False)
def rate_absent_rows(
    numbers: Floats, places: Array, slot_of: Ints, extremes: Floats, out: Floats
) -> None:
    """How likely each active variable is to need a row that is not in the cache."""
    for t in range(len(out)):
        violation = _violation(places[MOVES, t], numbers[SLOPE, t], extremes)
        out[t] = violation if slot_of[places[ROW, t]] < 0 else -np.inf


@kernel(_nrt=False)
def shrink(numbers: Floats, places: Array, active: int, extremes: Floats) -> int:
    """Set aside the variables that are in no useful pair, and give the number left."""
    gap = 0
    while gap < active:
        if _violation(places[MOVES, gap], numbers[SLOPE, gap], extremes) < 0:
            active -= 1
            if _violation(places[MOVES, active], numbers[SLOPE, active], extremes) < 0:
                continue
            for f in range(len(numbers)):
                numbers[f, gap], numbers[f, active] = numbers[f, active], numbers[f, gap]
            for f in range(len(places)):
                places[f, gap], places[f, active] = places[f, active], places[f, gap]
        gap += 1
    return active


@kernel(**CALLEE)
def _last_place(keys: Ints, count: int, key: int) -> int:
    """The last place that holds `key`."""
    stop = count
    while stop > 16:
        found = 0
        for t in range(16):
            found |= keys[np.uint64(stop - 16 + t)] == key
        if found:
            break
        stop -= 16
    while keys[np.uint64(stop - 1)] != key:
        stop -= 1
    return stop - 1


@kernel(_nrt=False)
def iterate(
    values: Array,
    slot_of: Ints,
    last_read: Ints,
    numbers: Floats,
    places: Array,
    bounded: Floats,
    extremes: Floats,
    keys: Ints,
    gathered: Array,
    active: int,
    in_order: bool,
    tolerance: float,
    steps: int,
) -> tuple[int, int]:
    """Take up to so many `steps`; give the reason for stopping, and the number taken.

    `bounded` keeps -Σ c·K over the variables at their non-zero bound. `in_order` says that variable
    t has row t. Maxima are taken over the numbers' bits, because only integer maxima vectorise.
    """
    sides, clock = len(extremes), len(values)
    slopes, diagonals, rows, moves = numbers[SLOPE], numbers[DIAGONAL], places[ROW], places[MOVES]
    for taken in range(steps):
        last_read[clock] += 1
        i = j = best_key = -1
        row_i = gathered[0]
        for side in range(sides):
            top_key = int(np.int64(_NO_KEY))
            for t in range(active):
                bits = int(np.float64(slopes[t] + 0.0).view(np.int64))
                key = bits ^ _ALL_BUT_SIGN if bits < 0 else bits
                keys[t] = key = key if moves[t] & (_RISES << 2 * side) else _NO_KEY
                top_key = max(top_key, key)
            if top_key == _NO_KEY:
                continue
            top = _last_place(keys, active, top_key)
            slot = slot_of[rows[top]]
            if slot < 0:
                return int(np.int64(rows[top])), taken
            last_read[slot] = last_read[clock]
            row = values[slot]
            if not in_order:
                whole, row = row, gathered[side]
                for t in range(active):
                    row[t] = whole[rows[t]]

            slope, diagonal, partner_key = slopes[top], diagonals[top], int(np.int64(-1))
            for t in range(active):
                gap = slope - slopes[t]
                curvature = diagonal + diagonals[t] - 2.0 * row[t]
                gain = gap * gap / (curvature if curvature > 0 else _LEAST_CURVATURE)
                usable = (gap > 0) & (moves[t] & (_FALLS << 2 * side) != 0)
                keys[t] = key = int(np.float64(gain).view(np.int64)) if usable else -1
                partner_key = max(partner_key, key)
            if partner_key >= max(best_key, 0):
                partner = _last_place(keys, active, partner_key)
                if partner_key > best_key or partner > j:
                    i, j, row_i, best_key = top, partner, row, partner_key

        if j < 0:
            return CONVERGED, taken
        gap = slopes[i] - slopes[j]
        if not (gap >= tolerance or find_extremes(numbers, places, active, extremes) >= tolerance):
            return CONVERGED, taken
        slot = slot_of[rows[j]]
        if slot < 0:
            return int(np.int64(rows[j])), taken
        last_read[slot] = last_read[clock]
        row_j = values[slot]

        curvature = diagonals[i] + diagonals[j] - 2.0 * row_i[j]
        step = gap / (curvature if curvature > 0 else _LEAST_CURVATURE)
        old_i, old_j = numbers[COEFFICIENT, i], numbers[COEFFICIENT, j]
        new_i, new_j, total = old_i + step, old_j - step, old_i + old_j
        high, low = numbers[HIGH, i], numbers[LOW, j]
        if new_i > high and total >= high + low:
            new_i, new_j = high, total - high
        elif new_j < low and total <= high + low:
            new_i, new_j = total - low, low
        if not in_order:
            whole, row_j = row_j, gathered[sides]
            for t in range(active):
                row_j[t] = whole[rows[t]]
        for t in range(active):
            slopes[t] -= row_i[t] * (new_i - old_i) + row_j[t] * (new_j - old_j)

        for which in range(2):
            t, old, new = (j, old_j, new_j) if which else (i, old_i, new_i)
            low, high = numbers[LOW, t], numbers[HIGH, t]
            numbers[COEFFICIENT, t], moves[t] = new, _moves(new, low, high, sides)
            arrived = np.int64(abs(new) >= high - low) - np.int64(abs(old) >= high - low)
            row = values[slot_of[rows[t]]]
            for r in range(len(bounded) if arrived else 0):
                bounded[r] -= arrived * (low + high) * row[r]
    return STEPS_DONE, steps


@kernel(_nrt=False)
def rebuild_slopes(
    values: Array,
    slot_of: Ints,
    last_read: Ints,
    numbers: Floats,
    places: Array,
    bounded: Floats,
    active: int,
    resume: int,
) -> int:
    """Take Σ c·K off the slopes past `active`, starting with the variable `resume`.

    With none active this is the start, which also fills `bounded`. Otherwise the bounded
    variables are accounted for already. It returns the variable whose row it lacks, or -1.
    """
    count = numbers.shape[1]
    for j in range(resume, active or count):
        coefficient, low, high = numbers[COEFFICIENT, j], numbers[LOW, j], numbers[HIGH, j]
        is_free = (low < coefficient) & (coefficient < high)
        if not is_free and (active or coefficient == 0):
            continue
        slot = slot_of[places[ROW, j]]
        if slot < 0:
            return j
        last_read[-1] += 1
        last_read[slot] = last_read[-1]
        for t in range(np.uint64(active), np.uint64(count)):
            numbers[SLOPE, t] -= coefficient * values[slot, places[ROW, t]]
        for r in range(0 if is_free else len(bounded)):
            bounded[r] -= coefficient * values[slot, r]
    return -1


@kernel(_nrt=False)
def read_solution(numbers: Floats, places: Array, coefficients: Floats) -> tuple[float, float]:
    """Note the coefficients in their first order; give each side's mean free slope, or NaN."""
    first = second = first_count = second_count = 0.0
    for t in range(numbers.shape[1]):
        coefficients[places[ORIGIN, t]] = numbers[COEFFICIENT, t]
        if places[MOVES, t] == _RISES | _FALLS:
            first, first_count = first + numbers[SLOPE, t], first_count + 1
        elif places[MOVES, t] == (_RISES | _FALLS) << 2:
            second, second_count = second + numbers[SLOPE, t], second_count + 1
    return first / first_count, second / second_count
