"""The search for one predictor's best split of one node.

A node's rows are listed once per predictor, in that predictor's order. An entry of a list holds the
row in its low 32 bits and the rank of its value above them, so ties show without a look-up.

The *totals* of some rows are their weight, followed by Σwy or by the weight of each class. Scores
are compared as computed, so each formula keeps the order of operations that breaks ties as in R.
"""

import math

import numpy as np

from nprpy._core.kernel import kernel
from nprpy._core.types import Bools, Floats, Ints
from nprpy._random.sampling import heapsort_decreasing

ROW = 2**32 - 1
MISSING_RANK = 2**31 - 1

SQUARES, DEVIANCE, GINI = range(3)

#: Up to this many levels, each cut's totals are added afresh in level order, to round as R does.
_FEW_LEVELS = 32
_SHORTEST_STRETCH = 16
#: The share of a score that rounding cannot reach.
_SLACK = 1e-10

#: What is added to the score of a position that is no cut, and to one that is.
_BARRED = np.array([math.inf, 0.0])


@kernel
def add_up(entries: Ints, y: Floats, w: Floats, criterion: int, totals: Floats) -> float:
    """Fill in the totals of some rows, and return their Σwy²."""
    weight = total = squares = 0.0
    if criterion == SQUARES:
        for i in range(len(entries)):
            row = entries[i] & ROW
            weight += w[row]
            total += w[row] * y[row]
            squares += w[row] * y[row] * y[row]
        totals[1] = total
    else:
        for k in range(len(totals)):
            totals[k] = 0.0
        for i in range(len(entries)):
            row = entries[i] & ROW
            weight += w[row]
            totals[1 + (int(y[row]) & ROW)] += w[row]
    totals[0] = weight
    return squares


@kernel(inner=True)
def deviance_under(entries: Ints, y: Floats, w: Floats, criterion: int, fit: Floats) -> float:
    """The deviance of some rows under a mean, or under each class's -2 log p."""
    total = 0.0
    for i in range(len(entries)):
        row = entries[i] & ROW
        if criterion == SQUARES:
            total += w[row] * (y[row] - fit[0]) * (y[row] - fit[0])
        else:
            total += w[row] * fit[int(y[row]) & ROW]
    return total


@kernel(inner=True, forceinline=True)
def _t_log_t(t: float, table: Floats) -> float:
    if len(table):
        return float(table[int(t) & ROW])
    return t * math.log(t) if t > 0 else 0.0


@kernel(inner=True, forceinline=True)
def _class_score(left: Floats, totals: Floats, criterion: int, table: Floats) -> float:
    """The two children's deviance or impurity. `table` holds t log t if all weights are 1."""
    left_weight, right_weight = left[0], totals[0] - left[0]
    if criterion == GINI:
        left_purity = right_purity = 0.0
        for k in range(1, len(totals)):
            left_share, right_share = left[k] / left_weight, (totals[k] - left[k]) / right_weight
            left_purity += left_share * left_share
            right_purity += right_share * right_share
        return float(2 * (left_weight * (1 - left_purity) + right_weight * (1 - right_purity)))
    score = _t_log_t(left_weight, table) + _t_log_t(right_weight, table)
    for k in range(1, len(totals)):
        score -= _t_log_t(left[k], table) + _t_log_t(totals[k] - left[k], table)
    return 2 * score


