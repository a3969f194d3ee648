"""Sequential minimal optimisation with second-order choice of pairs (Fan, Chen and Lin 2005).

A step raises one coefficient and lowers another of the same side. The solver stops short of the
optimum, so matching R takes the same steps as R: ties go to the last variable, the list is closed
up by exchange, and sums keep their order.
"""

from typing import NamedTuple

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Array, Floats, Ints
from nprpy._svm.kernels import CLOCK, SPENT, Cache, Source, compute_row

SLOPE, COEFFICIENT, LOW, HIGH, DIAGONAL, TARGET = range(6)
#: Its row of the kernel matrix, its place in the solution, and the bits of the ways it can move.
ROW, PLACE, MOVES = range(3)
#: The fields of a `Programme` for its positive variables, those for the negative, and the last.
START, STOP, FIRST_PLACE, BOUND = range(4)
NEGATIVE, TOTAL = 4, 8

RISES, FALLS = 1, 2


#: How many programmes are solved, and then about the next one: its number of variables, or 0 before
#: it is set up; how many are active; whether variable t has row t; the steps left in all, and until
#: the next shrink; and the stage.
State = tuple[int, int, int, bool, int, int, int]
AT_FIRST: State = 0, 0, 0, False, 0, 0, 0
#: Why `advance` returned, unless it is the number of a kernel row that it needs. Slopes are STALE
#: past the active variables; a programme is CUT_SHORT at its limit of steps.
PAUSED, STALE, CUT_SHORT = -1, -2, -3

# Once, when the end is near, all variables come back before the next shrink.
_FAR, _JUST_NEAR, _NEAR = range(3)
_MOST_STEPS = 10**7
_STEPS_BETWEEN_SHRINKS = 1000
_WORK_BETWEEN_PAUSES = 10**7
_NO_KEY = -(2**63)
_ALL_BUT_SIGN = 2**63 - 1
_LEAST_CURVATURE = 1e-12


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


class Work(NamedTuple):
    """The state of the solver, with room for the largest of its programmes."""

    numbers: Floats
    places: Array
    #: For each kernel row, -Σ c·K over the variables at their non-zero bound.
    bounded: Floats
    extremes: Floats
    #: Kernel rows in the order of the variables: one for each side, and one for the partner.
    gathered: Array


@kernel(inner=True, forceinline=True)
def _rise_key(slope: float, can_rise: int) -> int:
    """An integer in the order of the slopes, because only integer maxima vectorise."""
    bits = int(np.float64(slope + 0.0).view(np.int64))
    key = bits ^ _ALL_BUT_SIGN if bits < 0 else bits
    return key if can_rise else _NO_KEY


@kernel(inner=True, forceinline=True)
def _gain_key(gap: float, curvature: float, moves: int, side: int) -> int:
    """The same for the gain from a step with a partner. It is positive if there is one.

    Shifting the bit FALLS into the sign leaves no branch, which would halve the speed.
    """
    gain = gap * abs(gap) / (curvature if curvature > 0 else _LEAST_CURVATURE)
    return int(np.float64(gain).view(np.int64) | ~np.int64(moves) << 62 - 2 * side & _NO_KEY)


@kernel(inline="always")
def _steepest(slopes: Floats, moves: Array, active: int, side: int, mask: int) -> int:
    """The last variable of the largest slope that can rise, or -1.

    A second maximum, of keys whose bits in `mask` are their places, tells where to look for it.
    """
    best = hint = _NO_KEY
    rises = RISES << 2 * side
    for t in range(active):
        key = _rise_key(slopes[t], moves[t] & rises)
        best, hint = max(best, key), max(hint, key & ~mask | t)
    top = hint & mask if best != _NO_KEY else -1
    while top > 0 and _rise_key(slopes[top], moves[top] & rises) != best:
        top -= 1
    return top


@kernel(inline="always")
def _best_partner(
    slopes: Floats,
    diagonals: Floats,
    moves: Array,
    row: Array,
    active: int,
    side: int,
    mask: int,
    top: int,
) -> tuple[int, int]:
    """The last variable that gains most by falling as `top` rises, and its key."""
    slope, diagonal = slopes[top], diagonals[top]
    best = hint = -1
    for t in range(active):
        key = _gain_key(slope - slopes[t], diagonal + diagonals[t] - 2.0 * row[t], moves[t], side)
        best, hint = max(best, key), max(hint, key & ~mask | t)
    t = hint & mask if best > 0 else -1
    while t > 0 and best != _gain_key(
        slope - slopes[t], diagonal + diagonals[t] - 2.0 * row[t], moves[t], side
    ):
        t -= 1
    return t, best


@kernel(inline="always")
def _moved(numbers: Floats, i: int, j: int, step: float) -> tuple[float, float]:
    """The coefficients once i has risen and j has fallen, by `step` or until one meets a bound."""
    old_i, old_j = numbers[COEFFICIENT, i], numbers[COEFFICIENT, j]
    total, high, low = old_i + old_j, numbers[HIGH, i], numbers[LOW, j]
    new_i, new_j = old_i + step, old_j - step
    if (new_i > high) & (total >= high + low):
        new_i, new_j = high, total - high
    elif (new_j < low) & (total <= high + low):
        new_i, new_j = total - low, low
    return new_i, new_j


