"""Sequential minimal optimisation with second-order choice of pairs (Fan, Chen and Lin 2005).

A variable is a coefficient c = ±α between a LOW and a HIGH bound, one of which is 0. Its SLOPE is
TARGET - Σ c·K, the gain from raising it. A step raises one coefficient and lowers another.

The solver stops short of the optimum, so landing where R does takes R's very steps: ties go to the
last variable, the list is closed up by exchange, and sums keep their order.

Variables are the columns of `numbers` and `places`. The active ones come first. The nu types keep
the sum of each sign fixed, so they have two `sides`, each with its own pairs.
"""

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Array, Floats, Ints

SLOPE, COEFFICIENT, LOW, HIGH, DIAGONAL, TARGET = range(6)
#: Its row of the kernel matrix, its place at the start, and the bits of the ways it can move.
ROW, ORIGIN, MOVES = range(3)
#: The entries of `state`.
ACTIVE, UNTIL_SHRINK, STEPS, STAGE, IN_ORDER = range(5)
#: The stages: all variables are brought back once, in the middle of the first shrink near the end.
FAR, RESTORING, NEAR = range(3)
#: Why `iterate` returned, unless it is the number of a kernel row that it needs.
CONVERGED, RESTORE, PAUSED = -1, -2, -3

_RISES, _FALLS = 1, 2
_NO_KEY = -(2**63)
_ALL_BUT_SIGN = 2**63 - 1
_LEAST_CURVATURE = 1e-12
_WORK_BETWEEN_PAUSES = 10**8


@kernel(forceinline=True)
def _moves(coefficient: float, low: float, high: float, sides: int) -> int:
    bits = _RISES * (coefficient < high) + _FALLS * (coefficient > low)
    return bits << 2 * ((sides == 2) & (low < 0))


@kernel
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


@kernel(forceinline=True)
def _violation(moves: int, slope: float, extremes: Floats) -> float:
    """How much steeper the best pair with this variable is than level; negative if none is."""
    side = np.uint64(moves > _RISES + _FALLS)
    rising = slope - extremes[side, 1] if moves & (_RISES | _RISES << 2) else -np.inf
    falling = extremes[side, 0] - slope if moves & (_FALLS | _FALLS << 2) else -np.inf
    return float(max(rising, falling))


@kernel
def rate_absent_rows(
    numbers: Floats, places: Array, slot_of: Ints, extremes: Floats, out: Floats
) -> None:
    """How likely each active variable is to need a row that is not in the cache."""
    for t in range(len(out)):
        violation = _violation(places[MOVES, t], numbers[SLOPE, t], extremes)
        out[t] = violation if slot_of[places[ROW, t]] < 0 else -np.inf


@kernel
def _shrink(numbers: Floats, places: Array, active: int, extremes: Floats) -> int:
    """Set aside the variables that are in no useful pair, and give the number left."""
    t = 0
    while t < active:
        if _violation(places[MOVES, t], numbers[SLOPE, t], extremes) < 0:
            active -= 1
            while (
                active > t
                and _violation(places[MOVES, active], numbers[SLOPE, active], extremes) < 0
            ):
                active -= 1
            for f in range(len(numbers)):
                numbers[f, t], numbers[f, active] = numbers[f, active], numbers[f, t]
            for f in range(len(places)):
                places[f, t], places[f, active] = places[f, active], places[f, t]
        t += 1
    return active


@kernel
def _last_place(keys: Ints, count: int, key: int) -> int:
    """The last place that holds `key`."""
    stop = count
    while stop > 64:
        found = 0
        for t in range(64):
            found |= keys[np.uint64(stop - 64 + t)] == key
        if found:
            break
        stop -= 64
    while keys[np.uint64(stop - 1)] != key:
        stop -= 1
    return stop - 1


@kernel(forceinline=True)
def _read_row(
    values: Array, slot: int, last_read: Ints, places: Array, count: int, out: Array
) -> None:
    last_read[slot] = last_read[-1]
    for t in range(count):
        out[t] = values[slot, places[ROW, t]]