@kernel(inner=True)
def best_cut_of_means(
    entries: Ints, y: Floats, w: Floats, mincut: int, bound: float, running: Floats, start: int
) -> tuple[float, int]:
    """The least sum of squares below `bound`, and how many rows then go left (0 if none does).

    An empty `w` stands for weights of 1, which halves the scattered reads.
    """
    # A loop that does nothing but read has many cache misses under way at once.
    for i in range(len(entries)):
        running[(start + i) & ROW, 0] = y[entries[i] & ROW]
    weight = total = squares = 0.0
    for i in range(len(entries)):
        value, own = running[(start + i) & ROW, 0], w[entries[i] & ROW] if len(w) else 1.0
        weight += own
        total += own * value
        squares += own * value * value
        running[(start + i) & ROW, 0], running[(start + i) & ROW, 1] = total, weight
    mean = total / weight
    unsplit = (1 - _SLACK) * squares - total * mean
    needed, count = (unsplit - bound) / weight, 0
    for last in range(mincut - 1, len(entries) - mincut):
        left_sum, left_weight = running[(start + last) & ROW, 0], running[(start + last) & ROW, 1]
        excess, right_weight = left_sum - left_weight * mean, weight - left_weight
        # The gain, tested without a division, rules out nearly every cut.
        if excess * excess < needed * left_weight * right_weight:
            continue
        if entries[last] >> 32 != entries[last + 1] >> 32 and left_weight * right_weight > 0:
            right_sum = total - left_sum
            score = squares - left_sum * left_sum / left_weight
            score -= right_sum * right_sum / right_weight
            if score < bound:
                bound, needed, count = score, (unsplit - score) / weight, last + 1
    return bound, count


@kernel(inner=True)
def best_cut_of_two_classes(
    entries: Ints, is_second: Bools, mincut: int, bound: float, seconds: int, table: Floats
) -> tuple[float, int]:
    """`best_cut_of_classes` for the deviance of unweighted rows, `seconds` of them of class 2.

    The counts stay in registers, and no branch depends on the data. The classes are read in a
    scattered order, so they take a byte each, to stay in the processor's cache.
    """
    n, left_seconds, count = len(entries), 0, 0
    for taken in range(1, n - mincut + 1):
        entry = entries[(taken - 1) & ROW]
        left_seconds += is_second[entry & ROW]
        right_seconds = seconds - left_seconds
        score = table[taken & ROW] + table[(n - taken) & ROW]
        score -= table[(taken - left_seconds) & ROW] + table[(n - taken - right_seconds) & ROW]
        score -= table[left_seconds & ROW] + table[right_seconds & ROW]
        is_cut = (entry >> 32 != entries[taken & ROW] >> 32) & (taken >= mincut)
        score = 2 * score + _BARRED[is_cut & 1]
        count = taken if score < bound else count
        bound = score if score < bound else bound
    return bound, count