@kernel
def advance(
    cache: Cache,
    source: Source | None,
    work: Work,
    state: State,
    programmes: Floats,
    rows: Ints,
    diagonal: Floats,
    y: Floats,
    reward: float,
    tolerance: float,
    shrinking: bool,
    out: Floats,
    offsets: Floats,
) -> tuple[int, State]:
    """Go on solving the programmes in turn; give the reason for stopping, and where to go on.

    Each call and each branch is slow to compile, so it is one function, with `&` for `and`. Without
    a `source`, the code that computes rows is left out.
    """
    numbers, places, bounded, extremes, gathered = work
    solved, count, active, in_order, steps_left, until_shrink, stage = state
    values, slot_of, _, last_read, tally = cache
    slopes, diagonals = numbers[SLOPE], numbers[DIAGONAL]
    own_rows, moves = places[ROW], places[MOVES]
    sides, mask, outcome = len(extremes), 1, PAUSED
    while mask < len(slopes):
        mask += mask + 1
    for _turn in range(_WORK_BETWEEN_PAUSES // (len(slot_of) + 20) + 1):
        if count == 0:
            count, in_order = set_up(
                programmes, solved, rows, diagonal, y, reward, sides, numbers, places, bounded
            )
            active, steps_left, stage = count, max(_MOST_STEPS, 100 * count), _FAR
            until_shrink = min(count, _STEPS_BETWEEN_SHRINKS) if shrinking else -1
            if programmes[solved, TOTAL]:
                active, outcome = 0, STALE
                break
        if until_shrink == 0:
            if stage == _JUST_NEAR:
                stage = _NEAR
            elif (
                find_extremes(numbers, places, active, extremes) <= 10 * tolerance and stage == _FAR
            ):
                stage, outcome = _JUST_NEAR, STALE
                break
            active = shrink(numbers, places, active, extremes)
            until_shrink = min(count, _STEPS_BETWEEN_SHRINKS)
            in_order &= active == count

        # Each side proposes its steepest variable, and a last turn reads the best partner's row.
        now = tally[CLOCK] = tally[CLOCK] + 1
        i = j = best_key = -1
        row_i = row = gathered[0]
        for side in range(sides + 1):
            t = _steepest(slopes, moves, active, side, mask) if side < sides else j
            if t < 0:
                continue
            needed = int(np.int64(own_rows[t]))
            slot = slot_of[needed]
            if source is not None and slot < 0:
                slot = compute_row(cache, source, needed)
            if slot < 0:
                outcome = needed
                break
            last_read[slot], row = now, values[slot]
            if not in_order:
                whole, row = row, gathered[side]
                for k in range(active):
                    row[k] = whole[own_rows[k]]
            if side < sides:
                partner, key = _best_partner(slopes, diagonals, moves, row, active, side, mask, t)
                if (key > best_key) | (key == best_key) & (partner > j):
                    i, j, row_i, best_key = t, partner, row, key
        if outcome >= 0:
            break

        gap = slopes[i] - slopes[j] if j >= 0 else 0.0
        if not (gap >= tolerance) & (steps_left > 0):
            is_open = (find_extremes(numbers, places, active, extremes) >= tolerance) & (gap > 0)
            if not is_open & (steps_left > 0):
                if active < count:
                    until_shrink, outcome = 1, STALE
                    break
                read_solution(numbers, places, count, extremes, out, offsets[solved])
                solved, count = solved + 1, 0
                if is_open | (solved == len(programmes)):
                    outcome = CUT_SHORT if is_open else PAUSED
                    break
                continue

        curvature = diagonals[i] + diagonals[j] - 2.0 * row_i[j]
        new_i, new_j = _moved(
            numbers, i, j, gap / (curvature if curvature > 0 else _LEAST_CURVATURE)
        )
        old_i, old_j = numbers[COEFFICIENT, i], numbers[COEFFICIENT, j]
        for t in range(active):
            slopes[t] -= row_i[t] * (new_i - old_i) + row[t] * (new_j - old_j)
        for which in range(2):
            t, old, new = (j, old_j, new_j) if which else (i, old_i, new_i)
            low, high, slot = numbers[LOW, t], numbers[HIGH, t], slot_of[own_rows[t]]
            numbers[COEFFICIENT, t], moves[t] = new, ways_to_move(new, low, high, sides)
            last_read[slot] = now - SPENT * ((new <= low) | (new >= high))
            arrived = np.int64(abs(new) >= high - low) - np.int64(abs(old) >= high - low)
            for r in range(len(bounded) * abs(arrived)):
                bounded[r] -= arrived * (low + high) * values[slot, r]
        steps_left, until_shrink = steps_left - 1, until_shrink - 1
    return outcome, (solved, count, active, in_order, steps_left, until_shrink, stage)