@kernel
def iterate(
    values: Array,
    slot_of: Ints,
    last_read: Ints,
    numbers: Floats,
    places: Array,
    bounded: Floats,
    extremes: Floats,
    state: Ints,
    keys: Ints,
    gathered: Array,
    tolerance: float,
) -> int:
    """Take steps until something needs Python. `bounded` keeps -Σ c·K over the bounded variables.

    Maxima are taken over the bits of the numbers, because only integer maxima vectorise.
    """
    count, sides = numbers.shape[1], len(extremes)
    work = 0
    while work < _WORK_BETWEEN_PAUSES:
        if state[UNTIL_SHRINK] == 0:
            if state[STAGE] == RESTORING:
                state[STAGE] = NEAR
            elif (
                find_extremes(numbers, places, state[ACTIVE], extremes) <= 10 * tolerance
                and state[STAGE] == FAR
            ):
                state[STAGE] = RESTORING
                return RESTORE
            state[ACTIVE] = _shrink(numbers, places, state[ACTIVE], extremes)
            state[UNTIL_SHRINK] = min(count, 1000)
            state[IN_ORDER] &= state[ACTIVE] == count
        active, in_order = state[ACTIVE], state[IN_ORDER]
        gather_count = 0 if in_order else active
        work += active + 100
        last_read[-1] += 1

        i = j = chosen_side = best_key = -1
        for side in range(sides):
            top_key = _NO_KEY
            for t in range(active):
                bits = np.float64(numbers[SLOPE, t] + 0.0).view(np.int64)
                key = bits ^ _ALL_BUT_SIGN if bits < 0 else bits
                keys[t] = key = key if places[MOVES, t] & (_RISES << 2 * side) else _NO_KEY
                top_key = max(top_key, key)
            if top_key == _NO_KEY:
                continue
            top = _last_place(keys, active, top_key)
            slot = slot_of[places[ROW, top]]
            if slot < 0:
                return int(np.int64(places[ROW, top]))
            _read_row(values, slot, last_read, places, gather_count, gathered[side])
            row = values[slot] if in_order else gathered[side]

            slope, diagonal, partner_key = numbers[SLOPE, top], numbers[DIAGONAL, top], -1
            for t in range(active):
                gap = slope - numbers[SLOPE, t]
                curvature = diagonal + numbers[DIAGONAL, t] - 2.0 * row[t]
                gain = gap * gap / (curvature if curvature > 0 else _LEAST_CURVATURE)
                usable = (gap > 0) & (places[MOVES, t] & (_FALLS << 2 * side) != 0)
                keys[t] = key = np.float64(gain).view(np.int64) if usable else -1
                partner_key = max(partner_key, key)
            if partner_key >= max(best_key, 0):
                partner = _last_place(keys, active, partner_key)
                if partner_key > best_key or partner > j:
                    i, j, chosen_side, best_key = top, partner, side, partner_key

        if j < 0:
            return CONVERGED
        gap = numbers[SLOPE, i] - numbers[SLOPE, j]
        if (
            not gap >= tolerance
            and not find_extremes(numbers, places, active, extremes) >= tolerance
        ):
            return CONVERGED
        slot_i, slot_j = slot_of[places[ROW, i]], slot_of[places[ROW, j]]
        if slot_j < 0:
            return int(np.int64(places[ROW, j]))
        _read_row(values, slot_j, last_read, places, gather_count, gathered[sides])
        row_i = values[slot_i] if in_order else gathered[chosen_side]
        row_j = values[slot_j] if in_order else gathered[sides]

        curvature = numbers[DIAGONAL, i] + numbers[DIAGONAL, j] - 2.0 * row_i[j]
        step = gap / (curvature if curvature > 0 else _LEAST_CURVATURE)
        old_i, old_j = numbers[COEFFICIENT, i], numbers[COEFFICIENT, j]
        new_i, new_j, total = old_i + step, old_j - step, old_i + old_j
        high, low = numbers[HIGH, i], numbers[LOW, j]
        if new_i > high and total >= high + low:
            new_i, new_j = high, total - high
        elif new_j < low and total <= high + low:
            new_i, new_j = total - low, low
        change_i, change_j = new_i - old_i, new_j - old_j
        for t in range(active):
            numbers[SLOPE, t] -= row_i[t] * change_i + row_j[t] * change_j

        for which in range(2):
            t, slot, old, new = (j, slot_j, old_j, new_j) if which else (i, slot_i, old_i, new_i)
            numbers[COEFFICIENT, t] = new
            places[MOVES, t] = _moves(new, numbers[LOW, t], numbers[HIGH, t], sides)
            bound = numbers[LOW, t] + numbers[HIGH, t]
            if (abs(old) >= abs(bound)) != (abs(new) >= abs(bound)):
                weight = bound if abs(new) >= abs(bound) else -bound
                for r in range(len(bounded)):
                    bounded[r] -= weight * values[slot, r]
        state[UNTIL_SHRINK] -= 1
        state[STEPS] += 1
    return PAUSED


@kernel
def rebuild_slopes(
    values: Array,
    slot_of: Ints,
    last_read: Ints,
    numbers: Floats,
    places: Array,
    bounded: Floats,
    active: int,
    resume: int,
    sides: int,
) -> int:
    """Take Σ c·K off the slopes past `active`, starting with the variable `resume`.

    With none active this is the start, which also fills `bounded` and the moves. Otherwise the
    bounded variables are accounted for already. It returns the variable whose row it lacks, or -1.
    """
    count = numbers.shape[1]
    for j in range(resume, active or count):
        coefficient, low, high = numbers[COEFFICIENT, j], numbers[LOW, j], numbers[HIGH, j]
        places[MOVES, j] = _moves(coefficient, low, high, sides)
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


@kernel
def read_solution(
    numbers: Floats, places: Array, extremes: Floats, coefficients: Floats, offsets: Floats
) -> None:
    """The coefficients in their first order, and each side's offset: the slope of its free variables."""
    for side in range(len(offsets)):
        total, free = 0.0, 0
        for t in range(numbers.shape[1]):
            coefficients[places[ORIGIN, t]] = numbers[COEFFICIENT, t]
            if places[MOVES, t] == (_RISES | _FALLS) << 2 * side:
                total, free = total + numbers[SLOPE, t], free + 1
        top, bottom = extremes[side, 0], extremes[side, 1]
        # Without them any offset between the extremes is optimal, and one of those may be infinite.
        middle = bottom if top == -np.inf else top if bottom == np.inf else (top + bottom) / 2
        offsets[side] = total / free if free else middle