@kernel(inner=True)
def best_cut_of_classes(
    entries: Ints,
    y: Floats,
    w: Floats,
    mincut: int,
    bound: float,
    totals: Floats,
    criterion: int,
    table: Floats,
    scratch: Floats,
) -> tuple[float, int]:
    """The least score below `bound`, and how many rows then go left (0 if none does).

    More rows never lower a child's score. So no cut within a stretch of rows beats the score
    without them, which lets most stretches be passed over.
    """
    left, ahead, without = scratch[0], scratch[1], scratch[2]
    for k in range(len(totals)):
        left[k] = 0.0
    first, length, count, end = 0, _SHORTEST_STRETCH, 0, len(entries) - mincut
    while first < end:
        stop = min(first + length, end)
        for k in range(len(totals)):
            ahead[k] = left[k]
        weight = left[0]
        for last in range(first, stop):
            row = entries[last & ROW] & ROW
            weight += w[row]
            ahead[1 + (int(y[row]) & ROW)] += w[row]
        ahead[0] = weight
        for k in range(len(totals)):
            without[k] = totals[k] - ahead[k] + left[k]
        if _class_score(left, without, criterion, table) > bound + _SLACK * totals[0]:
            left, ahead, first, length = ahead, left, stop, length + length // 2
            continue
        if length > _SHORTEST_STRETCH:
            length = max(length // 4, _SHORTEST_STRETCH)
            continue
        for last in range(first, stop):
            entry = entries[last & ROW]
            left[0] += w[entry & ROW]
            left[1 + (int(y[entry & ROW]) & ROW)] += w[entry & ROW]
            if (entry >> 32 != entries[(last + 1) & ROW] >> 32) & (last + 1 >= mincut):
                score = _class_score(left, totals, criterion, table)
                if (score < bound) & (left[0] * (totals[0] - left[0]) > 0):
                    bound, count = score, last + 1
        first = stop
    return bound, count


@kernel
def add_up_levels(
    entries: Ints, codes: Floats, y: Floats, w: Floats, criterion: int, sums: Floats, levels: Ints
) -> int:
    """The totals and the code of each level that has weight here; returns how many there are."""
    count = start = 0
    for stop in range(1, len(entries) + 1):
        if stop == len(entries) or entries[stop] >> 32 != entries[start] >> 32:
            add_up(entries[start:stop], y, w, criterion, sums[count])
            levels[count] = int(codes[entries[start] & ROW])
            count += sums[count, 0] > 0
            start = stop
    return count


@kernel(inner=True)
def best_cut_of_levels(
    sums: Floats,
    count: int,
    ordered: bool,
    totals: Floats,
    squares: float,
    mincut: int,
    criterion: int,
    table: Floats | None,
    left: Floats,
    keys: Floats,
    order: Ints,
    goes_left: Bools,
) -> float:
    """The best cut of the levels, in their own order or in that of their mean response."""
    for j in range(count):
        keys[j] = -j if ordered or count == 2 else -sums[j, len(left) - 1] / sums[j, 0]
        order[j], goes_left[j] = j, False
    heapsort_decreasing(keys[:count], order)
    best, best_count = math.inf, 0
    for taken in range(1, count):
        level = order[taken - 1]
        goes_left[level] = True
        afresh = count <= _FEW_LEVELS or taken == 1
        first, stop = (0, count) if afresh else (level, level + 1)
        for k in range(len(left)):
            total = 0.0 if afresh else left[k]
            for j in range(first, stop):
                total += sums[j, k] * goes_left[j]
            left[k] = total
        weight, total = left[0], left[1]
        other_weight, other = totals[0] - weight, totals[1] - total
        if table is not None:
            score = _class_score(left, totals, criterion, table)
        else:
            score = squares - total * total / weight - other * other / other_weight
        if score < best and weight >= mincut <= other_weight and keys[taken - 1] != keys[taken]:
            best, best_count = score, taken
    for j in range(count):
        goes_left[order[j]] = j < best_count
    return best


@kernel(inner=True)
def score_two_levels(sums: Floats, squares: float, table: Floats | None) -> float:
    """The deviance of the only split of two levels, which R adds up in an order of its own."""
    if table is None:
        return float(squares - (sums[0, 1] ** 2 / sums[0, 0] + sums[1, 1] ** 2 / sums[1, 0]))
    score = 0.0
    for level in range(2):
        for k in range(1, sums.shape[1]):
            score -= _t_log_t(sums[level, k], table)
        score += _t_log_t(sums[level, 0], table)
    return 2 * score


@kernel
def best_subset(
    sums: Floats,
    count: int,
    first: int,
    stop: int,
    totals: Floats,
    mincut: int,
    criterion: int,
    table: Floats,
    partial: Floats,
) -> tuple[float, int]:
    """The best of the subsets from `first` up to `stop`, and its score.

    The first level is always left, and bit b sends level b + 1 left. Row b of `partial` holds the
    totals from that bit up, so counting on by one changes two rows on average.
    """
    bits = count - 1
    for k in range(len(totals)):
        partial[bits, k] = sums[0, k]
    left, best, best_number = partial[0], math.inf, first
    for number in range(first, stop):
        changed = 0
        while changed < bits - 1 and (number == first or not (number >> changed) & 1):
            changed += 1
        for bit in range(changed, -1, -1):
            for k in range(len(totals)):
                partial[bit, k] = partial[bit + 1, k] + sums[bit + 1, k] * ((number >> bit) & 1)
        score = _class_score(left, totals, criterion, table)
        if score < best and left[0] >= mincut <= totals[0] - left[0]:
            best, best_number = score, number
    return best, best_number


@kernel
def fill_t_log_t(table: Floats) -> None:
    """Tabulate t log t for whole t."""
    for t in range(len(table)):
        table[t] = _t_log_t(float(t), table[:0])
